// Where the time of OpenMP teams went: in which parallel region, or in none.
#ifndef TINE_PROFILE_REGIONS_H
#define TINE_PROFILE_REGIONS_H

#include "profile/hottest.h"

// All that one process opened at one place in the source. Times are nanoseconds.
typedef struct {
    tine_process_id process;
    const tine_location *location; // NULL for the process's serial time.
    tine_thread_id opener;         // For serial time: the thread that spent most time in regions.
    uint32_t threads;
    uint64_t instances; // 0 unless the runtime told of the region, and so timed it too.
    uint64_t elapsed;
    uint64_t cpu[TINE_TIME_KINDS]; // Of the whole team.
    uint64_t busy;                 // Its time in the region's code and at no barrier, as sampled.
    bool has_imbalance;
    uint64_t imbalance; // The mean thread's time at barriers, and before it had work.
    uint64_t gain;      // Elapsed time, less the effective time shared out evenly.
} tine_region;

typedef struct {
    TINE_VEC(tine_region) list; // Longest first. Empty if no region was seen.
    // Of the process that spent the most time in regions.
    const tine_region *serial;
    uint64_t elapsed;
    tine_hot_functions serial_hotspots;
    bool is_rough; // Much of the time was spent preempted at places that are not known.
} tine_regions;

// Heeds the query's range of time, and none of its filters.
void tine_query_regions(tine_query *query, tine_regions *out);
void tine_regions_release(tine_regions *regions);
#define TINE_AUTO_REGIONS __attribute__((cleanup(tine_regions_release))) tine_regions

#endif
