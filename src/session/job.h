// The steps of one collection's session, for those that string several together.
#ifndef TINE_SESSION_JOB_H
#define TINE_SESSION_JOB_H

#include "collect/collection.h"
#include "session/collect.h"
#include "session/log.h"

// The caller makes `collection` and the empty folder `dir`, and frees `dir`.
typedef struct {
    const tine_collect_request *request;
    tine_log log;
    tine_manifest *manifest;
    tine_writer *writer;
    tine_collection *collection;
    char *dir;
    char *emptied; // A discarded folder that could not be removed yet.
} tine_session_job;

void tine_session_job_init(tine_session_job *j, const tine_collect_request *request);
// Opens and starts the collection.
tine_error *tine_session_job_begin(tine_session_job *j);
tine_error *tine_session_job_finalize(tine_session_job *j);
// Takes back what it made, and frees `dir`. A folder that the user made should stay.
void tine_session_job_discard(tine_session_job *j, bool keeps_dir);
// Takes `ending`, which tine_collection_run() gave, and finalizes or discards as that says.
tine_error *tine_session_job_conclude(tine_session_job *j, tine_error *ending, bool keeps_dir);
void tine_session_job_release(tine_session_job *j);

#endif
