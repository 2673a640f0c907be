// What the collector's end of the channel needs from the operating system and the sampler.
#ifndef TINE_COLLECT_AGENTS_SYSTEM_H
#define TINE_COLLECT_AGENTS_SYSTEM_H

#include "collect/agents/listener.h"
#include "collect/agents/reader.h"

// Zeroed memory where agents will find it. A process has one at a time.
tine_error *tine_shared_create(tine_channel_memory **out);
void tine_shared_free(tine_channel_memory *memory);
// Sleeps for `span` at most, and only while `calls` has the value `seen`.
void tine_shared_wait(tine_channel_memory *memory, uint32_t seen, uint64_t span);
void tine_shared_wake(tine_channel_memory *memory);
// A descriptor or a handle to wait on, which is set from a ring until the next silence.
intptr_t tine_shared_alarm(void);
void tine_shared_ring(void);
void tine_shared_silence(void);
bool tine_shared_is_alive(uint32_t pid, uint32_t tid);

// Gives records the ids of their threads and stacks, from what the sampler knows of the target.
typedef struct tine_senders tine_senders;

tine_senders *tine_senders_create(tine_job *job, const tine_backend *backend,
                                  tine_sampler *sampler);
// Accepts NULL.
void tine_senders_free(tine_senders *senders);

// Whether they are found only by looking at them while they live.
bool tine_senders_are_polled(const tine_senders *senders);

// Between these two the sampler may have to wait.
void tine_senders_hold(tine_senders *senders);
void tine_senders_let_go(tine_senders *senders);
// Fills in the ids of `record`, which has its time. False if the sender is not part of the target.
bool tine_senders_place(tine_senders *senders, const tine_raw_record *raw,
                        tine_agent_record *record);

#endif
