// Starts the target, and learns how it ends.
#ifndef TINE_COLLECT_LINUX_LAUNCH_H
#define TINE_COLLECT_LINUX_LAUNCH_H

#include "collect/linux/signals.h"
#include "collect/linux/terminal.h"
#include "collect/plan.h"

#include <sys/resource.h>

typedef struct {
    pid_t pid;  // 0 if there is none.
    int gate;   // Until the child is released.
    char *path; // Where the program is expected; NULL if it was not found.
    const tine_plan *plan;
    tine_terminal terminal;
    bool has_ended;
    int wait_status;
    struct rusage usage;
} tine_child;

// Forks a child that waits, with everything that we have now, to run the plan's command. Call it
// before any thread starts. Of the descriptors that we inherited, we then keep standard error
// alone.
tine_error *tine_child_prepare(const tine_plan *plan, const tine_signals *signals, tine_child *out);
// Returns once the program has replaced it, or has failed to.
tine_error *tine_child_release(tine_child *child);
// Ends a child that was never released, and leaves any other alone.
void tine_child_dispose(tine_child *child);

// Whether it has exited. It stays in /proc until it is reaped.
bool tine_child_has_exited(const tine_child *child);
void tine_child_reap(tine_child *child);

// "setuid", "setgid" or "given capabilities" if running the program raises its privilege; else
// NULL.
const char *tine_child_privilege(const tine_child *child);

#endif
