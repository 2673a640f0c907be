// The events that a plan names, beside the timer. They follow the target's threads wherever the
// timer runs, so that their counts are the target's alone.
#ifndef TINE_COLLECT_PERF_COUNTERS_H
#define TINE_COLLECT_PERF_COUNTERS_H

#include "collect/perf/events.h"

// An event whose samples come through the rings.
typedef struct {
    struct perf_event_attr attr;
    tine_event_id event;
} tine_perf_source;

// Finds out which of them the kernel takes. `timer` shows what it allows. An error is about an
// event that is not optional. The caller owns *out.
tine_error *tine_perf_counters_prepare(tine_job *job, const struct perf_event_attr *timer,
                                       tine_perf_counters **out);
// Accepts NULL.
void tine_perf_counters_free(tine_perf_counters *all);

// How many times the timer's room their samples may need in a ring; 0 if they take none.
size_t tine_perf_counters_load(const tine_perf_counters *all);
// Why the cycles that the plan names cannot be had; else NULL.
const tine_error *tine_perf_counters_refusal(const tine_perf_counters *all);

// Opens those that count on whole CPUs, and then those of a process. Both return an errno, or 0.
int tine_perf_counters_open(tine_perf_counters *all, const tine_perf_events *events);
int tine_perf_counters_attach(tine_perf_counters *all, const tine_perf_events *events, uint32_t pid,
                              size_t *threads);
// How many descriptors each thread takes.
size_t tine_perf_counters_descriptors(const tine_perf_counters *all);

// Describes them in the trace. Gives the event of the first that takes samples, or 0.
tine_event_id tine_perf_counters_declare(tine_perf_counters *all);
// The source of a sample that starts with `identifier`; NULL for the timer. Not during an attach.
const tine_perf_source *tine_perf_counters_source(const tine_perf_counters *all,
                                                  uint64_t identifier);

tine_error *tine_perf_counters_start(tine_perf_counters *all);
void tine_perf_counters_enable(tine_perf_counters *all, bool is_enabled);
// Writes their readings to the trace.
void tine_perf_counters_record(tine_perf_counters *all);
// The same, a last time. Gives how many samples they have dropped, if the kernel can say.
uint64_t tine_perf_counters_stop(tine_perf_counters *all);

#endif
