#include "collect/perf/tracker.h"

#include <unistd.h>

#define SHORTEST_VISIBLE (25 * TINE_MICROSECOND) // A look takes about this long.
#define LONGEST_WAY_OUT (100 * TINE_MICROSECOND)
enum {
    MOST_CLOSED = 1024
};

tine_track *tine_tracker_find(const tine_tracker *tracker, tine_thread_id thread)
{
    uint32_t place = tine_map_get(&tracker->places, thread.index, 0);
    return place ? tracker->tracks.items[place - 1] : NULL;
}

static void judge_finding(tine_track *track, uint64_t blocked_until)
{
    tine_thread_interval *open = &track->open;
    if (track->finding.until && track->finding.until <= blocked_until) {
        open->object = track->finding.object;
        if (track->finding.stack.index &&
            (!open->stack.index || !tine_stack_is_truncated(track->finding.quality))) {
            open->stack = track->finding.stack;
            open->quality = track->finding.quality;
        }
    }
    track->finding.until = 0;
}

static void write_closed(const tine_tracker *tracker, tine_track *track)
{
    tine_job_write_intervals(tracker->job, &track->closed);
    track->closed.count = 0;
}

// Leaves the rest of the interval open.
static void cut(tine_tracker *tracker, tine_track *track, uint64_t time)
{
    tine_thread_interval *open = &track->open;
    judge_finding(track, time);
    open->end = TINE_MAX(tine_job_time(tracker->job, time), open->start);
    if (open->end == open->start)
        return;
    open->woken = TINE_MIN(open->woken, open->end);
    TINE_PUSH(&track->closed, *open);
    if (track->closed.count >= MOST_CLOSED)
        write_closed(tracker, track);
    track->ready_time += open->state == TINE_STATE_READY ? open->end - open->start : 0;
    open->start = open->end;
    open->count = 0;
    open->woken = open->waker.index = open->waker_stack.index = open->flags = 0;
}

static void enter(tine_tracker *tracker, tine_track *track, uint64_t time,
                  enum tine_thread_state state, uint16_t cpu)
{
    cut(tracker, track, time);
    track->open = (tine_thread_interval){.start = track->open.start,
                                         .thread = track->open.thread,
                                         .count = 1,
                                         .cpu = cpu,
                                         .state = (uint8_t)state,
                                         .quality = TINE_STACK_NOT_COLLECTED};
    track->is_presumed = false;
    track->wants_look = state == TINE_STATE_BLOCKED;
}

static void list_for_look(tine_tracker *tracker, tine_track *track)
{
    if (track->wants_look && !track->is_listed)
        TINE_PUSH(&tracker->blocked, track->open.thread);
    track->is_listed |= track->wants_look;
}

// For a thread whose last switch we did not see.
static void presume(tine_tracker *tracker, tine_track *track, uint64_t time)
{
    tine_proc_stat stat = {.cpu = TINE_CPU_UNKNOWN};
    enum tine_thread_state state = !tine_proc_read_stat(track->pid, track->tid, &stat)
                                       ? TINE_STATE_UNKNOWN
                                   : stat.state == 'R' ? TINE_STATE_RUNNING
                                                       : TINE_STATE_BLOCKED;
    enter(tracker, track, time, state, (uint16_t)stat.cpu);
    track->is_presumed = true;
    track->stack.place = 0;
    list_for_look(tracker, track);
}

static void set_kernel_tid(tine_tracker *tracker, tine_track *track, uint32_t kernel_tid)
{
    track->kernel_tid = kernel_tid;
    tine_map_set(&tracker->kernel_places, kernel_tid, 0, track->open.thread.index);
}

