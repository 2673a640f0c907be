// The program that the self-check profiles.
#ifndef TINE_SESSION_WORKLOAD_H
#define TINE_SESSION_WORKLOAD_H

#include "base/os/clock.h"

// The CPU time that each of the two functions takes.
#define TINE_WORKLOAD_MAJOR (600 * TINE_MILLISECOND)
#define TINE_WORKLOAD_MINOR (200 * TINE_MILLISECOND)
// The CPU time for an analysis that needs only some work to look at.
#define TINE_WORKLOAD_BRIEF (200 * TINE_MILLISECOND)
// How long one thread waits for the mutex tine_workload_lock.
#define TINE_WORKLOAD_WAIT (150 * TINE_MILLISECOND)

void tine_workload_major(void);
void tine_workload_minor(void);
// Does the work that suits the analysis which this variable names; without it, that for hotspots.
#define TINE_WORKLOAD_ANALYSIS "TINE_SELF_CHECK_ANALYSIS"
void tine_workload_run(void);

#endif
