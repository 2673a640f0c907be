#include "collect/perf/drain.h"

#include "collect/linux/machine.h"
#include "collect/linux/placement.h"
#include "collect/perf/counters.h"
#include "collect/record/perf_registers.h"
#include "collect/record/recorder.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

// Waking by our own timer costs the target nothing, while the kernel interrupts it to wake us.
// This is also how soon a new mapping's file is opened.
#define LONGEST_SLEEP (10 * TINE_MILLISECOND)
#define SHORTEST_SLEEP (40 * TINE_MICROSECOND)
#define SAMPLE_DELIVERY (20 * TINE_MICROSECOND)

typedef struct {
    tine_perf_cpu *cpu;
    uint64_t head, last_tick, last_sample, throttled_since;
} lane;

struct tine_drain {
    tine_changes *changes;
    tine_job *job;
    const struct perf_event_attr *attr;
    tine_event_id event;
    TINE_VEC(lane) lanes;
    TINE_VEC(struct pollfd) watched; // The first is the request to stop.
    pthread_t thread;
    _Atomic uint64_t progress;
    uint64_t lost;
    tine_placement placement;
    uint32_t own_pid;
    uint64_t own_time; // This thread's CPU time; 0 unless it is keeping step with the timers.

    tine_recorder recorder;
    tine_buffer spare;
    TINE_VEC(uint64_t) kernel_frames, user_frames;
    tine_map first_events; // Which of a thread's events on a CPU counts, if it has two.
};

static void read_chain(tine_drain *drain, tine_cursor *c)
{
    uint64_t count = tine_cursor_le64(c), context = 0;
    for (uint64_t i = 0; i < count && !c->failed; i++) {
        uint64_t address = tine_cursor_le64(c);
        if (address >= (uint64_t)PERF_CONTEXT_MAX)
            context = address;
        else if (address && context == (uint64_t)PERF_CONTEXT_KERNEL)
            TINE_PUSH(&drain->kernel_frames, address);
        else if (context == (uint64_t)PERF_CONTEXT_USER)
            TINE_PUSH(&drain->user_frames, address);
    }
}

