#include "analysis/analysis.h"

#include "base/os/clock.h"

enum detail {
    DETAIL_NO_STACKS,
    DETAIL_STACKS,
    DETAIL_CALL_COUNTS,
};

// The choices of `collector` and `sampling-scope` are in the order of their enumerations.
static const tine_parameter knobs[] = {
    {.name = "sampling-interval",
     .kind = TINE_PARAMETER_NUMBER,
     .placeholder = "MS",
     .choices = TINE_CHOICES("auto"),
     .least = 0.01,
     .most = 1000,
     .help = "CPU time between samples, in milliseconds, from 0.01 to 1000; auto is 1, or 5 with "
             "ptrace",
     .fallback = "auto"},
    {.name = "enable-stack-collection", .help = "record call stacks", .fallback = "true"},
    {.name = "stack-size",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "BYTES",
     .most = 65528,
     .help = "how much of the stack to copy with each sample, 65528 at most; 0 lets tine choose",
     .fallback = "0"},
    {.name = "sampling-mode",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("sw", "hw"),
     .help = "sw samples on a timer; so, with a warning, does hw in this version",
     .fallback = "sw"},
    {.name = "collector",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("auto", "perf", "ptrace"),
     .help = "how to take samples; auto is perf_event where that is permitted",
     .fallback = "auto"},
    {.name = "sampling-scope",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("auto", "thread", "cpu"),
     .help = "run the timers in each thread, or on each CPU, which needs privilege and sees the "
             "shortest tasks too",
     .fallback = "auto"},
    {.name = "drain-threads",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "N",
     .most = 1024,
     .help = "threads that unwind samples; 0 lets tine choose",
     .fallback = "0"},
    {.name = "collection-detail",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("hotspots-sampling", "stack-sampling", "stack-and-callcount",
                             "stack-call-and-tripcount"),
     .help = "an old way to turn stacks off or on; calls and loop trips are never counted",
     .fallback = "stack-sampling"},
    {.name = "enable-characterization-insights",
     .needless = "hotspots reads no hardware counters beside its samples",
     .fallback = "false"},
    {.name = "enable-user-tasks", .refusal = "ITT tasks are not recorded", .fallback = "false"},
    {.name = "analyze-openmp", .refusal = "OpenMP regions are not recorded", .fallback = "false"},
    {0},
};

static void fill_plan(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan)
{
    double interval = tine_analysis_knob(setup, "sampling-interval").number;
    uint64_t detail = tine_analysis_knob(setup, "collection-detail").integer;
    plan->interval = (uint64_t)(interval * TINE_MILLISECOND + 0.5);
    plan->skip_stacks =
        !tine_analysis_knob(setup, "enable-stack-collection").integer || detail == DETAIL_NO_STACKS;
    plan->stack_size = (uint32_t)tine_analysis_knob(setup, "stack-size").integer;
    plan->wants_hardware = strcmp(tine_analysis_knob(setup, "sampling-mode").text, "hw") == 0;
    plan->collector = (enum tine_collector_choice)tine_analysis_knob(setup, "collector").integer;
    plan->scope = (enum tine_sampling_scope)tine_analysis_knob(setup, "sampling-scope").integer;
    plan->drain_threads = (uint32_t)tine_analysis_knob(setup, "drain-threads").integer;
    if (plan->wants_hardware)
        tine_progress_notice(progress, "warning: sampling-mode=hw: this version samples CPU time "
                                       "on a timer, and reads no hardware counters");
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
