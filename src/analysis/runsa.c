#include "analysis/sampling.h"
#include "pmu/metric.h"

static const tine_parameter knobs[] = {
    {.name = "event-config",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "NAME:sa=N,...",
     .help = "the events, each sampled once in N; `tine events` lists them, and auto is cycles "
             "and instructions, or the timer where there is no PMU",
     .fallback = "auto"},
    TINE_SAMPLING_KNOBS,
    {0},
};

static void fill_plan(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan)
{
    (void)progress;
    const char *list = tine_analysis_knob(setup, "event-config").text;
    tine_sampling_fill_plan(setup, plan);
    plan->skips_timer = true;
    plan->needs_events = strcmp(list, "auto") != 0;
    plan->wants_hardware = !plan->needs_events;
    tine_plan_add_events(plan, plan->needs_events ? list : TINE_EVENTS_FOR_CPI);
}

const tine_analysis tine_analysis_runsa = {
    .name = "runsa",
    .suffix = "runsa",
    .summary = "where the events that you name happen: the PMU's, the kernel's, and tracepoints",
    .knobs = knobs,
    .fill_plan = fill_plan,
};
