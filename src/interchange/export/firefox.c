// The Firefox Profiler's processed format, version 47, which every later profiler upgrades. Unlike
// the Gecko format it has weights. Each thread has tables of its own, stored by column.
#include "base/os/clock.h"
#include "base/strings.h"
#include "base/text.h"
#include "interchange/export/common.h"
#include "interchange/export/slices.h"
#include "interchange/export/timeline.h"

#include <inttypes.h>

enum category {
    CATEGORY_OTHER,
    CATEGORY_USER,
    CATEGORY_KERNEL
};

static const char categories[] =
    "[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]}]";

static const char marker_schema[] =
    "[{\"name\":\"Text\",\"chartLabel\":\"{marker.data.name}\","
    "\"display\":[\"marker-chart\",\"marker-table\"],"
    "\"data\":[{\"key\":\"name\",\"label\":\"Value\",\"format\":\"string\"}]}]";

#define NONE INT64_MIN // Written as null.
typedef TINE_VEC(int64_t) column;

// Each map gives a row's number plus one.
typedef struct {
    tine_map stacks, frames, functions, resources;
    tine_strings strings;
    column sample_stack;
    column stack_frame, stack_prefix, stack_category;
    column frame_function, frame_line, frame_category;
    column function_name, function_file, function_resource;
    column resource_name, resource_library;
} tables;

typedef struct {
    const tine_export_job *job;
    tine_timeline timeline;
    tine_buffer text;
    tables t;
    TINE_VEC(tine_path_id) pending;
    tine_map seen_tids;
    tine_slice_list slices;
    tine_map first_slices; // One above the place of each thread's.
} writer;

static void release_tables(tables *t)
{
    column *columns[] = {&t->sample_stack,   &t->stack_frame,       &t->stack_prefix,
                         &t->stack_category, &t->frame_function,    &t->frame_line,
                         &t->frame_category, &t->function_name,     &t->function_file,
                         &t->resource_name,  &t->function_resource, &t->resource_library};
    for (size_t i = 0; i < TINE_COUNT(columns); i++)
        TINE_RELEASE(columns[i]);
    tine_map *maps[] = {&t->stacks, &t->frames, &t->functions, &t->resources};
    for (size_t i = 0; i < TINE_COUNT(maps); i++)
        tine_map_release(maps[i]);
    tine_strings_release(&t->strings);
}

// Sets *row, and says whether it is the next one of the table that has the column `of`.
static bool is_new_row(tine_map *map, uint64_t key, uint32_t subkey, const column *of, int64_t *row)
{
    *row = tine_map_intern(map, key, subkey, (uint32_t)of->count + 1) - 1;
    return (size_t)*row == of->count;
}

static int64_t string_row(writer *w, const char *text)
{
    return tine_strings_intern(&w->t.strings, text).index;
}

static int64_t resource_row(writer *w, const tine_function *function)
{
    const char *path = tine_export_module(w->job, function)->path;
    int64_t row = -1;
    if (*path &&
        is_new_row(&w->t.resources, function->module.index, 0, &w->t.resource_name, &row)) {
        TINE_PUSH(&w->t.resource_name, string_row(w, tine_text_base_name(path)));
        TINE_PUSH(&w->t.resource_library, function->module.index);
    }
    return row;
}

static int64_t function_row(writer *w, const tine_site *site)
{
    const tine_function *function = site->function;
    int64_t row;
    if (is_new_row(&w->t.functions, site->function_index, 0, &w->t.function_name, &row)) {
        TINE_PUSH(&w->t.function_name, string_row(w, function->name));
        TINE_PUSH(&w->t.function_file, *function->file ? string_row(w, function->file) : NONE);
        TINE_PUSH(&w->t.function_resource, resource_row(w, function));
    }
    return row;
}

