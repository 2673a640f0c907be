// Keeps the target's tasks and mappings up to date from the rings of changes.
#ifndef TINE_COLLECT_PERF_CHANGES_H
#define TINE_COLLECT_PERF_CHANGES_H

#include "collect/perf/events.h"
#include "collect/record/tasks.h"

// Shared by the threads that drain samples. They hold `lock` for reading while they use `tasks`;
// everything here but tine_changes_apply() needs it held for writing.
typedef struct {
    tine_job *job;
    tine_perf_events *events;
    tine_tasks *tasks;
    pthread_rwlock_t lock;

    uint32_t awaited_pid; // A launched target counts from its exec.
    bool has_lost_some;
    _Atomic bool has_noted_throttle; // Needs no lock.
    tine_task_events lives;          // For whoever reads the switches, if they are recorded.
    tine_buffer records, spare;
    TINE_VEC(struct tine_change) order;
} tine_changes;

void tine_changes_init(tine_changes *changes, tine_job *job, tine_perf_events *events);
void tine_changes_release(tine_changes *changes);

// Applies, in order of time, every change that came before this call. So it covers any sample that
// the caller has already seen in a ring.
void tine_changes_apply(tine_changes *changes);

// Takes a running process from /proc. False if its mappings cannot be read.
bool tine_changes_adopt(tine_changes *changes, uint64_t time, uint32_t pid);

#endif