static void begin_life(tine_tracker *tracker, const tine_task_event *birth, uint64_t time)
{
    tine_track *track = TINE_NEW(tine_track);
    *track =
        (tine_track){.pid = birth->pid,
                     .tid = birth->tid,
                     .open = {.thread = birth->thread, .start = tine_job_time(tracker->job, time)},
                     .call_fd = -1,
                     .has_account = birth->kind == TINE_TASK_FORKED};
    TINE_PUSH(&tracker->tracks, track);
    tine_map_set(&tracker->places, birth->thread.index, 0, (uint32_t)tracker->tracks.count);
    if (tracker->shares_kernel_ids)
        set_kernel_tid(tracker, track, birth->tid);
    tine_proc_stat stat = {.cpu = TINE_CPU_UNKNOWN};
    if (tracker->open_gaps) {
        enter(tracker, track, time, TINE_STATE_UNKNOWN, TINE_CPU_UNKNOWN);
    } else if (birth->kind == TINE_TASK_FORKED) {
        enter(tracker, track, time, TINE_STATE_READY, TINE_CPU_UNKNOWN);
    } else if (birth->kind == TINE_TASK_EXECUTED) {
        tine_proc_read_stat(track->pid, track->tid, &stat);
        enter(tracker, track, time, TINE_STATE_RUNNING, (uint16_t)stat.cpu);
    } else {
        presume(tracker, track, time);
    }
    track->open.waker = birth->origin;
    track->open.woken = birth->origin.index ? track->open.start : 0;
}

static void free_track(tine_tracker *tracker, tine_track *track)
{
    if (track->call_fd >= 0) {
        close(track->call_fd);
        tracker->open_files--;
    }
    TINE_RELEASE(&track->closed);
    free(track);
}

static void end_life(tine_tracker *tracker, tine_track *track, uint64_t time)
{
    cut(tracker, track, time);
    write_closed(tracker, track);
    uint32_t id = track->open.thread.index, place = tine_map_get(&tracker->places, id, 0);
    tine_track *last = tracker->tracks.items[--tracker->tracks.count];
    tracker->tracks.items[place - 1] = last;
    tine_map_set(&tracker->places, last->open.thread.index, 0, place);
    tine_map_remove(&tracker->places, id, 0);
    if (tine_map_get(&tracker->kernel_places, track->kernel_tid, 0) == id)
        tine_map_remove(&tracker->kernel_places, track->kernel_tid, 0);
    free_track(tracker, track);
}

static void set_waker(const tine_tracker *tracker, tine_thread_interval *wait,
                      const tine_switch *wake)
{
    wait->woken = TINE_MAX(tine_job_time(tracker->job, wake->time), wait->start);
    if (wake->is_interrupt && !wake->is_soft_in_call) {
        wait->flags |= TINE_INTERVAL_BY_INTERRUPT;
        return;
    }
    wait->waker = wake->thread;
    wait->waker_stack = wake->stack;
    wait->flags |= tine_stack_is_truncated(wake->quality) ? TINE_INTERVAL_WAKER_TRUNCATED : 0;
}

static void wake(tine_tracker *tracker, const tine_switch *event)
{
    tine_thread_id id = {tine_map_get(&tracker->kernel_places, event->kernel_tid, 0)};
    tine_track *track = tine_tracker_find(tracker, id);
    if (track && track->open.state == TINE_STATE_BLOCKED)
        set_waker(tracker, &track->open, event);
    else if (track && event->thread.index != id.index)
        track->early_wake = *event;
}

static void switch_in(tine_tracker *tracker, tine_track *track, const tine_switch *event)
{
    tine_thread_interval *open = &track->open;
    if (open->state == TINE_STATE_RUNNING)
        open->state = track->is_presumed ? TINE_STATE_READY : TINE_STATE_UNKNOWN;
    if (open->state == TINE_STATE_READY && open->cpu == TINE_CPU_UNKNOWN)
        open->cpu = event->cpu;
    if (open->state == TINE_STATE_BLOCKED) {
        uint64_t left = tracker->job->origin + open->start;
        if (!open->woken && open->count && track->early_wake.time + LONGEST_WAY_OUT > left)
            set_waker(tracker, open, &track->early_wake);
        judge_finding(track, event->time);
        if (!open->object.index && event->time > left + SHORTEST_VISIBLE)
            tracker->missed += event->time - left;
        track->has_woken = true;
    }
    enter(tracker, track, event->time, TINE_STATE_RUNNING, event->cpu);
    track->early_wake.time = track->stack.time = 0;
}

