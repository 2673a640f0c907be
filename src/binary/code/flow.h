// The instructions, basic blocks and loops of one unbroken run of code.
#ifndef TINE_BINARY_CODE_FLOW_H
#define TINE_BINARY_CODE_FLOW_H

#include "binary/binary.h"
#include "unwind/isa.h"

// No larger function is decoded.
#define TINE_FUNCTION_LIMIT ((size_t)16 << 20)

typedef struct {
    enum tine_arch arch;
    tine_window bytes;
    tine_binary *binary; // What it is part of; NULL for generated code.
} tine_routine;

// The function or .cold part that holds `address`. False if its bounds or bytes are unknown, or if
// it is over the limit.
bool tine_routine_at(tine_binary *binary, enum tine_arch arch, uint64_t address, tine_routine *out);

// One instruction, or bytes that are none.
typedef struct {
    uint64_t address;
    uint64_t target; // Of a direct jump or call; else 0.
    uint32_t block;
    uint8_t size;
    uint8_t flow; // An enum tine_flow.
} tine_step;

typedef struct {
    uint32_t first, end; // Steps.
    uint32_t loop;       // The innermost that holds it, counting from 1; else 0.
} tine_block;

typedef struct {
    uint32_t from, to; // Blocks.
} tine_edge;

typedef struct {
    uint32_t header; // The block at which it is entered.
    uint32_t outer;  // Counting from 1, and above its own number; else 0.
    uint32_t depth;  // 1 for a loop that is in no other.
} tine_loop;

// A zeroed one is empty.
typedef struct {
    TINE_VEC(tine_step) steps; // By address, without gaps.
    TINE_VEC(tine_block) blocks;
    TINE_VEC(tine_edge) edges; // In the order of `from`.
    TINE_VEC(tine_loop) loops;
} tine_flow_graph;

// Fills the empty `graph`, which stays empty for an architecture that is not known.
void tine_flow_graph_build(const tine_routine *routine, tine_flow_graph *graph);
// Fills in the loops of a graph that has its blocks and edges. The above does.
void tine_flow_graph_find_loops(tine_flow_graph *graph);
void tine_flow_graph_release(tine_flow_graph *graph);
#define TINE_AUTO_FLOW_GRAPH __attribute__((cleanup(tine_flow_graph_release))) tine_flow_graph

// The step that has a byte at `address`, or NULL.
const tine_step *tine_flow_graph_step(const tine_flow_graph *graph, uint64_t address);

static inline const tine_step *tine_block_last(const tine_flow_graph *graph, uint32_t block)
{
    return &graph->steps.items[graph->blocks.items[block].end - 1];
}

#endif
