#include "binary/code/marks.h"

#include "base/text.h"
#include "binary/code/slots.h"
#include "binary/code/x86.h"

// In instructions.
enum {
    LONGEST_SPIN = 24,
    LONGEST_DELAY = 4, // A loop that only counts pauses.
    LONGEST_POLL = 10,
    MOST_CYCLE_BLOCKS = 64
};

unsigned tine_marks_of_callee(const char *name)
{
    static const struct {
        const char *prefix;
        unsigned mark;
    } callees[] = {
        {"GOMP_parallel", TINE_CODE_OPENS_REGION},
        {"__kmpc_fork_", TINE_CODE_OPENS_REGION},
        {"GOMP_barrier", TINE_CODE_CALLS_BARRIER},
        {"GOMP_loop_end", TINE_CODE_CALLS_BARRIER},
        {"GOMP_sections_end", TINE_CODE_CALLS_BARRIER},
        {"GOMP_single_copy_", TINE_CODE_CALLS_BARRIER},
        {"__kmpc_barrier", TINE_CODE_CALLS_BARRIER},
        {"__kmpc_cancel_barrier", TINE_CODE_CALLS_BARRIER},
        {"__kmpc_copyprivate", TINE_CODE_CALLS_BARRIER},
        {"__kmpc_reduce", TINE_CODE_CALLS_BARRIER},
        {"__kmpc_end_reduce", TINE_CODE_CALLS_BARRIER},
        {"GOMP_critical_", TINE_CODE_CALLS_LOCK},
        {"GOMP_atomic_", TINE_CODE_CALLS_LOCK},
        {"GOMP_ordered_", TINE_CODE_CALLS_LOCK},
        {"__kmpc_critical", TINE_CODE_CALLS_LOCK},
        {"__kmpc_ordered", TINE_CODE_CALLS_LOCK},
        {"omp_set_lock", TINE_CODE_CALLS_LOCK},
        {"omp_set_nest_lock", TINE_CODE_CALLS_LOCK},
    };
    for (size_t i = 0; i < TINE_COUNT(callees); i++)
        if (tine_text_starts_with(name, callees[i].prefix))
            return callees[i].mark;
    return 0;
}

// The size of the hint that a processor is given in a busy wait, if `bytes` start with one.
static size_t pause_size(enum tine_arch arch, const uint8_t *bytes, size_t left)
{
    // yield, wfe and isb.
    static const char hints[][4] = {"\x3f\x20\x03\xd5", "\x5f\x20\x03\xd5", "\xdf\x3f\x03\xd5"};
    if (arch != TINE_ARCH_AARCH64)
        return left >= 2 && bytes[0] == 0xf3 && bytes[1] == 0x90 ? 2 : 0;
    for (size_t i = 0; left >= 4 && i < TINE_COUNT(hints); i++)
        if (memcmp(bytes, hints[i], 4) == 0)
            return 4;
    return 0;
}

// Spares most functions from being decoded.
static bool may_pause(const tine_routine *routine)
{
    tine_bytes code = routine->bytes.bytes;
    for (size_t at = 0; at < code.size; at += routine->arch == TINE_ARCH_AARCH64 ? 4 : 1)
        if (pause_size(routine->arch, code.data + at, code.size - at))
            return true;
    return false;
}

static const uint8_t *bytes_of(const tine_marker *marker, const tine_step *step)
{
    return tine_window_at(&marker->routine.bytes, step->address, step->size);
}

static bool enters_kernel(const tine_marker *marker, const tine_step *step)
{
    if (marker->arch == TINE_ARCH_AARCH64)
        return step->size == 4 && memcmp(bytes_of(marker, step), "\x01\x00\x00\xd4", 4) == 0;
    return step->size == 2 && memcmp(bytes_of(marker, step), "\x0f\x05", 2) == 0;
}

static void mark_block(tine_marker *marker, uint32_t block, unsigned marks)
{
    tine_block steps = marker->graph.blocks.items[block];
    for (uint32_t i = steps.first; i < steps.end; i++)
        marker->steps.items[i] |= marks;
}

