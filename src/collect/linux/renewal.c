#include "collect/linux/renewal.h"

#include "collect/linux/state.h"

// Hands a member on, and leaves what its release accepts.
#define MOVE(member, ...) (next->member = old->member, old->member = __VA_ARGS__)

bool tine_collection_goes_on(const tine_collection *collection)
{
    return collection->goes_on;
}

static uint64_t left_of(uint64_t span, uint64_t used)
{
    return !span ? 0 : span > used ? span - used : 1;
}

tine_collection *tine_collection_renew(tine_collection *old, tine_plan *plan,
                                       tine_progress *progress)
{
    uint64_t end = atomic_load(&old->job.end);
    *plan = *old->job.plan;
    plan->duration = left_of(plan->duration, end);
    plan->resume_after = old->awaits_resume ? left_of(plan->resume_after, end) : 0;

    tine_collection *next = TINE_NEW(tine_collection);
    next->job = (tine_job){.plan = plan, .progress = progress, .schedule = TINE_SCHEDULE_INIT};
    next->commander = -1;
    next->earlier_cpu = tine_clock_own_cpu();
    MOVE(job.target, (tine_target){0});
    MOVE(job.cpus, (tine_cpu_list){0});
    MOVE(job.sampled_cpus, (tine_cpu_list){0});
    next->signals = old->signals;
    MOVE(has_signals, false);
    MOVE(child, (tine_child){0});
    MOVE(waits_for_child, false);
    MOVE(listener, -1);
    MOVE(exit_fd, -1);
    MOVE(accounts, (tine_accounts){0});
    MOVE(channel, NULL);
    tine_channel_renew(next->channel, &next->job);
    plan->start_paused = tine_schedule_catch_up(&old->job.schedule);
    next->child.plan = plan;
    if (next->job.target.kind == TINE_TARGET_LAUNCH)
        next->job.target.kind = TINE_TARGET_PID;
    return next;
}

bool tine_collection_has_lost_target(const tine_collection *collection)
{
    if (collection->child.pid)
        return tine_child_has_exited(&collection->child);
    return collection->job.target.pid && !tine_target_is_alive(&collection->job.target);
}
