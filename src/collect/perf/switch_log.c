#include "collect/perf/switch_log.h"

#include "collect/linux/machine.h"
#include "collect/record/perf_registers.h"

#include <errno.h>

enum {
    SWITCHES,
    STACKS
};
enum {
    FIRST_CALL = TINE_NO_CALL - 1, // Stands for 0 in the map of calls.
    SITE_DEPTH = 4,
    // In what every tracepoint starts with.
    RUNNING_TID_AT = 4,
    IN_HARD_INTERRUPT = 0x08,
    IN_SOFT_INTERRUPT = 0x10,
};

struct tine_switch_lane {
    tine_perf_cpu *cpu;
    uint64_t heads[2];
    tine_switch last;
    uint64_t departures;
};

void tine_switch_log_init(tine_switch_log *log, tine_changes *changes)
{
    tine_job *job = changes->job;
    *log = (tine_switch_log){
        .changes = changes,
        .recorder = tine_recorder_make(job->writer, job->modules, TINE_OVERFLOW_STITCH),
        .objects = {.writer = job->writer, .modules = job->modules, .tasks = changes->tasks},
    };
    TINE_EACH (cpu, &changes->events->cpus)
        TINE_PUSH(&log->lanes, (struct tine_switch_lane){.cpu = cpu});
}

static void record_loss(tine_switch_log *log, size_t ring, uint64_t time, uint64_t count)
{
    const tine_job *job = log->changes->job;
    const char *name = ring == SWITCHES ? TINE_EVENT_SWITCHES : TINE_EVENT_WAIT_STACKS;
    if (!log->loss_events[ring].index)
        log->loss_events[ring] =
            tine_writer_event(job->writer, &(tine_event){name, TINE_UNIT_EVENTS, 0});
    log->lost[ring] += count;
    tine_writer_loss(job->writer,
                     &(tine_loss){tine_job_time(job, time), count, log->loss_events[ring]});
}

void tine_switch_log_release(tine_switch_log *log)
{
    const tine_perf_events *events = log->changes->events;
    const uint64_t lost[] = {tine_perf_events_lost(events, &events->switchers),
                             tine_perf_events_lost(events, &events->stackers)};
    for (size_t ring = 0; ring < TINE_COUNT(lost); ring++)
        if (lost[ring] > log->lost[ring])
            record_loss(log, ring, tine_clock_now(), lost[ring] - log->lost[ring]);
    tine_recorder_release(&log->recorder);
    tine_objects_release(&log->objects);
    tine_map_release(&log->calls);
    TINE_RELEASE(&log->pending);
    TINE_RELEASE(&log->lanes);
    TINE_RELEASE(&log->spare);
}

void tine_switch_log_learn(tine_switch_log *log, uint64_t site, int32_t call)
{
    tine_map_set(&log->calls, site, 0, (uint32_t)call - (uint32_t)FIRST_CALL);
}

static void add(tine_switch_log *log, tine_switch event)
{
    event.order = log->next_order++;
    TINE_PUSH(&log->pending, event);
}

// Reads whose record it is, and when. NULL unless that is the target's.
static const tine_task_thread *read_identity(const tine_switch_log *log, tine_cursor *c,
                                             tine_switch *event)
{
    uint32_t pid = tine_cursor_le32(c), tid = tine_cursor_le32(c);
    event->time = tine_cursor_le64(c);
    const tine_task_thread *thread =
        tine_tasks_thread(log->changes->tasks, tid, tine_job_time(log->changes->job, event->time));
    if (!thread || thread->process->life.number != pid)
        return NULL;
    event->thread = thread->id;
    return thread;
}

