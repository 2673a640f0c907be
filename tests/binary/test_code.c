#include "support/test.h"

#include "base/os/file.h"
#include "base/text.h"
#include "binary/code/assembly.h"

#include <inttypes.h>

static void lacking(const char *what)
{
    if (getenv("CI"))
        fail_msg("%s is missing, and scripts/setup should have installed it", what);
    print_message("%s is missing: run scripts/setup test\n", what);
    skip();
}

typedef TINE_VEC(uint64_t) address_list;

static void list_with(const char *objdump, const char *path, address_list *to)
{
    TINE_AUTO_FREE char *command = tine_format("%s -dz --no-show-raw-insn %s", objdump, path);
    FILE *listing = popen(command, "r");
    for (char line[512], *end; fgets(line, sizeof line, listing);) {
        uint64_t address = strtoull(line, &end, 16);
        if (*line == ' ' && tine_text_starts_with(end, ":\t"))
            TINE_PUSH(to, address);
    }
    if (pclose(listing))
        lacking(objdump);
}

static void agree_on(const char *objdump, const char *path)
{
    TINE_AUTO_ARENA arena = {0};
    TINE_AUTO_VEC address_list theirs = {0};
    tine_module module;
    if (tine_file_examine(path).kind != TINE_FILE_REGULAR)
        lacking(path);
    list_with(objdump, path, &theirs);
    assert_ok(tine_binary_identify(path, &arena, &module));
    TINE_AUTO(tine_finder) finder = tine_finder_new(&(tine_finder_options){0});
    TINE_AUTO(tine_binary)
    binary = tine_binary_open(finder, &(tine_binary_request){.module = &module});
    TINE_AUTO(tine_disassembler) disassembler = NULL;
    assert_ok(tine_disassembler_open(module.arch, TINE_SYNTAX_INTEL, &disassembler));

    TINE_AUTO_BUFFER text = {0};
    size_t compared = 0, unknown = 0;
    for (size_t next = 0; next < theirs.count;) {
        tine_routine routine;
        if (!tine_routine_at(binary, module.arch, theirs.items[next], &routine) ||
            routine.bytes.address != theirs.items[next]) {
            next++; // Padding between functions.
            continue;
        }
        TINE_AUTO_FLOW_GRAPH graph = {0};
        tine_flow_graph_build(&routine, &graph);
        routine.binary = NULL; // Names are not the question here, and are slow.
        TINE_EACH (step, &graph.steps) {
            if (next == theirs.count || step->address != theirs.items[next++])
                fail_msg("%s: objdump has no instruction at 0x%" PRIx64, path, step->address);
            text.count = 0;
            tine_disassemble(disassembler, &routine, step, &text);
            unknown += text.items[0] == '.';
            compared++;
        }
    }
    print_message("%s: %zu of %zu instructions compared, %zu unknown\n", path, compared,
                  theirs.count, unknown);
    assert_true(compared > theirs.count * 0.9);
    // Capstone 4 lacks the extensions after Armv8.0.
    assert_true(unknown <= (module.arch == TINE_ARCH_AARCH64 ? compared / 100 : 0));
}

TEST(x86_64_bounds_agree_with_objdump)
{
    agree_on("x86_64-linux-gnu-objdump", "/usr/lib/x86_64-linux-gnu/libc.so.6");
    agree_on("x86_64-linux-gnu-objdump", "/usr/lib/x86_64-linux-gnu/libm.so.6");
}

TEST(i386_bounds_agree_with_objdump)
{
    agree_on("x86_64-linux-gnu-objdump", "/usr/lib32/libc.so.6");
    agree_on("x86_64-linux-gnu-objdump", "/usr/lib32/libm.so.6");
}

TEST(aarch64_bounds_agree_with_objdump)
{
    agree_on("aarch64-linux-gnu-objdump", "/usr/aarch64-linux-gnu/lib/libc.so.6");
    agree_on("aarch64-linux-gnu-objdump", "/usr/aarch64-linux-gnu/lib/libm.so.6");
}

#define ROUTINE(arch, code) \
    (&(tine_routine){arch, {0x1000, {(const uint8_t *)(code), sizeof(code) - 1}}, NULL})

static void assert_text(const tine_routine *routine, enum tine_syntax syntax, const char *wanted)
{
    TINE_AUTO_FLOW_GRAPH graph = {0};
    TINE_AUTO(tine_disassembler) disassembler = NULL;
    TINE_AUTO_BUFFER text = {0};
    tine_flow_graph_build(routine, &graph);
    assert_ok(tine_disassembler_open(routine->arch, syntax, &disassembler));
    tine_disassemble(disassembler, routine, graph.steps.items, &text);
    assert_string_equal(tine_buffer_string(&text), wanted);
}

