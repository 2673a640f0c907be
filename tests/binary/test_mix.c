// The bytes are those that llvm-mc assembles from the text beside them.
#include "support/test.h"

#include "binary/code/mix.h"

typedef struct {
    const char *text;
    tine_bytes code;
    enum tine_width width; // TINE_WIDTHS if it leaves its block integer code.
    const char *set;
} instruction;

#define CASE(text, code, ...)                                          \
    {                                                                  \
        text, {(const uint8_t *)(code), sizeof(code) - 1}, __VA_ARGS__ \
    }

static tine_mix mix_of(enum tine_arch arch, tine_bytes code)
{
    tine_routine routine = {arch, {0x1000, code}, NULL};
    TINE_AUTO_FLOW_GRAPH graph = {0};
    tine_flow_graph_build(&routine, &graph);
    return tine_mix_of_block(&routine, &graph, 0);
}

static void check(enum tine_arch arch, const instruction *cases, size_t count)
{
    for (const instruction *each = cases; each < cases + count; each++) {
        tine_mix mix = mix_of(arch, each->code);
        TINE_AUTO_BUFFER set = {0};
        tine_instruction_sets_print(mix.sets, &set);
        if (mix.counts[each->width % TINE_WIDTHS] != 1 ||
            strcmp(tine_buffer_string(&set), each->set) != 0)
            fail_msg("%s has the wrong width, or is not %s", each->text, tine_buffer_string(&set));
    }
}

TEST(x86_instructions_have_their_widths)
{
    static const instruction cases[] = {
        CASE("add rax, 32", "\x48\x83\xc0\x20", TINE_WIDTHS, "integer"),
        CASE("addsd xmm0, xmm1", "\xf2\x0f\x58\xc1", TINE_WIDTH_SCALAR, "SSE2"),
        CASE("vfmadd231ss xmm0, xmm1, [rax]", "\xc4\xe2\x71\xb9\x00", TINE_WIDTH_SCALAR, "FMA"),
        CASE("vcvtsd2ss xmm0, xmm0, xmm1", "\xc5\xfb\x5a\xc1", TINE_WIDTH_SCALAR, "AVX"),
        CASE("cvtsi2sd xmm0, rax", "\xf2\x48\x0f\x2a\xc0", TINE_WIDTH_SCALAR, "SSE2"),
        CASE("movq xmm0, [rax]", "\xf3\x0f\x7e\x00", TINE_WIDTH_SCALAR, "SSE2"),
        CASE("fmul st(0), st(1)", "\xd8\xc9", TINE_WIDTH_SCALAR, "x87"),
        CASE("movapd xmm0, xmm1", "\x66\x0f\x28\xc1", TINE_WIDTHS, "integer"),
        CASE("pxor xmm0, xmm0", "\x66\x0f\xef\xc0", TINE_WIDTHS, "integer"),
        CASE("andpd xmm0, [rip + 8]", "\x66\x0f\x54\x05\x08\x00\x00\x00", TINE_WIDTHS, "integer"),
        CASE("prefetcht0 [rax]", "\x0f\x18\x08", TINE_WIDTHS, "integer"),
        CASE("mulps xmm0, xmm1", "\x0f\x59\xc1", TINE_WIDTH_128, "SSE"),
        CASE("movups [rax], xmm0", "\x0f\x11\x00", TINE_WIDTH_128, "SSE"),
        CASE("pminsd xmm0, xmm1", "\x66\x0f\x38\x39\xc1", TINE_WIDTH_128, "SSE4"),
        CASE("paddw mm0, mm1", "\x0f\xfd\xc1", TINE_WIDTH_128, "MMX"),
        CASE("vbroadcastsd ymm0, [rax]", "\xc4\xe2\x7d\x19\x00", TINE_WIDTH_256, "AVX"),
        CASE("vpaddd ymm0, ymm1, ymm2", "\xc5\xf5\xfe\xc2", TINE_WIDTH_256, "AVX2"),
        CASE("vcvtpd2ps xmm0, ymm1", "\xc5\xfd\x5a\xc1", TINE_WIDTH_256, "AVX"),
        CASE("vaddps ymm16, ymm1, ymm2", "\x62\xe1\x74\x28\x58\xc2", TINE_WIDTH_256, "AVX-512"),
        CASE("vfmadd231pd zmm0, zmm1, [rax]", "\x62\xf2\xf5\x48\xb8\x00", TINE_WIDTH_512,
             "AVX-512"),
    };
    check(TINE_ARCH_X86_64, cases, TINE_COUNT(cases));
}

