#include "base/os/file.h"
#include "collect/agents/offer.h"
#include "collect/linux/control.h"
#include "collect/linux/machine.h"
#include "collect/linux/state.h"

#include <sys/syscall.h>
#include <unistd.h>

// A compiler never stops producing new stacks, so remembering them all would take ever more memory.
enum {
    MOST_REMEMBERED_STACKS = 240000
};

static tine_error *choose_cpus(tine_job *job)
{
    tine_machine_cpus(&job->cpus);
    TINE_AUTO_VEC tine_cpu_list mask = {0};
    tine_error *err = job->plan->cpu_mask ? tine_cpu_list_parse(job->plan->cpu_mask, &mask) : NULL;
    TINE_EACH (cpu, &job->cpus)
        if (!job->plan->cpu_mask || tine_cpu_list_has(&mask, *cpu))
            TINE_PUSH(&job->sampled_cpus, *cpu);
    if (err || job->sampled_cpus.count)
        return err;
    return tine_error_remedy(
        tine_error_new(TINE_USAGE, "none of the CPUs %s is online", job->plan->cpu_mask),
        "see which are: cat /sys/devices/system/cpu/online");
}

static tine_error *prepare(tine_collection *collection)
{
    tine_job *job = &collection->job;
    bool launches = job->plan->command && job->plan->command[0];
    tine_error *err;
    if ((err = choose_cpus(job)) || (err = tine_target_resolve(job->plan, &job->target)) ||
        (err = tine_signals_take(launches, &collection->signals)))
        return err;
    collection->has_signals = true;
    if (job->plan->offers_ompt && !launches)
        tine_progress_notice(job->progress, "analyze-openmp: no agent can enter a program that is "
                                            "already running, so regions come from samples");
    if (job->plan->heap && job->plan->heap != TINE_HEAP_OBJECTS && !launches)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED,
                           "memory-consumption needs an agent, and none can enter "
                           "a program that is already running"),
            "have tine launch it: tine collect memory-consumption -- PROGRAM");
    if (job->plan->user_tasks == TINE_USER_TASKS_ON && !launches)
        tine_progress_notice(job->progress, "enable-user-tasks: ITT cannot be set up in a program "
                                            "that is already running; launch it with tine");
    if (launches) {
        if (job->plan->offers_ompt && (err = tine_ompt_offer(job->progress, &collection->ompt)))
            return err;
        if ((err = tine_channel_offer(job->plan, job->progress)) ||
            (err = tine_child_prepare(job->plan, &collection->signals, &collection->child)))
            return err;
        job->target.pid = (uint32_t)collection->child.pid;
    }
    // The target has its copy of the process by now, so none of this reaches it.
    tine_machine_raise_limits();
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    if ((err = tine_channel_create(job, &collection->channel)) &&
        (job->plan->needs_channel || tine_agent_was_offered()))
        return err;
    tine_error_free(err);
    if (job->target.pid)
        collection->exit_fd = (int)syscall(SYS_pidfd_open, job->target.pid, 0);
    return NULL;
}

tine_error *tine_collection_create(const tine_plan *plan, tine_progress *progress,
                                   tine_collection **out)
{
    TINE_AUTO(tine_collection) collection = TINE_NEW(tine_collection);
    collection->job =
        (tine_job){.plan = plan, .progress = progress, .schedule = TINE_SCHEDULE_INIT};
    collection->listener = collection->exit_fd = collection->commander = -1;
    collection->accounts.counts_children = !plan->skip_children;
    tine_error *err = prepare(collection);
    if (!err)
        *out = TINE_TAKE(collection);
    return err;
}

