// The kernel's tracepoints, which only tracefs numbers.
#ifndef TINE_COLLECT_PERF_TRACEPOINTS_H
#define TINE_COLLECT_PERF_TRACEPOINTS_H

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    uint64_t sched_switch, sched_waking;
    uint32_t woken_at; // Where a record of sched_waking has the id of the thread that is woken.
} tine_tracepoints;

// If tracefs is not mounted, mounts it where no path leads, for as long as this takes.
tine_error *tine_tracepoints_find(tine_tracepoints *out);
// The number of one such as "sched/sched_switch", in the same way.
tine_error *tine_tracepoint_find(const char *path, uint64_t *out);
// Appends all their names, such as "sched:sched_switch".
tine_error *tine_tracepoints_list(tine_text_list *to);

#endif
