// Every report, in the order of the help.
#include "report/report.h"

// clang-format off
#define REPORTS(ROW) \
    ROW(summary) \
    ROW(hotspots) \
    ROW(callstacks) \
    ROW(top_down) \
    ROW(callers) \
    ROW(callees) \
    ROW(gprof_cc) \
    ROW(timeline) \
    ROW(affinity) \
    ROW(tasks) \
    ROW(frames) \
    ROW(frame_histogram) \
    ROW(openmp) \
    ROW(vectorization) \
    ROW(ranks) \
    ROW(imbalance) \
    ROW(hw_events) \
    ROW(waits) \
    ROW(threads) \
    ROW(wakeups) \
    ROW(critical_path) \
    ROW(memory) \
    ROW(memory_timeline) \
    ROW(gpu_kernels) \
    ROW(gpu_transfers) \
    ROW(gpu_waits) \
    ROW(gpu_commands) \
    ROW(symbols)
// clang-format on

#define DECLARE(id) extern const tine_report tine_report_##id;
#define ADDRESS(id) &tine_report_##id,
REPORTS(DECLARE)
const tine_report *const tine_reports[] = {REPORTS(ADDRESS) NULL};
