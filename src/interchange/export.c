#include "interchange/export.h"

#include "base/suggest.h"
#include "interchange/export/common.h"

#include <strings.h>

#define FORMATS(ROW) \
    ROW(folded)      \
    ROW(flamegraph)  \
    ROW(pprof) ROW(speedscope) ROW(firefox) ROW(perfetto) ROW(callgrind) ROW(sqlite) ROW(html)
#define DECLARE(id) extern const tine_exporter tine_exporter_##id;
#define ADDRESS(id) &tine_exporter_##id,
FORMATS(DECLARE)
const tine_exporter *const tine_exporters[] = {FORMATS(ADDRESS) NULL};

struct tine_export {
    const tine_exporter *format;
    tine_result *result;
    tine_export_job job;
};

tine_error *tine_exporter_find(const char *name, const tine_exporter **out)
{
    TINE_AUTO_VEC tine_choices choices = {0};
    for (const tine_exporter *const *format = tine_exporters; *format; format++) {
        if (strcasecmp(name, (*format)->name) == 0 ||
            ((*format)->alias && strcasecmp(name, (*format)->alias) == 0)) {
            *out = *format;
            return NULL;
        }
        TINE_PUSH(&choices, (*format)->name);
    }
    return tine_suggest("format", name, &choices);
}

static tine_error *choose_groups(const tine_export_request *request, tine_grouping *out)
{
    if (!request->group_by)
        return NULL;
    if (!request->format->takes_groups)
        return tine_error_remedy(tine_error_new(TINE_USAGE,
                                                "the %s format has no use for -group-by",
                                                request->format->name),
                                 "leave it out, or pick a part with -filter");
    tine_grouping given = {0};
    tine_error *err = tine_grouping_add(&given, request->group_by);
    for (size_t i = 0; !err && i < given.count; i++) {
        const tine_key *key = given.keys[i];
        if (key->level == TINE_KEY_CONTEXT)
            out->keys[out->count++] = key;
        else if (key->level == TINE_KEY_CODE && strcmp(key->name, "function") != 0)
            err = tine_error_remedy(
                tine_error_new(TINE_USAGE, "stacks cannot be exported by %s", key->name),
                "group by who ran or where, such as process, thread or cpu");
    }
    return err;
}

static tine_error *choose_events(const tine_export_request *request, tine_export_job *job)
{
    const tine_trace *trace = job->result->trace;
    TINE_EACH (event, &job->result->events)
        TINE_PUSH(&job->events, *event);
    if (!request->event) {
        if (!request->format->takes_events && job->events.count > 1) {
            tine_progress_notice(job->progress,
                                 "note: this format holds one event, so it gets %s; for another, "
                                 "such as '%s', add -event NAME",
                                 trace->events.items[job->events.items[0].index].name,
                                 trace->events.items[job->events.items[1].index].name);
            job->events.count = 1;
        }
        return NULL;
    }
    TINE_AUTO_VEC tine_choices choices = {0};
    TINE_EACH (event, &job->events) {
        const char *name = trace->events.items[event->index].name;
        if (tine_event_is_called(&trace->events.items[event->index], request->event)) {
            job->events.items[0] = *event;
            job->events.count = 1;
            return NULL;
        }
        TINE_PUSH(&choices, name);
    }
    return tine_suggest("event", request->event, &choices);
}

static bool selects_anything(const tine_export_job *job)
{
    tine_point point;
    for (size_t i = 0; i < job->result->trace->samples.count; i++)
        if (tine_query_sample(job->query, i, &point) &&
            tine_export_column(job, point.event) < job->events.count)
            return true;
    tine_interval_part part;
    TINE_EACH (event, &job->events)
        for (size_t i = 0; tine_waits_has_event(&job->result->waits, *event) &&
                           i < job->result->trace->intervals.count;
             i++)
            if (tine_query_interval_weight(job->query, i, *event, &part))
                return true;
    return false;
}

tine_error *tine_export_prepare(const tine_export_request *request, tine_export **out)
{
    TINE_AUTO(tine_export) prepared = TINE_NEW(tine_export);
    tine_export_job *job = &prepared->job;
    prepared->format = request->format;
    job->progress = request->progress;
    job->request = request;
    tine_error *err = choose_groups(request, &job->grouping);
    if (!err && request->format->check)
        err = request->format->check(request);
    if (err || (err = tine_result_open(request->dir, &prepared->result)))
        return err;
    job->result = prepared->result;
    tine_result_warn(job->result, job->progress);
    if ((err = choose_events(request, job)) ||
        (err = tine_query_open(job->result, &request->selection, job->progress, &job->query)))
        return err;
    if (!selects_anything(job))
        tine_progress_notice(job->progress, "warning: there are no samples to export: %s",
                             job->result->trace->samples.count
                                 ? "the filters leave none; widen them"
                                 : "the result has none; tine report summary says why");
    *out = TINE_TAKE(prepared);
    return NULL;
}

tine_error *tine_export_write(tine_export *prepared, FILE *to)
{
    prepared->job.to = to;
    return prepared->format->write(&prepared->job);
}

void tine_export_free(tine_export *prepared)
{
    if (!prepared)
        return;
    TINE_RELEASE(&prepared->job.events);
    tine_query_free(prepared->job.query);
    tine_result_free(prepared->result);
    free(prepared);
}
