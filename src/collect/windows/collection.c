#include "base/os/file.h"
#include "base/os/windows/console.h"
#include "collect/windows/interrupts.h"
#include "collect/windows/launch.h"
#include "collect/windows/machine.h"
#include "collect/windows/state.h"

enum {
    MOST_REMEMBERED_STACKS = 240000
};

tine_error *tine_collection_create(const tine_plan *plan, tine_progress *progress,
                                   tine_collection **out)
{
    TINE_AUTO(tine_collection) collection = TINE_NEW(tine_collection);
    collection->job = (tine_job){plan, progress, .schedule = TINE_SCHEDULE_INIT};
    tine_error *err = tine_target_resolve(plan, &collection->job.target);
    if (err || (err = tine_channel_offer(plan, progress)))
        return err;
    if ((err = tine_channel_create(&collection->job, &collection->channel)) && plan->needs_channel)
        return err;
    tine_error_free(err);
    if (plan->heap && plan->heap != TINE_HEAP_OBJECTS)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED,
                           "memory-consumption needs an agent that only Linux has"),
            "collect it on Linux; its results open here");
    if (plan->heap)
        tine_progress_notice(progress, "warning: analyze-mem-objects: the agent is for Linux, so "
                                       "the heap's objects go by the memory that they lie in");
    if (plan->offers_ompt)
        tine_progress_notice(progress, "analyze-openmp: the agent is for Linux, and is not loaded");
    *out = TINE_TAKE(collection);
    return NULL;
}

void tine_collection_free(tine_collection *collection)
{
    if (!collection)
        return;
    tine_channel_stop(collection->channel, 0);
    if (collection->sampler)
        collection->backend->close(collection->sampler, 0);
    tine_channel_free(collection->channel);
    tine_control_free(collection->control);
    tine_handle_close(&collection->commander);
    tine_target_release(&collection->job.target);
    tine_schedule_release(&collection->job.schedule);
    free(collection->reason);
    free(collection);
}

tine_error *tine_collection_open(tine_collection *collection, const char *dir, tine_writer *writer)
{
    tine_job *job = &collection->job;
    job->writer = writer;
    tine_writer_limit_memory(writer, MOST_REMEMBERED_STACKS);
    TINE_AUTO(tine_error) deaf = tine_control_listen(dir, &collection->control);
    TINE_AUTO(tine_error) unguarded = tine_guard_start(&job->guard);
    if (job->plan->gpu)
        tine_job_note(job, "the OpenCL agent is for Linux, so only the CPU is profiled",
                      "collect on Linux");
    if (job->plan->start_paused || job->plan->resume_after)
        tine_schedule_switch(&job->schedule, 0);
    tine_error *err =
        tine_backend_choose(job, &collection->backend, &collection->sampler, &collection->reason);
    if (err)
        return err;
    if (deaf)
        tine_job_note(job, deaf->cause, "end this collection with Ctrl-C");
    if (unguarded)
        tine_progress_notice(job->progress,
                             "warning: %s, so killing tine could leave a thread of the target "
                             "suspended; keep tine-guard.exe beside tine.exe",
                             unguarded->cause);
    tine_machine_record_cpus(writer);
    return NULL;
}

void tine_collection_describe(const tine_collection *collection, tine_manifest *manifest)
{
    const tine_plan *plan = collection->job.plan;
    manifest->collector = collection->reason ? collection->backend->name : NULL;
    manifest->collector_reason = collection->reason;
    if (manifest->host)
        return;
    tine_machine_describe(manifest);
    manifest->target = collection->job.target.description;
    for (size_t i = 0; plan->command && plan->command[i]; i++)
        TINE_PUSH(&manifest->command, plan->command[i]);
    TINE_AUTO_FREE char *folder = tine_path_absolute(plan->working_dir ? plan->working_dir : ".");
    manifest->working_dir = tine_arena_copy(&manifest->arena, folder);
}

tine_error *tine_collection_start(tine_collection *collection)
{
    tine_job *job = &collection->job;
    bool launches = job->target.program;
    tine_error *err = launches ? tine_launch_create(job->plan, job->guard, &job->target) : NULL;
    if (err)
        return err;
    job->origin = tine_clock_now();
    if (!(err = collection->backend->start(collection->sampler)) &&
        !(err =
              tine_channel_start(collection->channel, collection->backend, collection->sampler))) {
        tine_collection_take_stock(collection, true);
        tine_interrupts_take();
    }
    if (launches && !err)
        tine_console_give_back();
    if (launches)
        tine_launch_release(&job->target, job->guard, !err);
    collection->waits_for_child = launches && !err;
    return err;
}

// No file is held: a module is found again by its path and its identity.
void tine_collection_list_modules(tine_collection *collection, tine_open_module_list *to)
{
    (void)collection, (void)to;
}
