// The parts of the summary that only the hpc-performance analysis has.
#ifndef TINE_REPORT_SUMMARY_HPC_H
#define TINE_REPORT_SUMMARY_HPC_H

#include "report/outline.h"

// The outline borrows from `loops`, which starts empty.
tine_error *tine_summary_add_hpc(const tine_report_job *job, tine_outline *outline,
                                 tine_sheet *loops);

#endif
