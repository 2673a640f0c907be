// What an agent's end of the channel needs from the operating system. These keep errno.
#ifndef TINE_AGENTS_CHANNEL_SYSTEM_H
#define TINE_AGENTS_CHANNEL_SYSTEM_H

#include "channel/quick_clock.h"
#include "collect/agents/annotations.h"

// The tasks that a thread has open.
typedef struct {
    const tine_channel_memory *channel; // That they were begun on.
    uint32_t depth;
    uint64_t sent[TINE_DEEPEST_TASK / 64]; // A bit for each whose beginning was.
    tine_quick_clock clock;
} tine_agent_tasks;

typedef struct {
    tine_channel_block *block; // NULL if it has none.
    uint32_t used, reserved;
    uint32_t epoch; // Of the process, when `tid` and `block` were set.
    uint32_t tid;
    uint64_t last_time;
    bool is_busy, is_ending;
    const uint32_t *process_epoch; // Set with `block`.
    tine_agent_tasks tasks;
} tine_agent_thread;

// A signal handler that finds it busy must not send.
static inline void tine_agent_set_busy(tine_agent_thread *thread, bool is_busy)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->is_busy = is_busy;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

// A fork zeroes this.
typedef struct {
    uint32_t pid;
    uint32_t epoch; // Changes with the process and with the channel.
} tine_agent_process;

// Gives the same one each time. NULL if there is no memory for it.
tine_agent_process *tine_agent_system_prepare(void);
// The calling thread's, zeroed at first. NULL if there is no memory for it.
tine_agent_thread *tine_agent_system_thread(void);
// Arranges for tine_agent_end_thread() to be called as the calling thread ends, and gives its id;
// or 0 if it is only borrowing the memory of `pid`, as after vfork.
uint32_t tine_agent_system_enrol(uint32_t pid);
// 0 if the collector knows the process by another number.
uint32_t tine_agent_system_pid(void);
// 0 if there is none to be found.
uint32_t tine_agent_system_parent(uint32_t pid);
uint32_t tine_agent_system_named_collector(void);

// NULL unless `collector` is one, and lets us in.
tine_channel_memory *tine_agent_system_map(uint32_t collector);
void tine_agent_system_unmap(tine_channel_memory *channel);
bool tine_agent_system_is_alive(uint32_t pid);
// After a change to `calls`.
void tine_agent_system_wake(tine_channel_memory *channel);
void tine_agent_system_nap(void);

// For the system's side to call.
void tine_agent_end_thread(tine_agent_thread *thread);
void tine_agent_end_process(void);

// For a record that is built in place and then gets a stack. The reservation leaves at least
// `spare` bytes, and tine_agent_stack_room() says where they are and how many addresses fit.
void *tine_agent_reserve_spare(enum tine_record_family family, uint8_t type, size_t size,
                               size_t spare);
uint64_t *tine_agent_stack_room(size_t *most);
void tine_agent_commit_stack(size_t depth, uint8_t quality);
void tine_agent_withdraw(void);

#endif
