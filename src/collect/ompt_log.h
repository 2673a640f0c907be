// The memory in which the OMPT agent, inside the target, adds up parallel regions for the
// collector. Both come from one build, so the layout is no promise.
#ifndef TINE_COLLECT_OMPT_LOG_H
#define TINE_COLLECT_OMPT_LOG_H

#include <stdint.h>

// The variable holds a path that opens the memory, which has this name.
#define TINE_OMPT_VARIABLE "TINE_OMPT_LOG"
#define TINE_OMPT_NAME "tine-ompt"

enum {
    TINE_OMPT_SLOTS = 16384
};

// One process's regions at one call. Times are nanoseconds.
typedef struct {
    uint64_t instances, elapsed;
    uint64_t busy;   // The mean thread's time outside barriers.
    uint64_t offset; // Of the return address, in the file `path`.
    uint32_t pid, threads;
    char path[984];
} tine_ompt_slot;

typedef struct {
    uint32_t starts; // Runtimes that took the agent.
    uint32_t used;   // Slots asked for, which may be more than there are.
    tine_ompt_slot slots[TINE_OMPT_SLOTS];
} tine_ompt_log;

#endif
