#include "session/caller.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "pmu/generic.h"
#include "trace/bundle.h"
#include "trace/counters.h"

#include <inttypes.h>
#include <math.h>

// Turns a sample-after value of clock ticks into a time. Samples are weighed as time either way.
#define TICKS_IN_A_NANOSECOND 2

typedef struct {
    const tine_caller *caller;
    const char *bundle; // NULL if the result stays a folder.
} job;

static bool is_clock(const char *event)
{
    TINE_AUTO_FREE char *name = tine_copy_bytes(event, strcspn(event, ":"));
    const tine_generic_event *generic = tine_generic_event_named(name);
    return generic && tine_text_ends_with(generic->name, "cycles") &&
           !tine_text_starts_with(generic->name, "bus");
}

static bool is_sampled(const tine_trace *trace, const char *event)
{
    size_t size = strcspn(event, ":");
    TINE_EACH (counter, &trace->counters)
        if (!*counter->why_not && strncmp(counter->label, event, size) == 0 &&
            !counter->label[size])
            return true;
    return is_clock(event);
}

static void answer(const job *j, const char *word, const char *dir)
{
    TINE_AUTO_FREE char *path = tine_text_escaped(j->bundle ? j->bundle : dir);
    fprintf(j->caller->answers, "@%s %s\n", word, path);
    fflush(j->caller->answers);
}

static void on_recording(void *context, const char *dir)
{
    const job *j = context;
    TINE_AUTO(tine_trace) trace = NULL;
    if (j->caller->event_count)
        tine_error_free(tine_trace_read(dir, TINE_TRACE_WITHOUT_SAMPLES, &trace));
    for (size_t i = 0; trace && i < j->caller->event_count; i++)
        if (is_sampled(trace, j->caller->events[i]))
            fprintf(j->caller->answers, "@sampling %zu\n", i);
    answer(j, "started", dir);
}

// `list` must outlive the plan.
static void add_events(const tine_caller *caller, tine_buffer *list, tine_plan *plan)
{
    for (size_t i = 0; i < caller->event_count; i++) {
        const char *event = caller->events[i], *period = strstr(event, ":sa=");
        tine_buffer_printf(list, "%s%s:optional", i ? "," : "", event);
        uint64_t ticks;
        if (period && is_clock(event) && tine_text_to_integer(period + strlen(":sa="), &ticks))
            plan->interval = TINE_MIN(
                TINE_MAX(ticks / TICKS_IN_A_NANOSECOND, 10 * TINE_MICROSECOND), TINE_SECOND);
    }
    if (list->count)
        tine_plan_add_events(plan, tine_buffer_string(list));
}

static void put_count(const char *name, uint64_t samples, double total, const char *remark,
                      tine_buffer *to)
{
    tine_text_escape(to, name);
    tine_buffer_printf(to, "\t%" PRIu64 "\t", samples);
    if (!isnan(total))
        tine_buffer_printf(to, "%.0f", total);
    TINE_PUSH(to, '\t');
    tine_text_escape(to, remark);
    TINE_PUSH(to, '\n');
}

static tine_error *write_counts(const char *dir, const char *path)
{
    TINE_AUTO(tine_trace) trace = NULL;
    tine_error *err = tine_trace_read(dir, TINE_TRACE_WHOLE, &trace);
    if (err)
        return err;
    TINE_AUTO_FREE uint64_t *samples = tine_alloc(trace->events.count, sizeof *samples);
    TINE_AUTO_FREE uint64_t *weights = tine_alloc(trace->events.count, sizeof *weights);
    for (size_t i = 0; i < trace->samples.count; i++) {
        samples[trace->samples.event[i]]++;
        weights[trace->samples.event[i]] += trace->samples.weight[i];
    }
    TINE_AUTO_BUFFER text = {0};
    tine_buffer_puts(&text, "Event\tSamples\tTotal\tRemark\n");
    TINE_EACH (counter, &trace->counters) {
        bool is_scaled = counter->last.running < counter->last.enabled;
        put_count(counter->label, counter->event.index ? samples[counter->event.index] : 0,
                  *counter->why_not ? NAN : tine_counter_total(counter),
                  *counter->why_not ? counter->why_not
                  : is_scaled       ? "counted for part of the time, and scaled"
                                    : "counted",
                  &text);
        weights[counter->event.index] = 0;
    }
    for (size_t i = 1; i < trace->events.count; i++)
        if (weights[i])
            put_count(trace->events.items[i].name, samples[i], (double)weights[i],
                      trace->events.items[i].unit == TINE_UNIT_NANOSECONDS
                          ? "nanoseconds, from the samples"
                          : "from the samples",
                      &text);
    return tine_file_replace(path, tine_buffer_bytes(&text));
}

static tine_error *conclude(const job *j, const char *dir)
{
    tine_error *err = j->caller->count_file ? write_counts(dir, j->caller->count_file) : NULL;
    if (!err && j->bundle && !(err = tine_bundle_pack(dir, j->bundle)))
        tine_error_free(tine_folder_remove(dir));
    if (err)
        return tine_error_remedy(err, "what was collected is in %s", dir);
    answer(j, "finished", dir);
    return NULL;
}

tine_error *tine_session_collect_caller(const tine_collect_request *request,
                                        const tine_caller *caller)
{
    tine_collect_request own = *request;
    job j = {caller, tine_text_ends_with(own.result_pattern, TINE_BUNDLE_SUFFIX)
                         ? own.result_pattern
                         : NULL};
    TINE_AUTO_FREE char *draft = j.bundle ? tine_format("%s.part@", j.bundle) : NULL;
    TINE_AUTO_BUFFER events = {0};
    add_events(caller, &events, &own.plan);
    own.result_pattern = draft ? draft : own.result_pattern;
    own.plan.needs_channel = true;
    own.on_recording = on_recording;
    own.context = &j;
    tine_collect_outcome outcome;
    tine_error *err = tine_session_collect(&own, &outcome);
    TINE_AUTO_FREE char *dir = outcome.dir;
    if (!err && !dir)
        err = tine_error_new(TINE_CANCELLED, "the collection was cancelled");
    return err ? err : conclude(&j, dir);
}
