// What a result's counters say is holding the program back, and which analysis would say more.
#ifndef TINE_ANALYSIS_BOTTLENECKS_H
#define TINE_ANALYSIS_BOTTLENECKS_H

#include "analysis/findings.h"
#include "profile/metrics.h"

#define TINE_SNAPSHOT "performance-snapshot"
#define TINE_EXPLORATION "uarch-exploration"

static inline bool tine_result_is_of(const tine_result *result, const char *analysis)
{
    return strcmp(result->manifest->analysis, analysis) == 0;
}

// "of pipeline slots", "of clockticks", or NULL for a metric that is no share of either.
const char *tine_metric_whole(const tine_metric *metric);
// The issue that is deepest in the tree, under the largest at each level; NULL if there is none.
const tine_metric *tine_bottleneck_of(const tine_core_kind *kind, const tine_sum *sums);

// Appends one for each figure that is over its threshold, and for counts that cannot be trusted.
void tine_findings_of_counters(const tine_result *result, tine_findings *to);

// NAN if no counter has that name.
double tine_result_count(const tine_result *result, const char *name);

// Appends the analyses to run next, the most promising first. `causes` are those of poor
// parallelism.
void tine_findings_of_snapshot(const tine_result *result, const tine_findings *causes,
                               tine_findings *to);

#endif
