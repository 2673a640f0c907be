// The collector's end of the channel from agents: a thread that hands their records to listeners.
// It sleeps until an agent connects.
#ifndef TINE_COLLECT_AGENTS_CHANNEL_H
#define TINE_COLLECT_AGENTS_CHANNEL_H

#include "collect/agents/listener.h"
#include "collect/agents/orders.h"

typedef struct tine_channel tine_channel;

// Offers a target that is about to be launched every agent that the plan wants.
tine_error *tine_channel_offer(const tine_plan *plan, tine_progress *progress);

// Call it early, before many descriptors are open. Borrows `job`.
tine_error *tine_channel_create(tine_job *job, tine_channel **out);
// NULL without a channel. Ask for the next whenever tine_shared_alarm() of system.h is set.
tine_orders *tine_channel_orders(tine_channel *channel);
// Once the job has its origin. Borrows `sampler` until tine_channel_stop().
tine_error *tine_channel_start(tine_channel *channel, const tine_backend *backend,
                               tine_sampler *sampler);
// Takes the last records and closes the listeners. The collection ended at `end`, or with 0 never
// began. Agents notice nothing, and their orders still reach the schedule or wait in line.
void tine_channel_suspend(tine_channel *channel, uint64_t end);
// The same, and tells the agents that it is over.
void tine_channel_stop(tine_channel *channel, uint64_t end);
// Hands a suspended one on to the `job` of the next period, which has only annotations and orders.
void tine_channel_renew(tine_channel *channel, tine_job *job);
// Once the job has its origin, and before its sampler starts. Says whether the program has paused
// or resumed since the last period.
bool tine_channel_carry_over(tine_channel *channel);
// Call it once no sampler runs. All of these accept a NULL `channel`.
void tine_channel_free(tine_channel *channel);

#endif
