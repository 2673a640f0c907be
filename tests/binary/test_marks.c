// Spin loops and arguments in short pieces of machine code, as an assembler encodes them.
#include "support/test.h"

#include "binary/code/argument.h"
#include "binary/code/marks.h"

#define CODE(arch, text) \
    ((tine_routine){arch, {0x1000, {(const uint8_t *)(text), sizeof(text) - 1}}, NULL})

// For each instruction: 's' if it spins, 'w' if it is only in a loop around a spin, else '.'.
static void assert_marks(tine_routine routine, const char *expected)
{
    TINE_AUTO_MARKER marker = {.arch = routine.arch, .marks_calls = true};
    tine_marker_enter(&marker, &routine);
    char found[64] = "";
    for (size_t i = 0; i < marker.graph.steps.count; i++) {
        unsigned marks = tine_marker_spins(&marker, marker.graph.steps.items[i].address);
        found[i] = (char)(marks & TINE_CODE_SPINS          ? 's'
                          : marks & TINE_CODE_IN_WAIT_LOOP ? 'w'
                                                           : '.');
    }
    assert_string_equal(found, expected);
}

TEST(a_short_cycle_through_a_pause_spins)
{
    // nop; 1: mov (%rdi),%eax; test %eax,%eax; je 2f; pause; jmp 1b; 2: ret
    assert_marks(CODE(TINE_ARCH_X86_64, "\x90\x8b\x07\x85\xc0\x74\x04\xf3\x90\xeb\xf6\xc3"),
                 ".sssss.");
    // nop; 1: yield; ldr w1,[x0]; cbnz w1,1b; ret
    assert_marks(CODE(TINE_ARCH_AARCH64, "\x1f\x20\x03\xd5\x3f\x20\x03\xd5\x01\x00\x40\xb9"
                                         "\xc1\xff\xff\x35\xc0\x03\x5f\xd6"),
                 ".sss.");
}

TEST(a_loop_that_calls_or_sleeps_is_no_spin)
{
    // 1: call *%rax; pause; test %eax,%eax; jne 1b; ret
    assert_marks(CODE(TINE_ARCH_X86_64, "\xff\xd0\xf3\x90\x85\xc0\x75\xf8\xc3"), "wssw.");
    // 1: pause; nop; syscall; test %eax,%eax; jne 1b; ret
    assert_marks(CODE(TINE_ARCH_X86_64, "\xf3\x90\x90\x0f\x05\x85\xc0\x75\xf7\xc3"), "ss..w.");
}

TEST(a_loop_that_polls_waits_and_one_that_walks_does_not)
{
    // 1: ldr w1,[x19]; cbnz w1,2f; add x0,x0,#1; cmp x0,x2; b.ne 1b; 2: ret
    assert_marks(CODE(TINE_ARCH_AARCH64, "\x61\x02\x40\xb9\x81\x00\x00\x35\x00\x04\x00\x91"
                                         "\x1f\x00\x02\xeb\x81\xff\xff\x54\xc0\x03\x5f\xd6"),
                 "wwwww.");
    // 1: ldr x0,[x0]; cbnz x0,1b; ret
    assert_marks(CODE(TINE_ARCH_AARCH64, "\x00\x00\x40\xf9\xe0\xff\xff\xb5\xc0\x03\x5f\xd6"),
                 "...");
}

TEST(the_bytes_of_a_pause_in_an_operand_are_none)
{
    // 1: mov $0x90f3,%eax; jmp 1b
    assert_marks(CODE(TINE_ARCH_X86_64, "\xb8\xf3\x90\x00\x00\xeb\xf9"), "..");
}

static uint64_t argument_of_last(tine_routine routine)
{
    TINE_AUTO_FLOW_GRAPH graph = {0};
    tine_flow_graph_build(&routine, &graph);
    return tine_first_argument(&routine, &graph, &graph.steps.items[graph.steps.count - 1]);
}

TEST(an_argument_is_followed_through_registers)
{
    // lea 0x100(%rip),%r12; lea 0x200(%rip),%rbx; mov %r12,%rdi; call *%rax
    assert_int_equal(argument_of_last(CODE(TINE_ARCH_X86_64, "\x4c\x8d\x25\x00\x01\x00\x00"
                                                             "\x48\x8d\x1d\x00\x02\x00\x00"
                                                             "\x4c\x89\xe7\xff\xd0")),
                     0x1107);
    // mov $0x1234,%edi; mov (%rsp),%rdi; call *%rax
    assert_int_equal(
        argument_of_last(CODE(TINE_ARCH_X86_64, "\xbf\x34\x12\x00\x00\x48\x8b\x3c\x24\xff\xd0")),
        0);
    // adrp x19,.+0x2000; add x19,x19,#0x10; mov x0,x19; bl .
    assert_int_equal(argument_of_last(CODE(TINE_ARCH_AARCH64, "\x13\x00\x00\xd0\x73\x42\x00\x91"
                                                              "\xe0\x03\x13\xaa\x00\x00\x00\x94")),
                     0x3010);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_cycle_through_a_pause_spins),
        cmocka_unit_test(a_loop_that_calls_or_sleeps_is_no_spin),
        cmocka_unit_test(a_loop_that_polls_waits_and_one_that_walks_does_not),
        cmocka_unit_test(the_bytes_of_a_pause_in_an_operand_are_none),
        cmocka_unit_test(an_argument_is_followed_through_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