// Too long for a block that calls or sleeps, since that is no way to spin.
static uint32_t block_length(const tine_marker *marker, uint32_t block)
{
    tine_block steps = marker->graph.blocks.items[block];
    for (uint32_t i = steps.first; i < steps.end && i - steps.first <= LONGEST_SPIN; i++) {
        const tine_step *step = &marker->graph.steps.items[i];
        if (step->flow == TINE_FLOW_CALL || enters_kernel(marker, step))
            return LONGEST_SPIN + 1;
    }
    return steps.end - steps.first;
}

// Searches breadth first for a short way from `start` back to itself, and marks it.
static void mark_cycle(tine_marker *marker, uint32_t start, const uint32_t *first_edges)
{
    const tine_flow_graph *graph = &marker->graph;
    struct {
        uint32_t block, length;
        int from;
    } reached[MOST_CYCLE_BLOCKS] = {{start, block_length(marker, start), -1}};
    for (int at = 0, count = 1; at < count && reached[0].length <= LONGEST_SPIN; at++) {
        uint32_t first = first_edges[reached[at].block], end = first_edges[reached[at].block + 1];
        for (uint32_t edge = first; edge < end && edge - first < MOST_CYCLE_BLOCKS; edge++) {
            uint32_t to = graph->edges.items[edge].to;
            if (to == start) {
                for (int each = at; each >= 0; each = reached[each].from)
                    mark_block(marker, reached[each].block, TINE_CODE_SPINS);
                return;
            }
            uint32_t length = reached[at].length + block_length(marker, to);
            if (length <= LONGEST_SPIN && count < MOST_CYCLE_BLOCKS)
                reached[count++] = (__typeof__(reached[0])){to, length, at};
        }
    }
}

// libgomp has no pause on AArch64. Its spin is a short loop that only loads one word again.
static void find_polling_loops(const tine_marker *marker, bool *waits)
{
    const tine_flow_graph *graph = &marker->graph;
    TINE_AUTO_FREE struct {
        uint32_t length, bases, written; // The last two have a bit for each register.
        bool does_more;
    } *loops = tine_alloc(graph->loops.count + 1, sizeof *loops);
    TINE_EACH (step, &graph->steps) {
        __typeof__(loops) loop = &loops[graph->blocks.items[step->block].loop];
        tine_cursor c = tine_cursor_over((tine_bytes){bytes_of(marker, step), step->size});
        uint32_t word = tine_cursor_le32(&c);
        bool uses_memory = (word & 0x0a000000) == 0x08000000;
        bool loads = (word & 0x3fc00000) == 0x39400000 || (word & 0x3ffffc00) == 0x08dffc00;
        loop->length++;
        loop->does_more |= step->flow == TINE_FLOW_CALL || (uses_memory && (!loads || loop->bases));
        loop->bases |= loads ? 1u << (word >> 5 & 31) : 0;
        loop->written |= step->flow == TINE_FLOW_NEXT ? 1u << (word & 31) : 0;
    }
    TINE_EACH (loop, &graph->loops)
        loops[loop->outer].does_more = true;
    for (size_t i = 1; i <= graph->loops.count; i++)
        waits[i] |= loops[i].length <= LONGEST_POLL && !loops[i].does_more &&
                    loops[i].bases & ~loops[i].written;
}

// `waits` starts true for each loop that has a pause of its own.
static void mark_wait_loops(tine_marker *marker, bool *waits)
{
    const tine_flow_graph *graph = &marker->graph;
    TINE_AUTO_FREE size_t *lengths = tine_alloc(graph->loops.count + 1, sizeof *lengths);
    TINE_EACH (block, &graph->blocks)
        lengths[block->loop] += block->end - block->first;
    for (size_t loop = 1; loop <= graph->loops.count; loop++)
        if (waits[loop] && lengths[loop] <= LONGEST_DELAY)
            waits[graph->loops.items[loop - 1].outer] = true;
    waits[0] = false;
    for (size_t loop = graph->loops.count; loop > 0; loop--)
        waits[loop] |= waits[graph->loops.items[loop - 1].outer];
    for (uint32_t block = 0; block < graph->blocks.count; block++)
        if (waits[graph->blocks.items[block].loop])
            mark_block(marker, block, TINE_CODE_IN_WAIT_LOOP);
}

