#include "analysis/analysis.h"

// The choices of `collector` are in the order of their enumeration.
static const tine_parameter knobs[] = {
    {.name = "allocation-stacks",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("sampled", "all"),
     .help = "sampled takes fewer stacks of a kind of allocation as it grows common; the totals "
             "are exact either way",
     .fallback = "sampled"},
    {.name = "collector",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("auto", "perf", "ptrace"),
     .help = "how to follow threads and libraries; auto is perf_event where that is permitted",
     .fallback = "auto"},
    {.name = "mem-object-size-min-thres",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "BYTES",
     .needless = "blocks of every size are counted",
     .fallback = "32"},
    {0},
};

static void fill_plan(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan)
{
    (void)progress;
    plan->heap =
        tine_analysis_knob(setup, "allocation-stacks").integer ? TINE_HEAP_ALL : TINE_HEAP_SAMPLED;
    plan->collector = (enum tine_collector_choice)tine_analysis_knob(setup, "collector").integer;
    plan->skips_timer = plan->skip_stacks = true; // The agent takes its own stacks.
}

const tine_analysis tine_analysis_memory_consumption = {
    .name = "memory-consumption",
    .suffix = "mc",
    .summary = "who allocates, what is live at the peak, and what leaks",
    .knobs = knobs,
    .fill_plan = fill_plan,
};
