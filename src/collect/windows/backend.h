// A way of taking samples on Windows, and what it is given to work with.
#ifndef TINE_COLLECT_WINDOWS_BACKEND_H
#define TINE_COLLECT_WINDOWS_BACKEND_H

#include "base/os/clock.h"
#include "base/progress.h"
#include "collect/schedule.h"
#include "collect/windows/guard.h"
#include "collect/windows/target.h"
#include "trace/writer.h"

// The trace is flushed about this often.
#define TINE_FLUSH_INTERVAL (500 * TINE_MILLISECOND)

typedef struct {
    const tine_plan *plan;
    tine_progress *progress;
    tine_target target; // One to launch has its process only from just before start().
    tine_guard *guard;
    tine_writer *writer;
    tine_schedule schedule;
    uint64_t origin; // What tine_clock_now() gave at time 0, set just before start().
} tine_job;

// The time as the trace counts it.
static inline uint64_t tine_job_now(const tine_job *job)
{
    return tine_clock_now() - job->origin;
}

// Tells the user now, and whoever reads the result later. `remedy` may be NULL.
void tine_job_note(const tine_job *job, const char *text, const char *remedy);

// The start of each back end's own state.
typedef struct {
    bool covers_kernel;      // Its samples account for time in the kernel.
    const char *description; // How it samples.
} tine_sampler;

// One thread makes all of these calls; a back end samples on threads of its own. It writes only
// what the job's schedule does not have as paused.
typedef struct {
    const char *name;
    // Gets ready. An error leaves the target and the trace as they were, so another can be tried.
    tine_error *(*open)(tine_job *job, tine_sampler **out);
    // A launched target is released just afterwards.
    tine_error *(*start)(tine_sampler *sampler);
    // Called before each flush, pause and resumption, and before close(). *used holds what
    // tine_target_cpu() gave; a back end that knows better replaces it.
    void (*tend)(tine_sampler *sampler, tine_cpu_time *used);
    // Writes what it holds up to `end`, and frees `sampler`, started or not.
    void (*close)(tine_sampler *sampler, uint64_t end);
} tine_backend;

extern const tine_backend tine_backend_suspend, tine_backend_etw;

// Opens the best that works here, or the one that the plan names. The caller frees *reason.
tine_error *tine_backend_choose(tine_job *job, const tine_backend **backend, tine_sampler **sampler,
                                char **reason);

#endif
