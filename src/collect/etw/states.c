// Turns context switches and ready events into each thread's intervals.
#include "collect/etw/state.h"

// The kernel's numbers for the state in which a thread leaves a CPU.
enum {
    TERMINATED = 4,
    WAITING = 5,
    SWAPPED_OUT = 6,
    AT_GATE = 8,
    AWAITING_PROCESS = 9
};

// The events give the kernel's reason for a wait, and not its handle or address.
static tine_object_id wait_object(tine_etw_decoder *d, const tine_etw_thread *thread,
                                  uint8_t reason)
{
    static const struct {
        enum tine_object_kind kind;
        const char *name;
    } reasons[] = {
        [0] = {TINE_OBJECT_CALL, "Executive"},
        [1] = {TINE_OBJECT_FAULT, "FreePage"},
        [2] = {TINE_OBJECT_FAULT, "PageIn"},
        [4] = {TINE_OBJECT_SLEEP, ""},
        [5] = {TINE_OBJECT_FAULT, "Suspended"},
        [6] = {TINE_OBJECT_CALL, "UserRequest"},
        [7] = {TINE_OBJECT_CALL, "WrExecutive"},
        [8] = {TINE_OBJECT_FAULT, "WrFreePage"},
        [9] = {TINE_OBJECT_FAULT, "WrPageIn"},
        [11] = {TINE_OBJECT_SLEEP, ""},
        [12] = {TINE_OBJECT_FAULT, "WrSuspended"},
        [13] = {TINE_OBJECT_POLL, "WrUserRequest"},
        [15] = {TINE_OBJECT_POLL, "WrQueue"},
        [16] = {TINE_OBJECT_POLL, "WrLpcReceive"},
        [17] = {TINE_OBJECT_CALL, "WrLpcReply"},
        [18] = {TINE_OBJECT_FAULT, "WrVirtualMemory"},
        [19] = {TINE_OBJECT_FAULT, "WrPageOut"},
        [21] = {TINE_OBJECT_FUTEX, "WrKeyedEvent"},
        [27] = {TINE_OBJECT_RW_LOCK, "WrResource"},
        [28] = {TINE_OBJECT_RW_LOCK, "WrPushLock"},
        [29] = {TINE_OBJECT_MUTEX, "WrMutex"},
        [34] = {TINE_OBJECT_MUTEX, "WrFastMutex"},
        [35] = {TINE_OBJECT_MUTEX, "WrGuardedMutex"},
        [37] = {TINE_OBJECT_FUTEX, "WrAlertByThreadId"},
    };
    tine_object_id *id = &d->wait_objects[thread->is_of_kernel ? UINT8_MAX + 1 : reason];
    if (id->index)
        return *id;
    tine_wait_object object = {.kind = TINE_OBJECT_KERNEL};
    if (!thread->is_of_kernel && reason < TINE_COUNT(reasons) && reasons[reason].name)
        object = (tine_wait_object){.kind = reasons[reason].kind, .name = reasons[reason].name};
    else if (!thread->is_of_kernel)
        object = (tine_wait_object){.kind = TINE_OBJECT_CALL,
                                    .name = tine_arena_format(&d->arena, "wait reason %u", reason)};
    return *id = tine_writer_object(d->options.writer, &object);
}

// Leaves the rest of the interval open.
static void cut(tine_etw_decoder *d, tine_thread_interval *open, uint64_t time)
{
    if (!open->thread.index || time <= open->start)
        return;
    open->end = time;
    open->woken = TINE_MIN(open->woken, time);
    if (d->options.outlet)
        d->options.outlet->interval(d->options.outlet, open);
    else
        tine_writer_intervals(d->options.writer, open, 1);
    open->start = time;
    open->count = 0;
    open->woken = open->waker.index = open->waker_stack.index = open->flags = 0;
}

static void enter(tine_etw_decoder *d, tine_etw_thread *thread, uint64_t time,
                  enum tine_thread_state state, uint16_t cpu)
{
    cut(d, &thread->open, time);
    thread->open = (tine_thread_interval){.start = TINE_MAX(time, thread->open.start),
                                          .thread = thread->id,
                                          .count = 1,
                                          .cpu = cpu,
                                          .state = (uint8_t)state,
                                          .quality = TINE_STACK_NOT_COLLECTED};
}

// NULL for a thread whose states are not kept. One that is met for the first time is taken to have
// been in `presumed` since switches were first recorded.
static tine_etw_thread *meet(tine_etw_decoder *d, uint32_t number, enum tine_thread_state presumed,
                             uint16_t cpu)
{
    tine_etw_thread *thread = &d->threads.items[number];
    if (!thread->tid || thread->is_gone || !tine_etw_thread_id(d, number).index)
        return NULL;
    if (!thread->open.thread.index)
        enter(d, thread, d->first_switch, presumed, cpu);
    return thread;
}

