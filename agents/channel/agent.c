#include "channel/system.h"

#include <string.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define SWAP_IF(place, expected, value) __sync_bool_compare_and_swap(&(place), expected, value)

#define PATIENCE 100000000u // Nanoseconds.
#define SILENCE 1000000000u
enum {
    MOST_ANCESTORS = 32
};

tine_channel_memory *tine_agent_channel;
static tine_agent_process *process;
static uint32_t collector_pid, last_epoch;

static void call_collector(tine_channel_memory *channel)
{
    __atomic_fetch_add(&channel->calls, 1, __ATOMIC_SEQ_CST);
    tine_agent_system_wake(channel);
}

// The channel that this replaces stays mapped until the next does, since another thread may be
// writing to it.
bool tine_agent_connect_to(uint32_t collector)
{
    tine_channel_memory *channel = tine_agent_system_map(collector);
    if (!channel)
        return false;
    if (!LOAD(channel->is_open) || !(process = tine_agent_system_prepare())) {
        tine_agent_system_unmap(channel);
        return false;
    }
    static tine_channel_memory *replaced;
    if (replaced)
        tine_agent_system_unmap(replaced);
    replaced = tine_agent_channel;
    collector_pid = collector;
    STORE(tine_agent_channel, channel);
    STORE(process->epoch, 0);
    call_collector(channel);
    return true;
}

bool tine_agent_connect(void)
{
    uint32_t named = tine_agent_system_named_collector(), pid = tine_agent_system_pid();
    if (tine_agent_is_heard() || (pid && named && tine_agent_connect_to(named)))
        return true;
    for (int i = 0; pid && i < MOST_ANCESTORS; i++)
        if ((pid = tine_agent_system_parent(pid)) && tine_agent_connect_to(pid))
            return true;
    return false;
}

uint64_t tine_agent_setting(enum tine_record_family family)
{
    return tine_agent_is_heard() ? LOAD(tine_agent_channel->settings[family]) : 0;
}

// A collector that was killed could not close the channel.
static bool is_abandoned(tine_channel_memory *channel)
{
    uint64_t heartbeat = LOAD(channel->heartbeat);
    if (tine_agent_now() < heartbeat + PATIENCE || tine_agent_system_is_alive(collector_pid))
        return false;
    STORE(channel->is_open, false);
    return true;
}

static void close_block(tine_agent_thread *thread)
{
    if (thread->block)
        STORE(thread->block->is_closed, true);
    thread->block = NULL;
}

static bool join_process(tine_agent_thread *thread)
{
    if (!LOAD(process->epoch)) {
        STORE(process->pid, tine_agent_system_pid());
        SWAP_IF(process->epoch, 0, __atomic_add_fetch(&last_epoch, 1, __ATOMIC_RELAXED));
    }
    uint32_t epoch = LOAD(process->epoch);
    if (thread->epoch == epoch)
        return thread->tid;
    thread->block = NULL; // It is the parent's, or another channel's.
    thread->tid = tine_agent_system_enrol(LOAD(process->pid));
    thread->epoch = thread->tid || !LOAD(process->pid) ? epoch : 0;
    return thread->tid;
}

// Takes the lowest, so that few pages are ever touched while the collector keeps up.
__attribute__((noinline)) static bool take_block(tine_agent_thread *thread)
{
    if (!join_process(thread))
        return false;
    close_block(thread);
    tine_channel_memory *channel = LOAD(tine_agent_channel);
    for (size_t i = 0; i < TINE_CHANNEL_BLOCKS / 64; i++) {
        for (uint64_t taken; (taken = LOAD(channel->taken[i])) != UINT64_MAX;) {
            unsigned bit = (unsigned)__builtin_ctzll(~taken);
            if (!SWAP_IF(channel->taken[i], taken, taken | (uint64_t)1 << bit))
                continue;
            thread->block = &channel->blocks[i * 64 + bit];
            thread->used = 0;
            thread->process_epoch = &process->epoch;
            thread->block->pid = process->pid;
            STORE(thread->block->tid, thread->tid);
            return !is_abandoned(channel);
        }
    }
    enum {
        LOSSES_BETWEEN_CHECKS = 4096
    };
    if (thread->last_time++ % LOSSES_BETWEEN_CHECKS == 0)
        is_abandoned(channel);
    return false;
}

static void *count_loss(enum tine_record_family family)
{
    tine_agent_count_loss(family);
    return NULL;
}

static tine_channel_record *open_record(const tine_agent_thread *thread)
{
    return (tine_channel_record *)(thread->block->records + thread->used);
}

