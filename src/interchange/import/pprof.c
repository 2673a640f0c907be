// Each type of value becomes an event. A location keeps the names that the file gives it; one that
// has only an address is named from its binary, as a collected frame is.
#include "base/os/clock.h"
#include "interchange/import/pprof_message.h"
#include "interchange/import/totals.h"

#include <ctype.h>
#include <inttypes.h>
#include <time.h>

enum {
    MOST_TYPES = TINE_MOST_PPROF_TYPES,
    MOST_LINES = 1024, // Of one location.
    MOST_BUILD_ID_BYTES = 64,
    SNIFFED_FIELDS = 2
};

typedef struct {
    tine_event_id event; // None for the count of samples.
    uint64_t scale;
    bool is_cpu_time;
} value_type;

typedef struct {
    size_t first, count; // In the reader's `location_frames`. No count until it has been read.
    const char *outermost;
} location;

typedef struct {
    bool is_read;
    tine_scalars scalars;
    tine_module_id named, file; // Each is made when it is first needed.
} mapping;

typedef struct {
    tine_totals_reader totals;
    tine_writer *writer;
    tine_pprof profile;
    bool is_whole;        // Else a sample may name what was lost.
    bool has_long_chains; // Of inlined calls, which were cut.
    value_type types[MOST_TYPES];
    size_t count_type; // The one that counts samples; MOST_TYPES if none does.

    // By position, where 0 stands for one that the file lacks.
    TINE_VEC(location) locations;
    TINE_VEC(mapping) mappings;
    TINE_VEC(tine_scalars) functions;
    tine_frame_list location_frames, frames;
    tine_map processes, threads;
    TINE_VEC(uint64_t) ids, values;
} reader;

static bool recognizes(tine_bytes input)
{
    tine_cursor c = tine_cursor_over(input);
    tine_wire_field field;
    for (int i = 0; i < SNIFFED_FIELDS; i++) {
        if (!tine_wire_next(&c, &field) || field.number > PROFILE_DEFAULT_TYPE)
            return false;
        bool is_message = field.number <= PROFILE_STRING || field.number == PROFILE_PERIOD_TYPE;
        if (field.wire != (is_message ? WIRE_BYTES : WIRE_VARINT))
            return false;
    }
    // Every profile has an empty string, or a value that is all zeros or small.
    for (size_t i = 0; i < input.size; i++)
        if (input.data[i] < '\t')
            return true;
    return false;
}

static void add_event(reader *r, size_t index)
{
    static const struct {
        const char *name;
        enum tine_unit unit;
        uint64_t scale;
    } units[] = {{"nanoseconds", TINE_UNIT_NANOSECONDS, 1},
                 {"microseconds", TINE_UNIT_NANOSECONDS, TINE_MICROSECOND},
                 {"milliseconds", TINE_UNIT_NANOSECONDS, TINE_MILLISECOND},
                 {"seconds", TINE_UNIT_NANOSECONDS, TINE_SECOND},
                 {"bytes", TINE_UNIT_BYTES, 1}};
    tine_scalars type = tine_message_scalars(r->profile.sample_types.items[index]);
    const char *name = tine_pprof_text(&r->profile, type.of[VALUE_TYPE_NAME]);
    tine_event event = {.name = *name ? name : "[Unknown]", .unit = TINE_UNIT_EVENTS};
    uint64_t scale = 1;
    for (size_t i = 0; i < TINE_COUNT(units); i++) {
        if (strcmp(units[i].name, tine_pprof_text(&r->profile, type.of[VALUE_TYPE_UNIT])) == 0) {
            event.unit = units[i].unit;
            scale = units[i].scale;
        }
    }
    tine_scalars period = tine_message_scalars(r->profile.period_type);
    if (memcmp(&period, &type, sizeof type) == 0)
        event.period = r->profile.scalars.of[PROFILE_PERIOD] * scale;
    bool is_cpu_time = event.unit == TINE_UNIT_NANOSECONDS && strcmp(name, "cpu") == 0;
    r->types[index] = (value_type){tine_writer_event(r->writer, &event), scale, is_cpu_time};
}

