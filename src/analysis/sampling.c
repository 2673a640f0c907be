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
    const char *tasks = tine_analysis_knob(setup, "enable-user-tasks").text;
    if (strcmp(tasks, "auto") != 0) // Else the plan has it already.
        plan->user_tasks = strcmp(tasks, "true") == 0 ? TINE_USER_TASKS_ON : TINE_USER_TASKS_OFF;
    plan->drain_threads = (uint32_t)tine_analysis_knob(setup, "drain-threads").integer;
}
