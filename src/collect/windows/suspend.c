// The collector that needs no privilege: a thread of ours looks at each of the target's in turn.
#include "collect/windows/suspend.h"

#include "collect/agents/system.h"
#include "collect/windows/snapshot.h"

#include <pthread.h>

#define USUAL_INTERVAL (5 * TINE_MILLISECOND)
#define SHORTEST_INTERVAL (500 * TINE_MICROSECOND) // The finest that timers go.
#define SETTLING_INTERVAL (250 * TINE_MILLISECOND)
#define LONGEST_ABSENCE (100 * TINE_MILLISECOND)
// Suspending a blocked thread makes it run a little, which is no sign that its wait has ended.
#define COST_OF_A_LOOK (30 * TINE_MICROSECOND)
#define WAIT_LIFETIME TINE_SECOND
#ifndef CREATE_WAITABLE_TIMER_HIGH_RESOLUTION
#define CREATE_WAITABLE_TIMER_HIGH_RESOLUTION 2
#endif

enum {
    PATIENCE = 64,    // A thread is left alone for this part of the time that it has been blocked.
    CENSUS_SHARE = 20 // Finding new threads may take this part of our time.
};

typedef struct {
    tine_sampler public;
    tine_job *job;
    uint64_t interval;
    double cycle; // In nanoseconds. 0 where threads' cycles are not counted.
    char *description;
    HANDLE timer, stop;
    pthread_t thread;
    bool has_started;

    pthread_mutex_t lock; // For the rest.
    tine_roster roster;
    tine_snapshots snapshots;
    uint64_t census_due, settled_at;
    uint64_t rounds, time_in_rounds;
    uint64_t by_cycles, by_accounts; // The CPU time of all that was settled.
} suspender;

// Windows does not say how long a cycle is. Whatever interrupts a trial makes it seem longer.
static double measure_cycle(void)
{
    enum {
        TRIALS = 8
    };
    double shortest = 0;
    for (int i = 0; i < TRIALS; i++) {
        ULONG64 first, last;
        uint64_t start = tine_clock_now();
        if (!QueryThreadCycleTime(GetCurrentThread(), &first))
            return 0;
        while (tine_clock_now() - start < TINE_MILLISECOND)
            continue;
        if (!QueryThreadCycleTime(GetCurrentThread(), &last) || last <= first)
            return 0;
        double cycle = (double)(tine_clock_now() - start) / (double)(last - first);
        shortest = i ? TINE_MIN(shortest, cycle) : cycle;
    }
    return shortest;
}

static void read_times(tine_watched *thread)
{
    FILETIME created, ended, system, user;
    if (!GetThreadTimes(thread->handle, &created, &ended, &system, &user))
        return;
    // Wine forgets them as the thread ends.
    thread->times.user = TINE_MAX(thread->times.user, tine_filetime_span(user));
    thread->times.system = TINE_MAX(thread->times.system, tine_filetime_span(system));
}

// What it has used since the last call.
static uint64_t read_cycles(const suspender *s, tine_watched *thread)
{
    ULONG64 before = thread->cycles, now;
    if (s->cycle > 0 && QueryThreadCycleTime(thread->handle, &now) && now > before)
        thread->cycles = now;
    return (uint64_t)((double)(thread->cycles - before) * s->cycle);
}

static void settle(suspender *s, tine_watched *thread, bool is_discarded)
{
    read_times(thread);
    uint64_t system = thread->times.system - thread->settled_times.system;
    uint64_t accounted = thread->times.user - thread->settled_times.user + system;
    uint64_t used = s->cycle > 0
                        ? (uint64_t)((double)(thread->cycles - thread->settled_cycles) * s->cycle)
                        : accounted;
    if (is_discarded) {
        read_cycles(s, thread);
        thread->ledger.sightings.count = thread->ledger.owed = thread->due = 0;
        thread->last = (tine_sighting){.end = tine_job_now(s->job)};
    } else {
        tine_ledger_settle(&thread->ledger, used, system);
        s->by_cycles += used;
        s->by_accounts += accounted;
    }
    if (used)
        tine_roster_rename(&s->roster, thread);
    thread->settled_times = thread->times;
    thread->settled_cycles = thread->cycles;
}

