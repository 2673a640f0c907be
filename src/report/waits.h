// What the reports on waits share with the summary.
#ifndef TINE_REPORT_WAITS_H
#define TINE_REPORT_WAITS_H

#include "profile/table.h"
#include "report/outline.h"

// The sum of one measure of waits in a row of `table`, or in its whole.
tine_sum tine_waits_sum_of(const tine_result *result, const tine_table *table, const tine_sum *sums,
                           enum tine_wait_measure measure);

// The job's selection on the critical path, by `grouping`. Zeroed, it holds nothing.
typedef struct {
    tine_query *query;
    tine_table *table;
    tine_ranked *order; // The rows, longest first, each with its time on the path.
    uint64_t whole;
} tine_critical_table;

tine_error *tine_critical_table_make(const tine_report_job *job, const tine_grouping *grouping,
                                     tine_critical_table *out);
void tine_critical_table_release(tine_critical_table *table);

// Holds what the outline borrows. Set `job` and `outline` of a zeroed one.
typedef struct {
    const tine_report_job *job;
    tine_outline *outline;
    tine_sheet objects, critical_path;
} tine_waits_summary;

// Both do nothing for a result without waits. The first goes under Elapsed Time.
void tine_summary_add_wait_times(tine_waits_summary *summary);
tine_error *tine_summary_add_wait_tables(tine_waits_summary *summary);
// Goes under Data Quality.
void tine_summary_add_wait_quality(tine_waits_summary *summary);
void tine_waits_summary_release(tine_waits_summary *summary);

#endif
