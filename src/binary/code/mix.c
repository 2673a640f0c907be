#include "binary/code/mix.h"

#include "binary/code/x86.h"

static const tine_mix integer_code = {.counts[TINE_WIDTH_SCALAR] = 1};

static bool fits(uint32_t word, uint32_t mask, uint32_t pattern)
{
    return (word & mask) == pattern;
}

static void count_aarch64_access(uint32_t word, tine_mix *mix)
{
    if (!(word >> 26 & 1)) { // Of a general register.
        mix->counts[TINE_WIDTH_SCALAR]++;
        return;
    }
    bool is_vector = fits(word, 0xbf000000, 0x0c000000) || // ld1 to ld4, and their stores
                     fits(word, 0xbf40c000, 0x0d40c000) || // ld1r
                     fits(word, 0xfa000000, 0xa8000000) || // A pair of q registers
                     fits(word, 0xfa800000, 0x38800000);   // One
    if (is_vector)
        tine_mix_count(mix, TINE_WIDTH_128, TINE_SET_NEON);
    else if (!fits(word, 0x3b000000, 0x18000000)) // A constant
        tine_mix_count(mix, TINE_WIDTH_SCALAR, TINE_SET_ARM_FP);
}

static void count_aarch64(uint32_t word, tine_mix *mix)
{
    bool only_helps = fits(word, 0x9f20fc00, 0x0e201c00) || // mov, and, bsl, ...
                      fits(word, 0x9ff80400, 0x0f000400) || // movi
                      fits(word, 0x9fe08400, 0x0e000400);   // dup, ins
    if (fits(word, 0x1e000000, 0x04000000))
        tine_mix_count(mix, TINE_WIDTH_SCALABLE, TINE_SET_SVE);
    else if (fits(word, 0x0a000000, 0x08000000))
        count_aarch64_access(word, mix);
    else if (fits(word, 0x1e000000, 0x1e000000))
        tine_mix_count(mix, TINE_WIDTH_SCALAR, TINE_SET_ARM_FP);
    else if (fits(word, 0x1e000000, 0x0e000000) && !only_helps)
        tine_mix_count(mix, TINE_WIDTH_128, TINE_SET_NEON);
}

tine_mix tine_mix_of_block(const tine_routine *routine, const tine_flow_graph *graph,
                           uint32_t block)
{
    tine_mix mix = {0};
    for (uint32_t i = graph->blocks.items[block].first; i < graph->blocks.items[block].end; i++) {
        const tine_step *step = &graph->steps.items[i];
        tine_cursor c = tine_cursor_over(
            (tine_bytes){tine_window_at(&routine->bytes, step->address, step->size), step->size});
        if (routine->arch == TINE_ARCH_AARCH64)
            count_aarch64(tine_cursor_le32(&c), &mix);
        else
            tine_x86_count(routine, step, &mix);
    }
    return mix.sets ? mix : integer_code;
}

void tine_mix_put(tine_buffer *to, const tine_mix *mix)
{
    tine_buffer_varint(to, mix->sets);
    for (size_t width = 0; mix->sets && width < TINE_WIDTHS; width++)
        tine_buffer_varint(to, mix->counts[width]);
}

tine_mix tine_mix_get(tine_cursor *c)
{
    tine_mix mix = {.sets = (uint32_t)tine_cursor_below(c, 1u << TINE_SETS)};
    uint32_t sum = 0;
    for (size_t width = 0; mix.sets && width < TINE_WIDTHS; width++)
        sum += mix.counts[width] = (uint32_t)tine_cursor_below(c, TINE_FUNCTION_LIMIT + 1);
    return sum ? mix : integer_code;
}

void tine_instruction_sets_print(uint32_t sets, tine_buffer *to)
{
    static const char *const names[TINE_SETS] = {"x87",  "MMX",  "SSE",  "SSE2", "SSE3",    "SSSE3",
                                                 "SSE4", "AVX",  "AVX2", "FMA",  "AVX-512", "AMX",
                                                 "FP",   "NEON", "SVE",  "other"};
    if (!sets)
        tine_buffer_puts(to, "integer");
    for (unsigned set = 0; set < TINE_SETS; set++)
        if (sets >> set & 1)
            tine_buffer_printf(to, "%s%s", sets & ((1u << set) - 1) ? "; " : "", names[set]);
}
