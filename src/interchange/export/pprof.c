// A gzipped profile.proto. Whatever a message names comes before it, so that a file which loses
// its end keeps the names of the samples that remain.
#include "interchange/pprof.h"

#include "base/strings.h"
#include "base/text.h"
#include "interchange/export/common.h"

#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 15 + 16,
    CHUNK_BYTES = 1 << 16
};

// The sites that one address stands for: the innermost is `site`, and the rest are `outer`.
typedef struct {
    tine_site_id site;
    uint32_t outer;
    bool is_written;
} location;

// A path as a location, and the path that calls it.
typedef struct {
    uint32_t location;
    tine_path_id caller;
} path_step;

typedef struct {
    const tine_export_job *job;
    z_stream gzip;
    tine_buffer out, scratch;
    tine_strings strings;
    TINE_VEC(location) locations; // Of id 1 onwards.
    TINE_VEC(path_step) steps;    // By path.
    tine_map mappings, functions; // Those that are written.
} writer;

static void put_number(tine_buffer *to, unsigned field, uint64_t value)
{
    if (!value)
        return;
    tine_buffer_varint(to, field << 3 | WIRE_VARINT);
    tine_buffer_varint(to, value);
}

// Empties `contents`.
static void put_bytes(tine_buffer *to, unsigned field, tine_buffer *contents)
{
    tine_buffer_varint(to, field << 3 | WIRE_BYTES);
    tine_buffer_blob(to, tine_buffer_bytes(contents));
    contents->count = 0;
}

static void put_text(writer *w, tine_buffer *to, unsigned field, const char *text)
{
    size_t known = w->strings.texts.count;
    tine_string_id id = tine_strings_intern(&w->strings, text);
    if (id.index > known) {
        tine_text_escape(&w->scratch, text);
        put_bytes(&w->out, PROFILE_STRING, &w->scratch);
    }
    put_number(to, field, id.index);
}

static void compress_out(writer *w, int flush)
{
    uint8_t chunk[CHUNK_BYTES];
    w->gzip.next_in = w->out.items;
    w->gzip.avail_in = (uInt)w->out.count;
    do {
        w->gzip.next_out = chunk;
        w->gzip.avail_out = sizeof chunk;
        deflate(&w->gzip, flush);
        fwrite(chunk, 1, sizeof chunk - w->gzip.avail_out, w->job->to);
    } while (!w->gzip.avail_out);
    w->out.count = 0;
}

static void write_value_type(writer *w, unsigned field, const char *name, enum tine_unit unit)
{
    TINE_AUTO_BUFFER message = {0};
    put_text(w, &message, VALUE_TYPE_NAME, name);
    put_text(w, &message, VALUE_TYPE_UNIT,
             unit == TINE_UNIT_NANOSECONDS ? "nanoseconds"
             : unit == TINE_UNIT_BYTES     ? "bytes"
                                           : "count");
    put_bytes(&w->out, field, &message);
}

static const char *type_name(const writer *w, size_t column)
{
    bool is_cpu = !column && tine_result_is_cpu_time(w->job->result, w->job->events.items[0]);
    return is_cpu ? "cpu" : tine_export_event(w->job, column)->name;
}

// A count of samples, unless an event has taken that name, and then a value for each event.
static bool counts_samples(const writer *w)
{
    for (size_t i = 0; i < w->job->events.count; i++)
        if (strcmp(type_name(w, i), "samples") == 0)
            return false;
    return true;
}

static void write_head(writer *w)
{
    put_bytes(&w->out, PROFILE_STRING, &w->scratch); // String 0 is empty.
    if (counts_samples(w))
        write_value_type(w, PROFILE_SAMPLE_TYPE, "samples", TINE_UNIT_EVENTS);
    for (size_t i = 0; i < w->job->events.count; i++)
        write_value_type(w, PROFILE_SAMPLE_TYPE, type_name(w, i),
                         tine_export_event(w->job, i)->unit);
    write_value_type(w, PROFILE_PERIOD_TYPE, type_name(w, 0), tine_export_event(w->job, 0)->unit);
    put_number(&w->out, PROFILE_PERIOD, tine_export_event(w->job, 0)->period);
    put_number(&w->out, PROFILE_TIME, w->job->result->trace->wall_start);
    put_number(&w->out, PROFILE_DURATION, w->job->result->trace->totals.elapsed);
    put_text(w, &w->out, PROFILE_DEFAULT_TYPE, type_name(w, 0));
    TINE_AUTO_FREE char *title = tine_export_title(w->job);
    put_text(w, &w->out, PROFILE_COMMENT, title);
}

