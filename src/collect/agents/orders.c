#include "collect/agents/orders.h"

#include "base/os/clock.h"

enum {
    FEW = 16
};

#define ANY_ORDER (1u << TINE_ORDER_PAUSE | 1u << TINE_ORDER_RESUME | 1u << TINE_ORDER_DETACH)

// Takes the first in the queue if `wanted` has its bit.
static enum tine_order take(tine_orders *orders, unsigned wanted, uint64_t *time)
{
    pthread_mutex_lock(&orders->lock);
    uint64_t *place = &orders->memory->orders[orders->position % TINE_CHANNEL_ORDERS];
    uint64_t word = __atomic_load_n(place, __ATOMIC_SEQ_CST);
    enum tine_order order = word % (1 << TINE_ORDER_SHIFT);
    if (wanted >> order & 1) {
        uint64_t now = tine_clock_now(), given = TINE_MIN(word >> TINE_ORDER_SHIFT, now);
        *time = given - TINE_MIN(given, orders->origin);
        __atomic_store_n(place, (orders->position / TINE_CHANNEL_ORDERS + 1) << TINE_ORDER_SHIFT,
                         __ATOMIC_RELEASE);
        orders->position++;
    } else {
        order = TINE_ORDER_NONE;
    }
    pthread_mutex_unlock(&orders->lock);
    return order;
}

static bool next_switch(tine_schedule_source *source, uint64_t *time, bool *is_paused)
{
    enum tine_order order =
        take((tine_orders *)source, 1u << TINE_ORDER_PAUSE | 1u << TINE_ORDER_RESUME, time);
    *is_paused = order == TINE_ORDER_PAUSE;
    return order != TINE_ORDER_NONE;
}

enum tine_order tine_orders_next(tine_orders *orders, uint64_t *time)
{
    tine_schedule_catch_up(orders->schedule);
    return take(orders, orders->only_filters ? 1u << TINE_ORDER_DETACH : ANY_ORDER, time);
}

static uint64_t count_taken(tine_orders *orders)
{
    pthread_mutex_lock(&orders->lock);
    uint64_t count = orders->position;
    pthread_mutex_unlock(&orders->lock);
    return count;
}

bool tine_orders_are_many(tine_orders *orders)
{
    return count_taken(orders) - orders->earlier > FEW;
}

bool tine_orders_carry_over(tine_orders *orders)
{
    // First, so that an order which is not found below makes the program wait.
    __atomic_store_n(&orders->memory->only_filters, false, __ATOMIC_SEQ_CST);
    orders->only_filters = false;
    uint64_t time;
    bool is_paused, ends_paused = false;
    size_t count = 0;
    for (; count < TINE_CHANNEL_ORDERS && next_switch(&orders->source, &time, &is_paused); count++)
        ends_paused = is_paused;
    if (count)
        tine_schedule_set(orders->schedule, 0, ends_paused);
    orders->earlier = count_taken(orders);
    return count;
}

void tine_orders_note_many(tine_writer *writer)
{
    tine_writer_note(writer, &(tine_note){"the program paused and resumed too often for the "
                                          "system's accounts to follow, so CPU time is only that "
                                          "of the samples",
                                          NULL});
}

void tine_orders_acknowledge(tine_orders *orders, bool may_filter)
{
    if (may_filter && !orders->only_filters && tine_orders_are_many(orders)) {
        orders->only_filters = true;
        orders->source.next = next_switch;
        tine_schedule_follow(orders->schedule, &orders->source);
        __atomic_store_n(&orders->memory->only_filters, true, __ATOMIC_RELEASE);
    }
    __atomic_store_n(&orders->memory->obeyed, count_taken(orders), __ATOMIC_RELEASE);
}
