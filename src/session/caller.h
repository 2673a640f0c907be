// A collection that its own target started, through <tine.h> or <VtuneApi.h>.
#ifndef TINE_SESSION_CALLER_H
#define TINE_SESSION_CALLER_H

#include "session/collect.h"

typedef struct {
    // Each "NAME" or "NAME:sa=N" is sampled beside the timer, if it can be. Where clock ticks
    // cannot, the timer stands in for them.
    const char *const *events;
    size_t event_count;
    const char *count_file; // For the events' totals. May be NULL.
    // Gets the lines "@sampling PLACE" for those events, "@started PATH" and "@finished PATH".
    FILE *answers;
} tine_caller;

// A result whose name ends with .tb5 becomes one file.
tine_error *tine_session_collect_caller(const tine_collect_request *request,
                                        const tine_caller *caller);

#endif
