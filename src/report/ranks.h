// The part of the summary about the ranks of a parallel job.
#ifndef TINE_REPORT_RANKS_H
#define TINE_REPORT_RANKS_H

#include "report/outline.h"

// Holds what the outline borrows. A zeroed one is ready.
typedef struct {
    tine_sheet ranks, functions;
    tine_arena arena;
} tine_ranks_summary;

// Adds nothing for a result without ranks.
void tine_summary_add_ranks(tine_ranks_summary *summary, const tine_report_job *job,
                            tine_outline *outline);
void tine_ranks_summary_release(tine_ranks_summary *summary);

#endif
