// A stop, like a signal, makes some long system calls return with part of their work done.
#ifndef TINE_COLLECT_SUSPEND_TRANSFER_H
#define TINE_COLLECT_SUSPEND_TRANSFER_H

#include <stdint.h>

// A call of this machine's own kind that has succeeded.
typedef struct {
    long number;
    uint64_t arguments[4], result;
} tine_call;

enum tine_transfer {
    TINE_TRANSFER_USUAL,      // It could have ended so without the stop.
    TINE_TRANSFER_CUT,        // Nothing can undo that.
    TINE_TRANSFER_REPEATABLE, // Cut, but to make the call again loses nothing.
};

enum tine_transfer tine_transfer_judge(uint32_t tid, const tine_call *call);

#endif
