// The result on this machine, which grows as the relay's messages arrive.
#ifndef TINE_REMOTE_REPLICA_H
#define TINE_REMOTE_REPLICA_H

#include "remote/fetch.h"
#include "session/log.h"

typedef struct {
    const char *dir, *host;
    tine_log log;
    tine_finalize_options options; // With the log for their progress.
    tine_fetch *fetch;
    tine_appender *trace; // NULL until the target runs, and after the end.
    tine_buffer symbols;
    bool has_begun, has_ended;
    tine_conclusion conclusion; // Once it has ended.
} tine_replica;

// `dir` is an empty folder. Borrows all arguments, and must not be moved.
void tine_replica_init(tine_replica *replica, const char *dir, const char *host,
                       const tine_finalize_options *options);
// Takes any message that is about the result. TINE_CORRUPT for one that makes no sense.
tine_error *tine_replica_take(tine_replica *replica, const tine_message *message);
// Closes the trace, and drops a file that has come in part.
void tine_replica_close(tine_replica *replica);
// Takes back its files. The folder stays.
void tine_replica_discard(tine_replica *replica);
void tine_replica_release(tine_replica *replica);

#endif
