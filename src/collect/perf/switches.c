#include "collect/perf/switches.h"

#include "collect/linux/placement.h"
#include "collect/perf/tracker.h"
#include "collect/waits/look.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHORTEST_TURN (200 * TINE_MICROSECOND)
#define LONGEST_TURN (10 * TINE_MILLISECOND)
#define REVIEW_INTERVAL (50 * TINE_MILLISECOND)
#define GAUGE_INTERVAL (10 * TINE_MILLISECOND)
#define AFTER_A_STORM (200 * TINE_MILLISECOND)
#define FIRST_PID_NAMESPACE 0xeffffffcu // The inode of the kernel's own.
enum {
    MOST_OPEN_FILES = 128,
    ACCOUNTS_IN_A_REVIEW = 64,
    HASTE = 3,
    // Switches a second on one CPU. The two stacks of each take up to 15 µs in a virtual machine.
    STORM = 25000
};

struct tine_switches {
    tine_job *job;
    tine_switch_log log;
    tine_tracker tracker;
    TINE_VEC(struct pollfd) watched; // The first is the request to stop.
    pthread_t thread;
    _Atomic uint64_t progress;
    uint64_t interval, turn;
    bool is_hurried; // Many waits are ending unseen.
    size_t next_account;
    uint64_t gauged_at, stormy_until;
    bool takes_stacks;
    tine_placement placement;
};

static bool read_call(tine_switches *s, tine_track *track, tine_look *out)
{
    char text[256];
    int fd = track->call_fd;
    if (fd < 0) {
        snprintf(text, sizeof text, "/proc/%u/task/%u/syscall", track->pid, track->tid);
        fd = open(text, O_RDONLY | O_CLOEXEC);
    }
    ssize_t size = fd < 0 ? -1 : pread(fd, text, sizeof text - 1, 0);
    if (fd >= 0 && track->call_fd < 0 && s->tracker.open_files < MOST_OPEN_FILES) {
        track->call_fd = fd;
        s->tracker.open_files++;
    } else if (fd >= 0 && track->call_fd < 0) {
        close(fd);
    }
    text[size < 0 ? 0 : size] = '\0';
    return tine_look_parse(text, out);
}

static void look_at(tine_switches *s, tine_track *track)
{
    tine_switch_log *log = &s->log;
    uint64_t time = tine_job_time(s->job, s->tracker.horizon);
    const tine_task_thread *thread = tine_tasks_thread(log->changes->tasks, track->tid, time);
    tine_look look;
    track->wants_look = false;
    if (thread && !thread->process->space.present.count &&
        s->job->target.kind == TINE_TARGET_SYSTEM)
        track->open.object = tine_objects_kernel(&log->objects);
    if (!thread || !read_call(s, track, &look))
        return;
    if (track->stack.place == tine_switch_place(look.sp, look.pc))
        tine_switch_log_learn(log, track->stack.site, look.call.number);
    tine_capture capture = tine_look_capture(&look, thread, time);
    capture.skips_stack = s->job->plan->skip_stacks;
    bool needs_stack = !track->open.stack.index || track->open.quality == TINE_STACK_TOO_LARGE;
    tine_walk walk;
    log->recorder.overflow = TINE_OVERFLOW_READ_ON;
    if (needs_stack)
        track->finding.quality =
            tine_recorder_unwind(&log->recorder, thread, &capture, time, &walk);
    // Before the object, which takes longer for some kinds: their short waits would be seen less.
    track->finding.until = tine_clock_now();
    track->finding.object = tine_objects_find(&log->objects, thread, &look.call);
    track->finding.stack = needs_stack ? tine_recorder_stack(&log->recorder) : (tine_stack_id){0};
}

// In a random order, and for a part of the turn at most: the rest wait for the next.
static void look_at_blocked(tine_switches *s)
{
    tine_tracker *tracker = &s->tracker;
    if (!tracker->blocked.count)
        return;
    uint64_t deadline = tine_clock_now() + s->interval / 4;
    pthread_rwlock_rdlock(&s->log.changes->lock);
    tine_objects_forget_descriptors(&s->log.objects);
    do {
        size_t pick =
            tine_hash_pair(s->turn, (uint32_t)tracker->blocked.count) % tracker->blocked.count;
        tine_track *track = tine_tracker_find(tracker, tracker->blocked.items[pick]);
        tracker->blocked.items[pick] = tracker->blocked.items[--tracker->blocked.count];
        if (!track)
            continue;
        track->is_listed = false;
        if (track->wants_look)
            look_at(s, track);
    } while (tracker->blocked.count && tine_clock_now() < deadline);
    pthread_rwlock_unlock(&s->log.changes->lock);
}

