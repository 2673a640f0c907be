// Runs code in a process of its own, so that we outlive whatever happens to it.
#ifndef TINE_COLLECT_LINUX_TRIAL_H
#define TINE_COLLECT_LINUX_TRIAL_H

#include <stdint.h>

typedef struct {
    enum {
        TINE_TRIAL_RETURNED,
        TINE_TRIAL_KILLED,
        TINE_TRIAL_TIMED_OUT,
        TINE_TRIAL_NOT_STARTED
    } end;
    int status; // What it returned, the signal, or an errno.
} tine_trial;

// Call it while no other thread runs. The process leads a group, which is killed afterwards.
// This never waits past `limit`, not even for the killed.
tine_trial tine_trial_run(int (*function)(const void *argument), const void *argument,
                          uint64_t limit);

// For a `probe` that makes a system call and returns an errno. A seccomp filter may answer by
// killing the caller or by never answering, and either then comes back as EPERM.
int tine_trial_probe(int (*probe)(const void *argument), const void *argument);

#endif
