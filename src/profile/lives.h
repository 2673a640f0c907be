// Two sums over intervals that are no table of points: by thread and state, and by waker and woken.
#ifndef TINE_PROFILE_LIVES_H
#define TINE_PROFILE_LIVES_H

#include "profile/keys.h"

typedef struct {
    tine_point point; // Has only the thread.
    uint64_t start, end;
    uint64_t states[TINE_STATES];
    uint64_t idle, wake_delay; // Parts of the blocked time.
    uint64_t waits, preemptions;
} tine_life_sum;
typedef TINE_VEC(tine_life_sum) tine_life_sums;

// One for each thread with a selected interval, in order of their starts.
void tine_query_lives(tine_query *query, tine_life_sums *out);

typedef struct {
    tine_point waker; // With the empty path if no thread of the target was: see the next.
    bool is_interrupt;
    bool is_exit; // The waker did it by ending.
    tine_point woken;
    uint64_t wait_time, count, wake_delay;
} tine_wakeup_sum;
typedef TINE_VEC(tine_wakeup_sum) tine_wakeup_sums;

// The selected waits that a wake-up ended, by both threads, both call stacks and the object.
// Longest first.
void tine_query_wakeups(tine_query *query, tine_wakeup_sums *out);

// The innermost part of `path` that ends in the program's own code; else `path`.
tine_path_id tine_query_program_path(const tine_query *query, tine_path_id path);

#endif
