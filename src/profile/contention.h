// The lock and the barrier that cost threads the most time.
#ifndef TINE_PROFILE_CONTENTION_H
#define TINE_PROFILE_CONTENTION_H

#include "profile/query.h"

// Time that threads lost at one lock or barrier, asleep on it or spinning.
typedef struct {
    tine_object_id object;         // 0 if they spun.
    const tine_function *function; // The program's own that waited longest; may be NULL.
    uint64_t time, count;          // `count` is 0 if they spun.
} tine_contention;

// The worst of each. The barriers of OpenMP are not among them: see regions.h.
typedef struct {
    tine_contention lock, barrier, any; // `any` is the longest wait of all that delayed work.
} tine_contentions;

tine_contentions tine_query_contentions(tine_query *query);

#endif