static bool is_paused(suspender *s)
{
    return tine_schedule_is_paused(&s->job->schedule, tine_job_now(s->job));
}

static void settle_all(suspender *s, bool is_discarded)
{
    TINE_EACH (thread, &s->roster.threads) {
        settle(s, thread, is_discarded);
        if (is_discarded)
            thread->has_ended = WaitForSingleObject(thread->handle, 0) == WAIT_OBJECT_0;
    }
    s->settled_at = tine_job_now(s->job);
}

// Whether it is known to be in the wait in which it was last seen, having used `used` since.
static bool is_in_same_wait(const suspender *s, const tine_watched *thread, uint64_t used,
                            uint64_t now)
{
    return s->cycle > 0 && thread->last.seen == TINE_SEEN_BLOCKED &&
           used <= (thread->was_woken_by_us ? COST_OF_A_LOOK : 0) &&
           now - thread->wait_taken < WAIT_LIFETIME;
}

// Suspends the thread only if neither its clock nor its state can tell enough.
static bool sight(suspender *s, tine_watched *thread, tine_sighting *to)
{
    uint64_t used = read_cycles(s, thread);
    enum tine_activity activity =
        s->cycle > 0 ? tine_thread_activity(thread->handle) : TINE_ACTIVITY_UNKNOWN;
    bool is_waiting = activity == TINE_ACTIVITY_WAITING;
    bool goes_on = activity != TINE_ACTIVITY_RUNNING && is_in_same_wait(s, thread, used, to->end);
    thread->was_woken_by_us = false;
    if (goes_on || (is_waiting && !s->job->plan->waits)) {
        to->seen = TINE_SEEN_BLOCKED;
        to->quality = thread->last.quality;
        to->stack = thread->last.stack;
        to->object = thread->last.object;
        return true;
    }
    if (activity == TINE_ACTIVITY_READY && !used)
        return true;
    if (!tine_snapshots_take(&s->snapshots, thread, is_waiting, to))
        return false;
    if (to->seen == TINE_SEEN_IN_KERNEL && activity != TINE_ACTIVITY_UNKNOWN)
        to->seen = TINE_SEEN_AWAKE;
    if (to->seen == TINE_SEEN_BLOCKED) {
        thread->was_woken_by_us = true;
        thread->wait_taken = to->end;
    } else {
        to->claim = activity == TINE_ACTIVITY_READY ? used : to->end - to->start;
    }
    if (!(s->cycle > 0) && (to->claim || thread->last.claim))
        read_times(thread);
    return true;
}

static void look_at(suspender *s, tine_watched *thread)
{
    tine_sighting seen = {thread->last.end, tine_job_now(s->job), .seen = TINE_SEEN_AWAKE};
    if (WaitForSingleObject(thread->handle, 0) == WAIT_OBJECT_0) {
        read_cycles(s, thread);
        settle(s, thread, false);
        thread->has_ended = true;
        return;
    }
    if (!sight(s, thread, &seen))
        return;
    bool goes_on = seen.seen == TINE_SEEN_BLOCKED && thread->last.seen == TINE_SEEN_BLOCKED &&
                   seen.stack.index == thread->last.stack.index &&
                   thread->times.user == thread->settled_times.user;
    if (!goes_on)
        thread->blocked_since = seen.end;
    thread->due =
        seen.end + TINE_MIN((seen.end - thread->blocked_since) / PATIENCE, LONGEST_ABSENCE);
    thread->last = seen;
    TINE_PUSH(&thread->ledger.sightings, seen);
}

static void take_round(suspender *s)
{
    uint64_t start = tine_job_now(s->job);
    if (start >= s->census_due) {
        tine_roster_refresh(&s->roster);
        uint64_t cost = tine_job_now(s->job) - start;
        s->census_due = start + TINE_MIN(CENSUS_SHARE * cost, LONGEST_ABSENCE + cost);
    }
    if (is_paused(s))
        return;
    TINE_EACH (thread, &s->roster.threads)
        if (!thread->has_ended && thread->due <= tine_job_now(s->job))
            look_at(s, thread);
    if (start - s->settled_at >= SETTLING_INTERVAL)
        settle_all(s, false);
}

