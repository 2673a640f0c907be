// What collection.c, which sets a collection up, shares with recording.c, which runs it.
#ifndef TINE_COLLECT_LINUX_STATE_H
#define TINE_COLLECT_LINUX_STATE_H

#include "collect/agents/channel.h"
#include "collect/collection.h"
#include "collect/linux/accounts.h"
#include "collect/linux/backend.h"
#include "collect/linux/launch.h"
#include "collect/linux/ompt.h"

struct tine_collection {
    tine_job job;
    tine_signals signals;
    bool has_signals;
    tine_child child;
    bool waits_for_child;
    int detaching_signal;  // That made us leave the child running; else 0.
    tine_ompt *ompt;       // NULL unless the agent is offered.
    tine_channel *channel; // NULL if it could not be made, and no agent was offered.

    const tine_backend *backend;
    tine_sampler *sampler; // NULL once recording has ended.
    char *reason;

    int listener; // For commands; -1 without one.
    int exit_fd;  // Readable once the one process has ended; -1 where the kernel has no such thing.
    int commander; // The connection of whoever ended the collection; -1 if nobody did.

    bool goes_on, awaits_resume; // As its period left it.
    bool was_ordered;            // The program paused or resumed between two periods.
    uint64_t earlier_cpu;        // Ours, in the periods before.

    tine_accounts accounts;
    tine_cpu_time last_reading, counted; // `counted` leaves out pauses.
    uint32_t flags;                      // For the totals.

    tine_arena arena;
};

// Reads the target's CPU time, and counts what it has added unless `is_discarded`.
void tine_collection_account(tine_collection *collection, const tine_id_list *pids,
                             bool is_discarded);

#endif
