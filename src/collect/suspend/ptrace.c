// The suspend sampler: stop a running thread, walk its stack, let it go.
#include "collect/linux/placement.h"
#include "collect/linux/refusal.h"
#include "collect/suspend/states.h"
#include "collect/suspend/stop.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define DEFAULT_INTERVAL (5 * TINE_MILLISECOND)
#define SHORTEST_INTERVAL (500 * TINE_MICROSECOND)
#define LONGEST_SLEEP (10 * TINE_MILLISECOND)
// Sleeping until a thread stops would add our own waking to the time that it stands still.
#define SPIN (60 * TINE_MICROSECOND)
#define PATIENCE_AT_END (200 * TINE_MILLISECOND)
// A program that is setuid loses its privilege if its exec meets a stop, and nearly every exec
// comes this early in the life of a process.
#define YOUTH (2 * TINE_MILLISECOND)
#define TIME_SPARED (100 * TINE_MILLISECOND)
#define SLIGHT_QUEUEING (250 * TINE_MILLISECOND)
// Threads that ran lately are looked at on every turn. The others share some looks: more, the
// larger their part of the work is.
enum {
    LOOKS_IN_AN_INTERVAL = 5, // At the states of threads.
    TURNS_ACTIVE = 8,
    FEWEST_IDLE_LOOKS = 16,
    MOST_IDLE_LOOKS = 256
};

