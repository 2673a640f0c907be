// Annotations are always welcome. Only ITT needs a library to be offered.
#include "collect/agents/annotations.h"
#include "collect/agents/annotator.h"
#include "collect/agents/offer.h"

enum {
    LONGEST_CODE = 1 << 20
};

static tine_error *offer(const tine_plan *plan, tine_progress *progress)
{
    if (plan->user_tasks == TINE_USER_TASKS_OFF)
        return NULL;
    if (plan->user_tasks != TINE_USER_TASKS_ON &&
        (getenv("INTEL_LIBITTNOTIFY64") || getenv("INTEL_JIT_PROFILER64"))) {
        tine_progress_notice(progress, "the environment names an ITT collector of its own, so tine "
                                       "sees no ITT call; to replace it, add -knob "
                                       "enable-user-tasks=true");
        return NULL;
    }
    TINE_AUTO_FREE char *path = NULL;
    TINE_AUTO(tine_error) err = tine_agent_find("itt", "enable-user-tasks", &path);
    if (err)
        return plan->user_tasks == TINE_USER_TASKS_ON ? TINE_TAKE(err) : NULL;
    setenv("INTEL_LIBITTNOTIFY64", path, true);
    setenv("INTEL_JIT_PROFILER64", path, true);
    tine_progress_notice(progress, "enable-user-tasks: a program that uses ITT will load %s", path);
    return NULL;
}

// The code is read from here, where a wrong address harms nobody.
static void take_code(tine_job *job, uint32_t pid, const tine_given_name *described)
{
    tine_given_name name = *described;
    size_t size = name.size <= LONGEST_CODE ? (size_t)name.size : 0;
    TINE_AUTO_FREE uint8_t *code = tine_alloc(size, 1);
    if (size && tine_proc_read_memory(pid, name.offset, code, size) == size)
        name.code = (tine_bytes){code, size};
    tine_modules_announce(job->modules, pid, &name);
}

static tine_listener *listen_to_annotations(tine_job *job)
{
    tine_listener *listener = tine_annotator_create(job, take_code);
    listener->setting = job->plan->waits ? TINE_ANNOTATE_WAITS : 0;
    return listener;
}

const tine_agent_kind tine_agent_annotations = {TINE_FAMILY_ANNOTATIONS, offer,
                                                listen_to_annotations};
