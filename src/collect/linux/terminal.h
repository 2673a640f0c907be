// Job control for a launched target. The shell knows only tine, so tine does for the target what
// the shell would have done.
#ifndef TINE_COLLECT_LINUX_TERMINAL_H
#define TINE_COLLECT_LINUX_TERMINAL_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    int fd;           // The controlling terminal; -1 without one.
    bool may_lend;    // Run alone, the target would have had the terminal to itself.
    bool is_lent;     // To the process group that the target has made.
    bool was_stopped; // At the last look.
    int asked_stop;   // The signal that has asked the job to stop, until it has; else 0.
} tine_terminal;

// Call it while the standard output is still the target's.
tine_terminal tine_terminal_open(void);
// Lends the terminal to a target that has left our process group, and stops tine when the target
// has stopped. While it returns true, call it often.
bool tine_terminal_follow(tine_terminal *terminal, pid_t child);
// Takes the terminal back.
void tine_terminal_close(tine_terminal *terminal);

#endif
