#include "interchange/perf/header.h"

#include "interchange/perf/records.h"

#include <inttypes.h>

enum {
    PIPE_HEADER_SIZE = 16,
    SECTION_SIZE = 16,
    FEATURE_WORDS = 4,
    MOST_EVENTS = 4096,
    BUILD_ID_ROOM = 20,
    BUILD_ID_HAS_SIZE = 1 << 15,
    UPDATE_NAME = 2,
};

enum feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU_NAME = 8,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_TOPOLOGY = 13,
    FEATURE_FOLDER = 24,
};

tine_perf_event *tine_perf_header_event(const tine_perf_header *header, uint64_t id)
{
    uint32_t position = tine_map_get(&header->event_positions, id, 0);
    return position ? &header->events.items[position - 1] : NULL;
}

// NULL, or what is wrong.
static const char *add_event(tine_perf_header *header, tine_cursor attr, tine_cursor ids)
{
    if (attr.failed || ids.failed || attr.size < PERF_ATTR_SIZE_VER0)
        return "an event is malformed";
    if (header->events.count == MOST_EVENTS)
        return tine_arena_format(&header->arena, "it has over %d events", MOST_EVENTS);
    tine_perf_event event = {0};
    memcpy(&event.attr, attr.data, TINE_MIN(attr.size, sizeof event.attr));
    TINE_PUSH(&header->events, event);
    while (tine_cursor_left(&ids) >= sizeof(uint64_t))
        tine_map_set(&header->event_positions, tine_cursor_le64(&ids), 0,
                     (uint32_t)header->events.count);
    return NULL;
}

// A size, and then text padded with NULs.
static const char *read_text(tine_perf_header *header, tine_cursor *c)
{
    tine_cursor text = tine_cursor_slice(c, tine_cursor_le32(c));
    return text.failed ? NULL : tine_arena_copy_bytes(&header->arena, text.data, text.size);
}

static void read_build_id(tine_perf_header *header, uint16_t misc, tine_cursor *c)
{
    tine_cursor_le32(c); // A pid, for a guest's.
    const uint8_t *id = tine_cursor_take(c, BUILD_ID_ROOM + 4);
    const char *path = tine_cursor_text(c);
    if (c->failed)
        return;
    size_t size = BUILD_ID_ROOM;
    if (misc & BUILD_ID_HAS_SIZE)
        size = TINE_MIN(size, id[BUILD_ID_ROOM]);
    else // An older perf pads a short one with zeros.
        while (size && memcmp(id + size - 4, "\0\0\0", 4) == 0)
            size -= 4;
    tine_string_id known = tine_strings_intern(&header->paths, path);
    TINE_EXTEND(&header->build_ids, known.index + 1);
    header->build_ids.items[known.index] =
        (tine_bytes){tine_arena_copy_bytes(&header->arena, id, size), size};
}

tine_bytes tine_perf_header_build_id(tine_perf_header *header, const char *path)
{
    tine_string_id known = tine_strings_intern(&header->paths, path);
    return known.index < header->build_ids.count ? header->build_ids.items[known.index]
                                                 : (tine_bytes){0};
}

static void read_build_ids(tine_perf_header *header, tine_cursor *c)
{
    while (tine_cursor_left(c)) {
        tine_cursor_le32(c);
        uint16_t misc = tine_cursor_le16(c);
        tine_cursor body =
            tine_cursor_slice(c, tine_cursor_le16(c) - (uint64_t)TINE_PERF_HEAD_SIZE);
        read_build_id(header, misc, &body);
    }
}

static void read_event_names(tine_perf_header *header, tine_cursor *c)
{
    uint32_t count = tine_cursor_le32(c), attr_size = tine_cursor_le32(c);
    for (uint32_t i = 0; i < count && !c->failed; i++) {
        tine_cursor_take(c, attr_size);
        uint32_t id_count = tine_cursor_le32(c);
        const char *name = read_text(header, c);
        tine_cursor ids = tine_cursor_slice(c, (uint64_t)id_count * sizeof(uint64_t));
        tine_perf_event *event = tine_perf_header_event(header, tine_cursor_le64(&ids));
        if (!event && i < header->events.count)
            event = &header->events.items[i];
        if (event && name && *name)
            event->name = name;
    }
}

