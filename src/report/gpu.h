// Tables of what a target asked of compute devices, and their part of the summary.
#ifndef TINE_REPORT_GPU_H
#define TINE_REPORT_GPU_H

#include "profile/gpu.h"
#include "report/outline.h"

// A brief table has the first `most` groups; with SIZE_MAX it is whole.
void tine_gpu_fill_kernels(tine_sheet *sheet, tine_query *query, const tine_gpu_groups *groups,
                           size_t most);
// "Host to Device", ...
const char *tine_gpu_kind_title(enum tine_gpu_kind kind);
// In gigabytes a second.
tine_field tine_gpu_bandwidth(uint64_t bytes, uint64_t time);

// Holds what the outline borrows. A zeroed one is ready.
typedef struct {
    tine_sheet devices, kernels, transfers, engines;
    tine_findings findings;
} tine_gpu_summary;

// Adds nothing for a result of another analysis.
void tine_summary_add_gpu(tine_gpu_summary *summary, const tine_report_job *job,
                          tine_outline *outline);
void tine_gpu_summary_release(tine_gpu_summary *summary);

#endif
