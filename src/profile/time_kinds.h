// Tells CPU time that does the program's work from time spent waiting or in a threading runtime.
#ifndef TINE_PROFILE_TIME_KINDS_H
#define TINE_PROFILE_TIME_KINDS_H

#include "profile/symbols.h"

enum tine_time_kind {
    TINE_TIME_EFFECTIVE,
    TINE_TIME_SPIN,     // Waiting without leaving the CPU.
    TINE_TIME_OVERHEAD, // The bookkeeping of threads, locks and tasks.
    TINE_TIME_KINDS,
};

// Whose code a frame is.
enum tine_frame_role {
    TINE_ROLE_PROGRAM,
    TINE_ROLE_SYSTEM, // The kernel and the C library, which work for whoever called.
    TINE_ROLE_SYNC,   // The C library's threads and locks.
    TINE_ROLE_YIELD,  // Its ways to wait on the CPU.
    TINE_ROLE_OPENMP,
    TINE_ROLE_TBB,
};

// Whether it belongs to OpenMP or to TBB.
bool tine_is_runtime_module(const tine_module *module);
bool tine_is_runtime_function(const char *name);

// The role of each frame of the trace, for the caller to free.
uint8_t *tine_frame_roles(const tine_trace *trace, const tine_symbols *symbols);

// The role of the innermost frame of `stack`, which is not the empty one.
enum tine_frame_role tine_stack_role(const tine_trace *trace, const tine_symbols *symbols,
                                     const uint8_t *roles, tine_stack_id stack);

typedef struct {
    uint8_t *of_stack;  // An enum tine_time_kind for each. NULL if they cannot be told apart.
    const char *reason; // Why not.
    bool is_mixed;      // Some stack is not effective.
} tine_time_kinds;

// The caller frees `of_stack`.
tine_time_kinds tine_time_kinds_find(const tine_trace *trace, const tine_symbols *symbols,
                                     const uint8_t *roles);

static inline enum tine_time_kind tine_time_kind_of(const tine_time_kinds *kinds,
                                                    tine_stack_id stack)
{
    return kinds->is_mixed ? kinds->of_stack[stack.index] : TINE_TIME_EFFECTIVE;
}

#endif