typedef struct {
    tine_sampler sampler;
    tine_job *job;
    uint64_t interval;
    tine_event_id event;
    pthread_t thread;
    bool has_thread;
    atomic_bool must_stop;
    sigset_t job_control; // The signals that would stop us, which we take only between samples.

    pthread_mutex_t lock; // Guards the rest.
    tine_roster roster;
    tine_snapshots snapshots;
    tine_states *states; // NULL unless waits are recorded.
    tine_placement placement;
    uint64_t turn, survey_at;
    size_t next_idle, awaited;
    double recent_work, recent_idle_work; // CPU time that was found, fading.
    tine_stretch sampled;                 // The sum of all that samples answer for.
    bool is_privileged;
    bool has_noted_refusal, has_noted_short_call;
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

static bool is_active(const ptrace_sampler *s, const tine_watched *thread)
{
    return thread->active_turn + TURNS_ACTIVE > s->turn;
}

static tine_stretch stretch_until(const tine_watched *thread, tine_thread_books books,
                                  uint64_t time)
{
    return (tine_stretch){.span = time - thread->looked_at,
                          .running = books.running - thread->books.running,
                          .ready = books.ready - thread->books.ready};
}

// Ends the thread's present stretch. With `counts`, samples of its process will answer for it.
static void conclude_look(ptrace_sampler *s, tine_watched *thread, tine_thread_books books,
                          uint64_t time, bool counts)
{
    uint64_t used = books.running - thread->books.running;
    thread->books = books;
    thread->looked_at = time;
    if (counts) {
        tine_weights_owe(&s->roster.weights, thread->pid, used);
        s->recent_work += (double)used;
        s->recent_idle_work += is_active(s, thread) ? 0 : (double)used;
    }
}

// Time that a hypervisor takes is missing from a thread's books, just as sleep is.
static bool has_slept(tine_watched *thread)
{
    long before = thread->own_sleeps;
    thread->own_sleeps =
        tine_proc_status(thread->tid, "voluntary_ctxt_switches:", 0) - (long)thread->stops;
    return thread->own_sleeps != before;
}

// What the sample of a thread that we have just held stands for. 0 if none belongs there.
static uint64_t weigh(ptrace_sampler *s, tine_watched *thread, tine_thread_books books,
                      uint64_t time, enum tine_held_state state)
{
    tine_stretch stretch = stretch_until(thread, books, time);
    if (s->roster.has_schedstat && books.arrivals != thread->arrivals_when_asked)
        stretch.at_end = thread->was_behind_us ? TINE_BEHIND_US : TINE_IN_LINE;
    // We often get a shared CPU just as one thread has woken another, which has done nothing yet.
    bool may_be_waking = state == TINE_HELD_WOKEN && stretch.at_end != TINE_ON_A_CPU;
    bool slept = (may_be_waking || tine_stretch_has_gap(stretch)) && has_slept(thread);
    bool is_working = state != TINE_HELD_SLEEPING && !(may_be_waking && slept);
    if (!slept)
        stretch.span = stretch.running + stretch.ready;
    if (stretch.running > s->interval / 4)
        tine_placement_saw_target(&s->placement, thread->cpu);
    if (!is_working && !tine_stretch_has_gap(stretch))
        return 0;
    conclude_look(s, thread, books, time_now(s), true);
    s->sampled.running += stretch.running;
    s->sampled.ready += stretch.ready;
    return is_working ? tine_weights_charge(&s->roster.weights, thread->pid, stretch) : 0;
}

// Says whether the thread was let go.
static bool take_sample(ptrace_sampler *s, tine_watched *thread)
{
    tine_capture capture = {.skips_stack = s->job->plan->skip_stacks};
    enum tine_held_state state = tine_stop_inspect(thread->tid, &capture);
    tine_sample sample = {.time = time_now(s), .event = s->event, .cpu = thread->cpu};
    // Only now that it is off the CPU is its time up to date.
    tine_thread_books books;
    bool counts = !tine_schedule_is_paused(&s->job->schedule, sample.time) &&
                  tine_roster_read_books(&s->roster, thread, &books);
    if (counts && state != TINE_HELD_SLEEPING)
        sample.quality = tine_snapshots_take(&s->snapshots, thread, &capture, sample.time);
    bool is_free = tine_stop_release(thread->tid);
    thread->stops++;
    if (counts)
        sample.weight = weigh(s, thread, books, sample.time, state);
    thread->active_turn = s->turn;
    if (sample.weight && state != TINE_HELD_SLEEPING)
        tine_snapshots_find_data(&s->snapshots, &capture, &sample);
    if (sample.weight)
        tine_recorder_write(&s->snapshots.recorder, sample);
    if (state == TINE_HELD_CUT_SHORT || state == TINE_HELD_REWOUND) {
        thread->is_fragile = true;
        thread->spared_until = sample.time + TIME_SPARED;
        note_once(s, &s->has_noted_short_call,
                  state == TINE_HELD_REWOUND
                      ? "A stop for a sample would have cut a large read short. That thread is "
                        "not sampled while it works in the kernel"
                      : "A stop for a sample made a large transfer return early, as a signal "
                        "would. That thread is not sampled again while it works in the kernel",
                  "use the perf collector; tine self-check says how to allow it");
    }
    return is_free;
}

static void check_awaited(ptrace_sampler *s, tine_watched *thread)
{
    uint32_t child = s->job->plan->command ? s->job->target.pid : 0;
    enum tine_stop_state state = tine_stop_check(thread->pid, thread->tid, child);
    if (state == TINE_STOP_OVER || (state == TINE_STOP_HELD && take_sample(s, thread))) {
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

static bool could_be_harmed(const ptrace_sampler *s, tine_watched *thread,
                            const tine_proc_stat *stat, uint64_t used, uint64_t time)
{
    if (thread->is_fragile && stat->system != thread->kernel_time)
        thread->spared_until = time + TIME_SPARED;
    thread->kernel_time = stat->system;
    return time < thread->spared_until ||
           (!s->is_privileged && thread->tid == thread->pid && used < YOUTH);
}

// Sleeping threads are left alone: they use no CPU, and a stop would disturb their waits.
static bool is_worth_stopping(ptrace_sampler *s, tine_watched *thread, uint64_t time)
{
    tine_thread_books books;
    tine_proc_stat stat;
    if (thread->is_awaited || !tine_roster_read_books(&s->roster, thread, &books))
        return false;
    bool may_run = thread->was_running || books.arrivals != thread->books.arrivals;
    thread->was_running =
        may_run && tine_roster_read_stat(&s->roster, thread, &stat) && stat.state == 'R';
    bool counts =
        tine_cpu_list_has(&s->job->sampled_cpus, thread->cpu) && time >= thread->spared_until;
    if (thread->was_running && !could_be_harmed(s, thread, &stat, books.running, time) && counts) {
        thread->arrivals_when_asked = books.arrivals;
        thread->was_behind_us = thread->cpu == sched_getcpu();
        // Preparing can take long enough for it to fall asleep.
        if (!tine_snapshots_prepare(&s->snapshots, thread, stat.name, time) ||
            (tine_roster_read_stat(&s->roster, thread, &stat) && stat.state == 'R'))
            return true;
    }
    // What a young process has used goes to its first sample.
    if (!counts ||
        (!thread->was_running && tine_stretch_has_gap(stretch_until(thread, books, time))))
        conclude_look(s, thread, books, time, counts);
    return false;
}

static void look_at(ptrace_sampler *s, tine_watched *thread)
{
    if ((s->job->plan->skips_timer && s->job->plan->heap) ||
        !is_worth_stopping(s, thread, time_now(s)))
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
    for (uint64_t end = tine_clock_now() + (thread->was_behind_us ? 0 : SPIN);
         thread->is_awaited && tine_clock_now() < end;)
        check_awaited(s, thread);
    check_all_awaited(s);
}

static size_t plan_idle_looks(ptrace_sampler *s)
{
    const double fading = 0.95, negligible = 0.1;
    s->recent_work *= fading;
    s->recent_idle_work *= fading;
    // A target that does next to nothing is not worth a close watch either.
    double share = s->recent_idle_work / (s->recent_work + (double)s->interval);
    size_t looks =
        FEWEST_IDLE_LOOKS + (size_t)(TINE_MAX(share - negligible, 0.0) * MOST_IDLE_LOOKS);
    s->roster.weights.look_span = s->interval * (1 + s->roster.threads.count / looks);
    return looks;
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
    size_t count = roster->threads.count, looks = plan_idle_looks(s), first = s->next_idle;
    for (size_t i = 0; i < count && !tine_schedule_is_paused(&s->job->schedule, time); i++) {
        tine_watched *thread = &roster->threads.items[(first + i) % count];
        if (thread->active_turn == UINT64_MAX)
            thread->active_turn = s->turn;
        if (!is_active(s, thread) && !looks)
            continue;
        if (!is_active(s, thread) && --looks == 0)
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

// A thread that we held would stand still for as long as we did.
static bool yields_to_job_control(ptrace_sampler *s)
{
    sigset_t pending;
    sigpending(&pending);
    sigandset(&pending, &pending, &s->job_control);
    if (sigisemptyset(&pending))
        return false;
    if (!s->awaited) {
        pthread_sigmask(SIG_UNBLOCK, &s->job_control, NULL);
        pthread_sigmask(SIG_BLOCK, &s->job_control, NULL);
    }
    return s->awaited;
}

// When this thread ends, the kernel releases any thread that never came to its stop.
static void *run(void *argument)
{
    ptrace_sampler *s = argument;
    tine_placement_make_punctual();
    pthread_mutex_lock(&s->lock);
    uint64_t next_look = s->states ? 0 : UINT64_MAX;
    for (uint64_t next = s->interval / 2; !atomic_load(&s->must_stop);) {
        bool is_yielding = yields_to_job_control(s);
        if (time_now(s) >= next_look)
            next_look = atomic_load(&s->job->has_begun) ? tine_states_look(s->states)
                                                        : time_now(s) + SHORTEST_INTERVAL;
        uint64_t now = time_now(s), soonest = TINE_MAX(TINE_MIN(next, next_look), now);
        if (is_yielding || now < next) {
            await_stops(s, is_yielding ? LONGEST_SLEEP : soonest - now);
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
        .polls_tasks = true,
        .description =
            job->plan->skips_timer && job->plan->heap
                ? "threads and libraries are found in /proc, and the agent takes the stacks"
                : "each running thread is stopped briefly, and samples are weighed by the CPU time "
                  "used; time in the kernel goes to the calling code",
    };
    s->job = job;
    s->interval =
        job->plan->interval ? TINE_MAX(job->plan->interval, SHORTEST_INTERVAL) : DEFAULT_INTERVAL;
    if (job->plan->interval && job->plan->interval < SHORTEST_INTERVAL)
        tine_job_note(job, "the ptrace collector samples every 0.5 ms at the most", NULL);
    s->event = tine_writer_event(job->writer,
                                 &(tine_event){"cpu-clock", TINE_UNIT_NANOSECONDS, s->interval});
    s->is_privileged = geteuid() == 0;
    sigemptyset(&s->job_control);
    sigaddset(&s->job_control, SIGTSTP);
    sigaddset(&s->job_control, SIGTTIN);
    sigaddset(&s->job_control, SIGTTOU);
    pthread_mutex_init(&s->lock, NULL);
    s->roster = tine_roster_make(job);
    s->snapshots = (tine_snapshots){
        .tasks = s->roster.tasks,
        .recorder = tine_recorder_make(job->writer, job->modules, TINE_OVERFLOW_READ_ON)};
    if (job->plan->waits && s->roster.has_schedstat)
        s->states =
            tine_states_create(&s->roster, &s->snapshots, s->interval / LOOKS_IN_AN_INTERVAL);
    else if (job->plan->waits)
        tine_job_note(job,
                      "waits are not recorded: without perf_event that takes /proc/PID/schedstat, "
                      "which this kernel lacks",
                      "use the perf collector; tine self-check says how to allow it");
    *out = &s->sampler;
    return NULL;
}

static tine_error *start_sampler(tine_sampler *sampler)
{
    ptrace_sampler *s = (ptrace_sampler *)sampler;
    if (s->job->target.kind != TINE_TARGET_LAUNCH)
        tine_roster_survey(&s->roster, 0, true);
    // With a target that we launched, we stop only after it has.
    if (s->job->plan->command && s->job->plan->command[0])
        sigemptyset(&s->job_control);
    pthread_sigmask(SIG_BLOCK, &s->job_control, NULL);
    int errnum = pthread_create(&s->thread, NULL, run, s);
    s->has_thread = !errnum;
    return errnum ? tine_error_os(errnum, "cannot start a thread to take the samples") : NULL;
}

// What the threads use during a pause must not weigh on their next samples.
static void pause_sampler(tine_sampler *sampler, bool is_paused)
{
    ptrace_sampler *s = (ptrace_sampler *)sampler;
    pthread_mutex_lock(&s->lock);
    tine_thread_books books;
    TINE_EACH (thread, &s->roster.threads) {
        if (!is_paused && tine_roster_read_books(&s->roster, thread, &books))
            conclude_look(s, thread, books, time_now(s), false);
        thread->was_running = true;
    }
    pthread_mutex_unlock(&s->lock);
}

static void tend(tine_sampler *sampler, tine_id_list *following)
{
    ptrace_sampler *s = (ptrace_sampler *)sampler;
    pthread_mutex_lock(&s->lock);
    tine_tasks_list(s->roster.tasks, following);
    pthread_mutex_unlock(&s->lock);
}

// A thread that waits for a CPU stands where it lost the last one, which is not a fair place.
static void note_crowding(const ptrace_sampler *s)
{
    uint64_t ready = s->sampled.ready, running = s->sampled.running;
    if (ready < SLIGHT_QUEUEING || ready < running / 2)
        return;
    TINE_AUTO_FREE char *text = tine_format(
        "The sampled threads waited for a CPU for %.0f%% of the time that they could have run. "
        "ptrace then finds them where they were preempted, so shares can be far off",
        100.0 * (double)ready / (double)(ready + running));
    tine_writer_note(s->job->writer,
                     &(tine_note){text, "use fewer threads or a quieter machine, or the perf "
                                        "collector; tine self-check says how to allow it"});
}

static void close_sampler(tine_sampler *sampler)
{
    ptrace_sampler *s = (ptrace_sampler *)sampler;
    atomic_store(&s->must_stop, true);
    if (s->has_thread) {
        pthread_kill(s->thread, SIGCHLD);
        pthread_join(s->thread, NULL);
        pthread_sigmask(SIG_UNBLOCK, &s->job_control, NULL);
    }
    note_crowding(s);
    tine_states_finish(s->states);
    tine_snapshots_release(&s->snapshots);
    tine_roster_release(&s->roster);
    pthread_mutex_destroy(&s->lock);
    free(s);
}

static tine_tasks *hold_tasks(tine_sampler *sampler)
{
    ptrace_sampler *s = (ptrace_sampler *)sampler;
    pthread_mutex_lock(&s->lock);
    if (!tine_tasks_process(s->roster.tasks, s->job->target.pid) && s->job->target.pid)
        tine_roster_survey(&s->roster, time_now(s), false);
    tine_roster_catch_up(&s->roster, time_now(s));
    return s->roster.tasks;
}

static void let_go_of_tasks(tine_sampler *sampler)
{
    pthread_mutex_unlock(&((ptrace_sampler *)sampler)->lock);
}

const tine_backend tine_backend_ptrace = {"ptrace", open_sampler,  start_sampler, pause_sampler,
                                          tend,     close_sampler, hold_tasks,    let_go_of_tasks};
