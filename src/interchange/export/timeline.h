// The samples of one event, thread by thread and in order of time.
#ifndef TINE_INTERCHANGE_EXPORT_TIMELINE_H
#define TINE_INTERCHANGE_EXPORT_TIMELINE_H

#include "interchange/export.h"

typedef struct {
    uint64_t time, weight;
    tine_path_id path;
    tine_thread_id thread;
} tine_moment;

// One thread. "[unsampled]" has no thread and no place in time: it is the last track, with ids
// that no thread has and one moment at 0.
typedef struct {
    uint64_t pid, tid;
    const char *process_name, *name; // Raw, and never empty.
    const tine_moment *moments;
    size_t count;
    tine_thread_id thread;
} tine_track;

// One without moments.
tine_track tine_track_of_thread(const tine_trace *trace, tine_thread_id id);

typedef struct {
    TINE_VEC(tine_track) tracks;
    TINE_VEC(tine_moment) moments;
} tine_timeline;

// Afterwards the query has made every site and path that the timeline names.
tine_error *tine_timeline_build(const tine_export_job *job, tine_timeline *out);
// Reports progress in a loop over the moments.
tine_error *tine_timeline_step(const tine_export_job *job, const tine_timeline *timeline,
                               const tine_moment *moment);

void tine_timeline_release(tine_timeline *timeline);

typedef TINE_VEC(tine_site_id) tine_site_ids;
// Replaces `sites` with those of `path`, outermost first.
void tine_timeline_sites(const tine_query *query, tine_path_id path, tine_site_ids *sites);

#endif