void *tine_agent_reserve_spare(enum tine_record_family family, uint8_t type, size_t size,
                               size_t spare)
{
    if (!tine_agent_is_heard())
        return NULL;
    tine_agent_thread *thread = tine_agent_system_thread();
    if (!thread || thread->is_busy || size > TINE_CHANNEL_LARGEST_PAYLOAD)
        return count_loss(family);
    tine_agent_set_busy(thread, true);
    uint32_t whole = sizeof(tine_channel_record) + tine_channel_padded((uint32_t)size);
    bool has_room = thread->block && thread->epoch == LOAD(process->epoch) &&
                    thread->used + whole + spare <= sizeof thread->block->records;
    if (!has_room && !take_block(thread)) {
        tine_agent_set_busy(thread, false);
        return count_loss(family);
    }
    uint64_t now = tine_agent_now();
    thread->last_time = now > thread->last_time ? now : thread->last_time + 1;
    thread->reserved = whole;
    tine_channel_record *record = open_record(thread);
    *record = (tine_channel_record){
        .time = thread->last_time, .family = (uint8_t)family, .type = type, .size = (uint16_t)size};
    return record + 1;
}

void *tine_agent_reserve(enum tine_record_family family, uint8_t type, size_t size)
{
    return tine_agent_reserve_spare(family, type, size, 0);
}

void tine_agent_commit(void)
{
    tine_agent_thread *thread = tine_agent_system_thread();
    thread->used += thread->reserved;
    STORE(thread->block->used, thread->used);
    if (thread->is_ending)
        close_block(thread);
    tine_agent_set_busy(thread, false);
}

void tine_agent_withdraw(void)
{
    tine_agent_set_busy(tine_agent_system_thread(), false);
}

uint64_t *tine_agent_stack_room(size_t *most)
{
    const tine_agent_thread *thread = tine_agent_system_thread();
    uint32_t start = thread->used + thread->reserved;
    *most = (sizeof thread->block->records - start) / sizeof(uint64_t);
    return (uint64_t *)(thread->block->records + start);
}

void tine_agent_commit_stack(size_t depth, uint8_t quality)
{
    tine_agent_thread *thread = tine_agent_system_thread();
    open_record(thread)->depth = (uint16_t)depth;
    open_record(thread)->quality = quality;
    thread->reserved += (uint32_t)(depth * sizeof(uint64_t));
    tine_agent_commit();
}

bool tine_agent_send(enum tine_record_family family, uint8_t type, const void *payload, size_t size)
{
    void *place = tine_agent_reserve(family, type, size);
    if (!place)
        return false;
    if (size)
        memcpy(place, payload, size);
    tine_agent_commit();
    return true;
}

void tine_agent_end_thread(tine_agent_thread *thread)
{
    thread->is_ending = true;
    if (!thread->is_busy && thread->epoch == LOAD(process->epoch))
        close_block(thread);
}

void tine_agent_settle(void)
{
    if (!tine_agent_is_heard())
        return;
    tine_channel_memory *channel = tine_agent_channel;
    uint64_t asked = tine_agent_now();
    if (asked > LOAD(channel->heartbeat) + SILENCE)
        return;
    call_collector(channel);
    while (LOAD(channel->horizon) <= asked && LOAD(channel->is_open) &&
           tine_agent_now() < asked + PATIENCE && !is_abandoned(channel))
        tine_agent_system_nap();
}

void tine_agent_end_process(void)
{
    if (tine_agent_is_heard() && LOAD(tine_agent_channel->polls_tasks) && LOAD(process->epoch))
        tine_agent_settle();
}

// Whoever finds the last place filled moves the count on, so a thread that dies here stops nobody.
// Gives how many orders there are with this one, or 0 if the queue is full.
static uint64_t queue_order(tine_channel_memory *channel, enum tine_order order)
{
    enum {
        MOST_TRIES = 1000
    };
    for (int i = 0; i < MOST_TRIES; i++) {
        uint64_t count = LOAD(channel->order_count), lap = count / TINE_CHANNEL_ORDERS;
        uint64_t *place = &channel->orders[count % TINE_CHANNEL_ORDERS];
        // The collector empties places in turn, so if the next is free this one is from this lap.
        uint64_t next = LOAD(channel->orders[(count + 1) % TINE_CHANNEL_ORDERS]);
        if (next % (1 << TINE_ORDER_SHIFT) && count == LOAD(channel->order_count))
            return 0;
        bool is_ours =
            SWAP_IF(*place, lap << TINE_ORDER_SHIFT, tine_agent_now() << TINE_ORDER_SHIFT | order);
        SWAP_IF(channel->order_count, count, count + 1);
        if (is_ours)
            return count + 1;
    }
    return 0;
}

// False once there is no more use in waiting.
static bool await_collector(tine_channel_memory *channel, uint64_t since)
{
    uint64_t heard = LOAD(channel->heartbeat), now = tine_agent_now();
    if (!LOAD(channel->is_open) || is_abandoned(channel) || now > since + SILENCE ||
        now > heard + SILENCE)
        return false;
    tine_agent_system_nap();
    return true;
}

void tine_agent_order(enum tine_order order)
{
    if (!tine_agent_is_heard())
        return;
    tine_channel_memory *channel = tine_agent_channel;
    uint64_t count = queue_order(channel, order);
    if (count && order != TINE_ORDER_DETACH && LOAD(channel->only_filters))
        return;
    uint64_t asked = tine_agent_now();
    while (!count) {
        call_collector(channel);
        if (!await_collector(channel, asked))
            return;
        count = queue_order(channel, order);
    }
    call_collector(channel);
    while (LOAD(channel->obeyed) < count && await_collector(channel, asked))
        ;
}
