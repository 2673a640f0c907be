// The signals that mean something while a target runs, taken as events.
#ifndef TINE_COLLECT_LINUX_SIGNALS_H
#define TINE_COLLECT_LINUX_SIGNALS_H

#include "base/error.h"

#include <signal.h>

typedef struct {
    sigset_t taken, original_mask;
    bool ignored_children; // SIGCHLD was ignored when we began.
    int fd;                // Readable when a signal waits.
    pid_t witness;
    int to_witness;
} tine_signals;

// Blocks them, in this thread and the ones that it starts. With `has_child`, it also prepares to
// tell the signals that were sent to our process group from those sent to us alone.
tine_error *tine_signals_take(bool has_child, tine_signals *out);
// Lets them act as before for a while, or takes them again.
void tine_signals_lend(const tine_signals *signals, bool is_lent);
void tine_signals_release(tine_signals *signals);

// For a forked child, before it runs the target.
void tine_signals_restore(const tine_signals *signals);

typedef struct {
    int number;
    pid_t sender;       // 0 for the kernel.
    bool reached_group; // The rest of our process group got it too.
} tine_signal;

static inline bool tine_signal_stops(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

// False if none waits.
bool tine_signals_next(tine_signals *signals, tine_signal *out);

#endif
