// A database is built in memory and written whole, so that it can go down a pipe.
#include "base/text.h"
#include "interchange/export/common.h"
#include "profile/slices.h"

#include <sqlite3.h>

// An id of 0 is stored as NULL.
static const char schema[] =
    "PRAGMA user_version = 1; PRAGMA journal_mode = OFF; BEGIN;"
    "CREATE TABLE info(name TEXT PRIMARY KEY, value TEXT);"
    "CREATE TABLE events(id INTEGER PRIMARY KEY, name TEXT, unit TEXT);"
    "CREATE TABLE processes(id INTEGER PRIMARY KEY, pid INTEGER, name TEXT, container TEXT);"
    "CREATE TABLE threads(id INTEGER PRIMARY KEY, process INTEGER REFERENCES processes,"
    " tid INTEGER, name TEXT);"
    "CREATE TABLE modules(id INTEGER PRIMARY KEY, name TEXT, path TEXT, build_id TEXT);"
    "CREATE TABLE functions(id INTEGER PRIMARY KEY, module INTEGER REFERENCES modules, name TEXT,"
    " full_name TEXT, file TEXT);"
    "CREATE TABLE frames(id INTEGER PRIMARY KEY, function INTEGER REFERENCES functions, kind TEXT,"
    " file TEXT, line INTEGER, address INTEGER);"
    "CREATE TABLE stacks(id INTEGER PRIMARY KEY, caller INTEGER REFERENCES stacks,"
    " frame INTEGER REFERENCES frames);"
    "CREATE TABLE samples(time INTEGER, thread INTEGER REFERENCES threads, cpu INTEGER,"
    " event INTEGER REFERENCES events, stack INTEGER REFERENCES stacks, weight INTEGER);"
    "CREATE TABLE objects(id INTEGER PRIMARY KEY, name TEXT, type TEXT);"
    "CREATE TABLE intervals(thread INTEGER REFERENCES threads, state TEXT, start INTEGER,"
    " duration INTEGER, cpu INTEGER, stack INTEGER REFERENCES stacks,"
    " object INTEGER REFERENCES objects, is_idle INTEGER, is_estimated INTEGER, woken INTEGER,"
    " waker INTEGER REFERENCES threads, waker_stack INTEGER REFERENCES stacks);"
    "CREATE TABLE tracks(id INTEGER PRIMARY KEY, kind TEXT, process INTEGER REFERENCES processes,"
    " thread INTEGER REFERENCES threads, name TEXT);"
    "CREATE TABLE slices(track INTEGER REFERENCES tracks, name TEXT, domain TEXT, start INTEGER,"
    " duration INTEGER, is_unfinished INTEGER, thread INTEGER REFERENCES threads,"
    " stack INTEGER REFERENCES stacks, value REAL);"
    "CREATE VIEW hotspots AS SELECT functions.name AS function, modules.name AS module,"
    " events.name AS event, sum(weight) AS weight, count(time) AS samples FROM samples"
    " JOIN stacks ON stacks.id = stack JOIN frames ON frames.id = frame"
    " JOIN functions ON functions.id = frames.function LEFT JOIN events ON events.id = "
    "samples.event"
    " LEFT JOIN modules ON modules.id = functions.module"
    " GROUP BY functions.id, events.id ORDER BY events.id, sum(weight) DESC;";

// Failure sticks.
typedef struct {
    const tine_export_job *job;
    sqlite3 *db;
    sqlite3_stmt *insert;
    int column;
    tine_error *err;
    tine_buffer scratch;
} writer;

static void check(writer *w, int status)
{
    if (status == SQLITE_OK || status == SQLITE_DONE || w->err)
        return;
    // The database's file is memory, so a failure to write it is a lack of that.
    const char *cause = status == SQLITE_FULL
                            ? "it is past the limit of 2 GB"
                            : sqlite3_errstr(status == SQLITE_IOERR ? SQLITE_NOMEM : status);
    w->err = tine_error_remedy(
        tine_error_new(TINE_LIMIT, "cannot build the database: %s", cause),
        "it must fit in memory, and in 2 GB: export less with -filter or -time-filter");
}