void tine_collection_free(tine_collection *collection)
{
    if (!collection)
        return;
    tine_channel_stop(collection->channel, 0);
    if (collection->sampler)
        collection->backend->close(collection->sampler);
    tine_channel_free(collection->channel);
    tine_child_dispose(&collection->child);
    tine_ompt_free(collection->ompt);
    if (collection->has_signals)
        tine_signals_release(&collection->signals);
    const int fds[] = {collection->listener, collection->exit_fd, collection->commander};
    for (size_t i = 0; i < TINE_COUNT(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    tine_job *job = &collection->job;
    tine_modules_free(job->modules);
    tine_target_release(&job->target);
    tine_schedule_release(&job->schedule);
    TINE_RELEASE(&job->cpus);
    TINE_RELEASE(&job->sampled_cpus);
    tine_accounts_release(&collection->accounts);
    tine_arena_release(&collection->arena);
    free(collection->reason);
    free(collection);
}

tine_error *tine_collection_open(tine_collection *collection, const char *dir, tine_writer *writer)
{
    tine_job *job = &collection->job;
    job->dir = dir;
    job->writer = writer;
    tine_writer_limit_memory(writer, MOST_REMEMBERED_STACKS);
    job->modules = tine_modules_create(writer, NULL);
    const char *named = job->plan->control_dir ? job->plan->control_dir : dir;
    TINE_AUTO(tine_error)
    deaf = collection->listener < 0 ? tine_control_listen(named, &collection->listener) : NULL;
    if (job->plan->start_paused || job->plan->resume_after)
        tine_schedule_switch(&job->schedule, 0);
    tine_error *err =
        tine_backend_choose(job, &collection->backend, &collection->sampler, &collection->reason);
    if (err)
        return err;
    if (deaf)
        tine_job_note(job, deaf->cause, "end this collection with Ctrl-C");
    tine_machine_record_cpus(&job->cpus, writer);

    // The kernel's books do not say on which CPUs a process spent its time.
    bool has_books =
        job->target.kind == TINE_TARGET_SYSTEM || job->sampled_cpus.count == job->cpus.count;
    collection->flags = TINE_TOTALS_HAS_COLLECTOR | (has_books ? TINE_TOTALS_HAS_CPU : 0) |
                        (collection->sampler->covers_kernel ? TINE_TOTALS_KERNEL_SAMPLED : 0);
    return NULL;
}

void tine_collection_describe(const tine_collection *collection, tine_manifest *manifest)
{
    const tine_job *job = &collection->job;
    if (!manifest->host) {
        tine_machine_describe(manifest);
        for (char *const *word = job->plan->command; word && *word; word++)
            TINE_PUSH(&manifest->command, *word);
        TINE_AUTO_FREE char *folder =
            tine_path_absolute(job->plan->working_dir ? job->plan->working_dir : ".");
        manifest->working_dir = tine_arena_copy(&manifest->arena, folder);
        manifest->target = job->target.description;
    }
    manifest->collector = collection->reason ? collection->backend->name : NULL;
    manifest->collector_reason = collection->reason;
}

static void explain_privilege(const tine_collection *collection)
{
    const char *privilege = tine_child_privilege(&collection->child);
    if (!privilege || collection->sampler->follows_privilege)
        return;
    TINE_AUTO_FREE char *text = tine_format("%s is %s: it runs with its privilege as usual, and "
                                            "the kernel lets no other user sample it",
                                            collection->child.path, privilege);
    tine_job_note(&collection->job, text,
                  "run tine as root, or profile a copy of the program without that privilege");
}

tine_error *tine_collection_start(tine_collection *collection)
{
    tine_job *job = &collection->job;
    explain_privilege(collection);
    TINE_AUTO_VEC tine_id_list pids = {0};
    if (job->target.kind != TINE_TARGET_LAUNCH && job->target.kind != TINE_TARGET_SYSTEM)
        tine_target_list(&job->target, &pids);
    tine_collection_account(collection, &pids, true);

    job->origin = tine_clock_now();
    collection->was_ordered = tine_channel_carry_over(collection->channel);
    tine_error *err = collection->backend->start(collection->sampler);
    if (!err)
        err = tine_channel_start(collection->channel, collection->backend, collection->sampler);
    if (!err && collection->child.pid && collection->child.gate >= 0)
        err = tine_child_release(&collection->child);
    atomic_store(&job->has_begun, !err);
    collection->waits_for_child |= !err && collection->child.pid;
    return err;
}

void tine_collection_list_modules(tine_collection *collection, tine_open_module_list *to)
{
    const tine_code_module *module;
    for (size_t i = 0; (module = tine_modules_at(collection->job.modules, i)); i++) {
        tine_open_module held = {module->id, NULL, NULL};
        if (module->fd >= 0)
            held.file = tine_arena_format(&collection->arena, "/proc/self/fd/%d", module->fd);
        if (module->root >= 0)
            held.root = tine_arena_format(&collection->arena, "/proc/self/fd/%d", module->root);
        if (module->id.index)
            TINE_PUSH(to, held);
    }
}
