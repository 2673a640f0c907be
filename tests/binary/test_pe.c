#include "support/test.h"

#include "base/os/file.h"
#include "binary/binary.h"
#include "binary/demangle.h"
#include "binary/pdb/state.h"
#include "binary/pe/frames.h"

// Each variable starts with its own name, so its address can be found in the file.
static const char variables[] = "char table[100] = \"<table>\";\n"
                                "static struct { char text[16]; double more; } own = {\"<own>\"};\n"
                                "char *get(int which) {\n"
                                "    static char local[32] = \"<local>\";\n"
                                "    return which ? own.text : local;\n"
                                "}\n";

static void assert_variable(tine_binary *binary, const tine_pe *pe, const char *name, size_t size,
                            bool has_types)
{
    TINE_AUTO_FREE char *mark = tine_format("<%s>", name);
    tine_bytes data = tine_pe_section_named(pe, ".data");
    const uint8_t *at = memmem(data.data, data.size, mark, strlen(mark));
    uint64_t start = 0;
    TINE_EACH (section, &pe->sections)
        if (strcmp(section->name, ".data") == 0)
            start = pe->image_base + section->rva + (uint64_t)(at - data.data);
    tine_extent extent;
    const char *found = tine_binary_variable(binary, start + size - 1, &extent);
    if (!found || !strstr(found, name))
        fail_msg("%s is called %s", name, found ? found : "nothing");
    assert_int_equal(extent.start, start);
    if (has_types)
        assert_int_equal(extent.end, start + size);
}

static void check_variables(const char *command, bool has_types)
{
    const char *folder = test_folder();
    TINE_AUTO_FREE char *source = tine_path_join(folder, "a.c");
    TINE_AUTO_FREE char *path = tine_path_join(folder, "a.dll");
    TINE_AUTO_FREE char *line = tine_format("cd '%s' && %s", folder, command);
    assert_ok(
        tine_file_replace(source, (tine_bytes){(const uint8_t *)variables, strlen(variables)}));
    assert_int_equal(system(line), 0);

    TINE_AUTO_ARENA arena = {0};
    TINE_AUTO_MAPPING file = {0};
    tine_module module;
    assert_ok(tine_binary_identify(path, &arena, &module));
    assert_ok(tine_file_map(path, &file));
    TINE_AUTO(tine_pe) pe = tine_pe_over(file, TINE_PE_ON_DISK);
    TINE_AUTO(tine_finder) finder = tine_finder_new(&(tine_finder_options){0});
    TINE_AUTO(tine_binary)
    binary = tine_binary_open(finder, &(tine_binary_request){.module = &module});
    assert_variable(binary, pe, "table", 100, has_types);
    assert_variable(binary, pe, "own", 24, has_types);
    assert_variable(binary, pe, "local", 32, has_types);
    tine_extent extent;
    assert_null(
        tine_binary_variable(binary, tine_binary_segments(binary)->items->address, &extent));
}

TEST(variables_come_from_a_pdb)
{
    check_variables("clang --target=i686-pc-windows-msvc -g -gcodeview -c a.c -o a.obj && "
                    "lld-link /dll /noentry /nodefaultlib /debug a.obj",
                    true);
}

TEST(variables_come_from_mingws_symbol_table)
{
    check_variables("x86_64-w64-mingw32-gcc -shared -nostdlib -Wl,-e,0 a.c -o a.dll", false);
}

enum {
    CODE = 0x1000,
    STACK = 0x8000,
};

// Each word of the stack holds its own number.
static bool read_stack(void *context, uint32_t address, uint32_t *out)
{
    (void)context;
    *out = (address - STACK) / 4;
    return address >= STACK;
}

// By an FPO_DATA record of winnt.h: three words of locals, two of parameters, and `bits`.
static tine_x86_frame step_by_old_record(uint32_t rva, uint16_t bits, uint32_t callee_params)
{
    TINE_AUTO(tine_pdb) pdb = TINE_NEW(tine_pdb);
    const uint32_t record[] = {CODE, 64, 3, 2 | (uint32_t)bits << 16};
    TINE_PUSH(&pdb->msf.streams,
              (tine_msf_stream){.contents = {(const uint8_t *)record, sizeof record}});
    pdb->frame_data_stream = UINT32_MAX;
    tine_x86_frame frame = {.esp = STACK, .ebp = STACK + 40, .callee_params = callee_params};
    assert_false(tine_pdb_step(pdb, CODE + 64, &frame, read_stack, NULL));
    assert_true(tine_pdb_step(pdb, rva, &frame, read_stack, NULL));
    assert_int_equal(frame.esp, STACK + 4 * (frame.eip + 1));
    assert_int_equal(frame.callee_params, 8);
    return frame;
}

TEST(old_fpo_records_give_the_caller)
{
    const uint16_t two_registers = 2 << 8, standard_frame = 3 << 14;
    assert_int_equal(step_by_old_record(CODE, two_registers, 0).eip, 0);
    assert_int_equal(step_by_old_record(CODE + 20, two_registers, 0).eip, 3 + 2);
    assert_int_equal(step_by_old_record(CODE + 20, two_registers, 16).eip, 3 + 2 + 4);
    tine_x86_frame framed = step_by_old_record(CODE + 20, standard_frame, 0);
    assert_int_equal(framed.eip, 11);
    assert_int_equal(framed.ebp, 10);
}

// As llvm-undname has them, less return types, conventions and abbreviations.
TEST(microsofts_symbols_are_readable)
{
    static const char *const symbols[][2] = {
        {"??_Gtype_info@@UEAAPEAXI@Z", "type_info::`scalar deleting destructor'(unsigned int)"},
        {"??2@YAPEAX_K@Z", "operator new(unsigned __int64)"},
        {"??Bsentry@io@@QEBA_NXZ", "io::sentry::operator bool() const"},
        {"?f@?A0x1b2c@@YAXPEAUa@@0@Z", "`anonymous namespace'::f(a *, a *)"},
        {"??$max@H@std@@YAAEBHAEBH0@Z", "std::max<int>(int const &, int const &)"},
        {"??__Ecache@@YAXXZ", "`dynamic initializer for 'cache''()"},
        {"?cut@short@@YAXPE", "short::cut"},
        {"?", "?"},
    };
    TINE_AUTO_ARENA arena = {0};
    for (size_t i = 0; i < TINE_COUNT(symbols); i++)
        assert_string_equal(tine_demangle(symbols[i][0], &arena).full_name, symbols[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_come_from_a_pdb),
        cmocka_unit_test(variables_come_from_mingws_symbol_table),
        cmocka_unit_test(old_fpo_records_give_the_caller),
        cmocka_unit_test(microsofts_symbols_are_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
