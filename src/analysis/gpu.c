// gpu-hotspots and gpu-offload, which record the same.
#include "analysis/sampling.h"

static const tine_parameter knobs[] = {
    TINE_SAMPLING_KNOBS,
    {.name = "profiling-mode",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("characterization", "source-analysis"),
     .help = "source-analysis keeps the kernels' source, and on a CPU device compiles them "
             "without optimisation to give time by line",
     .fallback = "characterization"},
    {.name = "opencl-hook",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("layer", "preload"),
     .help = "how the agent is loaded; preload is for an OpenCL loader without layers",
     .fallback = "layer"},
    {.name = "collect-programming-api",
     .refusal = "all that tine knows of kernels comes from the API",
     .fallback = "true"},
    {0},
};

static void fill_plan(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan)
{
    tine_sampling_fill_plan(setup, plan);
    plan->gpu =
        tine_analysis_knob(setup, "profiling-mode").integer ? TINE_GPU_SOURCE : TINE_GPU_CALLS;
    plan->preloads_opencl = tine_analysis_knob(setup, "opencl-hook").integer;
    if (plan->gpu == TINE_GPU_SOURCE)
        tine_progress_notice(progress, "warning: source-analysis compiles kernels for a CPU device "
                                       "with -g -cl-opt-disable, so they run slower");
}

const tine_analysis tine_analysis_gpu_hotspots = {
    .name = "gpu-hotspots",
    .suffix = "gh",
    .summary = "which OpenCL kernels take the time, and which of their lines",
    .knobs = knobs,
    .fill_plan = fill_plan,
};

const tine_analysis tine_analysis_gpu_offload = {
    .name = "gpu-offload",
    .suffix = "go",
    .summary = "whether an OpenCL program is bound by its host, its transfers or its kernels",
    .knobs = knobs,
    .fill_plan = fill_plan,
};
