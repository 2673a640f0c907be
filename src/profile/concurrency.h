// How many threads wanted a CPU, and how the work was shared among them. It needs intervals.
#ifndef TINE_PROFILE_CONCURRENCY_H
#define TINE_PROFILE_CONCURRENCY_H

#include "profile/hottest.h"

// Times are nanoseconds.
typedef struct {
    uint64_t first, last; // Of its life.
    uint64_t running, ready;
    uint64_t alone;                // Its CPU time while no other thread wanted a CPU for work.
    const tine_function *function; // The program's outermost, in its hottest stack; may be NULL.
} tine_thread_work;

typedef struct {
    tine_thread_work *threads; // One for each of the trace.
    uint64_t oversubscribed;   // Elapsed time with more threads running or ready than `cpus`,
    double crowd;              // and how many of them on average.
    uint64_t alone;            // Summed over the threads.
    tine_thread_id loner;      // The thread with the most time alone,
    tine_hot_functions loner_hotspots; // and where that went.
} tine_concurrency;

// For a query that selects everything, of a result that has utilization.
void tine_query_concurrency(tine_query *query, size_t cpus, tine_concurrency *out);
void tine_concurrency_release(tine_concurrency *concurrency);

#endif
