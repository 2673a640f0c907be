// The lanes of tasks, frames, queues and counters over a window of time.
#include "profile/slices.h"
#include "view/job.h"
#include "view/parameters.h"

enum {
    MOST_CALLERS = 8
};

static void put_callers(tine_printer *printer, tine_query *query, tine_path_id path)
{
    const char *names[MOST_CALLERS];
    size_t count = 0;
    for (; path.index && count < MOST_CALLERS; path = tine_query_path(query, path).caller)
        names[count++] = tine_query_leaf(query, path).function->name;
    tine_json_texts(printer, "callers", names, count);
}

static void put_run(tine_printer *printer, tine_query *query, const tine_slice_run *run)
{
    const tine_tracks *tracks = tine_query_result(query)->trace->tracks;
    const tine_slice *chief = run->chief;
    TINE_AUTO_BUFFER scratch = {0};
    tine_json_open(printer, '{');
    tine_json_pair(printer, "begin", TINE_SECONDS(run->start));
    tine_json_pair(printer, "end", TINE_SECONDS(run->end));
    tine_json_pair(printer, "count", TINE_ID(run->count));
    if (tracks->list.items[chief->track].kind == TINE_TRACK_COUNTER) {
        tine_json_pair(printer, "value", TINE_NUMBER(chief->value));
        tine_json_pair(printer, "most", TINE_NUMBER(run->most_value));
    } else {
        tine_json_pair(printer, "name", TINE_TEXT(tine_slice_title(tracks, chief, &scratch)));
        tine_json_pair(printer, "covered", TINE_SECONDS(run->covered));
        if (chief->is_unfinished)
            tine_json_flag(printer, "is_unfinished", true);
        if (chief->stack.index)
            put_callers(printer, query, tine_query_slice_path(query, chief));
    }
    tine_json_close(printer, '}');
}

static void put_lane(tine_printer *printer, tine_query *query, const tine_slice_lane *lane)
{
    const tine_trace *trace = tine_query_result(query)->trace;
    TINE_AUTO_BUFFER title = {0};
    tine_track_title(trace, lane->track, &title);
    tine_json_open(printer, '{');
    tine_json_pair(printer, "name", TINE_TEXT(tine_buffer_string(&title)));
    tine_json_pair(printer, "kind",
                   TINE_TEXT(tine_track_kind_name(trace->tracks->list.items[lane->track].kind)));
    tine_json_pair(printer, "row", TINE_ID(lane->row));
    tine_json_pair(printer, "least", TINE_NUMBER(lane->least_value));
    tine_json_pair(printer, "most", TINE_NUMBER(lane->most_value));
    tine_json_member(printer, "slices");
    tine_json_open(printer, '[');
    TINE_EACH (run, &lane->runs)
        put_run(printer, query, run);
    tine_json_close(printer, ']');
    tine_json_close(printer, '}');
}

static tine_error *write_tracks(tine_view_job *job)
{
    const tine_trace *trace = job->report.result->trace;
    tine_selection range = {0};
    const char *text = tine_job_text(job, "window");
    tine_error *err = text ? tine_selection_time_filter(&range, text) : NULL;
    if (err)
        return err;
    uint64_t end = TINE_MAX(range.end ? range.end : trace->totals.elapsed, range.begin);
    uint64_t bins = TINE_MAX(tine_job_integer(job, "bins"), 1);
    tine_slice_window window = {range.begin, end, (end - range.begin) / bins + 1,
                                (size_t)tine_job_integer(job, "offset"),
                                (size_t)tine_job_integer(job, "limit")};
    TINE_AUTO_SLICE_LANES lanes;
    tine_query_slice_lanes(job->report.query, &window, &lanes);
    size_t offset = TINE_MIN(window.first_lane, lanes.count);

    tine_printer *printer = &job->printer;
    tine_json_pair(printer, "lane_count", TINE_ID(lanes.count));
    tine_json_pair(printer, "offset", TINE_ID(offset));
    tine_json_member(printer, "lanes");
    tine_json_open(printer, '[');
    for (size_t i = offset; i < lanes.count && i - offset < window.lane_count; i++)
        put_lane(printer, job->report.query, &lanes.items[i]);
    tine_json_close(printer, ']');
    return NULL;
}

static const tine_parameter parameters[] = {
    TINE_TAKES_TEXT("window"),
    TINE_TAKES_INTEGER("bins", 500, 4096),
    TINE_TAKES_INTEGER("offset", 0, 0),
    TINE_TAKES_INTEGER("limit", 20, 100),
    {0},
};

const tine_view tine_view_tracks = {"tracks", {parameters}, true, true, .write = write_tracks};
