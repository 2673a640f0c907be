#include "interchange/export/slices.h"

#include "base/os/clock.h"
#include "interchange/export/common.h"

#include <inttypes.h>

enum {
    FIRST_LANE = 200000000 // Above the id of every thread, and of its track of states.
};

static void start_event(char phase, uint32_t pid, uint64_t lane, uint64_t time, tine_buffer *to)
{
    tine_buffer_printf(to,
                       ",\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu64 ",\"ts\":", phase,
                       pid, FIRST_LANE + lane);
    tine_export_decimal(to, time, TINE_MICROSECOND);
}

static void put_member(const char *name, const char *text, tine_buffer *to)
{
    tine_buffer_printf(to, ",\"%s\":", name);
    tine_export_json_text(to, text);
}

static void put_stretch(const tine_export_job *job, const tine_slice *slice, tine_buffer *to)
{
    const tine_tracks *tracks = job->result->trace->tracks;
    tine_buffer_puts(to, ",\"dur\":");
    tine_export_decimal(to, slice->end - slice->start, TINE_MICROSECOND);
    put_member("cat", tine_track_kind_name(tracks->list.items[slice->track].kind), to);
    tine_buffer_puts(to, slice->is_unfinished ? ",\"args\":{\"unfinished\":true"
                                              : ",\"args\":{\"unfinished\":false");
    if (slice->domain.index)
        put_member("domain", tine_tracks_text(tracks, slice->domain), to);
    if (slice->value > 0)
        tine_buffer_printf(to, ",\"bytes\":%.0f", slice->value);
    tine_point point = {.path = tine_query_slice_path(job->query, slice)};
    TINE_AUTO_BUFFER scratch = {0};
    if (point.path.index)
        put_member("stack",
                   tine_key_text(tine_key_named("callstack"), job->query, &point, &scratch), to);
    tine_buffer_puts(to, "}}");
}

// Readers want the slices of a thread to nest, so those that may not get a thread for each row.
tine_error *tine_export_slice_events(const tine_export_job *job, tine_buffer *to)
{
    const tine_trace *trace = job->result->trace;
    TINE_AUTO_VEC tine_slice_list slices = {0};
    TINE_AUTO_MAP lanes = {0};
    TINE_AUTO_BUFFER scratch = {0};
    tine_query_slices(job->query, TINE_ALL_TRACKS, &slices);
    for (size_t i = 0; i < slices.count; i++) {
        tine_error *err = tine_export_step(job, i, slices.count);
        if (err)
            return err;
        const tine_slice *slice = slices.items[i];
        const tine_slice_track *track = &trace->tracks->list.items[slice->track];
        uint32_t pid = trace->processes.items[track->process.index].pid;
        uint32_t fresh = (uint32_t)lanes.count + 1;
        uint32_t lane = tine_map_intern(&lanes, slice->track,
                                        track->kind == TINE_TRACK_TASKS ? 0 : slice->row, fresh);
        bool is_counter = track->kind == TINE_TRACK_COUNTER;
        if (lane == fresh && !is_counter) {
            scratch.count = 0;
            tine_track_title(trace, slice->track, &scratch);
            start_event('M', pid, lane, 0, to);
            tine_buffer_puts(to, ",\"name\":\"thread_name\",\"args\":{\"name\":");
            tine_export_json_text(to, tine_buffer_string(&scratch));
            tine_buffer_puts(to, "}}");
        }
        start_event(is_counter ? 'C' : 'X', pid, lane, slice->start, to);
        put_member("name", tine_slice_title(trace->tracks, slice, &scratch), to);
        if (is_counter)
            tine_buffer_printf(to, ",\"args\":{\"value\":%.17g}}", slice->value);
        else
            put_stretch(job, slice, to);
        tine_export_flush(job, to, false);
    }
    return NULL;
}

static int by_thread(const void *left, const void *right)
{
    const tine_slice *a = *(const tine_slice *const *)left, *b = *(const tine_slice *const *)right;
    if (a->thread.index != b->thread.index)
        return TINE_ORDER(a->thread.index, b->thread.index);
    return a->start != b->start ? TINE_ORDER(a->start, b->start) : TINE_ORDER(a, b);
}

void tine_export_slices_by_thread(const tine_export_job *job, tine_slice_list *out)
{
    tine_query_slices(job->query, TINE_ALL_TRACKS, out);
    TINE_SORT(out, by_thread);
}

enum marker_column {
    NAME,
    START,
    END,
    PHASE,
    CATEGORY,
    DATA,
    MARKER_COLUMNS
};

static void put_cell(const tine_tracks *tracks, const tine_slice *slice, enum marker_column column,
                     tine_strings *names, tine_buffer *to)
{
    const tine_slice_track *track = &tracks->list.items[slice->track];
    tine_string_id name = track->kind == TINE_TRACK_FRAMES ? track->name : slice->name;
    bool is_instant = slice->start == slice->end;
    if (column == NAME)
        tine_buffer_printf(to, "%" PRIu32,
                           tine_strings_intern(names, tine_slice_name(tracks, name)).index);
    else if (column == START || (column == END && !is_instant))
        tine_export_decimal(to, column == START ? slice->start : slice->end, TINE_MILLISECOND);
    else if (column == PHASE || column == CATEGORY)
        tine_buffer_puts(to, column == PHASE && !is_instant ? "1" : "0");
    else if (column == DATA && track->kind == TINE_TRACK_COUNTER)
        tine_buffer_printf(to, "{\"type\":\"Text\",\"name\":\"%.17g\"}", slice->value);
    else
        tine_buffer_puts(to, "null");
}

void tine_export_markers(const tine_export_job *job, const tine_slice *const *slices, size_t count,
                         tine_strings *names, tine_buffer *to)
{
    static const char *const titles[MARKER_COLUMNS] = {"name",  "startTime", "endTime",
                                                       "phase", "category",  "data"};
    for (enum marker_column column = 0; column < MARKER_COLUMNS; column++) {
        tine_buffer_printf(to, ",\"%s\":[", titles[column]);
        for (size_t i = 0; i < count; i++) {
            tine_buffer_puts(to, i ? "," : "");
            put_cell(job->result->trace->tracks, slices[i], column, names, to);
            tine_export_flush(job, to, false);
        }
        tine_buffer_puts(to, "]");
    }
}