TEST(aarch64_instructions_have_their_widths)
{
    static const instruction cases[] = {
        CASE("ldr x0, [x1]", "\x20\x00\x40\xf9", TINE_WIDTHS, "integer"),
        CASE("mov v0.16b, v1.16b", "\x20\x1c\xa1\x4e", TINE_WIDTHS, "integer"),
        CASE("movi v0.2d, #0", "\x00\xe4\x00\x6f", TINE_WIDTHS, "integer"),
        CASE("fmadd d0, d1, d2, d0", "\x20\x00\x42\x1f", TINE_WIDTH_SCALAR, "FP"),
        CASE("ldr d0, [x1, x2, lsl #3]", "\x20\x78\x62\xfc", TINE_WIDTH_SCALAR, "FP"),
        CASE("ldp d0, d1, [x1]", "\x20\x04\x40\x6d", TINE_WIDTH_SCALAR, "FP"),
        CASE("ld1 {v0.s}[1], [x1]", "\x20\x90\x40\x0d", TINE_WIDTH_SCALAR, "FP"),
        CASE("faddp d0, v1.2d", "\x20\xd8\x70\x7e", TINE_WIDTH_SCALAR, "FP"),
        CASE("ldr q0, [x1], #16", "\x20\x04\xc1\x3c", TINE_WIDTH_128, "NEON"),
        CASE("stp q0, q1, [x1]", "\x20\x04\x00\xad", TINE_WIDTH_128, "NEON"),
        CASE("ld1r {v0.4s}, [x1]", "\x20\xc8\x40\x4d", TINE_WIDTH_128, "NEON"),
        CASE("ld2 {v0.4s, v1.4s}, [x1]", "\x20\x88\x40\x4c", TINE_WIDTH_128, "NEON"),
        CASE("fmla v0.2d, v1.2d, v2.d[1]", "\x20\x18\xc2\x4f", TINE_WIDTH_128, "NEON"),
        CASE("add v0.4s, v1.4s, v2.4s", "\x20\x84\xa2\x4e", TINE_WIDTH_128, "NEON"),
        CASE("fmla z0.d, p0/m, z1.d, z2.d", "\x20\x00\xe2\x65", TINE_WIDTH_SCALABLE, "SVE"),
        CASE("ld1d {z0.d}, p0/z, [x1]", "\x20\xa0\xe0\xa5", TINE_WIDTH_SCALABLE, "SVE"),
    };
    check(TINE_ARCH_AARCH64, cases, TINE_COUNT(cases));
}

TEST(one_vector_does_not_hide_integer_work)
{
    // mov rax, [rdi]; add [rsi], rax; lea rdi, [rdi + 8]; movups [rdx], xmm0
    static const char code[] = "\x48\x8b\x07\x48\x01\x06\x48\x8d\x7f\x08\x0f\x11\x02";
    tine_mix mix = mix_of(TINE_ARCH_X86_64, (tine_bytes){(const uint8_t *)code, sizeof code - 1});
    assert_int_equal(mix.counts[TINE_WIDTH_SCALAR], 2);
    assert_int_equal(mix.counts[TINE_WIDTH_128], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_instructions_have_their_widths),
        cmocka_unit_test(aarch64_instructions_have_their_widths),
        cmocka_unit_test(one_vector_does_not_hide_integer_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
