// The perf_event back end: the kernel copies registers and stack, and our threads unwind them.
#include "collect/linux/refusal.h"
#include "collect/perf/counters.h"
#include "collect/perf/drain.h"
#include "collect/perf/switches.h"

#include <errno.h>
#include <unistd.h>

// What has ended is kept this long for samples that are still in a ring, or in an exit.
#define AFTERLIFE TINE_SECOND
enum {
    SAMPLES_A_SECOND_FOR_A_DRAIN = 16000
};

typedef struct {
    tine_sampler sampler;
    tine_job *job;
    tine_perf_events events;
    tine_changes changes;
    tine_event_id event;
    TINE_VEC(tine_drain *) drains;
    tine_switches *switches; // NULL unless they are being read.
    tine_id_list first_processes;
    tine_buffer description;
} perf_sampler;

static void close_sampler(tine_sampler *sampler)
{
    perf_sampler *perf = (perf_sampler *)sampler;
    tine_perf_events_enable(&perf->events, false);
    uint64_t reported = 0, lost = tine_perf_events_lost(&perf->events, &perf->events.samplers);
    if (perf->events.counters)
        lost += tine_perf_counters_stop(perf->events.counters);
    if (perf->switches)
        tine_switches_stop(perf->switches);
    TINE_EACH (drain, &perf->drains)
        reported += tine_drain_stop(*drain);
    if (perf->drains.count && lost > reported)
        tine_writer_loss(perf->job->writer, &(tine_loss){tine_job_time(perf->job, tine_clock_now()),
                                                         lost - reported, perf->event});
    tine_changes_release(&perf->changes);
    tine_perf_events_release(&perf->events);
    TINE_RELEASE(&perf->drains);
    TINE_RELEASE(&perf->first_processes);
    TINE_RELEASE(&perf->description);
    free(perf);
}

// Events on whole CPUs need no right to the process, but its stacks do.
static tine_error *check_access(const tine_job *job)
{
    uint32_t tid;
    TINE_AUTO_FREE char *maps = tine_proc_maps(job->target.pid, &tid);
    tine_refusal refusal = tine_refusal_examine(EACCES, job->target.pid);
    tine_restrictions rules = tine_restrictions_read();
    return maps || !refusal.is_others ? NULL : tine_refusal_of_ptrace(&rules, &refusal);
}

static tine_error *attach_all(perf_sampler *perf)
{
    const tine_target *target = &perf->job->target;
    if (target->kind == TINE_TARGET_LAUNCH)
        return tine_perf_events_attach(&perf->events, target->pid);
    tine_error *err = target->kind == TINE_TARGET_PID ? check_access(perf->job) : NULL;
    tine_target_list(target, &perf->first_processes);
    for (size_t i = 0; i < perf->first_processes.count && !err; i++) {
        err = tine_perf_events_attach(&perf->events, perf->first_processes.items[i]);
        // Another user's process further down is left out, and its time shows as unsampled.
        if (err && err->code == TINE_DENIED && perf->events.samplers.count)
            tine_error_free(TINE_TAKE(err));
    }
    return err;
}

static bool can_read_target(const tine_target *target)
{
    uint32_t tid = 0;
    TINE_AUTO_FREE char *maps = target->pid ? tine_proc_maps(target->pid, &tid) : NULL;
    uint8_t byte;
    return !maps || tine_proc_read_memory(tid, strtoull(maps, NULL, 16), &byte, 1) ||
           errno == EFAULT || errno == EIO;
}

static void describe_waits(perf_sampler *perf)
{
    const tine_perf_events *events = &perf->events;
    const char *how = events->has_wakers        ? "a stack at each switch and wake-up"
                      : events->has_wait_stacks ? "a stack at each switch"
                                                : "stacks from looks at blocked threads";
    tine_buffer_printf(&perf->description, "; every context switch, with %s", how);
    if (perf->job->plan->waits == TINE_WAITS_ALWAYS && !events->has_wait_stacks)
        tine_job_note(perf->job,
                      "stacks of waits are polled, and who woke whom is not recorded: "
                      "wait-stacks=always takes privilege",
                      "run tine as root");
    const tine_error *why = events->why_no_wakers;
    if (why) {
        TINE_AUTO_FREE char *note = tine_format("who woke whom is not recorded: %s", why->cause);
        tine_job_note(perf->job, note, why->remedy);
    }
}

static void describe(perf_sampler *perf)
{
    const tine_perf_events *events = &perf->events;
    tine_buffer *text = &perf->description;
    const char *reach = !events->sampler.exclude_kernel
                            ? "with kernel stacks"
                            : "user code only; root or CAP_PERFMON would add kernel stacks and "
                              "threads that live for less than one interval";
    if (events->has_timer)
        tine_buffer_printf(text, "a timer %s, %s",
                           events->is_cpu_wide ? "on each CPU" : "in each thread", reach);
    else if (perf->job->plan->heap)
        tine_buffer_puts(text, "it follows threads and libraries, and the agent takes the stacks");
    else
        tine_buffer_printf(text, "the events that were named, %s", reach);
    if (perf->job->plan->waits)
        describe_waits(perf);
    perf->sampler = (tine_sampler){!events->sampler.exclude_kernel, events->is_cpu_wide,
                                   tine_buffer_string(text), false};

    const tine_error *refusal_of_cycles = tine_perf_counters_refusal(events->counters);
    if (perf->job->plan->wants_hardware && refusal_of_cycles)
        tine_progress_notice(perf->job->progress,
                             "warning: sampling-mode=hw: %s, so tine samples on a timer",
                             refusal_of_cycles->cause);
    size_t copy = events->sampler.sample_stack_user >> 10;
    if (events->is_short_of_memory) {
        TINE_AUTO_FREE char *note = tine_format("locked memory allows only %zu KB of samples for "
                                                "each CPU, so each copies %zu KB of stack",
                                                events->ring_size >> 10, copy);
        tine_job_note(perf->job, note, "raise ulimit -l, or use a longer sampling-interval");
    }
    if (copy && !can_read_target(&perf->job->target)) {
        tine_restrictions rules = tine_restrictions_read();
        tine_refusal refusal = {
            .errnum = EPERM,
            .pid = perf->job->target.kind == TINE_TARGET_PID ? perf->job->target.pid : 0};
        TINE_AUTO(tine_error) why = tine_refusal_of_ptrace(&rules, &refusal);
        TINE_AUTO_FREE char *note = tine_format(
            "stacks of over %zu KB will be truncated%s, as the target's memory cannot be read (%s)",
            copy + 1,
            !perf->job->plan->waits   ? ""
            : events->has_wait_stacks ? " and waits will have no objects"
                                      : " and waits will have no stacks or objects",
            why->cause);
        tine_job_note(perf->job, note, why->remedy);
    }
}

