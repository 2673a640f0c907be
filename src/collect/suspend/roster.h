// The threads that the suspend sampler watches, found and examined through /proc.
#ifndef TINE_COLLECT_SUSPEND_ROSTER_H
#define TINE_COLLECT_SUSPEND_ROSTER_H

#include "collect/linux/backend.h"
#include "collect/record/tasks.h"
#include "collect/suspend/weights.h"

// A thread's figures in the scheduler, which lag by up to a tick while it is on a CPU.
typedef struct {
    uint64_t running, ready; // Nanoseconds.
    uint64_t arrivals;       // On a CPU.
} tine_thread_books;

typedef struct {
    uint32_t pid, tid;
    int clock_fd, stat_fd;   // -1 while closed.
    tine_thread_books books; // At the last look.
    uint64_t looked_at;
    uint64_t arrivals_when_asked;
    long own_sleeps;                    // When they were last counted.
    uint64_t kernel_time, spared_until; // While `is_fragile`.
    uint64_t active_turn;               // When it was last found running.
    uint64_t stops;                     // How often we have held it.
    uint16_t cpu;
    bool is_awaited;    // Asked to stop.
    bool was_behind_us; // When asked.
    bool was_running;   // At the last look.
    bool is_fragile;    // A stop has cut one of its calls short.
    bool is_gone;
} tine_watched;

typedef struct {
    tine_job *job;
    tine_tasks *tasks;
    TINE_VEC(tine_watched) threads;
    tine_map listed; // By tid.
    tine_weights weights;
    size_t spare_descriptors;
    int last_id_fd;
    uint32_t last_id;
    uint64_t caught_up_at;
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
bool tine_roster_read_books(tine_roster *roster, tine_watched *thread, tine_thread_books *out);
bool tine_roster_read_stat(tine_roster *roster, tine_watched *thread, tine_proc_stat *out);

#endif