// Addresses are link-time ones, so every mapping starts at 0. The flags tell pprof not to look
// for the binary.
static void write_mapping(writer *w, tine_module_id id)
{
    if (!id.index || tine_map_get(&w->mappings, id.index, 0))
        return;
    tine_map_set(&w->mappings, id.index, 0, 1);
    const tine_module *module = &w->job->result->trace->modules.items[id.index];
    TINE_AUTO_BUFFER message = {0};
    TINE_AUTO_BUFFER build_id = {0};
    tine_text_hex(&build_id, tine_export_build_id(module));
    put_number(&message, MAPPING_ID, id.index);
    put_number(&message, MAPPING_LIMIT, UINT64_MAX);
    put_text(w, &message, MAPPING_FILE, module->path);
    put_text(w, &message, MAPPING_BUILD_ID, tine_buffer_string(&build_id));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
        put_number(&message, field, true);
    put_bytes(&w->out, PROFILE_MAPPING, &message);
}

static void write_function(writer *w, const tine_site *site)
{
    if (tine_map_get(&w->functions, site->function_index, 0))
        return;
    tine_map_set(&w->functions, site->function_index, 0, 1);
    TINE_AUTO_BUFFER message = {0};
    put_number(&message, FUNCTION_ID, site->function_index);
    put_text(w, &message, FUNCTION_NAME, site->function->name);
    // pprof takes a name that equals its system name for a raw one, and strips its templates.
    if (strcmp(site->function->name, site->function->full_name) != 0)
        put_text(w, &message, FUNCTION_SYSTEM_NAME, site->function->full_name);
    put_text(w, &message, FUNCTION_FILE, site->function->file);
    put_bytes(&w->out, PROFILE_FUNCTION, &message);
}

static void write_location(writer *w, uint32_t id)
{
    location *first = &w->locations.items[id - 1];
    if (first->is_written)
        return;
    first->is_written = true;
    tine_site site = tine_query_site(w->job->query, first->site);
    write_mapping(w, site.function->module);
    TINE_AUTO_BUFFER message = {0};
    TINE_AUTO_BUFFER line = {0};
    put_number(&message, LOCATION_ID, id);
    put_number(&message, LOCATION_MAPPING, site.function->module.index);
    put_number(&message, LOCATION_ADDRESS, site.address);
    for (; id; id = w->locations.items[id - 1].outer) {
        site = tine_query_site(w->job->query, w->locations.items[id - 1].site);
        write_function(w, &site);
        put_number(&line, LINE_FUNCTION, site.function_index);
        put_number(&line, LINE_NUMBER, site.line);
        put_bytes(&message, LOCATION_LINE, &line);
    }
    put_bytes(&w->out, PROFILE_LOCATION, &message);
}

// An inlined function or a loop shares the location of the site that holds it.
static void find_locations(writer *w)
{
    const tine_query *query = w->job->query;
    TINE_AUTO_MAP ids = {0};
    TINE_EXTEND(&w->steps, tine_query_path_count(query));
    for (uint32_t i = 1; i < w->steps.count; i++) {
        tine_path path = tine_query_path(query, (tine_path_id){i});
        tine_site site = tine_query_site(query, path.site);
        bool is_held = (site.kind == TINE_SITE_INLINED || site.kind == TINE_SITE_LOOP) &&
                       path.caller.index &&
                       tine_query_leaf(query, path.caller).frame.index == site.frame.index;
        path_step outer = is_held ? w->steps.items[path.caller.index] : (path_step){0, path.caller};
        uint32_t id = tine_map_intern(&ids, path.site.index, outer.location,
                                      (uint32_t)w->locations.count + 1);
        if (id > w->locations.count)
            TINE_PUSH(&w->locations, (location){.site = path.site, .outer = outer.location});
        w->steps.items[i] = (path_step){id, outer.caller};
    }
}