// The type that pprof would show comes first, which makes it the main event.
static void add_events(reader *r)
{
    size_t count = r->profile.sample_types.count, shown = count - 1;
    r->count_type = MOST_TYPES;
    for (size_t i = 0; i < count; i++) {
        uint64_t name = tine_message_scalars(r->profile.sample_types.items[i]).of[VALUE_TYPE_NAME];
        if (name && name == r->profile.scalars.of[PROFILE_DEFAULT_TYPE])
            shown = i;
        if (strcmp(tine_pprof_text(&r->profile, name), "samples") == 0)
            r->count_type = i;
    }
    for (size_t i = 0; i < count; i++)
        if ((shown + i) % count != r->count_type || count == 1)
            add_event(r, (shown + i) % count);
}

static mapping *find_mapping(reader *r, uint64_t id)
{
    uint32_t position = tine_map_get(&r->profile.mappings.positions, id, 0);
    mapping *found = &r->mappings.items[position];
    if (position && !found->is_read)
        found->scalars = tine_message_scalars(r->profile.mappings.messages.items[position - 1]);
    found->is_read = true;
    return found;
}

static tine_module_id add_module(reader *r, const mapping *from, enum tine_module_kind kind)
{
    const char *digits = tine_pprof_text(&r->profile, from->scalars.of[MAPPING_BUILD_ID]);
    uint8_t build_id[MOST_BUILD_ID_BYTES];
    size_t size = 0;
    for (; size < sizeof build_id && isxdigit((uint8_t)digits[0]) && isxdigit((uint8_t)digits[1]);
         digits += 2)
        build_id[size++] = (uint8_t)strtoul((char[]){digits[0], digits[1], 0}, NULL, 16);
    tine_module module = {.kind = kind,
                          .path = tine_pprof_text(&r->profile, from->scalars.of[MAPPING_FILE]),
                          .build_id = {build_id, *digits ? 0 : size}};
    return tine_writer_module(r->writer, &module);
}

static tine_frame_id address_frame(reader *r, mapping *in, uint64_t address)
{
    if (!*tine_pprof_text(&r->profile, in->scalars.of[MAPPING_FILE]))
        return tine_writer_frame(r->writer, (tine_frame){.offset = address});
    if (!in->file.index)
        in->file = add_module(r, in, TINE_MODULE_FILE);
    uint64_t offset = address - in->scalars.of[MAPPING_START] + in->scalars.of[MAPPING_OFFSET];
    return tine_writer_frame(r->writer, (tine_frame){.offset = offset, .module = in->file});
}

static void add_line(reader *r, mapping *in, tine_bytes message, location *to)
{
    tine_scalars line = tine_message_scalars(message);
    const tine_scalars *function =
        &r->functions
             .items[tine_map_get(&r->profile.functions.positions, line.of[LINE_FUNCTION], 0)];
    const char *name = tine_pprof_text(&r->profile, function->of[FUNCTION_NAME]);
    if (!*name && !*(name = tine_pprof_text(&r->profile, function->of[FUNCTION_SYSTEM_NAME])))
        return;
    if (!in->named.index)
        in->named = add_module(r, in, TINE_MODULE_NAMED);
    uint32_t number = line.of[LINE_NUMBER] <= INT32_MAX ? (uint32_t)line.of[LINE_NUMBER] : 0;
    TINE_PUSH(&r->location_frames,
              tine_totals_frame(&r->totals, in->named, name,
                                tine_pprof_text(&r->profile, function->of[FUNCTION_FILE]), number));
    to->count++;
    to->outermost = name;
}

static const location *location_at(reader *r, uint32_t position)
{
    location *found = &r->locations.items[position];
    if (found->count)
        return found;
    *found = (location){.first = r->location_frames.count, .outermost = ""};
    tine_bytes message =
        position ? r->profile.locations.messages.items[position - 1] : (tine_bytes){0};
    tine_scalars scalars = tine_message_scalars(message);
    mapping *in = find_mapping(r, scalars.of[LOCATION_MAPPING]);
    tine_cursor c = tine_cursor_over(message);
    for (tine_wire_field field; tine_wire_next(&c, &field);) {
        if (field.number == LOCATION_LINE && found->count < MOST_LINES)
            add_line(r, in, field.bytes, found);
        else if (field.number == LOCATION_LINE)
            r->has_long_chains = true;
    }
    if (!found->count) {
        TINE_PUSH(&r->location_frames, address_frame(r, in, scalars.of[LOCATION_ADDRESS]));
        found->count = 1;
    }
    return found;
}

