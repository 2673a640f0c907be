// A way of taking samples, and what it is given to work with.
#ifndef TINE_COLLECT_LINUX_BACKEND_H
#define TINE_COLLECT_LINUX_BACKEND_H

#include "base/os/clock.h"
#include "base/progress.h"
#include "collect/cpu_list.h"
#include "collect/linux/target.h"
#include "collect/record/tasks.h"
#include "collect/schedule.h"

#include <stdatomic.h>

// The trace is flushed just after each multiple of this, so nothing may be held back past one.
#define TINE_FLUSH_INTERVAL (500 * TINE_MILLISECOND)

typedef struct {
    const tine_plan *plan;
    tine_progress *progress;
    tine_target target;
    tine_cpu_list cpus, sampled_cpus;
    const char *dir; // Of the result.
    tine_writer *writer;
    tine_modules *modules;
    tine_schedule schedule;
    uint64_t origin;      // The monotonic time of time 0, set just before the back end starts.
    _Atomic uint64_t end; // In the trace's time; 0 until just before the back end is closed.
    atomic_bool
        has_begun; // A launched target is the user's program by now, and no longer our fork.
} tine_job;

// A monotonic time as the trace counts it.
static inline uint64_t tine_job_time(const tine_job *job, uint64_t monotonic)
{
    return monotonic > job->origin ? monotonic - job->origin : 0;
}

// Tells the user now, and whoever reads the result later. `remedy` may be NULL.
void tine_job_note(const tine_job *job, const char *text, const char *remedy);

typedef TINE_VEC(tine_thread_interval) tine_interval_list;
// Writes one thread's intervals, less whatever falls in a pause.
void tine_job_write_intervals(tine_job *job, const tine_interval_list *intervals);

// The start of each back end's own state.
typedef struct {
    bool covers_kernel;      // Its samples account for time in the kernel.
    bool follows_privilege;  // It goes on sampling a program that is setuid.
    const char *description; // How it samples, and what a privilege would add.
    bool polls_tasks; // It finds them in /proc, late or never, and whoever holds them may add more.
} tine_sampler;

// One thread makes all of these calls; a back end samples on threads of its own.
typedef struct {
    const char *name;
    // Gets ready. An error leaves the target and the trace as they were, so another can be tried.
    tine_error *(*open)(tine_job *job, tine_sampler **out);
    // A launched target is released just afterwards.
    tine_error *(*start)(tine_sampler *sampler);
    // Follows the schedule, to spare the target. The schedule alone decides what is kept.
    void (*pause)(tine_sampler *sampler, bool is_paused);
    // Called before each flush. Appends the processes that it is following.
    void (*tend)(tine_sampler *sampler, tine_id_list *following);
    // Writes what it holds and frees `sampler`, started or not. The target is left running.
    void (*close)(tine_sampler *sampler);
    // For another thread: brings the tasks up to date, and keeps them still until the next call.
    tine_tasks *(*hold_tasks)(tine_sampler *sampler);
    void (*let_go_of_tasks)(tine_sampler *sampler);
} tine_backend;

extern const tine_backend tine_backend_perf, tine_backend_ptrace;

// Opens the best that works here, or the one that the plan names. The caller frees *reason.
tine_error *tine_backend_choose(tine_job *job, const tine_backend **backend, tine_sampler **sampler,
                                char **reason);

#endif
