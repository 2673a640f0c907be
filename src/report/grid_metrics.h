// The columns that are worked out from the samples of several events: CPI and the top-down tree.
#ifndef TINE_REPORT_GRID_METRICS_H
#define TINE_REPORT_GRID_METRICS_H

#include "profile/metrics.h"
#include "report/grid.h"

// Adds one for each metric that the result's samples give. `suffix` ends each title.
void tine_grid_add_metrics(tine_grid *grid, const char *suffix, unsigned flags, bool is_total);
// The flags of the column of `event`: where metrics stand for its events, text leaves those out.
unsigned tine_grid_event_flags(const tine_grid *grid, tine_event_id event);

// `value` as tine_metric_evaluate() gives it.
tine_field tine_metric_field(const tine_metric *metric, double value);

#endif
