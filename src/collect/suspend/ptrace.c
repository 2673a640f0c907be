// The suspend sampler: stop a running thread, walk its stack, let it go.
#include "collect/linux/placement.h"
#include "collect/linux/refusal.h"
#include "collect/suspend/snapshot.h"
#include "collect/suspend/stop.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

#define DEFAULT_INTERVAL (5 * TINE_MILLISECOND)
#define SHORTEST_INTERVAL (500 * TINE_MICROSECOND)
#define LONGEST_SLEEP (10 * TINE_MILLISECOND)
// Sleeping until a thread stops would add our own waking to the time that it stands still.
#define SPIN (60 * TINE_MICROSECOND)
#define PATIENCE_AT_END (200 * TINE_MILLISECOND)
// Threads that ran lately are looked at on every turn; the others share a few looks.
enum {
    TURNS_ACTIVE = 8,
    LOOKS_AT_IDLE_THREADS = 16
};

typedef struct {
    tine_sampler sampler;
    tine_job *job;
    uint64_t interval;
    tine_event_id event;
    pthread_t thread;
    bool has_thread;
    atomic_bool must_stop;

    pthread_mutex_t lock; // Guards the rest.
    tine_roster roster;
    tine_snapshots snapshots;
    tine_placement placement;
    uint64_t turn, survey_at;
    size_t next_idle, awaited;
    bool has_noted_refusal, has_noted_short_write;
} ptrace_sampler;

static uint64_t time_now(const ptrace_sampler *s)
{
    return tine_job_time(s->job, tine_clock_now());
}

static void note_once(ptrace_sampler *s, bool *was_noted, const char *text, const char *remedy)
{
    if (!*was_noted)
        tine_writer_note(s->job->writer, &(tine_note){text, remedy});
    *was_noted = true;
}

static void take_sample(ptrace_sampler *s, tine_watched *thread)
{
    tine_capture capture = {.skips_stack = s->job->plan->skip_stacks};
    enum tine_held_state state = tine_stop_inspect(thread->tid, &capture);
    tine_sample sample = {.time = time_now(s), .event = s->event, .cpu = thread->cpu};
    // Only now that it is off the CPU is its time up to date.
    uint64_t used = 0;
    bool is_wanted =
        state != TINE_HELD_SLEEPING && tine_roster_read_cpu_time(&s->roster, thread, &used) &&
        used > thread->charged && !tine_schedule_is_paused(&s->job->schedule, sample.time);
    if (is_wanted)
        sample.quality = tine_snapshots_take(&s->snapshots, thread, &capture, sample.time);
    tine_stop_release(thread->tid);
    if (is_wanted) {
        sample.weight = used - thread->charged;
        thread->charged = used;
        if (sample.weight > s->interval / 4)
            tine_placement_saw_target(&s->placement, thread->cpu);
        tine_recorder_write(&s->snapshots.recorder, sample);
    }
    if (state == TINE_HELD_CUT_SHORT)
        note_once(
            s, &s->has_noted_short_write,
            "A stop for a sample may have made a large write() return early, as a signal would",
            "for a program that does not handle short writes, use the perf collector");
}

static void check_awaited(ptrace_sampler *s, tine_watched *thread)
{
    uint32_t child = s->job->plan->command ? s->job->target.pid : 0;
    enum tine_stop_state state = tine_stop_check(thread->pid, thread->tid, child);
    if (state == TINE_STOP_HELD)
        take_sample(s, thread);
    if (state != TINE_STOP_AWAITED) {
        thread->is_awaited = false;
        s->awaited--;
    }
}

static void check_all_awaited(ptrace_sampler *s)
{
    for (size_t i = 0; s->awaited && i < s->roster.threads.count; i++)
        if (s->roster.threads.items[i].is_awaited)
            check_awaited(s, &s->roster.threads.items[i]);
}