static void put_label(writer *w, tine_buffer *to, const char *key, const char *text,
                      uint64_t number)
{
    if (!*text && !number)
        return;
    TINE_AUTO_BUFFER label = {0};
    put_text(w, &label, LABEL_KEY, key);
    put_text(w, &label, LABEL_TEXT, text);
    put_number(&label, LABEL_NUMBER, number);
    put_bytes(to, SAMPLE_LABEL, &label);
}

static void write_sample(writer *w, const tine_bucket *bucket, size_t column)
{
    TINE_AUTO_BUFFER message = {0};
    TINE_AUTO_BUFFER packed = {0};
    for (tine_path_id path = bucket->point.path; path.index;
         path = w->steps.items[path.index].caller) {
        write_location(w, w->steps.items[path.index].location);
        tine_buffer_varint(&packed, w->steps.items[path.index].location);
    }
    put_bytes(&message, SAMPLE_LOCATION, &packed);
    if (counts_samples(w))
        tine_buffer_varint(&packed, bucket->sum.samples);
    for (size_t i = 0; i < w->job->events.count; i++)
        tine_buffer_varint(&packed, i == column ? bucket->sum.weight : 0);
    put_bytes(&message, SAMPLE_VALUE, &packed);

    const tine_trace *trace = w->job->result->trace;
    const tine_thread *thread = &trace->threads.items[bucket->point.thread.index];
    const tine_process *process = &trace->processes.items[thread->process.index];
    put_label(w, &message, "process", process->name, 0);
    put_label(w, &message, "pid", "", process->pid);
    put_label(w, &message, "thread", thread->name, 0);
    put_label(w, &message, "tid", "", thread->tid);
    TINE_EACH (label, &w->job->request->labels)
        put_label(w, &message, label->name, label->value, 0);
    put_bytes(&w->out, PROFILE_SAMPLE, &message);
}

static tine_error *write_samples(writer *w)
{
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_query_sum(w->job->query, TINE_BY_THREAD, &buckets);
    find_locations(w);
    TINE_EACH (bucket, &buckets) {
        tine_error *err = tine_export_step(w->job, (size_t)(bucket - buckets.items), buckets.count);
        if (err)
            return err;
        size_t column = tine_export_column(w->job, bucket->point.event);
        if (column < w->job->events.count)
            write_sample(w, bucket, column);
        if (w->out.count >= CHUNK_BYTES)
            compress_out(w, Z_NO_FLUSH);
    }
    compress_out(w, Z_FINISH);
    return NULL;
}

// pprof takes the first mapping for the program.
static void write_program_mapping(writer *w)
{
    const tine_manifest *manifest = w->job->result->manifest;
    const tine_trace *trace = w->job->result->trace;
    for (uint32_t i = 1; manifest->command.count && i < trace->modules.count; i++)
        if (strcmp(tine_text_base_name(trace->modules.items[i].path),
                   tine_text_base_name(manifest->command.items[0])) == 0)
            write_mapping(w, (tine_module_id){i});
}

static tine_error *write_pprof(const tine_export_job *job)
{
    writer w = {.job = job};
    if (deflateInit2(&w.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, 8, Z_DEFAULT_STRATEGY))
        tine_memory_exhausted();
    write_head(&w);
    write_program_mapping(&w);
    tine_error *err = write_samples(&w);
    deflateEnd(&w.gzip);
    TINE_RELEASE(&w.out);
    TINE_RELEASE(&w.scratch);
    TINE_RELEASE(&w.locations);
    TINE_RELEASE(&w.steps);
    tine_strings_release(&w.strings);
    tine_map_release(&w.mappings);
    tine_map_release(&w.functions);
    return err;
}

const tine_exporter tine_exporter_pprof = {
    .name = "pprof",
    .summary = "a gzipped profile.proto, for pprof and for profile stores",
    .is_binary = true,
    .takes_events = true,
    .write = write_pprof,
};
