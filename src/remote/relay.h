// The far end of a remote collection. It runs an ordinary collection in a process of its own and in
// a temporary folder, so that a slow link never holds the sampling up, and sends what that writes.
#ifndef TINE_REMOTE_RELAY_H
#define TINE_REMOTE_RELAY_H

#include "remote/message.h"
#include "session/collect.h"

// Carries the order out, as tine_session_collect() does, into the result `dir`.
typedef tine_error *tine_relay_job(const tine_order *order, const char *dir,
                                   tine_progress *progress, tine_collect_outcome *outcome);

// Serves one client, on standard input and output, until that hangs up or falls silent. It leaves
// no file and no collector behind, and ends no target.
tine_error *tine_relay_run(tine_relay_job *job);

#endif