// The kernel counts a thread's time in the queue. What of that was not after a preemption was after
// a wake-up.
static void read_account(tine_switches *s, tine_track *track, bool is_paused)
{
    TINE_AUTO_FREE char *text =
        tine_proc_text("/proc/%u/task/%u/schedstat", track->pid, track->tid);
    const char *queued = text ? strchr(text, ' ') : NULL;
    if (!queued)
        return;
    int64_t delay = (int64_t)(strtoull(queued, NULL, 10) - track->ready_time - track->explained);
    if (delay > 0 && track->has_account && !is_paused)
        tine_writer_wake_delay(s->job->writer,
                               &(tine_wake_delay){tine_job_time(s->job, s->tracker.horizon),
                                                  (uint64_t)delay, track->open.thread});
    if (delay > 0 || !track->has_account)
        track->explained += (uint64_t)delay;
    track->has_account = true;
    track->has_woken = false;
}

static void review(tine_switches *s, bool is_paused)
{
    tine_tracker *tracker = &s->tracker;
    s->is_hurried = tracker->missed > REVIEW_INTERVAL / 50;
    tracker->missed = 0;
    size_t budget = s->log.changes->events->has_wakers ? 0 : ACCOUNTS_IN_A_REVIEW;
    for (size_t i = 0; i < tracker->tracks.count && budget; i++) {
        tine_track *track = tracker->tracks.items[s->next_account++ % tracker->tracks.count];
        // Time in the queue enters the kernel's count only when it is over.
        if ((track->has_woken || !track->has_account) && track->open.state != TINE_STATE_READY) {
            read_account(s, track, is_paused);
            budget--;
        }
    }
}

static void take_stacks(tine_switches *s, bool is_wanted)
{
    tine_changes *changes = s->log.changes;
    if (is_wanted == s->takes_stacks || !changes->events->has_wait_stacks)
        return;
    s->takes_stacks = is_wanted;
    pthread_rwlock_rdlock(&changes->lock);
    tine_perf_events_enable_stacks(changes->events, is_wanted);
    pthread_rwlock_unlock(&changes->lock);
}

static void gauge_storm(tine_switches *s, uint64_t now)
{
    if (now < s->gauged_at + GAUGE_INTERVAL || !s->log.changes->events->has_wait_stacks ||
        s->job->plan->waits == TINE_WAITS_ALWAYS)
        return;
    uint64_t rate = tine_switch_log_take_busiest(&s->log) * TINE_SECOND / (now - s->gauged_at);
    s->gauged_at = now;
    if (rate < STORM)
        return;
    if (!s->stormy_until)
        tine_writer_note(
            s->job->writer,
            &(tine_note){
                "For part of the run the target made over 25,000 switches a second on one CPU. To "
                "spare it, who woke whom was not recorded then, and stacks were polled",
                "add -knob wait-stacks=always, which may slow it severalfold"});
    s->stormy_until = now + AFTER_A_STORM;
}

static uint64_t catch_up(tine_switches *s, uint64_t limit)
{
    uint64_t horizon = tine_switch_log_read(&s->log);
    horizon = TINE_MIN(horizon, limit);
    tine_switch_log_drop(&s->log, tine_tracker_apply(&s->tracker, s->log.pending.items,
                                                     s->log.pending.count, horizon));
    atomic_store(&s->progress, tine_job_time(s->job, horizon));
    return horizon;
}

// False once it is time to stop. Uneven turns keep time with no loop of the target's.
static bool wait_for_turn(tine_switches *s, uint64_t deadline)
{
    uint64_t usual = TINE_MAX(s->interval / (s->is_hurried ? HASTE : 1), SHORTEST_TURN);
    uint64_t span = usual / 2 + tine_hash_pair(++s->turn, 0) % usual, now = tine_clock_now();
    span = TINE_MIN(span, deadline > now ? deadline - now : 0);
    ppoll(s->watched.items, s->watched.count, &(struct timespec){.tv_nsec = (long)span}, NULL);
    return !s->watched.items[0].revents;
}

