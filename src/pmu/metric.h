// The figures that come from counters: what each is called, and when it calls for attention. Each
// family of CPUs has its own formulas for them.
#ifndef TINE_PMU_METRIC_H
#define TINE_PMU_METRIC_H

#include "base/memory.h"

enum tine_metric_kind {
    TINE_METRIC_COUNT,
    TINE_METRIC_NUMBER,
    // These are fractions, from 0 to 1.
    TINE_METRIC_OF_SLOTS,
    TINE_METRIC_OF_CYCLES,
    TINE_METRIC_FRACTION,
};

typedef struct {
    const char *id, *title;
    enum tine_metric_kind kind;
    unsigned level; // In the top-down tree, from 1, after its parent; 0 outside it.
    // Above this it is an issue, if its parent is one too. 0 for what never is.
    double threshold;
    const char *meaning, *cure; // Whole sentences. NULL without a threshold.
} tine_metric;

// Ends with a zeroed row.
extern const tine_metric tine_metrics[];
enum {
    TINE_MOST_METRICS = 40
};

// NULL if there is none.
const tine_metric *tine_metric_named(const char *id);
const tine_metric *tine_metric_parent(const tine_metric *metric);

// Lists of events for a plan.
#define TINE_LEVEL_1_METRICS                                                          \
    "@cpi,@retiring,@frontend_bound,@bad_speculation,@backend_bound,@smt_contention," \
    "@frontend_stalled,@backend_stalled"
#define TINE_DEEPER_METRICS                                                                 \
    "@light_operations,@frontend_bandwidth,@machine_clears,@branch_mispredicts,"            \
    "@frontend_latency,@core_bound,@l1_bound,@l2_bound,@l3_bound,@dram_bound,@store_bound," \
    "@l1_misses,@l2_misses,@llc_misses"
#define TINE_EVENTS_FOR_CPI "@cpi:optional"
#define TINE_EVENTS_FOR_HPC "{@cpi,@memory_bound,@gflops,@vectorization}:count:optional"

#endif
