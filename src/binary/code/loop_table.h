// The loops around the addresses that samples hit in one module, where each is in the source, and
// the mix of instructions in the blocks that were hit.
#ifndef TINE_BINARY_CODE_LOOP_TABLE_H
#define TINE_BINARY_CODE_LOOP_TABLE_H

#include "binary/code/mix.h"

// Loops nested deeper count as part of the one at this depth.
enum {
    TINE_LOOP_DEPTH_LIMIT = 64
};

typedef struct {
    uint32_t outer;   // Counting from 1, and below its own number; else 0.
    uint32_t level;   // How many inlined calls lead from the real function to the one that has it.
    uint32_t line;    // There. 0 if unknown.
    uint32_t call;    // The line in the real function.
    uint64_t address; // Of its header. Only for a loop without a line.
    const char *function, *file; // Of the line. Each is empty if it is the real function's.
} tine_source_loop;

typedef struct {
    uint64_t first, last;
    uint32_t loop;
} tine_loop_range;

typedef struct {
    tine_loop_range range; // Its `loop` is not used.
    tine_mix mix;
} tine_mix_range;

// Borrows its text from the bytes that it was read from. A zeroed one is empty.
typedef struct {
    TINE_VEC(tine_source_loop) loops;
    TINE_VEC(tine_loop_range) ranges;
    TINE_VEC(tine_mix_range) mixes;
    bool has_mixes; // Early results lack them.
} tine_loop_table;

// Appends the table for `addresses`, which rise, to the empty `to`. Appends nothing if their
// functions have over `budget` bytes of code, or if the code is not there.
void tine_loop_table_make(tine_binary *binary, enum tine_arch arch, const uint64_t *addresses,
                          size_t count, size_t budget, tine_buffer *to);

// Fills the empty `table`. False for damage, or for no bytes.
bool tine_loop_table_read(tine_bytes bytes, tine_loop_table *table);
void tine_loop_table_release(tine_loop_table *table);

// The innermost loop around one of the addresses, counting from 1; else 0.
uint32_t tine_loop_table_find(const tine_loop_table *table, uint64_t address);
// Of the block of one of the addresses; NULL if its code was not read.
const tine_mix *tine_loop_table_mix(const tine_loop_table *table, uint64_t address);

#endif