static void end_life(tine_etw_decoder *d, tine_etw_thread *thread, uint64_t time)
{
    cut(d, &thread->open, time);
    thread->open.thread.index = 0;
    thread->is_gone = true;
}

static void switch_out(tine_etw_decoder *d, const tine_etw_moment *moment, uint64_t time)
{
    tine_etw_thread *thread = meet(d, moment->other, TINE_STATE_RUNNING, moment->cpu);
    if (!thread)
        return;
    if (thread->open.state != TINE_STATE_RUNNING) // Its switch in was lost.
        enter(d, thread, thread->open.start, TINE_STATE_UNKNOWN, TINE_CPU_UNKNOWN);
    bool blocks = moment->state == WAITING || moment->state == SWAPPED_OUT ||
                  moment->state == AT_GATE || moment->state == AWAITING_PROCESS;
    enter(d, thread, time, blocks ? TINE_STATE_BLOCKED : TINE_STATE_READY, moment->cpu);
    if (blocks)
        thread->open.object = wait_object(d, thread, moment->reason);
    if (moment->state == TERMINATED)
        end_life(d, thread, time);
}

// The stack of a switch is that of the thread that comes in, and so shows where it had left.
static void switch_in(tine_etw_decoder *d, const tine_etw_moment *moment, uint64_t time)
{
    tine_etw_thread *thread = meet(d, moment->thread, TINE_STATE_BLOCKED, moment->cpu);
    if (!thread)
        return;
    tine_thread_interval *open = &thread->open;
    enum tine_stack_quality quality;
    if (open->state == TINE_STATE_RUNNING) {
        enter(d, thread, open->start, TINE_STATE_UNKNOWN, TINE_CPU_UNKNOWN);
    } else {
        open->stack = tine_etw_stack(d, moment, &quality);
        open->quality = (uint8_t)quality;
    }
    if (open->state == TINE_STATE_READY && open->cpu == TINE_CPU_UNKNOWN && open->count)
        open->cpu = moment->cpu;
    enter(d, thread, time, TINE_STATE_RUNNING, moment->cpu);
}

static void set_waker(tine_etw_decoder *d, tine_thread_interval *wait,
                      const tine_etw_moment *moment, uint64_t time)
{
    wait->woken = TINE_MAX(time, wait->start);
    if (moment->is_interrupt || (moment->thread && !d->threads.items[moment->thread].tid)) {
        wait->flags |= TINE_INTERVAL_BY_INTERRUPT;
        return;
    }
    wait->waker = tine_etw_thread_id(d, moment->thread);
    enum tine_stack_quality quality = TINE_STACK_NOT_COLLECTED;
    if (wait->waker.index)
        wait->waker_stack = tine_etw_stack(d, moment, &quality);
    wait->flags |= tine_stack_is_truncated(quality) ? TINE_INTERVAL_WAKER_TRUNCATED : 0;
}

void tine_etw_follow(tine_etw_decoder *d, const tine_etw_moment *moment)
{
    uint64_t time = tine_etw_time(d, moment->tick);
    if (!d->facts.switches || time < d->first_switch || time > d->last_switch)
        return;
    tine_etw_thread *thread;
    switch (moment->kind) {
    case TINE_ETW_SAMPLED:
        meet(d, moment->thread, TINE_STATE_RUNNING, moment->cpu);
        break;
    case TINE_ETW_SWITCHED:
        switch_out(d, moment, time);
        switch_in(d, moment, time);
        break;
    case TINE_ETW_WOKE: // A thread whose stack was paged out is readied twice.
        thread = meet(d, moment->other, TINE_STATE_BLOCKED, TINE_CPU_UNKNOWN);
        if (thread && thread->open.state == TINE_STATE_BLOCKED && !thread->open.woken)
            set_waker(d, &thread->open, moment, time);
        break;
    case TINE_ETW_CREATED:
        d->threads.items[moment->other].open.start = time;
        if ((thread = meet(d, moment->other, TINE_STATE_READY, TINE_CPU_UNKNOWN)) && moment->thread)
            set_waker(d, &thread->open, moment, time);
        break;
    default:
        end_life(d, &d->threads.items[moment->other], time);
    }
}

void tine_etw_cut_states(tine_etw_decoder *d, uint64_t time)
{
    TINE_EACH (thread, &d->threads)
        cut(d, &thread->open, TINE_MIN(time, d->last_switch));
}