static void read_switch(tine_switch_log *log, struct tine_switch_lane *lane,
                        tine_ring_record *record)
{
    uint16_t misc = record->header.misc;
    tine_switch event = {.cpu = (uint16_t)lane->cpu->number,
                         .kind = !(misc & PERF_RECORD_MISC_SWITCH_OUT) ? TINE_SWITCH_IN
                                 : misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
                                     ? TINE_SWITCH_PREEMPTED
                                     : TINE_SWITCH_BLOCKS};
    if (record->header.type == PERF_RECORD_SWITCH_CPU_WIDE)
        tine_cursor_take(&record->body, 8); // The other thread.
    // A thread that started while we attached may have two events, and then says everything twice.
    if (read_identity(log, &record->body, &event) &&
        (event.thread.index != lane->last.thread.index || event.kind != lane->last.kind)) {
        add(log, event);
        lane->departures += event.kind != TINE_SWITCH_IN;
    }
    lane->last = event;
}

static void unwind(tine_switch_log *log, const tine_task_thread *thread, tine_capture *capture,
                   tine_cursor *c, tine_switch *event)
{
    const tine_job *job = log->changes->job;
    capture->skips_stack = job->plan->skip_stacks;
    if (!capture->skips_stack)
        tine_perf_read_stack(c, capture);
    tine_walk walk;
    event->quality = tine_recorder_unwind(&log->recorder, thread, capture,
                                          tine_job_time(job, event->time), &walk);
    event->stack = tine_recorder_stack(&log->recorder);
}

static void describe_wait(tine_switch_log *log, const tine_task_thread *thread,
                          const tine_capture *capture, tine_switch *event)
{
    const uint64_t *registers = capture->registers.value;
    event->place = tine_switch_place(registers[capture->isa->sp], registers[capture->isa->pc]);
    for (size_t i = 0; i < TINE_MIN(log->recorder.frames.count, (size_t)SITE_DEPTH); i++)
        event->site = tine_hash_pair(event->site, log->recorder.frames.items[i].index);
    uint32_t known = tine_map_get(&log->calls, event->site, 0);
    tine_system_call call = tine_call_of_capture(capture, (int32_t)(known + (uint32_t)FIRST_CALL));
    if (known)
        event->object = tine_objects_find(&log->objects, thread, &call);
}

static void read_sample(tine_switch_log *log, tine_cursor *c)
{
    const tine_perf_events *events = log->changes->events;
    tine_switch event = {.kind = TINE_SWITCH_STACK, .quality = TINE_STACK_NOT_COLLECTED};
    const tine_task_thread *thread = read_identity(log, c, &event);
    uint8_t flags = 0;
    if (events->has_wakers) {
        tine_cursor raw = tine_cursor_slice(c, tine_cursor_le32(c));
        bool wakes = tine_cursor_le16(&raw) == events->tracepoints.sched_waking;
        flags = tine_cursor_u8(&raw);
        tine_cursor_seek(&raw, wakes ? events->tracepoints.woken_at : RUNNING_TID_AT);
        event.kernel_tid = tine_cursor_le32(&raw);
        event.kind = wakes ? TINE_SWITCH_WAKES : TINE_SWITCH_STACK;
    }
    tine_capture capture = {0};
    if (thread)
        tine_perf_read_registers(c, TINE_MACHINE_ARCH, events->stacker.sample_regs_user, &capture);
    // What an exiting thread has in its registers is of no program any more.
    bool has_stack =
        capture.isa && tine_job_time(log->changes->job, event.time) < thread->life.died;
    if (event.kind == TINE_SWITCH_WAKES) {
        // The loopback device delivers in a soft interrupt, inside the sender's own call. On x86 a
        // thread in a call has -ENOSYS in ax.
        event.is_interrupt = flags & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT);
        event.is_soft_in_call = event.is_interrupt && !(flags & IN_HARD_INTERRUPT) && has_stack &&
                                capture.isa->arch != TINE_ARCH_AARCH64 &&
                                (int32_t)capture.registers.value[0] == -ENOSYS;
        if (has_stack && (!event.is_interrupt || event.is_soft_in_call))
            unwind(log, thread, &capture, c, &event);
        add(log, event);
    } else if (has_stack) {
        unwind(log, thread, &capture, c, &event);
        describe_wait(log, thread, &capture, &event);
        add(log, event);
    }
}

