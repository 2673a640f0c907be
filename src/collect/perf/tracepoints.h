// The scheduler's tracepoints, which only tracefs numbers.
#ifndef TINE_COLLECT_PERF_TRACEPOINTS_H
#define TINE_COLLECT_PERF_TRACEPOINTS_H

#include "base/error.h"

typedef struct {
    uint64_t sched_switch, sched_waking;
    uint32_t woken_at; // Where a record of sched_waking has the id of the thread that is woken.
} tine_tracepoints;

// If tracefs is not mounted, mounts it where no path leads, for as long as this takes.
tine_error *tine_tracepoints_find(tine_tracepoints *out);

#endif