static int64_t frame_row(writer *w, tine_site_id id)
{
    tine_site site = tine_query_site(w->job->query, id);
    int64_t row;
    if (is_new_row(&w->t.frames, site.function_index, site.line, &w->t.frame_function, &row)) {
        bool is_kernel = tine_export_module(w->job, site.function)->kind == TINE_MODULE_KERNEL;
        TINE_PUSH(&w->t.frame_function, function_row(w, &site));
        TINE_PUSH(&w->t.frame_line, site.line ? site.line : NONE);
        TINE_PUSH(&w->t.frame_category, site.kind == TINE_SITE_MARKER ? CATEGORY_OTHER
                                        : is_kernel                   ? CATEGORY_KERNEL
                                                                      : CATEGORY_USER);
    }
    return row;
}

// A stack's prefix must come before it.
static int64_t stack_row(writer *w, tine_path_id path)
{
    uint32_t known = 0;
    for (; path.index && !(known = tine_map_get(&w->t.stacks, path.index, 0));
         path = tine_query_path(w->job->query, path).caller)
        TINE_PUSH(&w->pending, path);
    int64_t row = known ? (int64_t)known - 1 : NONE;
    while (w->pending.count) {
        path = w->pending.items[--w->pending.count];
        int64_t frame = frame_row(w, tine_query_path(w->job->query, path).site);
        TINE_PUSH(&w->t.stack_prefix, row);
        TINE_PUSH(&w->t.stack_frame, frame);
        TINE_PUSH(&w->t.stack_category, w->t.frame_category.items[frame]);
        row = (int64_t)w->t.stack_frame.count - 1;
        tine_map_set(&w->t.stacks, path.index, 0, (uint32_t)row + 1);
    }
    return row;
}

static void start_table(writer *w, const char *name, size_t length)
{
    tine_buffer_printf(&w->text, "},\n\"%s\":{\"length\":%zu", name, length);
}

static void write_column(writer *w, const char *name, const column *values)
{
    tine_buffer_printf(&w->text, ",\n\"%s\":[", name);
    TINE_EACH (value, values) {
        tine_buffer_puts(&w->text, value == values->items ? "" : ",");
        if (*value < 0)
            tine_buffer_puts(&w->text, *value == NONE ? "null" : "-1");
        else
            tine_export_decimal(&w->text, (uint64_t)*value, 1);
        tine_export_flush(w->job, &w->text, false);
    }
    tine_buffer_puts(&w->text, "]");
}

static void write_constant(writer *w, const char *name, const char *value, size_t length)
{
    tine_buffer_printf(&w->text, ",\n\"%s\":[", name);
    for (size_t i = 0; i < length; i++) {
        tine_buffer_puts(&w->text, i ? "," : "");
        tine_buffer_puts(&w->text, value);
    }
    tine_buffer_puts(&w->text, "]");
}

static void write_samples(writer *w, const tine_track *track)
{
    enum tine_unit unit = tine_export_event(w->job, 0)->unit;
    bool is_time = unit == TINE_UNIT_NANOSECONDS;
    start_table(w, "samples", track->count);
    write_column(w, "stack", &w->t.sample_stack);
    tine_buffer_puts(&w->text, ",\n\"time\":[");
    for (size_t i = 0; i < track->count; i++) {
        tine_buffer_puts(&w->text, i ? "," : "");
        tine_export_decimal(&w->text, track->moments[i].time, TINE_MILLISECOND);
        tine_export_flush(w->job, &w->text, false);
    }
    tine_buffer_printf(&w->text, "],\n\"weightType\":\"%s\",\"weight\":[",
                       is_time                   ? "tracing-ms"
                       : unit == TINE_UNIT_BYTES ? "bytes"
                                                 : "samples");
    for (size_t i = 0; i < track->count; i++) {
        tine_buffer_puts(&w->text, i ? "," : "");
        tine_export_decimal(&w->text, track->moments[i].weight, is_time ? TINE_MILLISECOND : 1);
        tine_export_flush(w->job, &w->text, false);
    }
    tine_buffer_puts(&w->text, "]");
}

