#include "analysis/sampling.h"
#include "base/os/clock.h"
#include "pmu/metric.h"

static const tine_parameter knobs[] = {
    TINE_COLLECTOR_KNOB,
    {.name = "collect-memory-bandwidth",
     .refusal = "bandwidth comes from the analysis memory-access",
     .fallback = "false"},
    {0},
};

static void fill_plan(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan)
{
    (void)progress;
    plan->collector = (enum tine_collector_choice)tine_analysis_knob(setup, "collector").integer;
    // Events are only counted. A slow timer tells spinning from work, and scalar code from vectors.
    plan->interval = 5 * TINE_MILLISECOND;
    plan->skip_stacks = true;
    plan->waits = TINE_WAITS_POLLED;
    tine_plan_add_events(plan, "{" TINE_LEVEL_1_METRICS ",@memory_bound,@gflops,@vectorization,"
                               "page-faults}:count:optional");
}

const tine_analysis tine_analysis_performance_snapshot = {
    .name = "performance-snapshot",
    .suffix = "ps",
    .summary = "the run at a glance, from counters, and which analysis to run next",
    .knobs = knobs,
    .fill_plan = fill_plan,
};