static void start_table(writer *w, const char *table, int columns)
{
    TINE_AUTO_FREE char *sql = tine_format("INSERT INTO %s VALUES(%.*s)", table, columns * 2 - 1,
                                           "?,?,?,?,?,?,?,?,?,?,?,?");
    sqlite3_finalize(TINE_TAKE(w->insert));
    check(w, sqlite3_prepare_v2(w->db, sql, -1, &w->insert, NULL));
}

static void put_optional(writer *w, bool is_known, uint64_t value)
{
    w->column++;
    check(w, is_known ? sqlite3_bind_int64(w->insert, w->column, (sqlite3_int64)value)
                      : sqlite3_bind_null(w->insert, w->column));
}

static void put_number(writer *w, uint64_t value)
{
    put_optional(w, true, value);
}

static void put_id(writer *w, uint64_t id)
{
    put_optional(w, id != 0, id);
}

static void put_text(writer *w, const char *text)
{
    w->scratch.count = 0;
    tine_text_escape(&w->scratch, text);
    const char *escaped = *text ? tine_buffer_string(&w->scratch) : NULL;
    check(w, sqlite3_bind_text(w->insert, ++w->column, escaped, -1, SQLITE_TRANSIENT));
}

static void end_row(writer *w)
{
    if (!w->err)
        check(w, sqlite3_step(w->insert));
    sqlite3_reset(w->insert);
    w->column = 0;
}

static void put_sample(writer *w, const tine_point *point, uint64_t time, uint64_t weight)
{
    if (tine_export_column(w->job, point->event) == w->job->events.count)
        return;
    put_optional(w, !point->is_unsampled, time);
    put_id(w, point->thread.index);
    put_optional(w, !point->is_unsampled && point->cpu != TINE_CPU_UNKNOWN, point->cpu);
    put_id(w, point->event.index);
    put_id(w, point->path.index);
    put_number(w, weight);
    end_row(w);
}

static void write_samples(writer *w)
{
    const tine_samples *samples = &w->job->result->trace->samples;
    start_table(w, "samples", 6);
    for (size_t i = 0; i < samples->count && !w->err; i++) {
        tine_point point;
        w->err = tine_export_step(w->job, i, samples->count);
        if (tine_query_sample(w->job->query, i, &point))
            put_sample(w, &point, samples->time[i], samples->weight[i]);
    }
    const tine_result *result = w->job->result;
    TINE_EACH (event, &w->job->events) {
        for (size_t i = 0; tine_waits_has_event(&result->waits, *event) &&
                           i < result->trace->intervals.count && !w->err;
             i++) {
            tine_interval_part part;
            uint64_t weight = tine_query_interval_weight(w->job->query, i, *event, &part);
            if (weight)
                put_sample(w, &part.point, part.start, weight);
        }
    }
    tine_bucket rest;
    if (tine_query_unsampled(w->job->query, &rest))
        put_sample(w, &rest.point, 0, rest.sum.weight);
}

static void write_intervals(writer *w)
{
    const tine_result *result = w->job->result;
    start_table(w, "objects", 3);
    for (size_t id = 1; id < result->waits.objects.count; id++) {
        put_id(w, id);
        put_text(w, result->waits.objects.items[id].name);
        put_text(w, tine_object_kind_name(result->waits.objects.items[id].kind));
        end_row(w);
    }
    start_table(w, "intervals", 12);
    for (size_t i = 0; i < result->trace->intervals.count && !w->err; i++) {
        const tine_thread_interval *interval = &result->trace->intervals.items[i];
        tine_interval_part part;
        tine_point waker = {0};
        w->err = tine_export_step(w->job, i, result->trace->intervals.count);
        if (!tine_query_interval(w->job->query, i, &part))
            continue;
        tine_query_waker(w->job->query, i, &waker);
        put_id(w, interval->thread.index);
        put_text(w, tine_state_name(interval->state));
        put_number(w, part.start);
        put_number(w, part.end - part.start);
        put_optional(w, interval->cpu != TINE_CPU_UNKNOWN, interval->cpu);
        put_optional(w, interval->stack.index, part.point.path.index);
        put_id(w, interval->object.index);
        put_number(w, part.point.is_idle);
        put_number(w, (interval->flags & (TINE_INTERVAL_BORROWED | TINE_INTERVAL_SAMPLED)) != 0);
        put_id(w, interval->woken);
        put_id(w, waker.thread.index);
        put_optional(w, interval->waker_stack.index, waker.path.index);
        end_row(w);
    }
}

