// A whole collection: make the result, run the target, finalize.
#ifndef TINE_SESSION_COLLECT_H
#define TINE_SESSION_COLLECT_H

#include "collect/plan.h"
#include "profile/finalize.h"
#include "trace/manifest.h"

typedef struct {
    const char *analysis, *suffix; // "hotspots", "hs"
    TINE_VEC(tine_setting) knobs;  // For the manifest; their effect is in `plan`.
    tine_plan plan;
    const char *result_pattern;     // See trace/result_dir.h.
    tine_finalize_options finalize; // Its `progress` serves the whole job.
    // Called once the target runs. May be NULL.
    void (*on_start)(void *context, const tine_manifest *manifest);
    // Called just afterwards, with what is known so far in the trace of `dir`. May be NULL.
    void (*on_recording)(void *context, const char *dir);
    void *context;
} tine_collect_request;

typedef struct {
    char *dir;  // For the caller to free. NULL if no result is left.
    int status; // The target's, as a shell gives it; 0 if tine did not launch it or left it
                // running.
} tine_collect_outcome;

// Fills `outcome` even after an error, since part of a result may be there. TINE_NO_PROGRAM and
// TINE_CANNOT_RUN mean that the target never started. While the target runs, this takes over
// SIGINT, SIGTERM, SIGHUP, SIGQUIT and SIGCHLD. The target gets the signal mask and the ignored
// signals that the caller had, so the front end must not block or ignore any before the call.
tine_error *tine_session_collect(const tine_collect_request *request,
                                 tine_collect_outcome *outcome);

#endif