static void write_code_tables(writer *w)
{
    const tables *t = &w->t;
    start_table(w, "stackTable", t->stack_frame.count);
    write_column(w, "frame", &t->stack_frame);
    write_column(w, "prefix", &t->stack_prefix);
    write_column(w, "category", &t->stack_category);
    write_constant(w, "subcategory", "0", t->stack_frame.count);

    static const char *const frame_constants[][2] = {
        {"address", "-1"},        {"inlineDepth", "0"},       {"subcategory", "0"},
        {"nativeSymbol", "null"}, {"implementation", "null"}, {"innerWindowID", "0"},
        {"column", "null"}};
    start_table(w, "frameTable", t->frame_function.count);
    write_column(w, "func", &t->frame_function);
    write_column(w, "line", &t->frame_line);
    write_column(w, "category", &t->frame_category);
    for (size_t i = 0; i < TINE_COUNT(frame_constants); i++)
        write_constant(w, frame_constants[i][0], frame_constants[i][1], t->frame_function.count);

    start_table(w, "funcTable", t->function_name.count);
    write_column(w, "name", &t->function_name);
    write_column(w, "fileName", &t->function_file);
    write_column(w, "resource", &t->function_resource);
    write_constant(w, "isJS", "false", t->function_name.count);
    write_constant(w, "relevantForJS", "false", t->function_name.count);
    write_constant(w, "lineNumber", "null", t->function_name.count);
    write_constant(w, "columnNumber", "null", t->function_name.count);

    start_table(w, "resourceTable", t->resource_name.count);
    write_column(w, "name", &t->resource_name);
    write_column(w, "lib", &t->resource_library);
    write_constant(w, "host", "null", t->resource_name.count);
    write_constant(w, "type", "1", t->resource_name.count); // A library.
}

static void write_thread_head(writer *w, const tine_track *track)
{
    tine_buffer_puts(&w->text, "{\"name\":");
    tine_export_json_text(&w->text, track->name);
    tine_buffer_puts(&w->text, ",\"processName\":");
    tine_export_json_text(&w->text, track->process_name);
    // The profiler needs each tid once, and exec keeps a thread's.
    uint32_t repeats = tine_map_get(&w->seen_tids, track->tid, 0);
    tine_map_set(&w->seen_tids, track->tid, 0, repeats + 1);
    tine_buffer_printf(&w->text, ",\"pid\":\"%" PRIu64 "\",\"tid\":\"%" PRIu64, track->pid,
                       track->tid);
    if (repeats)
        tine_buffer_printf(&w->text, ".%" PRIu32, repeats);
    tine_buffer_printf(
        &w->text,
        "\",\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,"
        "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
        "\"pausedRanges\":[],\n\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],"
        "\"name\":[],\"functionSize\":[]",
        track->pid == track->tid ? "true" : "false");
}

static void write_markers(writer *w, const tine_track *track)
{
    size_t place = tine_map_get(&w->first_slices, track->thread.index, 0), count = 0;
    const tine_slice *const *first = place ? w->slices.items + place - 1 : NULL;
    while (place && place + count <= w->slices.count &&
           first[count]->thread.index == track->thread.index)
        count++;
    start_table(w, "markers", count);
    tine_export_markers(w->job, first, count, &w->t.strings, &w->text);
}

// A thread may have slices and no samples.
static void find_slices(writer *w)
{
    TINE_AUTO_MAP sampled = {0};
    TINE_EACH (track, &w->timeline.tracks)
        tine_map_set(&sampled, track->thread.index, 0, 1);
    tine_export_slices_by_thread(w->job, &w->slices);
    for (uint32_t i = 0; i < w->slices.count; i++) {
        tine_thread_id thread = w->slices.items[i]->thread;
        if (tine_map_intern(&w->first_slices, thread.index, 0, i + 1) == i + 1 &&
            !tine_map_get(&sampled, thread.index, 0))
            TINE_PUSH(&w->timeline.tracks, tine_track_of_thread(w->job->result->trace, thread));
    }
}