// The labels that tine's own export writes. Names are indexes of strings.
typedef struct {
    uint32_t process_name, pid, thread_name, tid;
} task;

static void read_label(const reader *r, tine_bytes message, task *to)
{
    tine_scalars label = tine_message_scalars(message);
    const char *key = tine_pprof_text(&r->profile, label.of[LABEL_KEY]);
    if (strcmp(key, "process") == 0)
        to->process_name = (uint32_t)label.of[LABEL_TEXT];
    else if (strcmp(key, "thread") == 0)
        to->thread_name = (uint32_t)label.of[LABEL_TEXT];
    else if (strcmp(key, "pid") == 0)
        to->pid = (uint32_t)label.of[LABEL_NUMBER];
    else if (strcmp(key, "tid") == 0)
        to->tid = (uint32_t)label.of[LABEL_NUMBER];
}

static tine_thread_id find_thread(reader *r, const task *t)
{
    if (!t->process_name && !t->pid && !t->thread_name && !t->tid)
        return (tine_thread_id){0};
    tine_process_id process = {tine_map_get(&r->processes, t->process_name, t->pid)};
    if (!process.index) {
        tine_process record = {.pid = t->pid,
                               .name = tine_pprof_text(&r->profile, t->process_name)};
        process = tine_writer_process(r->writer, &record);
        tine_map_set(&r->processes, t->process_name, t->pid, process.index);
    }
    uint64_t key = (uint64_t)process.index << 32 | t->thread_name;
    tine_thread_id thread = {tine_map_get(&r->threads, key, t->tid)};
    if (!thread.index) {
        tine_thread record = {t->tid, process, tine_pprof_text(&r->profile, t->thread_name)};
        thread = tine_writer_thread(r->writer, &record);
        tine_map_set(&r->threads, key, t->tid, thread.index);
    }
    return thread;
}

// Fills the reader's ids and values, each of which may be packed or not.
static bool split_sample(reader *r, tine_bytes message, task *labels)
{
    r->ids.count = r->values.count = 0;
    tine_cursor c = tine_cursor_over(message);
    for (tine_wire_field field; tine_wire_next(&c, &field);) {
        if (field.number == SAMPLE_LABEL)
            read_label(r, field.bytes, labels);
        if (field.number != SAMPLE_LOCATION && field.number != SAMPLE_VALUE)
            continue;
        tine_cursor packed = tine_cursor_over(field.bytes);
        for (bool is_single = field.wire != WIRE_BYTES; is_single || tine_cursor_left(&packed);
             is_single = false) {
            uint64_t number = is_single ? field.value : tine_cursor_varint(&packed);
            // One past a limit is enough to refuse the sample.
            if (field.number == SAMPLE_VALUE && r->values.count <= MOST_TYPES)
                TINE_PUSH(&r->values, number);
            else if (field.number == SAMPLE_LOCATION && r->ids.count <= TINE_IMPORT_DEPTH_LIMIT)
                TINE_PUSH(&r->ids, number);
        }
        c.failed |= packed.failed;
    }
    return !c.failed && r->values.count == r->profile.sample_types.count;
}

static tine_error *read_stack(reader *r, size_t offset, tine_total_place *out)
{
    const char *outermost = "";
    r->frames.count = 0;
    TINE_EACH (id, &r->ids) {
        uint32_t position = tine_map_get(&r->profile.locations.positions, *id, 0);
        if (!position && r->is_whole)
            return tine_import_damage(
                offset, "a sample names location %" PRIu64 ", which the file lacks", *id);
        const location *found = location_at(r, position);
        if (r->frames.count + found->count > TINE_IMPORT_DEPTH_LIMIT)
            return tine_import_damage(offset, "a stack has over %d frames",
                                      TINE_IMPORT_DEPTH_LIMIT);
        for (size_t i = 0; i < found->count; i++)
            TINE_PUSH(&r->frames, r->location_frames.items[found->first + i]);
        outermost = found->outermost;
    }
    *out = tine_totals_place(&r->totals, &r->frames, outermost);
    return NULL;
}