// The bytes are GNU as's.
TEST(instructions_read_as_they_were_written)
{
    const tine_routine *wide = ROUTINE(TINE_ARCH_X86_64, "\x62\xf1\xed\xc9\x58\xd9");
    assert_text(wide, TINE_SYNTAX_INTEL, "vaddpd zmm3 {k1} {z}, zmm2, zmm1");
    assert_text(wide, TINE_SYNTAX_ATT, "vaddpd %zmm1, %zmm2, %zmm3 {%k1} {z}");
    assert_text(ROUTINE(TINE_ARCH_X86_64, "\x77\x02"), TINE_SYNTAX_INTEL, "ja 0x1004");
    assert_text(ROUTINE(TINE_ARCH_X86, "\x9b\xdf\xe0"), TINE_SYNTAX_INTEL, "fstsw ax");
    assert_text(ROUTINE(TINE_ARCH_X86_64, "\x06"), TINE_SYNTAX_INTEL, ".byte 0x06");
    assert_text(ROUTINE(TINE_ARCH_AARCH64, "\x20\xcc\x62\x4e"), TINE_SYNTAX_INTEL,
                "fmla v0.2d, v1.2d, v2.2d");
    assert_text(ROUTINE(TINE_ARCH_AARCH64, "\xff\xff\xff\xff"), TINE_SYNTAX_INTEL,
                ".inst 0xffffffff");
}

// `wanted` has a digit for each instruction.
static void assert_depths(const tine_routine *routine, const char *wanted)
{
    TINE_AUTO_FLOW_GRAPH graph = {0};
    TINE_AUTO_BUFFER depths = {0};
    tine_flow_graph_build(routine, &graph);
    TINE_EACH (step, &graph.steps) {
        uint32_t loop = graph.blocks.items[step->block].loop;
        tine_buffer_printf(&depths, "%u", loop ? graph.loops.items[loop - 1].depth : 0);
    }
    assert_string_equal(tine_buffer_string(&depths), wanted);
}

TEST(loops_follow_control_flow_and_not_addresses)
{
    // nop; 1: nop; 2: b.ne 2b; b.ne 1b; ret
    assert_depths(ROUTINE(TINE_ARCH_AARCH64, "\x1f\x20\x03\xd5\x1f\x20\x03\xd5\x01\0\0\x54"
                                             "\xc1\xff\xff\x54\xc0\x03\x5f\xd6"),
                  "01210");
    // A jump back to a shared exit is no loop. jne 2f; 1: ret; 2: cld; jmp 1b
    assert_depths(ROUTINE(TINE_ARCH_X86_64, "\x75\x01\xc3\xfc\xeb\xfc"), "0000");
    // Two ways in. jne 2f; 1: cld; 2: jne 1b; ret
    assert_depths(ROUTINE(TINE_ARCH_X86_64, "\x75\x01\xfc\x75\xfd\xc3"), "0110");
    // Nor is a call that does not return. jne 2f; 1: jne 3f; call rax; 2: cld; jmp 1b; 3: ret
    assert_depths(ROUTINE(TINE_ARCH_X86_64, "\x75\x04\x75\x05\xff\xd0\xfc\xeb\xf9\xc3"), "000000");
}

TEST(very_deep_nests_take_no_recursion)
{
    enum {
        DEPTH = 100000
    };
    TINE_AUTO_BUFFER code = {0};
    for (size_t i = 0; i < DEPTH; i++)
        TINE_PUSH(&code, 0xfc);
    for (size_t i = DEPTH; i-- > 0;) {
        tine_buffer_le(&code, 0x850f, 2);
        tine_buffer_le(&code, i - (code.count + 4), 4);
    }
    TINE_AUTO_FLOW_GRAPH graph = {0};
    tine_flow_graph_build(
        &(tine_routine){TINE_ARCH_X86_64, {0x1000, tine_buffer_bytes(&code)}, NULL}, &graph);
    assert_int_equal(graph.loops.count, DEPTH);
    assert_int_equal(graph.loops.items[0].depth, DEPTH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_read_as_they_were_written),
        cmocka_unit_test(loops_follow_control_flow_and_not_addresses),
        cmocka_unit_test(very_deep_nests_take_no_recursion),
        cmocka_unit_test(x86_64_bounds_agree_with_objdump),
        cmocka_unit_test(i386_bounds_agree_with_objdump),
        cmocka_unit_test(aarch64_bounds_agree_with_objdump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
