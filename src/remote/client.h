// A whole collection on another machine, with its result on this one.
#ifndef TINE_REMOTE_CLIENT_H
#define TINE_REMOTE_CLIENT_H

#include "base/suggest.h"
#include "remote/address.h"
#include "session/collect.h"

typedef struct {
    tine_address address;
    const char *install_dir, *temporary_dir; // On that machine. Either may be NULL.
    unsigned timeout;                        // Seconds, for ssh to connect.
    tine_choices words;                      // The command line to run there.
    bool is_vtune;
    bool launches; // The target is a program that gets our standard input.
    const char *result_pattern, *suffix;
    tine_finalize_options finalize; // Its `progress` serves the whole job.
    FILE *output, *errors;          // For what the target prints.
} tine_remote_request;

// Each end gives the link up after this many timeouts of silence.
enum {
    TINE_TIMEOUTS_OF_SILENCE = 3
};

// As tine_session_collect(). The signals that it takes over go on to the target.
tine_error *tine_remote_collect(const tine_remote_request *request, tine_collect_outcome *outcome);

#endif