static void switch_out(tine_tracker *tracker, tine_track *track, const tine_switch *event)
{
    tine_thread_interval *open = &track->open;
    bool blocks = event->kind == TINE_SWITCH_BLOCKS;
    if (open->state != TINE_STATE_RUNNING) {
        *open = (tine_thread_interval){.start = open->start,
                                       .thread = open->thread,
                                       .count = 1,
                                       .state = track->is_presumed ? TINE_STATE_RUNNING
                                                                   : TINE_STATE_UNKNOWN};
        track->finding.until = 0;
    }
    open->cpu = event->cpu;
    enter(tracker, track, event->time, blocks ? TINE_STATE_BLOCKED : TINE_STATE_READY, event->cpu);
    if (track->stack.time) {
        open->stack = track->stack.stack;
        open->quality = track->stack.quality;
        open->object.index = blocks ? track->stack.object.index : 0;
        track->wants_look &= !open->object.index || open->quality == TINE_STACK_TOO_LARGE;
    } else {
        track->stack.place = 0;
    }
    list_for_look(tracker, track);
}

// A thread may have run on the CPU whose records are missing, wherever it was last seen.
static void cross_gap(tine_tracker *tracker, bool begins, uint64_t time)
{
    if (begins ? tracker->open_gaps++ : --tracker->open_gaps)
        return;
    TINE_EACH (track, &tracker->tracks) {
        if (begins) {
            enter(tracker, *track, time, TINE_STATE_UNKNOWN, TINE_CPU_UNKNOWN);
        } else {
            presume(tracker, *track, time);
            (*track)->open.count = 0;
            (*track)->has_account = false;
        }
    }
}

static void apply(tine_tracker *tracker, const tine_switch *event)
{
    // A process that joins a group is found some time afterwards.
    uint64_t time = TINE_MAX(event->time, tracker->horizon);
    tine_track *track = tine_tracker_find(tracker, event->thread);
    if (event->kind == TINE_SWITCH_BIRTH)
        begin_life(tracker, &event->birth, time);
    else if (event->kind == TINE_SWITCH_DEATH && track)
        end_life(tracker, track, time);
    else if (event->kind == TINE_SWITCH_GAP_BEGINS || event->kind == TINE_SWITCH_GAP_ENDS)
        cross_gap(tracker, event->kind == TINE_SWITCH_GAP_BEGINS, time);
    else if (event->kind == TINE_SWITCH_WAKES)
        wake(tracker, event);
    else if (!track || tracker->open_gaps)
        return;
    else if (event->kind == TINE_SWITCH_IN)
        switch_in(tracker, track, event);
    else if (event->kind != TINE_SWITCH_STACK)
        switch_out(tracker, track, event);
    else
        track->stack = *event;
    if (event->kind == TINE_SWITCH_STACK && event->kernel_tid && !track->kernel_tid)
        set_kernel_tid(tracker, track, event->kernel_tid);
}

size_t tine_tracker_apply(tine_tracker *tracker, const tine_switch *events, size_t count,
                          uint64_t horizon)
{
    size_t applied = 0;
    while (applied < count && events[applied].time < horizon)
        apply(tracker, &events[applied++]);
    tracker->horizon = TINE_MAX(tracker->horizon, horizon);
    return applied;
}

void tine_tracker_flush(tine_tracker *tracker, bool checks_lives)
{
    for (size_t i = tracker->tracks.count; i-- > 0;) {
        tine_track *track = tracker->tracks.items[i];
        tine_proc_stat stat;
        if (checks_lives && !tine_proc_read_stat(track->pid, track->tid, &stat)) {
            track->open.state = TINE_STATE_UNKNOWN;
            end_life(tracker, track, tracker->horizon);
            continue;
        }
        cut(tracker, track, tracker->horizon);
        write_closed(tracker, track);
        TINE_RELEASE(&track->closed);
    }
}

void tine_tracker_release(tine_tracker *tracker)
{
    TINE_EACH (track, &tracker->tracks)
        free_track(tracker, *track);
    TINE_RELEASE(&tracker->tracks);
    TINE_RELEASE(&tracker->blocked);
    tine_map_release(&tracker->places);
    tine_map_release(&tracker->kernel_places);
}
