#include "collect/agents/channel.h"

#include "collect/agents/system.h"

#include <stdatomic.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)

#define READING_INTERVAL (10 * TINE_MILLISECOND)
#define SWEEP_INTERVAL (100 * TINE_MILLISECOND)
enum {
    WORK_FOR_A_HOLD = 4096 // Records and frames.
};

struct tine_channel {
    tine_job *job;
    tine_listener *listeners[TINE_FAMILIES];
    tine_senders *senders;
    pthread_t thread;
    bool has_thread;
    atomic_bool must_stop;
    tine_channel_reader reader;
    tine_orders orders;
    uint64_t heard_orders;
    uint32_t own_calls; // Of those in the memory.

    bool is_renewed;
    bool has_annotations, had_annotations; // Ever; and before this period.
    uint64_t earlier_losses[TINE_FAMILIES];
};

tine_error *tine_channel_offer(const tine_plan *plan, tine_progress *progress)
{
    tine_error *err = NULL;
    for (const tine_agent_kind *const *kind = tine_agent_kinds; *kind && !err; kind++)
        err = (*kind)->offer(plan, progress);
    return err;
}

tine_error *tine_channel_create(tine_job *job, tine_channel **out)
{
    tine_channel_memory *memory = NULL;
    tine_error *err = tine_shared_create(&memory);
    if (err)
        return err;
    *out = TINE_NEW(tine_channel);
    (*out)->job = job;
    (*out)->orders = TINE_ORDERS_INIT;
    (*out)->reader.memory = (*out)->orders.memory = memory;
    (*out)->orders.schedule = &job->schedule;
    return NULL;
}

tine_orders *tine_channel_orders(tine_channel *channel)
{
    return channel ? &channel->orders : NULL;
}

static uint64_t trace_time(const tine_channel *channel, uint64_t monotonic)
{
    return monotonic - TINE_MIN(monotonic, channel->job->origin);
}

static void show_life(tine_channel *channel)
{
    tine_channel_memory *memory = channel->reader.memory;
    STORE(memory->heartbeat, tine_clock_now());
    uint64_t count = LOAD(memory->order_count);
    if (count != channel->heard_orders)
        tine_shared_ring();
    channel->heard_orders = count;
}

static void deliver(tine_channel *channel, const tine_raw_record *raw)
{
    bool is_annotation = raw->header.family == TINE_FAMILY_ANNOTATIONS;
    channel->has_annotations |= is_annotation;
    if (channel->is_renewed && raw->header.time < channel->job->origin) {
        channel->had_annotations |= is_annotation;
        return;
    }
    tine_listener *listener = channel->listeners[raw->header.family];
    tine_agent_record record = {.time = trace_time(channel, raw->header.time),
                                .type = raw->header.type,
                                .payload = {raw->payload, raw->header.size},
                                .pid = raw->pid,
                                .tid = raw->tid};
    if (listener && tine_senders_place(channel->senders, raw, &record))
        listener->take(listener, &record);
}

static void read_until(tine_channel *channel, uint64_t horizon)
{
    tine_reader_begin(&channel->reader, horizon);
    while (channel->reader.lanes) {
        tine_senders_hold(channel->senders);
        tine_raw_record raw;
        for (size_t work = 0; work < WORK_FOR_A_HOLD && tine_reader_next(&channel->reader, &raw);
             work += 1u + raw.header.depth)
            deliver(channel, &raw);
        tine_senders_let_go(channel->senders);
        show_life(channel);
    }
}

static uint64_t count_lost(const tine_channel *channel, size_t family)
{
    return LOAD(channel->reader.memory->lost[family]) - channel->earlier_losses[family];
}

static void *run(void *argument)
{
    tine_channel *channel = argument;
    tine_channel_memory *memory = channel->reader.memory;
    while (LOAD(memory->calls) == channel->own_calls && !atomic_load(&channel->must_stop)) {
        STORE(memory->heartbeat, tine_clock_now());
        tine_shared_wait(memory, channel->own_calls, TINE_FLUSH_INTERVAL);
    }
    for (uint64_t sweep_at = 0; !atomic_load(&channel->must_stop);) {
        uint32_t calls = LOAD(memory->calls);
        uint64_t began = tine_clock_now();
        show_life(channel);
        read_until(channel, began);
        for (size_t i = 0; i < TINE_FAMILIES; i++) {
            tine_listener *listener = channel->listeners[i];
            if (listener && listener->tend)
                listener->tend(listener, trace_time(channel, began), count_lost(channel, i));
        }
        STORE(memory->horizon, began);
        STORE(memory->heartbeat, tine_clock_now());
        if (began >= sweep_at) {
            tine_reader_sweep(&channel->reader, tine_shared_is_alive);
            sweep_at = began + SWEEP_INTERVAL;
        }
        uint64_t spent = tine_clock_now() - began;
        if (spent < READING_INTERVAL)
            tine_shared_wait(memory, calls, READING_INTERVAL - spent);
    }
    return NULL;
}

