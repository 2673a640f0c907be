#include "analysis/hpc.h"
#include "analysis/sampling.h"
#include "pmu/metric.h"

static const tine_parameter knobs[] = {
    TINE_SAMPLING_KNOBS,
    {.name = "collect-memory-bandwidth",
     .needless = "the memory-access analysis measures bandwidth",
     .fallback = "false"},
    {.name = "dram-bandwidth-limits",
     .needless = "tine runs no benchmark of memory beside the target",
     .fallback = "false"},
    {.name = "collect-affinity", .needless = "affinity is always recorded", .fallback = "true"},
    {0},
};

static void fill_plan(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan)
{
    (void)progress;
    tine_sampling_fill_plan(setup, plan);
    plan->waits = TINE_WAITS_AUTO; // Imbalance is time spent waiting at a barrier.
    tine_plan_add_events(plan, TINE_EVENTS_FOR_HPC);
}

const tine_analysis tine_analysis_hpc_performance = {
    .name = TINE_HPC,
    .suffix = "hpc",
    .summary = "how well numerical code uses cores, memory and vector units",
    .knobs = knobs,
    .fill_plan = fill_plan,
};
