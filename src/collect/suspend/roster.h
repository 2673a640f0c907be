// The threads that the suspend sampler watches, found and examined through /proc.
#ifndef TINE_COLLECT_SUSPEND_ROSTER_H
#define TINE_COLLECT_SUSPEND_ROSTER_H

#include "collect/linux/backend.h"
#include "collect/record/tasks.h"

typedef struct {
    uint32_t pid, tid;
    int clock_fd, stat_fd; // -1 while closed.
    uint64_t charged;      // Its CPU time when it was last sampled or passed over.
    uint64_t last_seen;    // Its CPU time at the last look.
    uint64_t active_turn;  // When it was last found running.
    uint16_t cpu;
    bool is_awaited; // Asked to stop.
    bool is_gone;
} tine_watched;

typedef struct {
    tine_job *job;
    tine_tasks *tasks;
    TINE_VEC(tine_watched) threads;
    tine_map listed; // By tid.
    size_t spare_descriptors;
    int last_id_fd;
    uint32_t last_id;
    bool has_schedstat;
} tine_roster;

tine_roster tine_roster_make(tine_job *job);
void tine_roster_release(tine_roster *roster);

// Adds every process of the target and every thread. With `is_first`, the CPU time that they have
// already used is not the collection's.
void tine_roster_survey(tine_roster *roster, uint64_t time, bool is_first);
// Adds just what has started since the last call, which costs next to nothing when nothing has.
void tine_roster_catch_up(tine_roster *roster, uint64_t time);
// Drops the threads that are gone. Moves the others.
void tine_roster_sweep(tine_roster *roster, uint64_t time);

// These mark a thread gone when they fail.
bool tine_roster_read_cpu_time(tine_roster *roster, tine_watched *thread, uint64_t *out);
bool tine_roster_read_stat(tine_roster *roster, tine_watched *thread, tine_proc_stat *out);

#endif