// False once it is time to stop.
static bool rest(const suspender *s, uint64_t span)
{
    LARGE_INTEGER from_now = {.QuadPart = -(int64_t)(span / TINE_TICK) - 1};
    const HANDLE either[] = {s->stop, s->timer};
    return SetWaitableTimer(s->timer, &from_now, 0, NULL, NULL, FALSE) &&
           WaitForMultipleObjects(TINE_COUNT(either), either, FALSE, INFINITE) == WAIT_OBJECT_0 + 1;
}

// Uneven steps keep time with no loop of the target's. At least half of the time is rest.
static void *sample(void *context)
{
    suspender *s = context;
    // Whatever preempts us while we hold a thread holds that thread too.
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    for (uint64_t pause = s->interval / 2; rest(s, pause);) {
        pthread_mutex_lock(&s->lock);
        uint64_t start = tine_job_now(s->job);
        take_round(s);
        uint64_t took = tine_job_now(s->job) - start;
        uint64_t step = s->interval / 2 + tine_hash_pair(++s->rounds, 1) % s->interval;
        pause = TINE_MIN(TINE_MAX(step, 2 * took) - took, TINE_MAX(step, LONGEST_ABSENCE));
        s->time_in_rounds += took + pause;
        pthread_mutex_unlock(&s->lock);
    }
    return NULL;
}

static tine_error *check_plan(const tine_job *job)
{
    const tine_plan *plan = job->plan;
    if (job->target.kind == TINE_TARGET_SYSTEM)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "the suspend sampler cannot sample the whole system"),
            "name a program or a process");
    if (plan->cpu_mask || plan->scope == TINE_SCOPE_CPU)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "the suspend sampler follows threads, and not CPUs"),
            "leave out %s", plan->cpu_mask ? "-cpu-mask" : "-knob sampling-scope=cpu");
    if (job->target.kind != TINE_TARGET_PID)
        return NULL;
    TINE_AUTO_HANDLE process = tine_roster_open(job->target.pid);
    return process ? NULL : tine_target_refusal(&job->target, GetLastError());
}

static void note_slowness(const suspender *s)
{
    uint64_t mean = s->rounds ? s->time_in_rounds / s->rounds : 0;
    if (mean <= 2 * s->interval)
        return;
    TINE_AUTO_FREE char *text =
        tine_format("the suspend sampler managed a look at each thread only every %.1f ms; each "
                    "sample stands for that much more time",
                    (double)mean / TINE_MILLISECOND);
    tine_writer_note(s->job->writer,
                     &(tine_note){text, "collect for longer, or with fewer threads"});
}

// On old processors the rate of cycles follows the clock speed.
static void note_disagreement(const suspender *s)
{
    uint64_t least = TINE_MIN(s->by_cycles, s->by_accounts);
    if (least < TINE_SECOND || TINE_MAX(s->by_cycles, s->by_accounts) < least + least / 4)
        return;
    TINE_AUTO_FREE char *text =
        tine_format("the threads' cycles, which weigh the samples, come to %.1f s, where Windows' "
                    "accounts, kept by the tick, have %.1f s",
                    (double)s->by_cycles / TINE_SECOND, (double)s->by_accounts / TINE_SECOND);
    tine_writer_note(s->job->writer, &(tine_note){text, "trust the shares more than the seconds"});
}

