#include "collect/agents/annotator.h"

static tine_error *offer(const tine_plan *plan, tine_progress *progress)
{
    (void)progress;
    if (plan->user_tasks != TINE_USER_TASKS_ON)
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_UNSUPPORTED, "enable-user-tasks: tine serves ITT only on Linux"),
        "leave the knob out; <tine.h> marks tasks and frames here too, and needs no knob");
}

static tine_listener *listen_to_annotations(tine_job *job)
{
    return tine_annotator_create(job, NULL);
}

static const tine_agent_kind annotations = {TINE_FAMILY_ANNOTATIONS, offer, listen_to_annotations};
const tine_agent_kind *const tine_agent_kinds[] = {&annotations, NULL};