static tine_error *open_sampler(tine_job *job, tine_sampler **out)
{
    perf_sampler *perf = TINE_NEW(perf_sampler);
    perf->job = job;
    tine_changes_init(&perf->changes, job, &perf->events);
    tine_error *err = tine_perf_events_open(job, &perf->events);
    if (err || (err = attach_all(perf))) {
        close_sampler(&perf->sampler);
        return err;
    }
    describe(perf);
    if (perf->events.has_timer)
        perf->event =
            tine_writer_event(job->writer, &(tine_event){"cpu-clock", TINE_UNIT_NANOSECONDS,
                                                         perf->events.sampler.sample_period});
    tine_event_id first_named = tine_perf_counters_declare(perf->events.counters);
    perf->event = perf->events.has_timer ? perf->event : first_named;
    TINE_EACH (pid, &perf->first_processes)
        tine_changes_adopt(&perf->changes, 0, *pid);
    *out = &perf->sampler;
    return NULL;
}

static size_t count_drains(const perf_sampler *perf)
{
    const tine_job *job = perf->job;
    size_t rate = job->sampled_cpus.count * TINE_SECOND / perf->events.sampler.sample_period;
    size_t needed = TINE_MIN(rate / SAMPLES_A_SECOND_FOR_A_DRAIN, job->cpus.count / 2) + 1;
    return TINE_MIN(job->plan->drain_threads ? job->plan->drain_threads : needed, job->cpus.count);
}

static tine_error *start_sampler(tine_sampler *sampler)
{
    perf_sampler *perf = (perf_sampler *)sampler;
    size_t cpus = perf->events.cpus.count, drains = count_drains(perf);
    if (!perf->events.sampler.enable_on_exec && !tine_schedule_is_paused(&perf->job->schedule, 0))
        tine_perf_events_enable(&perf->events, true);
    tine_error *err = tine_perf_counters_start(perf->events.counters);
    if (err)
        return err;
    for (size_t i = 0; i < drains; i++) {
        size_t first = i * cpus / drains, end = (i + 1) * cpus / drains;
        tine_drain *drain = NULL;
        err = tine_drain_start(&perf->changes, perf->event, perf->events.cpus.items + first,
                               end - first, &drain);
        if (err)
            return err;
        TINE_PUSH(&perf->drains, drain);
    }
    return perf->job->plan->waits ? tine_switches_start(&perf->changes, &perf->switches) : NULL;
}

static void pause_sampler(tine_sampler *sampler, bool is_paused)
{
    tine_perf_events *events = &((perf_sampler *)sampler)->events;
    tine_perf_events_enable(events, !is_paused);
    tine_perf_counters_enable(events->counters, !is_paused);
}

static void tend(tine_sampler *sampler, tine_id_list *following)
{
    perf_sampler *perf = (perf_sampler *)sampler;
    tine_changes *changes = &perf->changes;
    // A process can be moved into a group, which no record tells.
    TINE_AUTO_VEC tine_id_list members = {0};
    if (tine_target_is_group(&perf->job->target))
        tine_target_list(&perf->job->target, &members);
    tine_changes_apply(changes);
    tine_perf_counters_record(perf->events.counters);
    uint64_t drained = perf->switches ? tine_switches_progress(perf->switches) : UINT64_MAX;
    TINE_EACH (drain, &perf->drains)
        drained = TINE_MIN(drained, tine_drain_progress(*drain));

    pthread_rwlock_wrlock(&changes->lock);
    TINE_EACH (pid, &members) {
        if (tine_tasks_process(changes->tasks, *pid))
            continue;
        tine_error_free(tine_perf_events_attach(&perf->events, *pid));
        tine_changes_adopt(changes, drained, *pid);
    }
    if (drained > AFTERLIFE)
        tine_tasks_forget(changes->tasks, drained - AFTERLIFE);
    tine_tasks_list(changes->tasks, following);
    pthread_rwlock_unlock(&changes->lock);
}

static tine_tasks *hold_tasks(tine_sampler *sampler)
{
    tine_changes *changes = &((perf_sampler *)sampler)->changes;
    tine_changes_apply(changes);
    pthread_rwlock_rdlock(&changes->lock);
    return changes->tasks;
}

static void let_go_of_tasks(tine_sampler *sampler)
{
    pthread_rwlock_unlock(&((perf_sampler *)sampler)->changes.lock);
}

const tine_backend tine_backend_perf = {"perf", open_sampler,  start_sampler, pause_sampler,
                                        tend,   close_sampler, hold_tasks,    let_go_of_tasks};