static void mark_spins(tine_marker *marker)
{
    const tine_flow_graph *graph = &marker->graph;
    TINE_EXTEND(&marker->steps, graph->steps.count + 1);
    TINE_AUTO_FREE bool *waits = tine_alloc(graph->loops.count + 1, sizeof *waits);
    TINE_AUTO_FREE uint32_t *first_edges = tine_alloc(graph->blocks.count + 1, sizeof(uint32_t));
    TINE_EACH (edge, &graph->edges)
        first_edges[edge->from + 1]++;
    for (size_t block = 0; block < graph->blocks.count; block++)
        first_edges[block + 1] += first_edges[block];

    for (size_t i = 0; i < graph->steps.count; i++) {
        const tine_step *step = &graph->steps.items[i];
        if (pause_size(marker->arch, bytes_of(marker, step), step->size) != step->size)
            continue;
        // A sample lands on the instruction after the one that took the time.
        marker->steps.items[i] |= TINE_CODE_SPINS;
        marker->steps.items[i + 1] |= TINE_CODE_SPINS;
        waits[graph->blocks.items[step->block].loop] = true;
        mark_cycle(marker, step->block, first_edges);
    }
    if (marker->arch == TINE_ARCH_AARCH64)
        find_polling_loops(marker, waits);
    mark_wait_loops(marker, waits);
    // What the kernel does to put the thread to sleep is no part of the spin.
    for (size_t i = 0; i < graph->steps.count; i++)
        if (enters_kernel(marker, &graph->steps.items[i]))
            marker->steps.items[i] = marker->steps.items[i + 1] = 0;
}

void tine_marker_enter(tine_marker *marker, const tine_routine *routine)
{
    marker->routine = *routine;
    marker->steps.count = 0;
    tine_flow_graph_release(&marker->graph);
    if (marker->marks_calls || may_pause(routine))
        tine_flow_graph_build(routine, &marker->graph);
    if (marker->graph.steps.count)
        mark_spins(marker);
}

unsigned tine_marker_spins(const tine_marker *marker, uint64_t address)
{
    const tine_step *step = marker->steps.count ? tine_flow_graph_step(&marker->graph, address) : 0;
    return step ? marker->steps.items[step - marker->graph.steps.items] : 0;
}

static unsigned mark_call(tine_marker *marker, tine_binary *binary, const tine_step *step)
{
    const tine_binary_frame *chain;
    if (step->target) {
        size_t depth = tine_binary_lookup(binary, step->target, &chain);
        return depth ? tine_marks_of_callee(chain[depth - 1].function->name) : 0;
    }
    // Code built with -fno-plt calls through a slot that the loader fills.
    uint64_t slot =
        marker->arch == TINE_ARCH_AARCH64 ? 0 : tine_x86_reference(&marker->routine, step);
    if (slot && !marker->slots)
        marker->slots = tine_slots_read(binary);
    const char *name = slot ? tine_slots_find(marker->slots, slot).name : NULL;
    return name ? tine_marks_of_callee(name) : TINE_CODE_CALLS_POINTER;
}

unsigned tine_marker_examine(tine_marker *marker, tine_binary *binary, uint64_t address)
{
    if (!tine_window_at(&marker->routine.bytes, address, 1)) {
        tine_routine routine;
        if (!tine_routine_at(binary, marker->arch, address, &routine))
            return tine_binary_bytes(binary, address).size ? TINE_CODE_EXAMINED : 0;
        tine_marker_enter(marker, &routine);
    }
    unsigned marks = TINE_CODE_EXAMINED | tine_marker_spins(marker, address);
    const tine_step *step = tine_flow_graph_step(&marker->graph, address);
    if (marker->marks_calls && step && step->flow == TINE_FLOW_CALL)
        marks |= mark_call(marker, binary, step);
    return marks;
}

void tine_marker_release(tine_marker *marker)
{
    tine_flow_graph_release(&marker->graph);
    TINE_RELEASE(&marker->steps);
    tine_slots_free(marker->slots);
}
