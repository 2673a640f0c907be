#include "analysis/sampling.h"

// The choices of `wait-stacks` are in the order of their enumeration.
static const tine_parameter knobs[] = {
    TINE_SAMPLING_KNOBS,
    {.name = "wait-stacks",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("polled", "auto", "always"),
     .help = "polled looks at blocked threads now and then; always takes a stack at every switch "
             "and wake-up, where privilege allows; auto does too, unless switches come very fast",
     .fallback = "auto"},
    {.name = "sampling-and-waits",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("sw", "hw"),
     .needless = "waits always come from the scheduler, and samples from a timer",
     .fallback = "sw"},
    {0},
};

static void fill_plan(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan)
{
    (void)progress;
    tine_sampling_fill_plan(setup, plan);
    plan->waits = TINE_WAITS_POLLED + (unsigned)tine_analysis_knob(setup, "wait-stacks").integer;
}

const tine_analysis tine_analysis_threading = {
    .name = "threading",
    .suffix = "tr",
    .summary = "why cores are idle: who waits, on what, and for how long",
    .knobs = knobs,
    .old_names =
        (const tine_old_name[]){{"concurrency", "cc", NULL}, {"locksandwaits", "lw", NULL}, {0}},
    .fill_plan = fill_plan,
};
