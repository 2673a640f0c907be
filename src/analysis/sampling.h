// The knobs of every analysis that samples CPU time.
#ifndef TINE_ANALYSIS_SAMPLING_H
#define TINE_ANALYSIS_SAMPLING_H

#include "analysis/analysis.h"

#ifdef _WIN32
#define TINE_KERNEL_COLLECTOR "etw"
#define TINE_STOPPING_COLLECTOR "suspend"
#define TINE_USUAL_COLLECTOR "suspend, unless only ETW can do what is asked"
#else
#define TINE_KERNEL_COLLECTOR "perf"
#define TINE_STOPPING_COLLECTOR "ptrace"
#define TINE_USUAL_COLLECTOR "perf_event where that is permitted"
#endif

// The choices of `collector` and `sampling-scope` are in the order of their enumerations.
// clang-format off
#define TINE_COLLECTOR_KNOB \
    {.name = "collector", \
     .kind = TINE_PARAMETER_CHOICE, \
     .choices = TINE_CHOICES("auto", TINE_KERNEL_COLLECTOR, TINE_STOPPING_COLLECTOR), \
     .help = "how to take samples; auto is " TINE_USUAL_COLLECTOR, \
     .fallback = "auto"}
#define TINE_SAMPLING_KNOBS \
    {.name = "sampling-interval", \
     .kind = TINE_PARAMETER_NUMBER, \
     .placeholder = "MS", \
     .choices = TINE_CHOICES("auto"), \
     .least = 0.01, \
     .most = 1000, \
     .help = "CPU time between samples, in milliseconds, from 0.01 to 1000; auto is 1, or 5 " \
             "with " TINE_STOPPING_COLLECTOR, \
     .fallback = "auto"}, \
    {.name = "enable-stack-collection", .help = "record call stacks", .fallback = "true"}, \
    {.name = "stack-size", \
     .kind = TINE_PARAMETER_INTEGER, \
     .placeholder = "BYTES", \
     .most = 65528, \
     .help = "how much of the stack to copy with each sample, 65528 at most; 0 lets tine choose", \
     .fallback = "0"}, \
    TINE_COLLECTOR_KNOB, \
    {.name = "sampling-scope", \
     .kind = TINE_PARAMETER_CHOICE, \
     .choices = TINE_CHOICES("auto", "thread", "cpu"), \
     .help = "run the timers in each thread, or on each CPU, which needs privilege and sees the " \
             "shortest tasks too", \
     .fallback = "auto"}, \
    {.name = "analyze-openmp", \
     .help = "load an agent that times each OpenMP region, where the runtime has OMPT; regions " \
             "come from samples otherwise", \
     .fallback = "false"}, \
    {.name = "enable-user-tasks", \
     .kind = TINE_PARAMETER_CHOICE, \
     .choices = TINE_CHOICES("auto", "true", "false"), \
     .help = "serve ITT's calls in a launched program: pauses, tasks, frames and generated code; " \
             "auto does with -start-paused, and as vtune", \
     .fallback = "auto"}, \
    {.name = "drain-threads", \
     .kind = TINE_PARAMETER_INTEGER, \
     .placeholder = "N", \
     .most = 1024, \
     .help = "threads that unwind samples; 0 lets tine choose", \
     .fallback = "0"}
// clang-format on

void tine_sampling_fill_plan(const tine_analysis_setup *setup, tine_plan *plan);

#endif
