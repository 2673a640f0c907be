// What counters read over a collection: those that were only counted, and those that also sampled.
#ifndef TINE_TRACE_COUNTERS_H
#define TINE_TRACE_COUNTERS_H

#include "trace/trace.h"
#include "trace/writer.h"

enum tine_counter_flag {
    TINE_COUNTER_USER_ONLY = 1 << 0,
    TINE_COUNTER_KERNEL_ONLY = 1 << 1,
    TINE_COUNTER_PRECISE = 1 << 2, // Its samples name the very instruction.
    TINE_COUNTER_UNCORE = 1 << 3,  // For all processes, in the package of the one CPU in `cpus`.
    TINE_COUNTER_SCALED = 1 << 4,  // The stored weights of its samples allow for multiplexing.
};

// Everything since the collection started, less pauses.
typedef struct tine_counter_reading {
    uint64_t time;
    uint64_t value; // Not scaled.
    // How long it should have counted, and how long it did: less, if it took turns with others.
    uint64_t enabled, running;
    uint32_t counter; // Its place among the trace's counters.
} tine_counter_reading;

// One event on one PMU. A hybrid CPU has one for each kind of core.
typedef struct tine_counter {
    const char *label;   // As the user wrote it, and as its samples are called. Empty if damaged.
    const char *name;    // As formulas know it: "cycles" for any vendor's name of that.
    const char *pmu;     // "cpu", "cpu_atom", "software", "uncore_imc"
    const char *family;  // Whose formulas apply to that PMU. May be empty.
    tine_event_id event; // 0 if it took no samples.
    uint32_t flags;
    tine_bytes cpus; // A bit for each CPU that it counts on; empty for all.
    double scale;    // A count is so many of `unit`, which may be empty.
    const char *unit;
    const char *why_not, *remedy; // Empty unless it could not be opened.
    tine_counter_reading last;    // Filled in by the reader.
} tine_counter;

enum {
    TINE_MOST_COUNTERS = 4096
};

// What multiplexing multiplies its counts by: 1 or more, or 0 if it never ran.
static inline double tine_counter_scaling(const tine_counter_reading *reading)
{
    if (!reading->running)
        return 0;
    return TINE_MAX((double)reading->enabled / (double)reading->running, 1.0);
}

// What it would have counted with a counter to itself; NAN if it never had one.
double tine_counter_total(const tine_counter *counter);

static inline bool tine_counter_covers(const tine_counter *counter, uint32_t cpu)
{
    return !counter->cpus.size ||
           (cpu / 8 < counter->cpus.size && counter->cpus.data[cpu / 8] >> cpu % 8 & 1);
}

// Counters are numbered from 0, in the order that they are written.
void tine_writer_counter(tine_writer *writer, uint32_t number, const tine_counter *counter);
void tine_writer_reading(tine_writer *writer, const tine_counter_reading *reading);

// The rest is for the reader, and for merging ranks.

void tine_counters_get(tine_cursor *c, tine_trace *trace);
void tine_counters_get_reading(tine_cursor *c, tine_trace *trace);
// Makes the weights of samples allow for the time that their event had no counter.
void tine_counters_scale_samples(tine_trace *trace);

// Adds the counters of `from` to like ones in `sum`. `events` has the new id of each of its events.
void tine_counters_add(tine_trace *sum, const tine_trace *from, const tine_event_id *events);
void tine_counters_write(const tine_trace *sum, tine_writer *writer);

#endif
