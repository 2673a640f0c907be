// The CFI interpreter against libdw's, on every function of real libraries.
#include "support/test.h"

#include "support/installed_elf.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <unistd.h>

static const tine_recovery *find_recovery(const tine_rule *rule, unsigned reg)
{
    for (size_t i = 0; i < rule->count; i++)
        if (rule->saved[i].reg == reg)
            return &rule->saved[i];
    return NULL;
}

static void compare_registers(Dwarf_Frame *frame, const tine_rule *rule)
{
    for (unsigned reg = 0; reg <= rule->return_column; reg++) {
        Dwarf_Op room[3], *ops;
        size_t count;
        assert_int_equal(dwarf_frame_register(frame, (int)reg, room, &ops, &count), 0);
        bool is_at_cfa = count && count <= 2 && ops[0].atom == DW_OP_call_frame_cfa &&
                         ops[count - 1].atom != DW_OP_stack_value &&
                         (count == 1 || ops[1].atom == DW_OP_plus_uconst);
        const tine_recovery *ours = find_recovery(rule, reg);
        assert_int_equal(ours && ours->kind == TINE_RECOVER_AT_CFA, is_at_cfa);
        if (ours && is_at_cfa)
            assert_int_equal((int64_t)ours->offset, count == 1 ? 0 : (int64_t)ops[1].number);
    }
}

// Returns where libdw's row ends, or the next address if it has none.
static uint64_t compare_row(Dwarf_CFI *theirs, const tine_cfi *ours, uint64_t address, size_t *rows)
{
    Dwarf_Frame *frame = NULL;
    tine_fde fde;
    bool is_described = dwarf_cfi_addrframe(theirs, address, &frame) == 0;
    assert_int_equal(tine_cfi_find(ours, address, &fde), is_described);
    if (!is_described)
        return address + 1;
    tine_rule rule;
    assert_true(tine_cfi_rule(ours, &fde, address, &rule));
    Dwarf_Addr end;
    Dwarf_Op *cfa;
    size_t count;
    bool is_signal;
    assert_int_equal(dwarf_frame_info(frame, NULL, &end, &is_signal), rule.return_column);
    assert_int_equal(rule.kind == TINE_RULE_SIGNAL, is_signal);
    assert_int_equal(dwarf_frame_cfa(frame, &cfa, &count), 0);
    bool is_simple = count == 1 && cfa->atom == DW_OP_bregx;
    assert_int_equal(rule.cfa_register, is_simple ? cfa->number : TINE_REGISTERS);
    if (is_simple)
        assert_int_equal((int64_t)rule.cfa_offset, (int64_t)cfa->number2);
    compare_registers(frame, &rule);
    free(frame);
    ++*rows;
    return TINE_MAX(end, address + 1);
}

static void compare_file(const char *path)
{
    int fd;
    tine_elf_code *elf = open_installed_elf(path, &fd);
    const tine_code *code = tine_elf_code_load(elf);
    Elf *handle = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *theirs = dwarf_getcfi_elf(handle);

    // Without its header, the table has to be indexed, as in a static program.
    tine_cfi indexed = {.section = code->eh_frame.section, .address_size = code->isa->word_size};
    tine_cfi_index(&indexed);
    size_t rows = 0;
    TINE_EACH (segment, &code->segments)
        for (uint64_t at = segment->address; at < segment->address + segment->bytes.size;)
            at = compare_row(theirs, rows % 2 ? &indexed : &code->eh_frame, at, &rows);
    assert_true(rows > 10000);
    tine_cfi_release(&indexed);
    dwarf_cfi_end(theirs);
    elf_end(handle);
    tine_elf_code_free(elf);
    close(fd);
}

TEST(this_machines_libc)
{
    Dl_info libc;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
    compare_file(libc.dli_fname);
}

TEST(the_32_bit_libc)
{
    compare_file("/usr/lib32/libc.so.6");
}

TEST(the_aarch64_libc)
{
    compare_file("/usr/aarch64-linux-gnu/lib/libc.so.6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(this_machines_libc),
        cmocka_unit_test(the_32_bit_libc),
        cmocka_unit_test(the_aarch64_libc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
