// How far sampled numbers can be trusted.
#ifndef TINE_PROFILE_STATISTICS_H
#define TINE_PROFILE_STATISTICS_H

#include "profile/query.h"

// 0 if `whole` is.
static inline double tine_percent(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

typedef struct {
    double low, high;
} tine_interval;

// Wilson's 95% interval for the fraction that `part` is of `whole`, which includes `unsampled`
// weight that has no sampling error. False if `part` has no samples.
bool tine_share_interval(const tine_sum *part, const tine_sum *whole, uint64_t unsampled,
                         tine_interval *out);

#endif