static tine_error *read_sample(reader *r, tine_bytes message, size_t offset)
{
    task labels = {0};
    if (!split_sample(r, message, &labels))
        return tine_import_damage(offset, "a sample is malformed, or lacks a value for each type");
    tine_total_place place = {0};
    tine_error *err = read_stack(r, offset, &place);
    if (err)
        return err;
    place.thread = find_thread(r, &labels);
    for (size_t i = 0; i < r->values.count; i++) {
        const value_type *type = &r->types[i];
        if (r->values.items[i] > INT64_MAX)
            return tine_error_remedy(
                tine_error_new(TINE_UNSUPPORTED, "the sample at offset %zu is negative", offset),
                "if this is a difference of two profiles, import each and run: tine compare");
        tine_total total = {.event = type->event, .is_cpu_time = type->is_cpu_time};
        total.samples = r->count_type < r->values.count ? r->values.items[r->count_type] : 0;
        if (type->event.index &&
            (__builtin_mul_overflow(r->values.items[i], type->scale, &total.weight) ||
             !tine_totals_add(&r->totals, &place, &total)))
            return tine_import_damage(offset, "the values add up to over 2^63");
    }
    return NULL;
}

static void describe_run(const reader *r, tine_import_job *job)
{
    uint64_t duration = r->profile.scalars.of[PROFILE_DURATION];
    job->totals.elapsed = duration <= INT64_MAX ? duration : 0;
    time_t started = (time_t)(r->profile.scalars.of[PROFILE_TIME] / TINE_SECOND);
    const struct tm *parts = started ? gmtime(&started) : NULL;
    char text[32];
    if (parts && strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", parts))
        job->manifest->started = tine_arena_copy(&job->manifest->arena, text);
}

static tine_error *read_samples(reader *r, tine_import_job *job)
{
    const tine_pprof *profile = &r->profile;
    if (!profile->sample_types.count || profile->sample_types.count > MOST_TYPES)
        return tine_import_damage(0, "it must have from 1 to %d types of value, and has %s",
                                  MOST_TYPES, profile->sample_types.count ? "more" : "none");
    add_events(r);
    describe_run(r, job);
    TINE_EXTEND(&r->locations, profile->locations.messages.count + 1);
    TINE_EXTEND(&r->mappings, profile->mappings.messages.count + 1);
    TINE_EXTEND(&r->functions, 1);
    TINE_EACH (message, &profile->functions.messages)
        TINE_PUSH(&r->functions, tine_message_scalars(*message));
    TINE_EACH (message, &profile->samples) {
        size_t offset = (size_t)(message->data - job->input.data);
        tine_error *err = tine_progress_step(job->progress, "importing", offset, job->input.size);
        if (err || (err = read_sample(r, *message, offset)))
            return err;
    }
    // A file that is cut between two fields reads as a shorter one, but for what it then lacks.
    return profile->strings.count
               ? NULL
               : tine_import_damage(job->input.size, "it ends before its strings");
}

static tine_error *read_pprof(tine_import_job *job)
{
    reader r = {.totals.job = job, .writer = job->writer};
    TINE_AUTO(tine_error) damage = tine_pprof_parse(job->input, &r.profile);
    r.is_whole = !damage && r.profile.strings.count;
    tine_error *err = read_samples(&r, job);
    if (damage &&
        (!err || (err->code == TINE_CORRUPT && !r.totals.weight) || !r.profile.strings.count)) {
        tine_error_free(err);
        err = TINE_TAKE(damage);
    }
    if (r.has_long_chains) {
        TINE_AUTO_FREE char *text = tine_format("Some imported locations have over %d inlined "
                                                "functions, so the outer ones are left out.",
                                                MOST_LINES);
        tine_writer_note(job->writer, &(tine_note){.text = text});
    }
    tine_totals_finish(&r.totals);
    tine_pprof_release(&r.profile);
    tine_map_release(&r.processes);
    tine_map_release(&r.threads);
    TINE_RELEASE(&r.locations);
    TINE_RELEASE(&r.mappings);
    TINE_RELEASE(&r.functions);
    TINE_RELEASE(&r.location_frames);
    TINE_RELEASE(&r.frames);
    TINE_RELEASE(&r.ids);
    TINE_RELEASE(&r.values);
    return err;
}

const tine_importer tine_importer_pprof = {
    .name = "pprof",
    .summary = "a profile.proto, as Go and many profile stores write",
    .recognizes = recognizes,
    .read = read_pprof,
};
