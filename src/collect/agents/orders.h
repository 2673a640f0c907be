// A program's own orders to pause, resume or end the collection.
//
// At first whoever runs the collection obeys each while the program waits, so sampling really stops
// and the system's accounts can leave the pause out. A program that goes on giving orders must not
// wait for them all: the sampler then stays on, and the schedule reads them as it judges samples.
#ifndef TINE_COLLECT_AGENTS_ORDERS_H
#define TINE_COLLECT_AGENTS_ORDERS_H

#include "collect/agents/layout.h"
#include "collect/schedule.h"

// Set `memory`, `schedule` and `origin` of one that starts as TINE_ORDERS_INIT.
typedef struct {
    tine_schedule_source source;
    pthread_mutex_t lock; // For `position`.
    tine_channel_memory *memory;
    tine_schedule *schedule;
    uint64_t origin, position;
    uint64_t earlier;  // Orders that other schedules had.
    bool only_filters; // The sampler is to be left on.
} tine_orders;
#define TINE_ORDERS_INIT ((tine_orders){.lock = PTHREAD_MUTEX_INITIALIZER})

// One thread makes these calls.

// The next order to obey, or TINE_ORDER_NONE. *time is the trace's.
enum tine_order tine_orders_next(tine_orders *orders, uint64_t *time);
// Lets the program go on. `may_filter` says that the sampler is on, and that its samples are right
// whether or not it hears of a pause.
void tine_orders_acknowledge(tine_orders *orders, bool may_filter);
// Starts afresh with a new `schedule` and `origin`, before the sampler does. What was ordered
// meanwhile holds from time 0. Says whether anything was.
bool tine_orders_carry_over(tine_orders *orders);
// There have been too many for accounts that are read at each to add up.
bool tine_orders_are_many(tine_orders *orders);
void tine_orders_note_many(tine_writer *writer);

#endif
