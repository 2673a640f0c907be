// Frame sizes worked out from instructions, at each call where the compiler's tables state one.
#include "support/test.h"

#include "support/installed_elf.h"
#include "unwind/frame_size.h"

#include <unistd.h>

static void compare_file(const char *path)
{
    int fd;
    tine_elf_code *elf = open_installed_elf(path, &fd);
    const tine_code *code = tine_elf_code_load(elf);
    const tine_window *text = &code->segments.items[0];
    size_t calls = 0, tried = 0, found = 0, wrong = 0;
    for (uint64_t at = text->address; at < text->address + text->bytes.size;) {
        tine_instruction next = {.size = 1};
        bool is_call = code->isa->decode(code->isa, text, at, &next) && next.flow == TINE_FLOW_CALL;
        at += next.size;
        tine_fde fde;
        tine_rule truth;
        if (!is_call || ++calls % 23 || !tine_cfi_find(&code->eh_frame, at - 1, &fde) ||
            !tine_cfi_rule(&code->eh_frame, &fde, at - 1, &truth) ||
            truth.cfa_register != code->isa->sp)
            continue;
        uint32_t size;
        tried++;
        if (tine_frame_size(code, at, true, &size)) {
            found++;
            wrong += size != (uint32_t)truth.cfa_offset;
        }
    }
    print_message("%zu tried, %zu found, %zu wrong\n", tried, found, wrong);
    assert_true(tried > 300);
    assert_true(found > tried * 3 / 4);
    assert_int_equal(wrong, 0);
    tine_elf_code_free(elf);
    close(fd);
}

TEST(x86_64)
{
    compare_file("/usr/lib/x86_64-linux-gnu/libc.so.6");
}

TEST(aarch64)
{
    compare_file("/usr/aarch64-linux-gnu/lib/libc.so.6");
}

// -1 if it is refused. The call is the last instruction.
#define SIZE_AT_END(...) \
    size_at_end((const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))
static int size_at_end(const uint8_t *bytes, size_t count)
{
    uint32_t size;
    tine_window code = {0x1000, {bytes, count}};
    tine_range extent = {code.address, code.address + count};
    return tine_frame_size_scan(&tine_isa_x86_64, &code, extent, extent.end, &size) ? (int)size
                                                                                    : -1;
}

#define PROLOGUE 0x55, 0x48, 0x89, 0xe5 // push rbp; mov rbp, rsp
#define SUB_32 0x48, 0x83, 0xec, 0x20
#define SUB_RAX 0x48, 0x29, 0xc4
#define ALIGN_64 0x48, 0x83, 0xe4, 0xc0
#define JZ(distance) 0x74, (uint8_t)(distance)
#define CALL 0xff, 0xd0

TEST(a_frame_that_varies_is_refused)
{
    assert_int_equal(SIZE_AT_END(PROLOGUE, SUB_32, 0x50, CALL), 8 + 8 + 32 + 8);
    assert_int_equal(SIZE_AT_END(PROLOGUE, SUB_RAX, CALL), -1);
    assert_int_equal(SIZE_AT_END(PROLOGUE, ALIGN_64, SUB_32, CALL), -1);
    assert_int_equal(SIZE_AT_END(PROLOGUE, JZ(4), SUB_32, CALL), -1);
    assert_int_equal(SIZE_AT_END(PROLOGUE, SUB_32, JZ(-6), CALL), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(x86_64), cmocka_unit_test(aarch64),
                                       cmocka_unit_test(a_frame_that_varies_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
