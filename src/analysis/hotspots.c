#include "analysis/sampling.h"
#include "pmu/metric.h"

enum detail {
    DETAIL_NO_STACKS,
    DETAIL_STACKS,
    DETAIL_CALL_COUNTS,
};

static const tine_parameter knobs[] = {
    TINE_SAMPLING_KNOBS,
    {.name = "sampling-mode",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("sw", "hw"),
     .help = "sw samples on a timer; hw also on the PMU's cycles and instructions, for CPI",
     .fallback = "sw"},
    {.name = "enable-context-switches",
     .help = "also record when and where threads wait, as the threading analysis does",
     .fallback = "false"},
    {.name = "collection-detail",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("hotspots-sampling", "stack-sampling", "stack-and-callcount",
                             "stack-call-and-tripcount"),
     .help = "an old way to turn stacks off or on; calls and loop trips are never counted",
     .fallback = "stack-sampling"},
    {.name = "enable-characterization-insights",
     .needless = "performance-snapshot gives those insights",
     .fallback = "false"},
    {0},
};

static void fill_plan(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan)
{
    uint64_t detail = tine_analysis_knob(setup, "collection-detail").integer;
    tine_sampling_fill_plan(setup, plan);
    plan->skip_stacks |= detail == DETAIL_NO_STACKS;
    if (tine_analysis_knob(setup, "enable-context-switches").integer)
        plan->waits = TINE_WAITS_AUTO;
    plan->wants_hardware = strcmp(tine_analysis_knob(setup, "sampling-mode").text, "hw") == 0;
    if (plan->wants_hardware)
        tine_plan_add_events(plan, TINE_EVENTS_FOR_CPI);
    if (detail >= DETAIL_CALL_COUNTS)
        tine_progress_notice(progress, "warning: collection-detail gives stacks only: tine does "
                                       "not count calls or loop trips");
}

const tine_analysis tine_analysis_hotspots = {
    .name = "hotspots",
    .suffix = "hs",
    .summary = "where CPU time goes, by function and call stack",
    .knobs = knobs,
    .old_names = (const tine_old_name[]){{"advanced-hotspots", "ah", "sampling-mode=hw"},
                                         {"runss", "runss", NULL},
                                         {0}},
    .fill_plan = fill_plan,
};