// Two lists of siblings, as text; then, since perf 4.4, the core and package of each CPU.
static void read_topology(tine_perf_header *header, tine_cursor *c)
{
    for (int list = 0; list < 2; list++)
        for (uint32_t left = tine_cursor_le32(c); left && !c->failed; left--)
            tine_cursor_take(c, tine_cursor_le32(c));
    header->cpus.count = 0;
    for (uint32_t i = 0; i < TINE_MIN(header->cpu_count, (uint32_t)TINE_CPU_UNKNOWN) &&
                         tine_cursor_left(c) >= 2 * sizeof(uint32_t);
         i++) {
        uint32_t core = tine_cursor_le32(c), package = tine_cursor_le32(c);
        if (core != UINT32_MAX && package != UINT32_MAX)
            TINE_PUSH(&header->cpus, (tine_cpu){i, core, package});
    }
}

static void read_command(tine_perf_header *header, tine_cursor *c)
{
    header->command.count = 0;
    const char *word;
    for (uint32_t left = tine_cursor_le32(c); left && (word = read_text(header, c)); left--)
        TINE_PUSH(&header->command, word);
}

static void read_feature(tine_perf_header *header, uint64_t feature, tine_cursor *c)
{
    const char **texts[] = {[FEATURE_HOST] = &header->host,
                            [FEATURE_RELEASE] = &header->release,
                            [FEATURE_ARCH] = &header->arch,
                            [FEATURE_CPU_NAME] = &header->cpu_name};
    if (feature == FEATURE_FOLDER)
        header->is_folder = true;
    else if (!tine_cursor_left(c)) // perf writes a feature that it could not fill as empty.
        return;
    else if (feature < TINE_COUNT(texts) && texts[feature])
        *texts[feature] = read_text(header, c);
    else if (feature == FEATURE_BUILD_ID)
        read_build_ids(header, c);
    else if (feature == FEATURE_CPU_COUNT)
        header->cpu_count = tine_cursor_le32(c);
    else if (feature == FEATURE_COMMAND)
        read_command(header, c);
    else if (feature == FEATURE_EVENT_NAMES)
        read_event_names(header, c);
    else if (feature == FEATURE_TOPOLOGY)
        read_topology(header, c);
}

static const char *read_attr_record(tine_perf_header *header, tine_cursor *body)
{
    tine_cursor peek = *body;
    tine_cursor_le32(&peek);
    uint32_t size = tine_cursor_le32(&peek);
    tine_cursor attr = tine_cursor_slice(body, size ? size : PERF_ATTR_SIZE_VER0);
    return add_event(header, attr, *body);
}

const char *tine_perf_header_update(tine_perf_header *header, uint32_t type, uint16_t misc,
                                    tine_cursor *body)
{
    if (type == TINE_PERF_ATTR)
        return read_attr_record(header, body);
    if (type == TINE_PERF_BUILD_ID) {
        read_build_id(header, misc, body);
    } else if (type == TINE_PERF_FEATURE) {
        read_feature(header, tine_cursor_le64(body), body);
    } else if (type == TINE_PERF_EVENT_UPDATE && tine_cursor_le64(body) == UPDATE_NAME) {
        tine_perf_event *event = tine_perf_header_event(header, tine_cursor_le64(body));
        const char *name = tine_cursor_text(body);
        if (event && *name)
            event->name = tine_arena_copy(&header->arena, name);
    }
    return body->failed ? "a description of the recording is malformed" : NULL;
}

// Reads an offset and a size. Sections do not overlap, so together they are no larger than the
// file; `*room` holds a file to that, where it could otherwise name the same bytes without end.
static tine_cursor read_section(tine_cursor *c, tine_bytes input, uint64_t *room)
{
    tine_cursor whole = tine_cursor_over(input);
    tine_cursor_seek(&whole, tine_cursor_le64(c));
    uint64_t size = tine_cursor_le64(c);
    whole.failed |= c->failed || size > *room;
    *room -= whole.failed ? 0 : size;
    return tine_cursor_slice(&whole, size);
}

