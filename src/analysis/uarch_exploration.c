#include "analysis/sampling.h"
#include "pmu/metric.h"

enum mode {
    MODE_DETAILED,
    MODE_SUMMARY
};

static const tine_parameter knobs[] = {
    TINE_SAMPLING_KNOBS,
    {.name = "pmu-collection-mode",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("detailed", "summary"),
     .help = "summary only counts the events, so it has the tree for the run and not by function",
     .fallback = "detailed"},
    {.name = "collect-memory-bandwidth",
     .refusal = "bandwidth comes from the analysis memory-access",
     .fallback = "false"},
    {0},
};

#define METRICS "{" TINE_LEVEL_1_METRICS "," TINE_DEEPER_METRICS "}:optional"

static void fill_plan(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan)
{
    (void)progress;
    tine_sampling_fill_plan(setup, plan);
    // The timer has the stacks. With them these would cost as much again for each counter.
    if (tine_analysis_knob(setup, "pmu-collection-mode").integer == MODE_DETAILED)
        tine_plan_add_events(plan, METRICS ":nostack:precise=0");
    tine_plan_add_events(plan, METRICS ":count");
}

const tine_analysis tine_analysis_uarch_exploration = {
    .name = "uarch-exploration",
    .suffix = "ue",
    .summary = "why hot code is slow: the top-down tree of the core's pipeline, by function",
    .knobs = knobs,
    .old_names = (const tine_old_name[]){{"general-exploration", "ge", NULL}, {0}},
    .fill_plan = fill_plan,
};
