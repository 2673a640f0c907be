// The parts of the summary about the use of many CPUs.
#ifndef TINE_REPORT_SUMMARY_PARALLEL_H
#define TINE_REPORT_SUMMARY_PARALLEL_H

#include "analysis/parallelism.h"
#include "report/outline.h"

// Holds what the outline borrows. Set `job` and `outline` of a zeroed one.
typedef struct {
    const tine_report_job *job;
    tine_outline *outline;
    tine_sheet histogram, regions, serial_hotspots;
    tine_arena arena;
} tine_parallel_summary;

// `evidence` is NULL unless the result has states and the job selects all of it.
void tine_summary_add_utilization(tine_parallel_summary *summary, const tine_parallelism *evidence);
void tine_summary_add_openmp(tine_parallel_summary *summary, const tine_parallelism *evidence);

void tine_parallel_summary_release(tine_parallel_summary *summary);

#endif
