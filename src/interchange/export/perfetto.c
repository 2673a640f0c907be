// The Trace Event format. Samples of time become nested slices, each lasting as long as the
// samples in it weigh. Other samples have no duration, and become instants.
#include "base/os/clock.h"
#include "base/text.h"
#include "interchange/export/common.h"
#include "interchange/export/slices.h"
#include "interchange/export/timeline.h"

#include <inttypes.h>

enum {
    FIRST_STATE_TRACK = 100000000 // Above every thread's id.
};

typedef struct {
    const tine_export_job *job;
    tine_timeline timeline;
    tine_buffer text;
    const tine_track *track;
    tine_site_ids sites, open;
    tine_arena arena;
    TINE_VEC(const char *) labels; // By a function's index: its "name" and "cat" members.
    // Where the last slice of each (pid, tid) ended. After exec, two tracks have the same ids.
    tine_map end_numbers;
    TINE_VEC(uint64_t) ends;
    tine_map state_tracks; // The threads that have one.
} writer;

static const char *label_of(writer *w, tine_site_id id)
{
    tine_site site = tine_query_site(w->job->query, id);
    TINE_EXTEND(&w->labels, site.function_index + 1);
    const char **label = &w->labels.items[site.function_index];
    if (!*label) {
        const char *module = tine_text_base_name(tine_export_module(w->job, site.function)->path);
        TINE_AUTO_BUFFER members = {0};
        tine_buffer_puts(&members, ",\"name\":");
        tine_export_json_text(&members, site.function->name);
        tine_buffer_puts(&members, ",\"cat\":");
        tine_export_json_text(&members, *module ? module : "tine");
        *label = tine_arena_copy(&w->arena, tine_buffer_string(&members));
    }
    return *label;
}

static void start_event(writer *w, char phase, uint64_t time)
{
    tine_export_flush(w->job, &w->text, false);
    tine_buffer_printf(&w->text,
                       ",\n{\"ph\":\"%c\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 ",\"ts\":", phase,
                       w->track->pid, w->track->tid);
    tine_export_decimal(&w->text, time, TINE_MICROSECOND);
}

static void write_edge(writer *w, char phase, uint64_t time, tine_site_id site)
{
    start_event(w, phase, time);
    tine_buffer_puts(&w->text, label_of(w, site));
    tine_buffer_puts(&w->text, "}");
}

static void write_name(writer *w, const char *kind, const char *name)
{
    start_event(w, 'M', 0);
    tine_buffer_printf(&w->text, ",\"name\":\"%s\",\"args\":{\"name\":", kind);
    tine_export_json_text(&w->text, name);
    tine_buffer_puts(&w->text, "}}");
}

static void close_slices(writer *w, size_t kept, uint64_t time)
{
    while (w->open.count > kept)
        write_edge(w, 'E', time, w->open.items[--w->open.count]);
}

static size_t shared_depth(const writer *w)
{
    size_t depth = 0;
    while (depth < w->open.count && depth < w->sites.count &&
           tine_query_site(w->job->query, w->open.items[depth]).function ==
               tine_query_site(w->job->query, w->sites.items[depth]).function)
        depth++;
    return depth;
}

// A sample stands for the time just before it. The timer jitters, so one that starts within half
// its length of the last one's end follows on from it.
static void write_slices(writer *w, const tine_moment *moment, uint64_t *end)
{
    uint64_t start = moment->time - TINE_MIN(moment->time, moment->weight);
    bool is_exact = tine_waits_has_event(&w->job->result->waits, w->job->events.items[0]);
    bool follows = start <= *end + (is_exact ? 0 : moment->weight / 2);
    size_t kept = follows ? shared_depth(w) : 0;
    bool reopens = false;
    for (size_t i = kept; i < w->open.count && kept < w->sites.count; i++)
        reopens |= strcmp(label_of(w, w->open.items[i]), label_of(w, w->sites.items[kept])) == 0;
    close_slices(w, kept, *end);
    // Some readers take an end and a beginning of one name at one time for an empty slice.
    if (follows)
        start = *end + reopens;
    while (w->open.count < w->sites.count) {
        write_edge(w, 'B', start, w->sites.items[w->open.count]);
        TINE_PUSH(&w->open, w->sites.items[w->open.count]);
    }
    *end = start + moment->weight;
}

static void write_instant(writer *w, const tine_moment *moment)
{
    TINE_AUTO_BUFFER stack = {0};
    TINE_EACH (site, &w->sites)
        tine_buffer_printf(&stack, "%s%s", stack.count ? ";" : "",
                           tine_query_site(w->job->query, *site).function->name);
    start_event(w, 'i', moment->time);
    tine_buffer_printf(&w->text, "%s,\"s\":\"t\",\"args\":{\"weight\":%" PRIu64 ",\"stack\":",
                       label_of(w, tine_query_path(w->job->query, moment->path).site),
                       moment->weight);
    tine_export_json_text(&w->text, tine_buffer_string(&stack));
    tine_buffer_puts(&w->text, "}}");
}

