// The chain of work that the end of a run waited for.
#ifndef TINE_PROFILE_CRITICAL_PATH_H
#define TINE_PROFILE_CRITICAL_PATH_H

#include "profile/result.h"

// The filter that keeps only what is on it.
#define TINE_CRITICAL_PATH_FILTER "critical-path=yes"

// A part of one interval.
typedef struct {
    uint64_t start, end;
    size_t interval;
} tine_critical_step;

typedef struct {
    TINE_VEC(tine_critical_step) steps; // In order of time, without overlaps.
    tine_map places;                    // In `steps`, from 1, by interval.
    uint64_t states[TINE_STATES];       // How long it is in each.
    uint64_t sampled;                   // The weight of the samples of CPU time on it.
} tine_critical_path;

// NULL if the result says who woke whom; else why not, and what would.
tine_error *tine_result_check_wakers(const tine_result *result);

// Says so if wakers are missing for a part of the run. Accepts a NULL `progress`.
void tine_result_warn_of_wakers(const tine_result *result, tine_progress *progress);

// Walks back from the thread that ends last, and crosses at each wait to the thread that ended it.
// The caller owns the path.
tine_critical_path *tine_critical_path_find(const tine_result *result);
// Accepts NULL.
void tine_critical_path_free(tine_critical_path *path);

bool tine_critical_path_has_sample(const tine_critical_path *path, const tine_trace *trace,
                                   size_t sample);

#endif
