// A trace read into memory. It is read-only, so threads may share one.
#ifndef TINE_TRACE_TRACE_H
#define TINE_TRACE_TRACE_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"
#include "trace/records.h"

// One array for each field of tine_sample, in no particular order of time.
typedef struct {
    size_t count, capacity;
    uint64_t *time, *weight;
    tine_thread_id *thread;
    tine_stack_id *stack;
    uint16_t *event, *cpu;
    uint8_t *quality;
} tine_samples;

// Every id in it is valid. Item 0 of each table with ids is the unknown one, all zeros with empty
// text, and so is any item that was in a damaged chunk.
typedef struct {
    TINE_VEC(tine_module) modules;
    TINE_VEC(tine_frame) frames;
    TINE_VEC(tine_stack_node) stacks;
    TINE_VEC(tine_process) processes;
    TINE_VEC(tine_thread) threads;
    TINE_VEC(tine_event) events;
    TINE_VEC(tine_wait_object) objects;

    tine_samples samples;
    // By thread, then by time. A thread's intervals never overlap, and cover its life but for
    // pauses and damage. Empty unless switches were recorded.
    TINE_VEC(tine_thread_interval) intervals;
    size_t *first_intervals; // Of each thread, and one past the last.
    TINE_VEC(tine_wake_delay) wake_delays;
    TINE_VEC(tine_loss) losses;
    TINE_VEC(tine_mark) marks;
    TINE_VEC(tine_note) notes;
    TINE_VEC(tine_cpu) cpus;
    TINE_VEC(tine_affinity) affinities;
    TINE_VEC(tine_cpu_quota) quotas;
    TINE_VEC(tine_timed_region) regions;
    TINE_VEC(tine_given_name) names;
    const uint32_t *frame_names;            // See generated.h. May be NULL.
    struct tine_trace_memory *memory;       // See memory.h. NULL unless the trace was read.
    struct tine_gpu *gpu;                   // See gpu.h. May be NULL.
    struct tine_tracks *tracks;             // See tracks.h. May be NULL.
    TINE_VEC(struct tine_job_rank) ranks;   // See job.h. Empty unless ranks were merged.
    TINE_VEC(struct tine_counter) counters; // See counters.h, for these two.
    TINE_VEC(struct tine_counter_reading) readings;
    uint64_t wall_start; // Time 0, in nanoseconds since 1970; 0 if unknown.
    tine_totals totals;

    uint64_t size;          // In bytes, on disk.
    bool is_live;           // A collector is still appending.
    uint64_t damaged_bytes; // Skipped because they failed their checksum or made no sense.
    uint64_t first_damage;  // Their offset.

    tine_arena arena;
} tine_trace;

typedef struct {
    const tine_thread_interval *items;
    size_t count;
} tine_thread_life;

// The thread starts with the first of these and ends with the last, as far as the collection saw.
static inline tine_thread_life tine_trace_life(const tine_trace *trace, tine_thread_id thread)
{
    if (!trace->intervals.count)
        return (tine_thread_life){0};
    const size_t *first = &trace->first_intervals[thread.index];
    return (tine_thread_life){trace->intervals.items + first[0], first[1] - first[0]};
}

enum tine_trace_part {
    TINE_TRACE_WHOLE,
    TINE_TRACE_WITHOUT_SAMPLES
};

// Reads the trace of the result `dir`. Damage and a missing end are no errors: the fields above
// and `totals.ending` tell of them. The caller owns *out.
tine_error *tine_trace_read(const char *dir, enum tine_trace_part part, tine_trace **out);
// The same from memory. Keeps no pointer into `bytes`.
tine_error *tine_trace_parse(tine_bytes bytes, enum tine_trace_part part, tine_trace **out);

// Accepts NULL.
void tine_trace_free(tine_trace *trace);
TINE_DEFINE_AUTO(tine_trace)

#endif
