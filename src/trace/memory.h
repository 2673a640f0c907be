// What a trace holds about the target's memory: where its data lies, and who touched it.
#ifndef TINE_TRACE_MEMORY_H
#define TINE_TRACE_MEMORY_H

#include "base/buffer.h"
#include "trace/trace.h"
#include "trace/writer.h"

// The values are stored: add to the end.
enum tine_area_kind {
    TINE_AREA_MAPPING,   // It replaces whatever it overlaps.
    TINE_AREA_BLOCK,     // An allocator handed it out.
    TINE_AREA_FREED,     // The block at `start` went back.
    TINE_AREA_INHERITED, // The process forked off, with all that its parent had.
    TINE_AREA_KINDS,
};

// A change to a process's data.
typedef struct {
    uint64_t time, start, size;
    tine_process_id process;
    enum tine_area_kind kind;
    const char *name; // Of a mapping: a path, "[heap]", "[stack]", or "//anon".
    // Of a block: who asked for it, and how many allocations like it this one stands for.
    tine_thread_id thread;
    tine_stack_id stack;
    enum tine_stack_quality quality;
    uint32_t count;
} tine_area;

// The values are stored: add to the end.
enum tine_heap_state {
    TINE_HEAP_RUNNING,
    TINE_HEAP_COUNTED,   // The process exited, and gave its totals.
    TINE_HEAP_CUT_SHORT, // It ended without them, as by a signal or _exit.
    TINE_HEAP_REPLACED,  // It ran another program.
    TINE_HEAP_STATES,
};

// One process's heap at `time`, from all its allocations and not from a sample.
typedef struct {
    uint64_t time;
    tine_process_id process;
    enum tine_heap_state state;
    uint64_t live, peak, peak_time;
    uint64_t allocations, allocated; // Only when it is counted.
} tine_heap_count;

typedef struct {
    tine_access access;
    uint32_t sample; // Its place among the samples; past their end if they were not read.
} tine_sample_access;

// In no particular order of time.
typedef struct tine_trace_memory {
    TINE_VEC(tine_sample_access) accesses;
    TINE_VEC(tine_area) areas;
    TINE_VEC(tine_heap_count) heap_counts;
} tine_trace_memory;

void tine_writer_area(tine_writer *writer, const tine_area *area);
void tine_writer_heap_count(tine_writer *writer, const tine_heap_count *count);

// For samples that are worked out when a result opens. Drops the access.
void tine_trace_add_sample(tine_trace *trace, const tine_sample *sample);

// The rest is for the writer and the reader.

// False, with nothing written, if no sample has an access.
bool tine_memory_put_accesses(tine_buffer *to, const tine_sample *samples, size_t count);
void tine_memory_get_accesses(tine_cursor *c, tine_trace *trace);
void tine_memory_get_area(tine_cursor *c, tine_trace *trace);
void tine_memory_get_heap_count(tine_cursor *c, tine_trace *trace);
// Accepts NULL.
void tine_trace_memory_free(tine_trace_memory *memory);

#endif
