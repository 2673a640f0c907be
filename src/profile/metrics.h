// Metrics such as CPI and the top-down tree, from a result's counters or from sums of its samples.
#ifndef TINE_PROFILE_METRICS_H
#define TINE_PROFILE_METRICS_H

#include "pmu/family.h"
#include "pmu/metric.h"
#include "profile/query.h"
#include "trace/counters.h"

// What a formula can name.
typedef struct {
    const char *name, *pmu;
    const tine_counter *counter; // NULL in an imported result.
    size_t measure;              // Its place in the result's `events`, from 1; 0 without samples.
} tine_metric_input;

// The cores to which one family's formulas apply.
typedef struct {
    const tine_result *result;
    const char *pmu;               // NULL for all of them.
    const tine_pmu_family *family; // NULL for the generic formulas.
    struct {
        tine_metric_input *items;
        size_t count;
    } inputs;
} tine_core_kind;

// The first is for all cores. If they are of several kinds, one follows for each.
typedef struct {
    tine_core_kind *items;
    size_t count;
} tine_core_kinds;

// They belong to `arena`.
tine_core_kinds tine_core_kinds_find(const tine_result *result, tine_arena *arena);

// `sums` has one for each of the result's events; NULL stands for the counters of the whole run.
// NAN if it was not measured, or if the samples are too few to tell. Shares are from 0 to 1.
double tine_metric_evaluate(const tine_core_kind *kind, const tine_metric *metric,
                            const tine_sum *sums);
bool tine_metric_has_formula(const tine_core_kind *kind, const tine_metric *metric);
// Whether all that it needs took samples, so that it can be told for a part of the run.
bool tine_metric_is_sampled(const tine_core_kind *kind, const tine_metric *metric);
// Whether it is over its threshold, and so is each metric above it in the tree.
bool tine_metric_is_issue(const tine_core_kind *kind, const tine_metric *metric,
                          const tine_sum *sums);

typedef struct {
    double value;        // NAN if it was not measured.
    const char *pmu;     // On a hybrid CPU, the busiest kind of core if it holds for that alone.
    const char *why_not; // A clause. NULL if it was measured.
    const char *remedy;  // NULL if nothing helps.
} tine_metric_value;

// For the whole run. Text belongs to `result` or to `arena`.
tine_metric_value tine_metric_explain(const tine_core_kind *kind, const tine_metric *metric,
                                      tine_arena *arena);
// The same by its id, which is in pmu/metric.c, on whichever cores it can be had.
tine_metric_value tine_result_metric(const tine_result *result, const char *id, tine_arena *arena);

#endif