static tine_error *write_thread(writer *w, const tine_track *track)
{
    release_tables(&w->t);
    for (size_t i = 0; i < track->count; i++) {
        tine_error *err = tine_timeline_step(w->job, &w->timeline, &track->moments[i]);
        if (err)
            return err;
        TINE_PUSH(&w->t.sample_stack, stack_row(w, track->moments[i].path));
    }
    write_thread_head(w, track);
    write_markers(w, track);
    write_samples(w, track);
    write_code_tables(w);
    tine_buffer_puts(&w->text, "},\n\"stringArray\":[\"\"");
    TINE_EACH (text, &w->t.strings.texts) {
        tine_buffer_puts(&w->text, ",");
        tine_export_json_text(&w->text, *text);
    }
    tine_buffer_puts(&w->text, "]}");
    return NULL;
}

static void write_libraries(writer *w)
{
    const tine_trace *trace = w->job->result->trace;
    TINE_EACH (module, &trace->modules) {
        tine_buffer_puts(&w->text, module == trace->modules.items ? "\n{" : ",\n{");
        const char *name = tine_text_base_name(module->path);
        const char *const members[][2] = {{"name", name},
                                          {"debugName", name},
                                          {"path", module->path},
                                          {"debugPath", module->path}};
        for (size_t i = 0; i < TINE_COUNT(members); i++) {
            tine_buffer_printf(&w->text, "\"%s\":", members[i][0]);
            tine_export_json_text(&w->text, members[i][1]);
            tine_buffer_puts(&w->text, ",");
        }
        tine_buffer_puts(&w->text, "\"arch\":\"\",\"breakpadId\":\"\",\"codeId\":\"");
        tine_text_hex(&w->text, tine_export_build_id(module));
        tine_buffer_puts(&w->text, "\"}");
    }
}

static tine_error *write_file(writer *w)
{
    const tine_event *event = tine_export_event(w->job, 0);
    bool has_interval = event->unit == TINE_UNIT_NANOSECONDS && event->period;
    find_slices(w);
    TINE_AUTO_FREE char *title = tine_export_title(w->job);
    tine_buffer_printf(&w->text,
                       "{\"meta\":{\"version\":27,\"preprocessedProfileVersion\":47,"
                       "\"importedFrom\":\"tine\",\"startTime\":0,\"processType\":0,"
                       "\"stackwalk\":1,\"symbolicated\":true,\"symbolicationNotSupported\":true,"
                       "\"usesOnlyOneStackType\":true,\"markerSchema\":%s,\n\"categories\":%s,"
                       "\n\"interval\":",
                       w->slices.count ? marker_schema : "[]", categories);
    tine_export_decimal(&w->text, has_interval ? event->period : TINE_MILLISECOND,
                        TINE_MILLISECOND);
    tine_buffer_puts(&w->text, ",\"product\":");
    tine_export_json_text(&w->text, title);
    tine_buffer_puts(&w->text, "},\n\"libs\":[");
    write_libraries(w);
    tine_buffer_puts(&w->text, "],\n\"threads\":[");
    TINE_EACH (track, &w->timeline.tracks) {
        tine_buffer_puts(&w->text, track == w->timeline.tracks.items ? "\n" : ",\n");
        tine_error *err = write_thread(w, track);
        if (err)
            return err;
    }
    tine_buffer_puts(&w->text, "]}\n");
    tine_export_flush(w->job, &w->text, true);
    return NULL;
}

static tine_error *write_firefox(const tine_export_job *job)
{
    writer w = {.job = job};
    tine_error *err = tine_timeline_build(job, &w.timeline);
    if (!err)
        err = write_file(&w);
    tine_timeline_release(&w.timeline);
    release_tables(&w.t);
    tine_map_release(&w.seen_tids);
    tine_map_release(&w.first_slices);
    TINE_RELEASE(&w.slices);
    TINE_RELEASE(&w.text);
    TINE_RELEASE(&w.pending);
    return err;
}

const tine_exporter tine_exporter_firefox = {
    .name = "firefox",
    .alias = "firefox-profiler",
    .summary = "JSON for the Firefox Profiler, with each thread's samples along time",
    .write = write_firefox,
};