// Their table follows the records.
static tine_error *read_features(tine_perf_header *header, tine_bytes input, size_t at,
                                 const uint64_t *present)
{
    tine_cursor table = tine_cursor_over(input);
    tine_cursor_seek(&table, at);
    uint64_t room = input.size;
    for (unsigned feature = 0; feature < FEATURE_WORDS * 64; feature++) {
        if (!(present[feature / 64] >> feature % 64 & 1))
            continue;
        size_t entry = table.pos;
        tine_cursor section = read_section(&table, input, &room);
        if (section.failed)
            return tine_import_damage(entry,
                                      "the description of the recording is cut off, at "
                                      "part %u",
                                      feature);
        read_feature(header, feature, &section);
        if (section.failed)
            return tine_import_damage((size_t)(section.data - input.data) + section.pos,
                                      "part %u of the recording's description is malformed",
                                      feature);
    }
    return NULL;
}

static tine_error *read_file_form(tine_perf_header *header, tine_bytes input, tine_cursor *c,
                                  tine_perf_layout *out)
{
    uint64_t room = input.size, entry_size = tine_cursor_le64(c);
    tine_cursor entries = read_section(c, input, &room);
    uint64_t start = tine_cursor_le64(c), size = tine_cursor_le64(c), present[FEATURE_WORDS];
    tine_cursor_take(c, SECTION_SIZE);
    for (size_t i = 0; i < FEATURE_WORDS; i++)
        present[i] = tine_cursor_le64(c);
    if (c->failed || entries.failed || entry_size < SECTION_SIZE || start > input.size)
        return tine_import_damage(c->failed ? c->pos : PIPE_HEADER_SIZE,
                                  "the header is cut off or malformed");
    while (tine_cursor_left(&entries)) {
        size_t offset = (size_t)(entries.data - input.data) + entries.pos;
        tine_cursor attr = tine_cursor_slice(&entries, entry_size - SECTION_SIZE);
        const char *fault = add_event(header, attr, read_section(&entries, input, &room));
        if (fault)
            return tine_import_damage(offset, "%s", fault);
    }

    // perf fills in the size as it ends.
    bool is_cut = !size || size > input.size - start;
    *out = (tine_perf_layout){start, is_cut ? input.size : start + size, NULL};
    if (!is_cut)
        out->damage = read_features(header, input, out->end, present);
    else
        out->damage = tine_import_damage(input.size, size ? "it ends before its last record"
                                                          : "perf did not finish writing it");
    return NULL;
}

tine_error *tine_perf_header_read(tine_perf_header *header, tine_bytes input, tine_perf_layout *out)
{
    tine_cursor c = tine_cursor_over(input);
    const uint8_t *magic = tine_cursor_take(&c, 8);
    if (magic && (memcmp(magic, "2ELIFREP", 8) == 0 || memcmp(magic, "PERFFILE", 8) == 0))
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "it is from a big-endian machine or an ancient perf"),
            "fold it with perf script and stackcollapse-perf.pl, and import that");
    if (!magic || memcmp(magic, "PERFILE2", 8) != 0)
        return tine_import_damage(0, "it does not start with PERFILE2");
    if (tine_cursor_le64(&c) != PIPE_HEADER_SIZE)
        return read_file_form(header, input, &c, out);
    *out = (tine_perf_layout){PIPE_HEADER_SIZE, input.size, NULL};
    return NULL;
}

const char *tine_perf_header_event_name(tine_perf_header *header, const tine_perf_event *event)
{
    static const char *const names[][10] = {
        [PERF_TYPE_HARDWARE] = {"cycles", "instructions", "cache-references", "cache-misses",
                                "branches", "branch-misses", "bus-cycles",
                                "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"},
        [PERF_TYPE_SOFTWARE] = {"cpu-clock", "task-clock", "page-faults", "context-switches",
                                "cpu-migrations", "minor-faults", "major-faults",
                                "alignment-faults", "emulation-faults", "dummy"},
    };
    uint64_t config = event->attr.config;
    if (event->name)
        return event->name;
    if (event->attr.type < TINE_COUNT(names) && config < TINE_COUNT(names[0]))
        return names[event->attr.type][config];
    return tine_arena_format(&header->arena, "type-%" PRIu32 "/config=0x%" PRIx64 "/",
                             event->attr.type, config);
}

void tine_perf_header_release(tine_perf_header *header)
{
    TINE_RELEASE(&header->events);
    TINE_RELEASE(&header->command);
    TINE_RELEASE(&header->cpus);
    TINE_RELEASE(&header->build_ids);
    tine_map_release(&header->event_positions);
    tine_strings_release(&header->paths);
    tine_arena_release(&header->arena);
}
