// How wide the data is that a basic block works on.
//
// An instruction counts if it touches memory, or computes in floating-point or vector registers.
// That leaves out a loop's counters and branches, and the copies and masks of whole registers that
// scalar code makes too.
#ifndef TINE_BINARY_CODE_MIX_H
#define TINE_BINARY_CODE_MIX_H

#include "base/buffer.h"
#include "binary/code/flow.h"

// The values of both are stored.
enum tine_width {
    TINE_WIDTH_SCALAR,
    TINE_WIDTH_128, // And the 64-bit vectors of MMX and NEON.
    TINE_WIDTH_256,
    TINE_WIDTH_512,
    TINE_WIDTH_SCALABLE, // SVE, whose width only the CPU knows.
    TINE_WIDTHS,
};

enum tine_instruction_set {
    TINE_SET_X87,
    TINE_SET_MMX,
    TINE_SET_SSE,
    TINE_SET_SSE2,
    TINE_SET_SSE3,
    TINE_SET_SSSE3,
    TINE_SET_SSE4,
    TINE_SET_AVX,
    TINE_SET_AVX2,
    TINE_SET_FMA,
    TINE_SET_AVX512,
    TINE_SET_AMX,
    TINE_SET_ARM_FP,
    TINE_SET_NEON,
    TINE_SET_SVE,
    TINE_SET_OTHER,
    TINE_SETS,
};

// Without `sets` the block is integer code, and has one scalar instruction whatever its length.
typedef struct {
    uint32_t counts[TINE_WIDTHS]; // Their sum is not 0.
    uint32_t sets;                // A bit for each.
} tine_mix;

tine_mix tine_mix_of_block(const tine_routine *routine, const tine_flow_graph *graph,
                           uint32_t block);

static inline void tine_mix_count(tine_mix *mix, enum tine_width width,
                                  enum tine_instruction_set set)
{
    mix->counts[width]++;
    mix->sets |= 1u << set;
}

void tine_mix_put(tine_buffer *to, const tine_mix *mix);
tine_mix tine_mix_get(tine_cursor *c);

// Appends "AVX2; FMA", or "integer" for no set.
void tine_instruction_sets_print(uint32_t sets, tine_buffer *to);

#endif