static tine_error *write_track(writer *w, const tine_track *track)
{
    w->track = track;
    write_name(w, "process_name", track->process_name);
    write_name(w, "thread_name", track->name);
    uint32_t number = tine_map_intern(&w->end_numbers, track->pid, (uint32_t)track->tid,
                                      (uint32_t)w->ends.count + 1);
    TINE_EXTEND(&w->ends, number);
    uint64_t *end = &w->ends.items[number - 1];
    for (size_t i = 0; i < track->count; i++) {
        const tine_moment *moment = &track->moments[i];
        tine_error *err = tine_timeline_step(w->job, &w->timeline, moment);
        if (err)
            return err;
        tine_timeline_sites(w->job->query, moment->path, &w->sites);
        if (tine_export_event(w->job, 0)->unit == TINE_UNIT_NANOSECONDS)
            write_slices(w, moment, end);
        else
            write_instant(w, moment);
    }
    close_slices(w, 0, *end);
    return NULL;
}

static void write_argument(writer *w, const char *name, const char *key, const tine_point *point)
{
    TINE_AUTO_BUFFER scratch = {0};
    tine_buffer_printf(&w->text, ",\"%s\":", name);
    tine_export_json_text(&w->text,
                          tine_key_text(tine_key_named(key), w->job->query, point, &scratch));
}

// Each thread gets a second track, of its states.
static tine_error *write_states(writer *w)
{
    const tine_trace *trace = w->job->result->trace;
    for (size_t i = 0; i < trace->intervals.count; i++) {
        const tine_thread_interval *interval = &trace->intervals.items[i];
        tine_interval_part part;
        tine_error *err = tine_export_step(w->job, i, trace->intervals.count);
        if (err)
            return err;
        if (!tine_query_interval(w->job->query, i, &part))
            continue;
        const tine_thread *thread = &trace->threads.items[interval->thread.index];
        tine_track track = {.pid = trace->processes.items[thread->process.index].pid,
                            .tid = (uint64_t)thread->tid + FIRST_STATE_TRACK};
        w->track = &track;
        uint32_t fresh = (uint32_t)w->state_tracks.count + 1;
        if (tine_map_intern(&w->state_tracks, interval->thread.index, 0, fresh) == fresh) {
            TINE_AUTO_FREE char *name =
                tine_format("%s %" PRIu32 ": states", thread->name, thread->tid);
            write_name(w, "thread_name", name);
        }
        start_event(w, 'X', part.start);
        tine_buffer_puts(&w->text, ",\"dur\":");
        tine_export_decimal(&w->text, part.end - part.start, TINE_MICROSECOND);
        tine_buffer_printf(
            &w->text, ",\"cat\":\"state\",\"name\":\"%s\",\"args\":{\"estimated\":%s",
            tine_state_name(interval->state),
            interval->flags & (TINE_INTERVAL_BORROWED | TINE_INTERVAL_SAMPLED) ? "true" : "false");
        write_argument(w, "cpu", "cpu", &part.point);
        if (interval->stack.index)
            write_argument(w, "stack", "callstack", &part.point);
        if (interval->object.index)
            write_argument(w, "object", "sync-obj", &part.point);
        if (tine_query_waker(w->job->query, i, &part.point)) {
            write_argument(w, "waker", "thread", &part.point);
            write_argument(w, "waker_stack", "callstack", &part.point);
        }
        tine_buffer_puts(&w->text, "}}");
    }
    return NULL;
}

static void write_marks(writer *w)
{
    static const tine_track nowhere = {0};
    w->track = w->timeline.tracks.count ? w->timeline.tracks.items : &nowhere;
    TINE_EACH (mark, &w->job->result->trace->marks) {
        const char *kind = mark->kind == TINE_MARK_PAUSE    ? "pause"
                           : mark->kind == TINE_MARK_RESUME ? "resume"
                                                            : "mark";
        start_event(w, 'i', mark->time);
        tine_buffer_puts(&w->text, ",\"s\":\"g\",\"cat\":\"mark\",\"name\":");
        tine_export_json_text(&w->text, *mark->label ? mark->label : kind);
        tine_buffer_puts(&w->text, "}");
    }
}

static tine_error *write_file(writer *w)
{
    TINE_AUTO_FREE char *title = tine_export_title(w->job);
    tine_buffer_printf(&w->text,
                       "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%" PRIu64
                       ",\"ts\":0,\"name\":\"process_labels\",\"args\":{\"labels\":",
                       w->timeline.tracks.count ? w->timeline.tracks.items->pid : 0);
    tine_export_json_text(&w->text, title);
    tine_buffer_puts(&w->text, "}}");
    TINE_EACH (track, &w->timeline.tracks) {
        tine_error *err = write_track(w, track);
        if (err)
            return err;
    }
    tine_error *err = write_states(w);
    if (err || (err = tine_export_slice_events(w->job, &w->text)))
        return err;
    write_marks(w);
    tine_buffer_puts(&w->text, "],\n\"displayTimeUnit\":\"ms\"}\n");
    tine_export_flush(w->job, &w->text, true);
    return NULL;
}

static tine_error *write_perfetto(const tine_export_job *job)
{
    writer w = {.job = job};
    tine_error *err = tine_timeline_build(job, &w.timeline);
    if (!err)
        err = write_file(&w);
    tine_timeline_release(&w.timeline);
    tine_arena_release(&w.arena);
    tine_map_release(&w.end_numbers);
    tine_map_release(&w.state_tracks);
    TINE_RELEASE(&w.text);
    TINE_RELEASE(&w.sites);
    TINE_RELEASE(&w.open);
    TINE_RELEASE(&w.labels);
    TINE_RELEASE(&w.ends);
    return err;
}

const tine_exporter tine_exporter_perfetto = {
    .name = "perfetto",
    .alias = "trace-event",
    .summary = "Trace Event JSON for Perfetto and chrome://tracing: stacks along time",
    .write = write_perfetto,
};