// Sleeping threads are left alone: they use no CPU, and a stop would disturb their waits.
static bool is_worth_stopping(ptrace_sampler *s, tine_watched *thread)
{
    uint64_t used;
    tine_proc_stat stat;
    if (thread->is_awaited || !tine_roster_read_cpu_time(&s->roster, thread, &used))
        return false;
    if (used < thread->charged) // An exec has given this id to another thread.
        thread->charged = used;
    bool has_run = used != thread->last_seen;
    thread->last_seen = used;
    if ((!has_run && used == thread->charged) ||
        !tine_roster_read_stat(&s->roster, thread, &stat) || stat.state != 'R')
        return false;
    thread->active_turn = s->turn;
    if (!tine_cpu_list_has(&s->job->sampled_cpus, thread->cpu)) {
        thread->charged = used;
        return false;
    }
    tine_snapshots_prepare(&s->snapshots, thread, stat.name, time_now(s));
    // Preparing may have taken long enough for it to fall asleep.
    return tine_roster_read_stat(&s->roster, thread, &stat) && stat.state == 'R';
}

static void look_at(ptrace_sampler *s, tine_watched *thread)
{
    if (!is_worth_stopping(s, thread))
        return;
    int errnum = tine_stop_request(thread->tid);
    tine_proc_stat stat;
    // A thread that is just exiting is refused too.
    if (errnum == EPERM && tine_roster_read_stat(&s->roster, thread, &stat) && stat.state == 'R' &&
        tine_stop_check_right(thread->tid) == EACCES)
        note_once(s, &s->has_noted_refusal,
                  "Some of the target could not be sampled: it is setuid, another user's, or has "
                  "forbidden tracing",
                  "run tine as root");
    if (errnum)
        return;
    thread->is_awaited = true;
    s->awaited++;
    // A thread on our own CPU cannot come to its stop while we spin.
    for (uint64_t end = tine_clock_now() + (thread->cpu == sched_getcpu() ? 0 : SPIN);
         thread->is_awaited && tine_clock_now() < end;)
        check_awaited(s, thread);
    check_all_awaited(s);
}

static void take_a_turn(ptrace_sampler *s)
{
    tine_roster *roster = &s->roster;
    uint64_t time = time_now(s);
    if (!atomic_load(&s->job->has_begun))
        return;
    s->turn++;
    tine_roster_catch_up(roster, time);
    if (time >= s->survey_at) {
        tine_roster_survey(roster, time, false);
        tine_snapshots_forget(&s->snapshots);
        tine_recorder_settle(&s->snapshots.recorder);
        tine_tasks_forget(roster->tasks, time);
        s->survey_at = time + TINE_FLUSH_INTERVAL;
    }
    size_t count = roster->threads.count, looks = LOOKS_AT_IDLE_THREADS, first = s->next_idle;
    for (size_t i = 0; i < count && !tine_schedule_is_paused(&s->job->schedule, time); i++) {
        tine_watched *thread = &roster->threads.items[(first + i) % count];
        if (thread->active_turn == UINT64_MAX)
            thread->active_turn = s->turn;
        bool is_active = thread->active_turn + TURNS_ACTIVE > s->turn;
        if (!is_active && !looks)
            continue;
        if (!is_active && --looks == 0)
            s->next_idle = (first + i + 1) % count;
        look_at(s, thread);
    }
    tine_roster_sweep(roster, time);
}

// Sleeps for `span` at most, and deals with the threads that stop meanwhile. Releases the lock to
// sleep.
static void await_stops(ptrace_sampler *s, uint64_t span)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_mutex_unlock(&s->lock);
    sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = (long)TINE_MIN(span, LONGEST_SLEEP)});
    pthread_mutex_lock(&s->lock);
    check_all_awaited(s);
}

// When this thread ends, the kernel releases any thread that never came to its stop.
static void *run(void *argument)
{
    ptrace_sampler *s = argument;
    tine_placement_make_punctual();
    pthread_mutex_lock(&s->lock);
    for (uint64_t next = s->interval / 2; !atomic_load(&s->must_stop);) {
        uint64_t now = time_now(s);
        if (now < next) {
            await_stops(s, next - now);
            continue;
        }
        take_a_turn(s);
        tine_placement_review(&s->placement, now);
        // Uneven steps keep time with no loop of the target's.
        uint64_t step = s->interval * 3 / 4 + tine_hash_pair(s->turn, 0) % (s->interval / 2);
        next = TINE_MAX(now + step, time_now(s) + step / 4);
    }
    for (uint64_t end = time_now(s) + PATIENCE_AT_END; s->awaited && time_now(s) < end;)
        await_stops(s, TINE_MILLISECOND);
    pthread_mutex_unlock(&s->lock);
    return NULL;
}