static void read_ring(tine_switch_log *log, struct tine_switch_lane *lane, size_t which)
{
    tine_ring *ring = which == SWITCHES ? &lane->cpu->switches : &lane->cpu->wait_stacks;
    for (tine_ring_record record; tine_ring_peek(ring, lane->heads[which], &log->spare, &record);) {
        uint32_t type = record.header.type;
        if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) {
            read_switch(log, lane, &record);
        } else if (type == PERF_RECORD_SAMPLE) {
            read_sample(log, &record.body);
        } else if (type == PERF_RECORD_LOST) {
            tine_cursor_take(&record.body, 8);
            record_loss(log, which, lane->last.time, tine_cursor_le64(&record.body));
        }
        tine_ring_consume(ring, &record);
    }
}

// The kernel reports a loss only with its next record, by when the gap would count as known.
static void read_switches(tine_switch_log *log, struct tine_switch_lane *lane)
{
    enum {
        MARGIN = 128
    };
    const tine_ring *ring = &lane->cpu->switches;
    bool is_full = tine_ring_head(ring) - ring->page->data_tail + MARGIN > ring->size;
    read_ring(log, lane, SWITCHES);
    if (!is_full)
        return;
    add(log, (tine_switch){.kind = TINE_SWITCH_GAP_BEGINS, .time = lane->last.time});
    add(log, (tine_switch){.kind = TINE_SWITCH_GAP_ENDS, .time = tine_clock_now()});
    lane->last.thread.index = 0;
}

static int by_time(const void *left, const void *right)
{
    const tine_switch *a = left, *b = right;
    return a->time != b->time ? TINE_ORDER(a->time, b->time) : TINE_ORDER(a->order, b->order);
}

uint64_t tine_switch_log_read(tine_switch_log *log)
{
    // Whatever led to a record from before now is in its ring by the time that the heads are read.
    uint64_t now = tine_clock_now(), origin = log->changes->job->origin;
    TINE_EACH (lane, &log->lanes) {
        lane->heads[SWITCHES] = tine_ring_head(&lane->cpu->switches);
        if (lane->cpu->wait_stacks.page)
            lane->heads[STACKS] = tine_ring_head(&lane->cpu->wait_stacks);
    }
    tine_changes_apply(log->changes);
    pthread_rwlock_rdlock(&log->changes->lock);
    // Only writers add to this, and we alone take from it.
    tine_task_events *lives = &log->changes->lives;
    TINE_EACH (each, lives)
        add(log, (tine_switch){.kind = each->kind == TINE_TASK_ENDS ? TINE_SWITCH_DEATH
                                                                    : TINE_SWITCH_BIRTH,
                               .time = each->time ? origin + each->time : 0,
                               .thread = each->thread,
                               .birth = *each});
    lives->count = 0;
    TINE_EACH (lane, &log->lanes)
        read_switches(log, lane);
    tine_objects_forget_descriptors(&log->objects);
    log->recorder.overflow = TINE_OVERFLOW_STITCH; // Without a stitcher, it leaves the stack cut.
    TINE_EACH (lane, &log->lanes)
        if (lane->cpu->wait_stacks.page)
            read_ring(log, lane, STACKS);
    pthread_rwlock_unlock(&log->changes->lock);
    size_t ordered = 1;
    while (ordered < log->pending.count &&
           by_time(&log->pending.items[ordered - 1], &log->pending.items[ordered]) < 0)
        ordered++;
    if (ordered < log->pending.count)
        TINE_SORT(&log->pending, by_time);
    return now;
}

uint64_t tine_switch_log_take_busiest(tine_switch_log *log)
{
    uint64_t most = 0;
    TINE_EACH (lane, &log->lanes) {
        most = TINE_MAX(most, lane->departures);
        lane->departures = 0;
    }
    return most;
}

void tine_switch_log_drop(tine_switch_log *log, size_t count)
{
    log->pending.count -= count;
    for (log->next_order = 0; log->next_order < log->pending.count; log->next_order++) {
        log->pending.items[log->next_order] = log->pending.items[count + log->next_order];
        log->pending.items[log->next_order].order = log->next_order;
    }
}
