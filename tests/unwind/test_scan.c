// Rules worked out from instructions alone, against the ones that the compiler wrote for them.
#include "support/test.h"

#include "support/installed_elf.h"
#include "unwind/scan.h"

#include <unistd.h>

static int64_t return_slot(const tine_rule *rule)
{
    for (size_t i = 0; i < rule->count; i++)
        if (rule->saved[i].reg == rule->return_column && rule->saved[i].kind == TINE_RECOVER_AT_CFA)
            return rule->saved[i].offset;
    return 0;
}

typedef struct {
    size_t tried, found, comparable, wrong;
} tally;

static void compare_at(const tine_code *code, const tine_window *text, uint64_t address,
                       tally *counts)
{
    tine_fde fde;
    tine_rule truth, scanned;
    if (!tine_cfi_find(&code->eh_frame, address, &fde) ||
        !tine_cfi_rule(&code->eh_frame, &fde, address, &truth) || truth.kind != TINE_RULE_TABLE)
        return;
    counts->tried++;
    if (!tine_scan_rule(code->isa, text, address, 2000, &scanned))
        return;
    counts->found++;
    if (scanned.cfa_register != truth.cfa_register)
        return; // Both may be right.
    counts->comparable++;
    // The link register stays right for a while after it is saved, and so does its slot after that.
    bool is_slot_wrong = return_slot(&scanned) && return_slot(&truth) &&
                         return_slot(&scanned) != return_slot(&truth);
    counts->wrong += scanned.cfa_offset != truth.cfa_offset || is_slot_wrong;
}

static void compare_file(const char *path)
{
    int fd;
    tine_elf_code *elf = open_installed_elf(path, &fd);
    const tine_code *code = tine_elf_code_load(elf);
    const tine_window *text = &code->segments.items[0];
    tally counts = {0};
    size_t seen = 0;
    for (uint64_t at = text->address; at < text->address + text->bytes.size;) {
        tine_instruction next = {.size = 1};
        if (code->isa->decode(code->isa, text, at, &next) && ++seen % 37 == 0)
            compare_at(code, text, at, &counts);
        at += next.size;
    }
    print_message("%zu tried, %zu found, %zu comparable, %zu wrong\n", counts.tried, counts.found,
                  counts.comparable, counts.wrong);
    // The wrong ones run on past a call that never returns; a walk then finds no call before the
    // address.
    assert_true(counts.comparable > 3000);
    assert_true(counts.found > counts.tried * 9 / 10);
    assert_true(counts.wrong < counts.comparable / 25);
    tine_elf_code_free(elf);
    close(fd);
}

TEST(x86_64)
{
    compare_file("/usr/lib/x86_64-linux-gnu/libc.so.6");
}

TEST(x86)
{
    compare_file("/usr/lib32/libc.so.6");
}

TEST(aarch64)
{
    compare_file("/usr/aarch64-linux-gnu/lib/libc.so.6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(x86_64), cmocka_unit_test(x86),
                                       cmocka_unit_test(aarch64)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