static void close_sampler(tine_sampler *sampler, uint64_t end)
{
    suspender *s = (suspender *)sampler;
    if (s->has_started) {
        SetEvent(s->stop);
        pthread_join(s->thread, NULL);
        TINE_EACH (thread, &s->roster.threads) {
            tine_sighting last = thread->last;
            last.start = last.end;
            last.end = end;
            if (!thread->has_ended && last.seen == TINE_SEEN_BLOCKED && last.start < end)
                TINE_PUSH(&thread->ledger.sightings, last);
            while (thread->ledger.sightings.count &&
                   thread->ledger.sightings.items[thread->ledger.sightings.count - 1].end > end)
                thread->ledger.sightings.count--;
        }
        settle_all(s, is_paused(s));
        note_slowness(s);
        note_disagreement(s);
    }
    tine_roster_release(&s->roster);
    tine_snapshots_release(&s->snapshots);
    tine_handle_close(&s->timer);
    tine_handle_close(&s->stop);
    pthread_mutex_destroy(&s->lock);
    free(s->description);
    free(s);
}

static tine_error *open_sampler(tine_job *job, tine_sampler **out)
{
    tine_error *err = check_plan(job);
    if (err)
        return err;
    uint64_t asked = job->plan->interval ? job->plan->interval : USUAL_INTERVAL;
    suspender *s = TINE_NEW(suspender);
    *s = (suspender){.job = job,
                     .interval = TINE_MAX(asked, SHORTEST_INTERVAL),
                     .cycle = measure_cycle(),
                     .stop = CreateEventW(NULL, TRUE, FALSE, NULL),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .roster = {job, .images.writer = job->writer},
                     .snapshots.job = job};
    s->timer =
        CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    if (!s->timer) // Before version 1803 there is only the kind that waits for the next tick.
        s->timer = CreateWaitableTimerExW(NULL, NULL, 0, TIMER_ALL_ACCESS);
    if (!s->timer || !s->stop) {
        err = tine_error_windows(GetLastError(), "cannot make a timer");
        close_sampler(&s->public, 0);
        return err;
    }
    s->description = tine_format(
        "suspends each running thread about every %g ms, and weighs its samples by %s",
        (double)s->interval / TINE_MILLISECOND,
        s->cycle > 0 ? "its cycles" : "its CPU time, since this system does not count its cycles");
    s->public = (tine_sampler){.covers_kernel = true, .description = s->description};
    s->roster.event = tine_writer_event(
        job->writer, &(tine_event){"cpu-clock", TINE_UNIT_NANOSECONDS, s->interval});
    *out = &s->public;
    return NULL;
}

static tine_error *start(tine_sampler *sampler)
{
    suspender *s = (suspender *)sampler;
    tine_roster_refresh(&s->roster);
    settle_all(s, true);
    int errnum = pthread_create(&s->thread, NULL, sample, s);
    s->has_started = !errnum;
    return errnum ? tine_error_os(errnum, "cannot start the sampling thread") : NULL;
}

static void tend(tine_sampler *sampler, tine_cpu_time *used)
{
    suspender *s = (suspender *)sampler;
    pthread_mutex_lock(&s->lock);
    settle_all(s, is_paused(s));
    if (!(s->cycle > 0) || !s->job->target.family)
        *used = tine_roster_cpu(&s->roster, s->cycle > 0);
    pthread_mutex_unlock(&s->lock);
}

static tine_thread_id look_up(const tine_roster *roster, uint32_t pid, uint32_t tid,
                              tine_process_id *process)
{
    TINE_EACH (thread, &roster->threads) {
        if (thread->member->pid == pid)
            *process = thread->member->id;
        if (thread->member->pid == pid && thread->tid == tid)
            return thread->ledger.thread;
    }
    return (tine_thread_id){0};
}

tine_thread_id tine_suspend_find_thread(tine_sampler *sampler, uint32_t pid, uint32_t tid,
                                        tine_process_id *process)
{
    suspender *s = (suspender *)sampler;
    bool is_alive = tine_shared_is_alive(pid, tid);
    pthread_mutex_lock(&s->lock);
    if (is_alive && !look_up(&s->roster, pid, tid, process).index)
        tine_roster_refresh(&s->roster);
    tine_thread_id id = look_up(&s->roster, pid, tid, process);
    pthread_mutex_unlock(&s->lock);
    return id;
}

const tine_backend tine_backend_suspend = {"suspend", open_sampler, start, tend, close_sampler};