static void *run(void *argument)
{
    tine_switches *s = argument;
    tine_job *job = s->job;
    tine_placement_make_punctual();
    uint64_t flush_at = job->origin + TINE_FLUSH_INTERVAL, review_at = 0;
    while (wait_for_turn(s, flush_at)) {
        uint64_t end = atomic_load(&job->end),
                 now = catch_up(s, end ? job->origin + end : UINT64_MAX);
        bool is_paused = tine_schedule_is_paused(&job->schedule, tine_job_time(job, now));
        if (now >= flush_at) {
            pthread_rwlock_rdlock(&s->log.changes->lock);
            bool may_have_lost_exits = s->log.changes->has_lost_some;
            pthread_rwlock_unlock(&s->log.changes->lock);
            tine_tracker_flush(&s->tracker, may_have_lost_exits);
            tine_recorder_settle(&s->log.recorder);
            flush_at += ((now - flush_at) / TINE_FLUSH_INTERVAL + 1) * TINE_FLUSH_INTERVAL;
        }
        if (now >= review_at) {
            review(s, is_paused);
            review_at = now + REVIEW_INTERVAL;
        }
        gauge_storm(s, now);
        take_stacks(s, !is_paused && now >= s->stormy_until);
        if (!is_paused)
            look_at_blocked(s);
        for (size_t i = 0; now >= s->placement.review_at && i < s->tracker.tracks.count; i++) {
            const tine_thread_interval *open = &s->tracker.tracks.items[i]->open;
            if (open->state == TINE_STATE_RUNNING || open->state == TINE_STATE_READY)
                tine_placement_saw_target(&s->placement, open->cpu);
        }
        tine_placement_review(&s->placement, now);
    }
    uint64_t end = atomic_load(&job->end);
    catch_up(s, job->origin + end);
    tine_tracker_flush(&s->tracker, false);
    take_stacks(s, false);
    return NULL;
}

static void destroy(tine_switches *s)
{
    if (s->watched.items[0].fd >= 0)
        close(s->watched.items[0].fd);
    tine_tracker_release(&s->tracker);
    tine_switch_log_release(&s->log);
    TINE_RELEASE(&s->watched);
    free(s);
}

tine_error *tine_switches_start(tine_changes *changes, tine_switches **out)
{
    tine_switches *s = TINE_NEW(tine_switches);
    s->job = s->tracker.job = changes->job;
    s->interval = TINE_MIN(changes->events->sampler.sample_period, LONGEST_TURN);
    struct stat space;
    s->tracker.shares_kernel_ids =
        stat("/proc/self/ns/pid", &space) != 0 || space.st_ino == FIRST_PID_NAMESPACE;
    tine_switch_log_init(&s->log, changes);
    TINE_PUSH(&s->watched, (struct pollfd){eventfd(0, EFD_CLOEXEC), POLLIN, 0});
    TINE_EACH (cpu, &changes->events->cpus) {
        TINE_PUSH(&s->watched, (struct pollfd){cpu->switches.fd, POLLIN, 0});
        if (cpu->wait_stacks.page)
            TINE_PUSH(&s->watched, (struct pollfd){cpu->wait_stacks.fd, POLLIN, 0});
    }
    s->gauged_at = s->job->origin;
    take_stacks(s, !tine_schedule_is_paused(&s->job->schedule, 0));
    int errnum = s->watched.items[0].fd < 0 ? EMFILE : pthread_create(&s->thread, NULL, run, s);
    if (errnum) {
        destroy(s);
        return tine_error_os(errnum, "cannot start a thread to read the context switches");
    }
    *out = s;
    return NULL;
}

uint64_t tine_switches_progress(const tine_switches *switches)
{
    return atomic_load(&switches->progress);
}

void tine_switches_stop(tine_switches *switches)
{
    eventfd_write(switches->watched.items[0].fd, 1);
    pthread_join(switches->thread, NULL);
    destroy(switches);
}
