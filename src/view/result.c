// What a result holds, for the page to offer as filters, groupings and metrics.
#include "base/text.h"
#include "profile/data.h"
#include "profile/slices.h"
#include "report/entry.h"
#include "report/grid.h"
#include "trace/result_dir.h"
#include "view/job.h"

static void put_metrics(tine_view_job *job)
{
    tine_printer *printer = &job->printer;
    const tine_result *result = job->report.result;
    tine_json_member(printer, "metrics");
    tine_json_open(printer, '[');
    TINE_EACH (event, &result->events) {
        tine_json_open(printer, '{');
        tine_json_pair(printer, "title",
                       TINE_TEXT(tine_grid_event_title(result, *event, &job->arena)));
        tine_json_pair(printer, "unit", tine_json_unit(tine_grid_weight(result, *event, 0).kind));
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
}

static bool applies(const tine_key *key, const tine_data *data)
{
    if (tine_text_starts_with(key->name, "memory-object"))
        return tine_data_applies(data);
    return data->has_sources ||
           (strcmp(key->name, "memory-level") != 0 && strcmp(key->name, "cache-line") != 0);
}

static void put_keys(tine_printer *printer, const tine_data *data)
{
    tine_json_member(printer, "keys");
    tine_json_open(printer, '[');
    for (const tine_key *key = tine_keys; key->name; key++) {
        if (key->level == TINE_KEY_STACK || !applies(key, data))
            continue;
        tine_json_open(printer, '{');
        tine_json_pair(printer, "name", TINE_TEXT(key->name));
        tine_json_pair(printer, "title", TINE_TEXT(key->title));
        tine_json_pair(printer, "level",
                       TINE_TEXT(key->level == TINE_KEY_CODE ? "code" : "context"));
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
}

// A filter goes by text, so those with the same text are one choice.
static tine_error *put_values(tine_view_job *job, const char *member, const char *name)
{
    tine_printer *printer = &job->printer;
    const tine_key *key = tine_key_named(name);
    tine_breakdown_plan plan = {TINE_BREAKDOWN_TOP_DOWN, .grouping = {.keys = {key}, .count = 1},
                                .lead = job->report.result->main_event};
    tine_kept_tree *kept = NULL;
    tine_error *err = tine_viewer_tree(job->viewer, &plan, &kept);
    if (err)
        return err;
    const tine_breakdown *tree = kept->breakdown;
    TINE_AUTO_STRINGS seen = {0};
    tine_json_member(printer, member);
    tine_json_open(printer, '[');
    for (size_t i = 1; i <= tree->branches.items->child_count; i++) {
        const tine_branch *branch = &tree->branches.items[i];
        const char *text = tine_branch_name(job->report.query, branch, &printer->scratch);
        size_t known = seen.texts.count;
        if (branch->point.is_unsampled || tine_strings_intern(&seen, text).index <= known)
            continue;
        tine_json_open(printer, '{');
        tine_json_pair(printer, "name", TINE_TEXT(text));
        tine_put_filter(job, key, &branch->point);
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
    return NULL;
}

static tine_error *write_result(tine_view_job *job)
{
    tine_printer *printer = &job->printer;
    const tine_result *result = job->report.result;
    tine_entry entry = {0};
    tine_entry_fill(&entry, result->dir, result->manifest, result->trace);
    tine_entry_put(&entry, printer);
    tine_arena_release(&entry.arena);
    tine_json_pair(printer, "duration",
                   result->has_times && result->trace->totals.elapsed
                       ? TINE_SECONDS(result->trace->totals.elapsed)
                       : TINE_EMPTY);
    TINE_AUTO_SLICE_LANES lanes;
    tine_query_slice_lanes(job->report.query, &(tine_slice_window){.bin_width = 1}, &lanes);
    tine_json_pair(printer, "track_lanes", TINE_ID(lanes.count));
    tine_json_flag(printer, "has_waits", result->waits.is_recorded);
    tine_json_flag(printer, "is_local", tine_result_dir_is_local(result->dir));
    put_metrics(job);
    TINE_AUTO_SERIES series = {0};
    tine_series_of_result(result, &series);
    tine_json_pair(printer, "series_count", TINE_ID(series.count));
    put_keys(printer, result->data);
    tine_error *err = put_values(job, "processes", "process");
    if (!err)
        err = put_values(job, "threads", "thread");
    return err ? err : put_values(job, "modules", "module");
}

const tine_view tine_view_result = {"", .write = write_result};
