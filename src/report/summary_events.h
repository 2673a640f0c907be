// The parts of the summary that come from counters.
#ifndef TINE_REPORT_SUMMARY_EVENTS_H
#define TINE_REPORT_SUMMARY_EVENTS_H

#include "analysis/bottlenecks.h"
#include "profile/table.h"
#include "report/outline.h"

// Holds what the outline borrows. Set the first four of a zeroed one.
typedef struct {
    const tine_report_job *job;
    tine_outline *outline;
    const tine_table *functions;
    bool is_filtered;
    tine_core_kinds kinds;
    TINE_VEC(tine_sheet *) sheets;
    tine_arena arena;
} tine_events_summary;

// CPI and the top-down tree, and for a snapshot the rest of what it counts.
void tine_summary_add_metrics(tine_events_summary *summary);
// The tree for the hottest functions, and each event with its count and its scaling.
void tine_summary_add_event_tables(tine_events_summary *summary);
void tine_events_summary_release(tine_events_summary *summary);

// Appends the metric `id` of the whole run, or "n/a" and why. Its text goes in `arena`.
void tine_summary_add_metric(tine_outline *outline, const tine_result *result, unsigned level,
                             const char *id, tine_arena *arena);

#endif
