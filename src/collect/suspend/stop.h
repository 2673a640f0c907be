// Holding one thread still for a moment, with ptrace. All calls come from the same thread of ours.
//
// A thread is traced only for the length of one sample. In between nothing stands between it and
// its signals, its children or its debugger, and if we die the kernel lets it go.
#ifndef TINE_COLLECT_SUSPEND_STOP_H
#define TINE_COLLECT_SUSPEND_STOP_H

#include "collect/record/recorder.h"

// Whether we may trace the thread: an errno, or 0. It does not touch the thread.
int tine_stop_probe(uint32_t tid);
// The same, where ptrace itself is known to work.
int tine_stop_check_right(uint32_t tid);

// Asks the thread to stop. Returns an errno, or 0.
int tine_stop_request(uint32_t tid);

enum tine_stop_state {
    TINE_STOP_AWAITED,
    TINE_STOP_HELD, // Ours to look at, and then to release.
    TINE_STOP_OVER, // It ended, or stopped for a reason of its own and was released at once.
};

// `child` is our own child, if we have one: its exit is left for us to reap later.
enum tine_stop_state tine_stop_check(uint32_t pid, uint32_t tid, uint32_t child);

enum tine_held_state {
    TINE_HELD_WORKING,
    TINE_HELD_SLEEPING, // Entering or leaving a wait, which it will resume. No sample belongs here.
    TINE_HELD_WOKEN,    // Returning from a wait that is over.
    TINE_HELD_CUT_SHORT, // Working, in a transfer that the stop has ended early.
    TINE_HELD_REWOUND,   // The same, but it will start again from the beginning.
};

// Fills the registers of `capture`, and undoes an EINTR that the stop caused.
enum tine_held_state tine_stop_inspect(uint32_t tid, tine_capture *capture);
// False if it was killed meanwhile. It is then awaited again, for its process cannot end or exec
// until a check has seen it over.
bool tine_stop_release(uint32_t tid);

// False where a call that the stop interrupts cannot be restarted.
extern const bool tine_stop_restarts_calls;

#endif