static void write_stacks(writer *w)
{
    static const char *const kinds[] = {[TINE_SITE_FUNCTION] = "function",
                                        [TINE_SITE_INLINED] = "inlined",
                                        [TINE_SITE_LOOP] = "loop",
                                        [TINE_SITE_MARKER] = "marker"};
    const tine_query *query = w->job->query;
    start_table(w, "stacks", 3);
    for (uint32_t id = 1; id < tine_query_path_count(query); id++) {
        tine_path path = tine_query_path(query, (tine_path_id){id});
        put_id(w, id);
        put_id(w, path.caller.index);
        put_id(w, path.site.index);
        end_row(w);
    }
    start_table(w, "frames", 6);
    for (uint32_t id = 1; id < tine_query_site_count(query); id++) {
        tine_site site = tine_query_site(query, (tine_site_id){id});
        put_id(w, id);
        put_id(w, site.function_index);
        put_text(w, kinds[site.kind]);
        put_text(w, site.file);
        put_id(w, site.line);
        put_id(w, site.address);
        end_row(w);
    }
}

static void write_code(writer *w)
{
    const tine_query *query = w->job->query;
    TINE_AUTO_FREE bool *is_written = tine_alloc(tine_query_function_count(query), sizeof(bool));
    start_table(w, "functions", 5);
    for (uint32_t id = 1; id < tine_query_site_count(query); id++) {
        tine_site site = tine_query_site(query, (tine_site_id){id});
        if (is_written[site.function_index])
            continue;
        is_written[site.function_index] = true;
        put_id(w, site.function_index);
        put_id(w, site.function->module.index);
        put_text(w, site.function->name);
        put_text(w, site.function->full_name);
        put_text(w, site.function->file);
        end_row(w);
    }
    const tine_trace *trace = w->job->result->trace;
    start_table(w, "modules", 4);
    for (size_t id = 1; id < trace->modules.count; id++) {
        const tine_module *module = &trace->modules.items[id];
        TINE_AUTO_BUFFER build_id = {0};
        tine_text_hex(&build_id, tine_export_build_id(module));
        put_id(w, id);
        put_text(w, *module->path ? tine_module_name(module) : "");
        put_text(w, module->path);
        put_text(w, tine_buffer_string(&build_id));
        end_row(w);
    }
}

static void write_tasks(writer *w)
{
    const tine_trace *trace = w->job->result->trace;
    start_table(w, "processes", 4);
    for (size_t id = 1; id < trace->processes.count; id++) {
        put_id(w, id);
        put_number(w, trace->processes.items[id].pid);
        put_text(w, trace->processes.items[id].name);
        put_text(w, trace->processes.items[id].container);
        end_row(w);
    }
    start_table(w, "threads", 4);
    for (size_t id = 1; id < trace->threads.count; id++) {
        put_id(w, id);
        put_id(w, trace->threads.items[id].process.index);
        put_number(w, trace->threads.items[id].tid);
        put_text(w, trace->threads.items[id].name);
        end_row(w);
    }
}

