// What keeps a program from using its compute device well.
#ifndef TINE_ANALYSIS_GPU_FINDINGS_H
#define TINE_ANALYSIS_GPU_FINDINGS_H

#include "analysis/findings.h"
#include "profile/gpu.h"

// "kernels", "transfers" or "host": whichever has the most of the span.
const char *tine_gpu_bound_by(const tine_gpu_use *use);

// Whether it was collected with profiling-mode=source-analysis.
bool tine_gpu_has_source(const tine_result *result);

void tine_findings_of_gpu(const tine_result *result, const tine_gpu_survey *survey,
                          const tine_gpu_groups *kernels, tine_findings *to);

#endif
