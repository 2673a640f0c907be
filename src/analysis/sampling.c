#include "analysis/sampling.h"

#include "base/os/clock.h"

void tine_sampling_fill_plan(const tine_analysis_setup *setup, tine_plan *plan)
{
    double interval = tine_analysis_knob(setup, "sampling-interval").number;
    plan->interval = (uint64_t)(interval * TINE_MILLISECOND + 0.5);
    plan->skip_stacks = !tine_analysis_knob(setup, "enable-stack-collection").integer;
    plan->stack_size = (uint32_t)tine_analysis_knob(setup, "stack-size").integer;
    plan->collector = (enum tine_collector_choice)tine_analysis_knob(setup, "collector").integer;
    plan->scope = (enum tine_sampling_scope)tine_analysis_knob(setup, "sampling-scope").integer;
    plan->offers_ompt = tine_analysis_knob(setup, "analyze-openmp").integer;
    tine_value tasks = tine_analysis_knob(setup, "enable-user-tasks");
    if (tasks.text != tasks.parameter->fallback) // Else the plan has its default.
        plan->user_tasks = tasks.integer ? TINE_USER_TASKS_ON : TINE_USER_TASKS_OFF;
    plan->drain_threads = (uint32_t)tine_analysis_knob(setup, "drain-threads").integer;
}
