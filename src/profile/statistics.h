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

// The value that Student's t exceeds with this `chance`. 0 `degrees` of freedom give the normal's.
double tine_critical_value(double chance, unsigned degrees);

// One row of several runs: those before a change, then those after it.
typedef struct {
    const tine_sum *sums, *wholes; // One of each for each run; the same pointer for the total.
    size_t before, after;
    const double *steady_variances; // One for each run. NULL if samples may be in any order.
} tine_runs;

// All are weights for one run.
typedef struct {
    double before, after;  // The means.
    double sampling_error; // Sampling alone gives a larger difference 1 time in 20 at most.
    // Sampling and the noise between runs give a larger rise, in the total or in any row of the
    // whole comparison, about 1 time in 40.
    double noise;
} tine_change;

// All but `noise`, which is 0 and costs the most to work out.
tine_change tine_change_of_means(const tine_runs *runs);
// `assumed_noise` is the standard deviation between runs, as a fraction. It counts for less the
// more runs there are to measure it by.
tine_change tine_change_measure(const tine_runs *runs, double assumed_noise);

// Fractions.
typedef struct {
    double fail_over;    // Of the row's own weight before.
    double least_impact; // Of the whole weight before.
    double assumed_noise;
} tine_gate;
#define TINE_GATE_DEFAULTS                                              \
    {                                                                   \
        .fail_over = 0.05, .least_impact = 0.01, .assumed_noise = 0.025 \
    }

// Whether the change exceeds its noise and both of the gate's bounds. A row that is new may be an
// old one renamed or no longer inlined, so it counts only through the total.
bool tine_gate_fails(const tine_gate *gate, const tine_change *change, double whole_before);

#endif
