// An agent's end of the channel to the collector. Each agent links its own copy.
//
// Any thread may send, also after a fork. Sending allocates nothing, takes no lock and keeps errno.
// It makes system calls only for a thread's first record, while the collector lags, and to read a
// stack other than the first thread's. A record that finds no room, or that interrupts another on
// its thread, is counted as lost.
#ifndef TINE_AGENTS_CHANNEL_AGENT_H
#define TINE_AGENTS_CHANNEL_AGENT_H

#include "collect/agents/layout.h"

#include <stdbool.h>
#include <stddef.h>

extern tine_channel_memory *tine_agent_channel;

// Looks for the collector of this process, and says whether one listens. Call it once, from a
// constructor or the first call into the agent; it allocates nothing.
bool tine_agent_connect(void);
// Turns to the collector with this pid.
bool tine_agent_connect_to(uint32_t collector);

// False before connecting, and once the collection is over.
static inline bool tine_agent_is_heard(void)
{
    const tine_channel_memory *channel = __atomic_load_n(&tine_agent_channel, __ATOMIC_ACQUIRE);
    return channel && __atomic_load_n(&channel->is_open, __ATOMIC_RELAXED);
}

// What the family's listener asks for; 0 if it has none.
uint64_t tine_agent_setting(enum tine_record_family family);

// The clock of the records, in nanoseconds.
uint64_t tine_agent_now(void);

// False unless it was sent. `size` is TINE_CHANNEL_LARGEST_PAYLOAD at most.
bool tine_agent_send(enum tine_record_family family, uint8_t type, const void *payload,
                     size_t size);
// Adds the thread's stack, less the innermost frames that are the agent's own. Linux only.
bool tine_agent_send_with_stack(enum tine_record_family family, uint8_t type, const void *payload,
                                size_t size);

// The registers with which a function was called.
typedef struct {
    uint64_t pc, sp, fp;
} tine_agent_caller;
#define TINE_AGENT_CALLER                                         \
    (&(tine_agent_caller){(uintptr_t)__builtin_return_address(0), \
                          (uintptr_t)__builtin_dwarf_cfa(),       \
                          *(uintptr_t *)__builtin_frame_address(0)})

// A hash of the stack's depth and its `count` innermost calls, for much less than a whole stack
// costs. It stops short at a signal frame, a realigned one, or code without tables. Linux only.
uint64_t tine_agent_hash_calls(const tine_agent_caller *caller, size_t count);

// Sending in two halves, to build the payload in place. After NULL there is no second half.
void *tine_agent_reserve(enum tine_record_family family, uint8_t type, size_t size);
void tine_agent_commit(void);

// Pauses, resumes or ends the whole collection. It holds for every sample taken after this returns.
void tine_agent_order(enum tine_order order);

// Waits for the collector to act on everything sent so far, but for 0.1 s at most, and not at all
// if it has been silent for a second.
void tine_agent_settle(void);

// For a record that the agent could not make. Needs a channel.
static inline void tine_agent_count_loss(enum tine_record_family family)
{
    __atomic_fetch_add(&tine_agent_channel->lost[family], 1, __ATOMIC_RELAXED);
}

// Half of the room is in use. An agent that would rather be slow than lose records settles then.
static inline bool tine_agent_is_crowded(void)
{
    return tine_agent_is_heard() &&
           __atomic_load_n(&tine_agent_channel->taken[TINE_CHANNEL_BLOCKS / 128],
                           __ATOMIC_RELAXED) == UINT64_MAX;
}

#endif
