// The program that the self-check profiles.
#ifndef TINE_SESSION_WORKLOAD_H
#define TINE_SESSION_WORKLOAD_H

#include "base/os/clock.h"

// The CPU time that each of the two functions takes.
#define TINE_WORKLOAD_MAJOR (600 * TINE_MILLISECOND)
#define TINE_WORKLOAD_MINOR (200 * TINE_MILLISECOND)
// How long one thread waits for the mutex tine_workload_lock.
#define TINE_WORKLOAD_WAIT (150 * TINE_MILLISECOND)

void tine_workload_major(void);
void tine_workload_minor(void);
// Calls both; or, if this is in its environment, has a thread wait.
#define TINE_WORKLOAD_WAITS "TINE_SELF_CHECK_WAITS"
void tine_workload_run(void);

#endif
