#include "interchange/export/timeline.h"

#include "interchange/export/common.h"

#define UNSAMPLED_ID INT32_MAX

static int by_thread_and_time(const void *left, const void *right)
{
    const tine_moment *a = left, *b = right;
    if (a->thread.index != b->thread.index)
        return TINE_ORDER(a->thread.index, b->thread.index);
    return a->time != b->time ? TINE_ORDER(a->time, b->time)
                              : TINE_ORDER(a->path.index, b->path.index);
}

tine_track tine_track_of_thread(const tine_trace *trace, tine_thread_id id)
{
    const tine_thread *thread = &trace->threads.items[id.index];
    const tine_process *process = &trace->processes.items[thread->process.index];
    const char *process_name = *process->name ? process->name : "[Unknown]";
    return (tine_track){.pid = process->pid,
                        .tid = thread->tid,
                        .process_name = process_name,
                        .name = *thread->name ? thread->name : process_name,
                        .thread = id};
}

tine_error *tine_timeline_build(const tine_export_job *job, tine_timeline *out)
{
    const tine_trace *trace = job->result->trace;
    const tine_samples *samples = &trace->samples;
    uint32_t event = job->events.items[0].index;
    for (size_t i = 0; i < samples->count; i++) {
        tine_error *err = tine_export_step(job, i, samples->count);
        if (err)
            return err;
        tine_point point;
        if (samples->event[i] == event && tine_query_sample(job->query, i, &point))
            TINE_PUSH(&out->moments, (tine_moment){samples->time[i], samples->weight[i], point.path,
                                                   samples->thread[i]});
    }
    bool is_of_waits = tine_waits_has_event(&job->result->waits, job->events.items[0]);
    for (size_t i = 0; is_of_waits && i < trace->intervals.count; i++) {
        tine_interval_part part;
        uint64_t weight = tine_query_interval_weight(job->query, i, job->events.items[0], &part);
        if (weight)
            TINE_PUSH(&out->moments,
                      (tine_moment){part.end, weight, part.point.path, part.point.thread});
    }
    TINE_SORT(&out->moments, by_thread_and_time);
    TINE_RESERVE(&out->moments, 1); // The tracks point into it.

    TINE_EACH (moment, &out->moments) {
        if (!out->tracks.count || moment[-1].thread.index != moment->thread.index)
            TINE_PUSH(&out->tracks, tine_track_of_thread(trace, moment->thread));
        tine_track *track = &out->tracks.items[out->tracks.count - 1];
        if (!track->count++)
            track->moments = moment;
    }
    tine_bucket rest;
    if (tine_query_unsampled(job->query, &rest) && rest.point.event.index == event) {
        TINE_PUSH(&out->tracks, (tine_track){UNSAMPLED_ID, UNSAMPLED_ID, "[unsampled]",
                                             "[unsampled]: has no place in time",
                                             out->moments.items + out->moments.count, .count = 1});
        TINE_PUSH(&out->moments, (tine_moment){.weight = rest.sum.weight, .path = rest.point.path});
    }
    return NULL;
}

tine_error *tine_timeline_step(const tine_export_job *job, const tine_timeline *timeline,
                               const tine_moment *moment)
{
    return tine_export_step(job, (size_t)(moment - timeline->moments.items),
                            timeline->moments.count);
}

void tine_timeline_release(tine_timeline *timeline)
{
    TINE_RELEASE(&timeline->tracks);
    TINE_RELEASE(&timeline->moments);
}

void tine_timeline_sites(const tine_query *query, tine_path_id path, tine_site_ids *sites)
{
    sites->count = 0;
    while (path.index) {
        tine_path step = tine_query_path(query, path);
        TINE_PUSH(sites, step.site);
        path = step.caller;
    }
    for (size_t i = 0; i < sites->count / 2; i++) {
        tine_site_id outer = sites->items[sites->count - 1 - i];
        sites->items[sites->count - 1 - i] = sites->items[i];
        sites->items[i] = outer;
    }
}