static tine_error *check_permission(const tine_job *job)
{
    if (job->target.kind == TINE_TARGET_SYSTEM)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "the ptrace collector cannot sample the whole system"),
            "leave the collector knob out, or name a target");
    if (!tine_stop_restarts_calls && job->plan->collector != TINE_COLLECTOR_PTRACE)
        return tine_error_remedy(
            tine_error_new(
                TINE_UNSUPPORTED,
                "on this architecture ptrace can make the target's epoll_wait fail with EINTR"),
            "accept that with -knob collector=ptrace");
    TINE_AUTO_VEC tine_id_list pids = {0};
    if (!job->target.pid)
        tine_target_list(&job->target, &pids);
    uint32_t pid = pids.count ? pids.items[0] : job->target.pid, tid = pid;
    free(tine_proc_maps(pid, &tid));
    int errnum = tine_stop_probe(tid);
    if (!errnum)
        return NULL;
    tine_restrictions rules = tine_restrictions_read();
    tine_refusal refusal = tine_refusal_examine(errnum, tid);
    refusal.pid = job->target.kind == TINE_TARGET_LAUNCH ? 0 : pid;
    return tine_refusal_of_ptrace(&rules, &refusal);
}

static tine_error *open_sampler(tine_job *job, tine_sampler **out)
{
    tine_error *err = check_permission(job);
    if (err)
        return err;
    ptrace_sampler *s = TINE_NEW(ptrace_sampler);
    s->sampler = (tine_sampler){
        .covers_kernel = true,
        .description = "each running thread is stopped briefly, and its sample weighs the CPU time "
                       "that it has used; time in the kernel goes to the calling code",
    };
    s->job = job;
    s->interval =
        job->plan->interval ? TINE_MAX(job->plan->interval, SHORTEST_INTERVAL) : DEFAULT_INTERVAL;
    if (job->plan->interval && job->plan->interval < SHORTEST_INTERVAL)
        tine_job_note(job, "the ptrace collector samples every 0.5 ms at the most", NULL);
    s->event = tine_writer_event(job->writer,
                                 &(tine_event){"cpu-clock", TINE_UNIT_NANOSECONDS, s->interval});
    pthread_mutex_init(&s->lock, NULL);
    s->roster = tine_roster_make(job);
    s->snapshots = (tine_snapshots){
        .tasks = s->roster.tasks,
        .recorder = tine_recorder_make(job->writer, job->modules, TINE_OVERFLOW_READ_ON)};
    *out = &s->sampler;
    return NULL;
}

static tine_error *start_sampler(tine_sampler *sampler)
{
    ptrace_sampler *s = (ptrace_sampler *)sampler;
    if (s->job->target.kind != TINE_TARGET_LAUNCH)
        tine_roster_survey(&s->roster, 0, true);
    int errnum = pthread_create(&s->thread, NULL, run, s);
    s->has_thread = !errnum;
    return errnum ? tine_error_os(errnum, "cannot start a thread to take the samples") : NULL;
}

// What the threads use during a pause must not weigh on their next samples.
static void pause_sampler(tine_sampler *sampler, bool is_paused)
{
    ptrace_sampler *s = (ptrace_sampler *)sampler;
    pthread_mutex_lock(&s->lock);
    TINE_EACH (thread, &s->roster.threads)
        if (!is_paused)
            tine_roster_read_cpu_time(&s->roster, thread, &thread->charged);
    pthread_mutex_unlock(&s->lock);
}

static void tend(tine_sampler *sampler, tine_id_list *following)
{
    ptrace_sampler *s = (ptrace_sampler *)sampler;
    pthread_mutex_lock(&s->lock);
    tine_tasks_list(s->roster.tasks, following);
    pthread_mutex_unlock(&s->lock);
}

static void close_sampler(tine_sampler *sampler)
{
    ptrace_sampler *s = (ptrace_sampler *)sampler;
    atomic_store(&s->must_stop, true);
    if (s->has_thread) {
        pthread_kill(s->thread, SIGCHLD);
        pthread_join(s->thread, NULL);
    }
    tine_snapshots_release(&s->snapshots);
    tine_roster_release(&s->roster);
    pthread_mutex_destroy(&s->lock);
    free(s);
}

const tine_backend tine_backend_ptrace = {"ptrace",      open_sampler, start_sampler,
                                          pause_sampler, tend,         close_sampler};
