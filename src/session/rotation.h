// A collection that goes on without end: one result and one pprof file for each period, of which
// only the latest are kept.
#ifndef TINE_SESSION_ROTATION_H
#define TINE_SESSION_ROTATION_H

#include "session/collect.h"

typedef struct {
    uint64_t period; // Nanoseconds.
    size_t kept;     // Finished periods. The plan's data limit bounds their traces' sum as well.
    tine_settings labels; // For each sample of the pprof files.
} tine_rotation;

// As tine_session_collect(). The request's pattern names the folder for all the periods, and the
// outcome the last of them.
tine_error *tine_session_rotate(const tine_collect_request *request, const tine_rotation *rotation,
                                tine_collect_outcome *outcome);

#endif
