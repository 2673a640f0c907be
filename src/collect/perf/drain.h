// A thread that empties some CPUs' rings of samples into the trace.
#ifndef TINE_COLLECT_PERF_DRAIN_H
#define TINE_COLLECT_PERF_DRAIN_H

#include "collect/perf/changes.h"

typedef struct tine_drain tine_drain;

// Serves `count` CPUs from `cpus` on. Borrows everything.
tine_error *tine_drain_start(tine_changes *changes, tine_event_id event, tine_perf_cpu *cpus,
                             size_t count, tine_drain **out);

// No sample from before this time is still to come.
uint64_t tine_drain_progress(const tine_drain *drain);

// Empties the rings a last time and frees `drain`. Returns how many samples they reported lost.
uint64_t tine_drain_stop(tine_drain *drain);

#endif
