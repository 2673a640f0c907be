// The steps of tine_waits_survey(), in their order. Nothing outside this folder needs them.
#ifndef TINE_PROFILE_WAITS_PARTS_H
#define TINE_PROFILE_WAITS_PARTS_H

#include "profile/waits.h"

// What the functions of a stack say of a wait there.
typedef struct {
    uint32_t program_depth; // How many of its frames are the program's own.
    uint32_t site;          // One above the innermost location in the program's own source; or 0.
    uint8_t kind;           // The enum tine_object_kind that the innermost telling function has.
    bool takes_lock, is_in_runtime;
} tine_wait_clues;

// waits_clues.c. One for each stack, for the caller to free.
tine_wait_clues *tine_waits_read_clues(const tine_trace *trace, const tine_symbols *symbols,
                                       const uint8_t *roles);

// waits_objects.c
void tine_waits_name_objects(tine_trace *trace, const tine_symbols *symbols,
                             const tine_wait_clues *clues, tine_waits *waits);

// waits_borrow.c
void tine_waits_borrow(tine_trace *trace);

// waits_idle.c
void tine_waits_mark_idle(tine_trace *trace, const tine_wait_clues *clues, const tine_waits *waits);

static inline tine_thread_interval *tine_waits_life(tine_trace *trace, size_t thread, size_t *count)
{
    *count = trace->first_intervals[thread + 1] - trace->first_intervals[thread];
    return trace->intervals.items + trace->first_intervals[thread];
}

#endif
