// How many of the machine's CPUs the target was allowed.
#ifndef TINE_PROFILE_CPU_LIMITS_H
#define TINE_PROFILE_CPU_LIMITS_H

#include "profile/result.h"

typedef struct {
    size_t allowed; // By the affinity of any thread, or all the machine's if none was recorded.
    size_t usable;  // No more than any quota pays for, rounded up.
    const tine_cpu_quota *quota; // The one that held the target back the longest; may be NULL.
} tine_cpu_limits;

tine_cpu_limits tine_result_cpu_limits(const tine_result *result);

// The last affinity of each thread of the trace, empty where unknown. The caller frees the array.
tine_bytes *tine_result_affinities(const tine_result *result);

size_t tine_affinity_count(tine_bytes mask);
// Appends it as the kernel writes it: "0-3,8".
void tine_affinity_print(tine_bytes mask, tine_buffer *to);

#endif
