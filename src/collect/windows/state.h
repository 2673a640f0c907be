// What collection.c, which sets a collection up, shares with recording.c, which runs it.
#ifndef TINE_COLLECT_WINDOWS_STATE_H
#define TINE_COLLECT_WINDOWS_STATE_H

#include "collect/agents/channel.h"
#include "collect/collection.h"
#include "collect/windows/backend.h"
#include "collect/windows/control.h"

struct tine_collection {
    tine_job job;
    const tine_backend *backend;
    tine_sampler *sampler; // NULL once recording has ended.
    char *reason;

    tine_channel *channel; // NULL if it could not be made.
    tine_control *control; // NULL if it cannot listen.
    HANDLE commander;      // The connection of whoever ended the collection.
    bool waits_for_child;
    int status; // For when it does not.

    tine_cpu_time last_reading, counted; // `counted` leaves out pauses.
};

// Reads the target's CPU time, and counts what it has added unless `is_discarded`.
void tine_collection_take_stock(tine_collection *collection, bool is_discarded);

#endif