static void read_capture(tine_drain *drain, const struct perf_event_attr *attr,
                         tine_ring_record *record, uint64_t ip, tine_capture *capture)
{
    tine_cursor *c = &record->body;
    uint64_t parts = attr->sample_type;
    drain->kernel_frames.count = drain->user_frames.count = 0;
    if (parts & PERF_SAMPLE_CALLCHAIN)
        read_chain(drain, c);
    if (!drain->kernel_frames.count &&
        (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
        TINE_PUSH(&drain->kernel_frames, ip);
    *capture = (tine_capture){.kernel = drain->kernel_frames.items,
                              .kernel_depth = drain->kernel_frames.count,
                              .chain = drain->user_frames.items,
                              .chain_depth = drain->user_frames.count};
    tine_perf_read_registers(c, TINE_MACHINE_ARCH, attr->sample_regs_user, capture);
    capture->skips_stack = !(parts & PERF_SAMPLE_STACK_USER);
    if (!capture->skips_stack)
        tine_perf_read_stack(c, capture);
}

static bool is_duplicate(tine_drain *drain, const lane *from, uint32_t tid, uint64_t event)
{
    uint32_t tag = (uint32_t)event | 1u << 31;
    return !drain->changes->events->is_cpu_wide &&
           tine_map_intern(&drain->first_events, tid, from->cpu->number, tag) != tag;
}

// A drain that meets each sample as it arrives has finished before the next, so a timer on the
// whole CPU never sees it, and would give its time to whatever else runs there.
static void count_unseen_time(tine_drain *drain, uint64_t now)
{
    tine_perf_events *events = drain->changes->events;
    struct timespec used = {0};
    if (events->is_cpu_wide &&
        tine_stitcher_urgency(drain->recorder.stitcher, now) == TINE_URGENCY_AT_ONCE)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    uint64_t before = drain->own_time;
    drain->own_time = (uint64_t)used.tv_sec * TINE_SECOND + (uint64_t)used.tv_nsec;
    if (!before || !drain->own_time)
        return;
    uint32_t here = (uint32_t)sched_getcpu();
    TINE_EACH (cpu, &events->cpus)
        if (cpu->number == here)
            cpu->unseen += (int64_t)(drain->own_time - before);
}

// Whether to drop this sample, to make up for a period of unseen time.
static bool stands_for_unseen_time(tine_drain *drain, lane *from, bool is_ours, uint64_t taken)
{
    int64_t period = (int64_t)drain->attr->sample_period;
    bool was_idle = (int64_t)(taken - from->last_tick) > period * 3 / 2;
    from->last_tick = taken;
    if (was_idle)
        from->cpu->unseen = 0;
    if (from->cpu->unseen < (is_ours ? 1 : period))
        return false;
    from->cpu->unseen -= period;
    return !is_ours;
}

// The rest of a sample of an event that the plan names.
static void take_named(tine_drain *drain, const tine_perf_source *source, tine_ring_record *record,
                       uint64_t ip, const tine_task_thread *thread, tine_sample sample)
{
    tine_cursor *c = &record->body;
    uint64_t parts = source->attr.sample_type;
    uint64_t address = parts & PERF_SAMPLE_ADDR ? tine_cursor_le64(c) : 0;
    sample.weight = parts & PERF_SAMPLE_PERIOD ? tine_cursor_le64(c) : source->attr.sample_period;
    sample.event = source->event;
    tine_capture capture;
    read_capture(drain, &source->attr, record, ip, &capture);
    if (parts & PERF_SAMPLE_ADDR) {
        sample.access = (tine_access){.kind = TINE_ACCESS_MEASURED, .address = address};
        sample.access.latency = (uint32_t)tine_cursor_le64(c);
        sample.access.source = tine_cursor_le64(c);
    }
    tine_recorder_add(&drain->recorder, thread, &capture, sample);
}

static void take_sample(tine_drain *drain, lane *from, tine_ring_record *record)
{
    tine_cursor *c = &record->body;
    uint64_t identifier = tine_cursor_le64(c), ip = tine_cursor_le64(c);
    uint32_t pid = tine_cursor_le32(c), tid = tine_cursor_le32(c);
    uint64_t taken = tine_cursor_le64(c);
    tine_sample sample = {
        .time = tine_job_time(drain->job, taken),
        .weight = drain->attr->sample_period,
        .event = drain->event,
        .cpu = (uint16_t)from->cpu->number,
    };
    if (tine_schedule_is_paused(&drain->job->schedule, sample.time))
        return;

    pthread_rwlock_rdlock(&drain->changes->lock);
    const tine_perf_source *source =
        tine_perf_counters_source(drain->changes->events->counters, identifier);
    const tine_task_thread *thread = tine_tasks_thread(drain->changes->tasks, tid, sample.time);
    bool is_target = thread && thread->process->life.number == pid;
    if (source && is_target) {
        take_named(drain, source, record, ip, thread, sample);
        tine_placement_saw_target(&drain->placement, sample.cpu);
    } else if (!source && !is_duplicate(drain, from, tid, identifier)) {
        bool is_dropped = stands_for_unseen_time(drain, from, pid == drain->own_pid, taken);
        if (is_target) {
            tine_capture capture;
            read_capture(drain, drain->attr, record, ip, &capture);
            if (!is_dropped)
                tine_recorder_add(&drain->recorder, thread, &capture, sample);
            from->last_sample = taken;
            tine_placement_saw_target(&drain->placement, sample.cpu);
        }
    }
    pthread_rwlock_unlock(&drain->changes->lock);
}

static void record_loss(tine_drain *drain, uint64_t when, uint64_t count)
{
    if (count)
        tine_writer_loss(drain->job->writer,
                         &(tine_loss){tine_job_time(drain->job, when), count, drain->event});
}

// How many samples that costs is known only for the timer, which has a steady rate.
static bool is_throttle_of_named_event(tine_drain *drain, uint64_t identifier)
{
    pthread_rwlock_rdlock(&drain->changes->lock);
    bool is_named = tine_perf_counters_source(drain->changes->events->counters, identifier);
    pthread_rwlock_unlock(&drain->changes->lock);
    if (is_named && !atomic_exchange(&drain->changes->has_noted_throttle, true))
        tine_writer_note(drain->job->writer,
                         &(tine_note){"The kernel throttled an event that took samples too often, "
                                      "so its samples add up to less than its count",
                                      "give it a longer period with :sa="});
    return is_named;
}

static void take_record(tine_drain *drain, lane *from, tine_ring_record *record)
{
    if (record->header.type == PERF_RECORD_SAMPLE) {
        take_sample(drain, from, record);
        return;
    }
    uint64_t first = tine_cursor_le64(&record->body), second = tine_cursor_le64(&record->body);
    if (record->header.type == PERF_RECORD_LOST) {
        drain->lost += second;
        record_loss(drain, from->last_sample, second);
    } else if ((record->header.type == PERF_RECORD_THROTTLE ||
                record->header.type == PERF_RECORD_UNTHROTTLE) &&
               is_throttle_of_named_event(drain, second)) {
        return;
    } else if (record->header.type == PERF_RECORD_THROTTLE) {
        from->throttled_since = first;
    } else if (record->header.type == PERF_RECORD_UNTHROTTLE && from->throttled_since) {
        // The kernel lifts a throttle at its next tick, or when the thread next runs, however late.
        uint64_t span = TINE_MIN(first - from->throttled_since, 10 * TINE_MILLISECOND);
        record_loss(drain, first, span / drain->attr->sample_period);
        from->throttled_since = 0;
    }
}

static void empty_rings(tine_drain *drain)
{
    uint64_t began = tine_clock_now();
    TINE_EACH (each, &drain->lanes)
        each->head = tine_ring_head(&each->cpu->samples);
    tine_changes_apply(drain->changes);
    TINE_EACH (each, &drain->lanes) {
        tine_ring *ring = &each->cpu->samples;
        for (tine_ring_record record; tine_ring_peek(ring, each->head, &drain->spare, &record);) {
            take_record(drain, each, &record);
            tine_ring_consume(ring, &record);
        }
    }
    atomic_store(&drain->progress, tine_job_time(drain->job, began));
}

// While stacks overflow their copies, each sample has to be met as it arrives.
static uint64_t expect_next_sample(const tine_drain *drain, uint64_t now)
{
    uint64_t period = drain->attr->sample_period, soonest = UINT64_MAX;
    TINE_EACH (each, &drain->lanes) {
        uint64_t due = each->last_sample + period + SAMPLE_DELIVERY;
        // One that is late gets a few more looks, at growing distances.
        if (now < due + period)
            soonest = TINE_MIN(soonest, due > now ? due : now + TINE_MIN(now - due, period / 4));
    }
    return soonest == UINT64_MAX ? now + period / 2 : soonest;
}

// False once it is time to stop.
static bool wait_for_work(tine_drain *drain, uint64_t deadline)
{
    uint64_t now = tine_clock_now();
    enum tine_urgency urgency = tine_stitcher_urgency(drain->recorder.stitcher, now);
    if (urgency == TINE_URGENCY_STEADY)
        deadline = TINE_MIN(deadline, now + 3 * drain->attr->sample_period);
    else if (urgency == TINE_URGENCY_AT_ONCE)
        deadline = TINE_MIN(deadline, expect_next_sample(drain, now));
    uint64_t span =
        deadline < now + SHORTEST_SLEEP ? SHORTEST_SLEEP : TINE_MIN(deadline - now, LONGEST_SLEEP);
    ppoll(drain->watched.items, drain->watched.count, &(struct timespec){.tv_nsec = (long)span},
          NULL);
    return !drain->watched.items[0].revents;
}

static void *run(void *argument)
{
    tine_drain *drain = argument;
    tine_stitcher *stitcher = drain->recorder.stitcher;
    tine_placement_make_punctual();
    uint64_t settle_at = drain->job->origin + TINE_FLUSH_INTERVAL, recheck_at = UINT64_MAX;
    for (bool goes_on = true; goes_on;) {
        goes_on = wait_for_work(drain, TINE_MIN(settle_at, recheck_at));
        empty_rings(drain);
        pthread_rwlock_rdlock(&drain->changes->lock);
        recheck_at = tine_stitcher_recheck(stitcher);
        pthread_rwlock_unlock(&drain->changes->lock);
        uint64_t now = tine_clock_now();
        count_unseen_time(drain, now);
        tine_placement_review(&drain->placement, now);
        if (now >= settle_at || !goes_on) {
            tine_recorder_settle(&drain->recorder);
            tine_map_release(&drain->first_events);
            settle_at += ((now - settle_at) / TINE_FLUSH_INTERVAL + 1) * TINE_FLUSH_INTERVAL;
        }
    }
    return NULL;
}

static void destroy(tine_drain *drain)
{
    if (drain->watched.items[0].fd >= 0)
        close(drain->watched.items[0].fd);
    tine_recorder_release(&drain->recorder);
    TINE_RELEASE(&drain->lanes);
    TINE_RELEASE(&drain->watched);
    TINE_RELEASE(&drain->spare);
    TINE_RELEASE(&drain->kernel_frames);
    TINE_RELEASE(&drain->user_frames);
    free(drain);
}

tine_error *tine_drain_start(tine_changes *changes, tine_event_id event, tine_perf_cpu *cpus,
                             size_t count, tine_drain **out)
{
    tine_job *job = changes->job;
    tine_drain *drain = TINE_NEW(tine_drain);
    *drain = (tine_drain){
        .changes = changes, .job = job, .attr = &changes->events->sampler, .event = event};
    drain->own_pid = (uint32_t)getpid();
    drain->recorder = tine_recorder_make(job->writer, job->modules, TINE_OVERFLOW_STITCH);
    drain->recorder.stitcher = tine_stitcher_create(&drain->recorder.sites, changes->tasks,
                                                    job->origin, drain->attr->sample_period);
    TINE_PUSH(&drain->watched, (struct pollfd){eventfd(0, EFD_CLOEXEC), POLLIN, 0});
    for (tine_perf_cpu *cpu = cpus; cpu < cpus + count; cpu++) {
        TINE_PUSH(&drain->watched, (struct pollfd){cpu->changes.fd, POLLIN, 0});
        if (cpu->samples.page) {
            TINE_PUSH(&drain->watched, (struct pollfd){cpu->samples.fd, POLLIN, 0});
            TINE_PUSH(&drain->lanes, (lane){.cpu = cpu});
        }
    }
    int errnum =
        drain->watched.items[0].fd < 0 ? EMFILE : pthread_create(&drain->thread, NULL, run, drain);
    if (errnum) {
        destroy(drain);
        return tine_error_os(errnum, "cannot start a thread to read the samples");
    }
    *out = drain;
    return NULL;
}

uint64_t tine_drain_progress(const tine_drain *drain)
{
    return atomic_load(&drain->progress);
}

uint64_t tine_drain_stop(tine_drain *drain)
{
    eventfd_write(drain->watched.items[0].fd, 1);
    pthread_join(drain->thread, NULL);
    uint64_t lost = drain->lost;
    destroy(drain);
    return lost;
}