static void write_slices(writer *w)
{
    const tine_tracks *tracks = tine_trace_tracks(w->job->result->trace);
    start_table(w, "tracks", 5);
    for (size_t i = 0; i < tracks->list.count; i++) {
        const tine_slice_track *track = &tracks->list.items[i];
        put_id(w, i + 1);
        put_text(w, tine_track_kind_name(track->kind));
        put_id(w, track->process.index);
        put_id(w, track->thread.index);
        put_text(w, tine_tracks_text(tracks, track->name));
        end_row(w);
    }
    TINE_AUTO_VEC tine_slice_list slices = {0};
    tine_query_slices(w->job->query, TINE_ALL_TRACKS, &slices);
    start_table(w, "slices", 9);
    for (size_t i = 0; i < slices.count && !w->err; i++) {
        const tine_slice *slice = slices.items[i];
        w->err = tine_export_step(w->job, i, slices.count);
        put_id(w, slice->track + 1);
        put_text(w, tine_tracks_text(tracks, slice->name));
        put_text(w, tine_tracks_text(tracks, slice->domain));
        put_number(w, slice->start);
        put_number(w, slice->end - slice->start);
        put_number(w, slice->is_unfinished);
        put_id(w, slice->thread.index);
        put_id(w, tine_query_slice_path(w->job->query, slice).index);
        check(w, sqlite3_bind_double(w->insert, ++w->column, slice->value));
        end_row(w);
    }
}

static void write_descriptions(writer *w)
{
    start_table(w, "events", 3);
    for (size_t i = 0; i < w->job->events.count; i++) {
        const tine_event *event = tine_export_event(w->job, i);
        put_number(w, w->job->events.items[i].index);
        put_text(w, event->name);
        put_text(w, event->unit == TINE_UNIT_NANOSECONDS ? "nanoseconds"
                    : event->unit == TINE_UNIT_BYTES     ? "bytes"
                                                         : "events");
        end_row(w);
    }
    const tine_manifest *manifest = w->job->result->manifest;
    TINE_AUTO_FREE char *title = tine_export_title(w->job);
    const char *const facts[][2] = {{"target", title},
                                    {"analysis", manifest->analysis},
                                    {"started", manifest->started},
                                    {"collector", manifest->collector},
                                    {"host", manifest->host},
                                    {"state", tine_result_state(w->job->result)}};
    start_table(w, "info", 2);
    for (size_t i = 0; i < TINE_COUNT(facts); i++) {
        put_text(w, facts[i][0]);
        put_text(w, facts[i][1]);
        end_row(w);
    }
}

// A plain ":memory:" database grows without bound, and must be copied to be written. This one is a
// single block, as large as SQLite will allocate.
static void open_image(writer *w)
{
    sqlite3_int64 limit = (INT64_C(1) << 31) - 4096;
    check(w, sqlite3_open(":memory:", &w->db));
    if (!w->err)
        check(w,
              sqlite3_deserialize(w->db, "main", NULL, 0, 0,
                                  SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE));
    if (!w->err)
        check(w, sqlite3_file_control(w->db, "main", SQLITE_FCNTL_SIZE_LIMIT, &limit));
}

static void write_image(writer *w)
{
    sqlite3_int64 size = 0;
    const unsigned char *image = sqlite3_serialize(w->db, "main", &size, SQLITE_SERIALIZE_NOCOPY);
    if (image)
        fwrite(image, 1, (size_t)size, w->job->to);
    else
        check(w, SQLITE_NOMEM);
}

static tine_error *write_sqlite(const tine_export_job *job)
{
    writer w = {.job = job};
    open_image(&w);
    check(&w, sqlite3_exec(w.db, schema, NULL, NULL, NULL));
    // The samples come first, since looking at them makes the stacks.
    void (*const parts[])(writer *) = {write_samples,     write_intervals, write_slices,
                                       write_stacks,      write_code,      write_tasks,
                                       write_descriptions};
    for (size_t i = 0; i < TINE_COUNT(parts) && !w.err; i++)
        parts[i](&w);
    sqlite3_finalize(w.insert);
    check(&w, sqlite3_exec(w.db, "COMMIT", NULL, NULL, NULL));
    if (!w.err)
        write_image(&w);
    sqlite3_close(w.db);
    TINE_RELEASE(&w.scratch);
    return w.err;
}

const tine_exporter tine_exporter_sqlite = {
    .name = "sqlite",
    .alias = "sqlite3",
    .summary = "a SQLite database of every sample, stack and function",
    .is_binary = true,
    .takes_events = true,
    .write = write_sqlite,
};
