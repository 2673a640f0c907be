// Asks the relay for the binaries and debug files that this machine lacks, and stores what comes:
// in the cache by build id, or else in the result's archive.
#ifndef TINE_REMOTE_FETCH_H
#define TINE_REMOTE_FETCH_H

#include "profile/finalize.h"
#include "remote/message.h"

typedef struct tine_fetch tine_fetch;

// For the result `dir`. Borrows both arguments.
TINE_NEVER_NULL tine_fetch *tine_fetch_new(const char *dir, const tine_finalize_options *options);
// Drops a file that has come in part. Accepts NULL.
void tine_fetch_free(tine_fetch *fetch);

enum tine_fetch_round {
    TINE_FETCH_EARLY, // While the target runs: each small binary, once.
    TINE_FETCH_BINARIES,
    TINE_FETCH_DEBUG_FILES,
};

// Appends the messages that ask for what the trace so far needs.
void tine_fetch_ask(tine_fetch *fetch, enum tine_fetch_round round, tine_buffer *to);
// Takes a _FILE, _DATA or _SERVED message. False if it is none that was asked for. A file that
// cannot be stored is a notice.
bool tine_fetch_take(tine_fetch *fetch, const tine_message *message);
bool tine_fetch_is_waiting(const tine_fetch *fetch);

#endif