tine_error *tine_channel_start(tine_channel *channel, const tine_backend *backend,
                               tine_sampler *sampler)
{
    if (!channel)
        return NULL;
    tine_channel_memory *memory = channel->reader.memory;
    channel->senders = tine_senders_create(channel->job, backend, sampler);
    for (const tine_agent_kind *const *kind = tine_agent_kinds; *kind; kind++) {
        // Other families' records make no sense without those that came before.
        bool is_wanted = !channel->is_renewed || (*kind)->family == TINE_FAMILY_ANNOTATIONS;
        tine_listener *listener = channel->listeners[(*kind)->family] =
            is_wanted ? (*kind)->listen(channel->job) : NULL;
        memory->settings[(*kind)->family] = listener ? listener->setting : 0;
    }
    channel->orders.origin = channel->job->origin;
    memory->polls_tasks = tine_senders_are_polled(channel->senders);
    memory->heartbeat = tine_clock_now();
    STORE(memory->is_open, true);
    if (channel->is_renewed)
        tine_shared_ring(); // A program may be waiting for an answer.
    int errnum = pthread_create(&channel->thread, NULL, run, channel);
    channel->has_thread = !errnum;
    return errnum ? tine_error_os(errnum, "cannot start a thread to listen to the target") : NULL;
}

static void note_faults(const tine_channel *channel)
{
    const tine_job *job = channel->job;
    if (channel->reader.malformed)
        tine_job_note(job,
                      "the target overwrote memory that it shares with tine, so some of its "
                      "records are missing",
                      "look for stray writes, for example with AddressSanitizer");
    uint64_t lost = 0;
    for (size_t i = 0; i < TINE_FAMILIES; i++)
        lost += count_lost(channel, i);
    if (lost && channel->reader.was_all_open) {
        TINE_AUTO_FREE char *text = tine_format(
            "over %d living threads had records for tine, and the later ones went unheard",
            TINE_CHANNEL_BLOCKS);
        tine_job_note(job, text, "run the program with fewer threads");
    }
    if (channel->had_annotations)
        tine_writer_note(job->writer,
                         &(tine_note){"this period lacks the tasks and frames that began before "
                                      "it, and the names given until then to threads, locks and "
                                      "generated code; its counters start from 0",
                                      "for all of them, collect without -rotate"});
    if (channel->is_renewed && job->plan->gpu)
        tine_writer_note(job->writer,
                         &(tine_note){"OpenCL calls are recorded only in the first period",
                                      "for all of them, collect without -rotate"});
}

void tine_channel_suspend(tine_channel *channel, uint64_t end)
{
    if (!channel || !channel->senders)
        return;
    tine_job *job = channel->job;
    tine_channel_memory *memory = channel->reader.memory;
    if (channel->has_thread) {
        atomic_store(&channel->must_stop, true);
        __atomic_fetch_add(&memory->calls, 1, __ATOMIC_SEQ_CST);
        tine_shared_wake(memory);
        pthread_join(channel->thread, NULL);
        channel->own_calls++;
        channel->has_thread = false;
        read_until(channel, job->origin + end);
    }
    for (size_t i = 0; i < TINE_FAMILIES; i++)
        if (channel->listeners[i])
            channel->listeners[i]->close(channel->listeners[i], end, count_lost(channel, i));
    tine_senders_free(TINE_TAKE(channel->senders));
    note_faults(channel);
}

static void leave_schedule(tine_channel *channel)
{
    tine_schedule_catch_up(channel->orders.schedule);
    tine_schedule_follow(channel->orders.schedule, NULL);
}

void tine_channel_stop(tine_channel *channel, uint64_t end)
{
    if (!channel)
        return;
    leave_schedule(channel);
    STORE(channel->reader.memory->is_open, false);
    tine_channel_suspend(channel, end);
}

void tine_channel_renew(tine_channel *channel, tine_job *job)
{
    if (!channel)
        return;
    leave_schedule(channel);
    channel->job = job;
    channel->orders.schedule = &job->schedule;
    channel->is_renewed = true;
    channel->had_annotations = channel->has_annotations;
    channel->reader.malformed = 0;
    channel->reader.was_all_open = false;
    atomic_store(&channel->must_stop, false);
}

bool tine_channel_carry_over(tine_channel *channel)
{
    if (!channel || !channel->is_renewed)
        return false;
    tine_channel_memory *memory = channel->reader.memory;
    for (size_t i = 0; i < TINE_FAMILIES; i++)
        channel->earlier_losses[i] = LOAD(memory->lost[i]);
    STORE(memory->heartbeat, tine_clock_now());
    channel->orders.origin = channel->job->origin;
    return tine_orders_carry_over(&channel->orders);
}

void tine_channel_free(tine_channel *channel)
{
    if (!channel)
        return;
    tine_shared_free(channel->reader.memory);
    free(channel);
}
