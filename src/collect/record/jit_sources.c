// Files are read and never mapped: their writer may shorten them at any moment.
#include "collect/record/jit_sources.h"

#include <unistd.h>

enum {
    CHUNK = 1 << 20, // Also the longest line of a map.
    TAIL = 256,
};

void tine_jit_source_release(tine_jit_source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    TINE_RELEASE(&source->entries);
    TINE_RELEASE(&source->scratch);
    TINE_RELEASE(&source->tail);
    tine_strings_release(&source->names);
    tine_map_release(&source->known);
    *source = (tine_jit_source){.fd = -1};
}

static tine_bytes read_at(int fd, uint64_t offset, size_t size, tine_buffer *to)
{
    to->count = 0;
    TINE_RESERVE(to, size);
    ssize_t got = pread(fd, to->items, size, (off_t)offset);
    to->count = got > 0 ? (size_t)got : 0;
    return tine_buffer_bytes(to);
}

static void count_bad(tine_jit_source *source, uint64_t offset)
{
    if (!source->bad_count++)
        source->first_bad = offset;
}

static void add_entry(tine_jit_source *source, uint64_t key, tine_jit_entry entry)
{
    source->is_over_limit |= source->entries.count >= TINE_JIT_ENTRY_LIMIT;
    if (source->is_over_limit)
        return;
    TINE_PUSH(&source->entries, entry);
    tine_map_set(&source->known, key, 0, (uint32_t)source->entries.count);
}

void tine_jit_map_skip(tine_jit_source *map, uint64_t size)
{
    map->offset = size;
    read_at(map->fd, size - TINE_MIN(size, TAIL), TINE_MIN(size, TAIL), &map->tail);
}

static void restart_if_rewritten(tine_jit_source *map)
{
    tine_bytes now =
        read_at(map->fd, map->offset - map->tail.count, map->tail.count, &map->scratch);
    if (now.size == map->tail.count && (!now.size || !memcmp(now.data, map->tail.items, now.size)))
        return;
    map->offset = 0;
    map->is_in_long_line = false;
    map->rewritten = map->entries.count;
}

static void take_line(tine_jit_source *map, tine_bytes text, uint64_t since)
{
    tine_map_line line;
    enum tine_map_line_kind kind = tine_jit_parse_map_line(text, &line);
    if (kind == TINE_MAP_LINE_BAD)
        count_bad(map, map->offset);
    if (kind != TINE_MAP_LINE_CODE)
        return;
    tine_jit_entry entry = {line.start, line.size, since,
                            .name = tine_strings_intern_bytes(
                                &map->names, (const char *)line.name.data, line.name.size)};
    // Java writes its whole map afresh each time that it is asked.
    uint32_t number = tine_map_get(&map->known, line.start, 0);
    const tine_jit_entry *old =
        number && number <= map->rewritten ? &map->entries.items[number - 1] : NULL;
    if (!old || old->size != entry.size || old->name.index != entry.name.index)
        add_entry(map, line.start, entry);
}

// Returns whether it got any further.
static bool read_lines(tine_jit_source *map, tine_jit_growth growth, bool is_final)
{
    uint64_t before = map->offset;
    tine_bytes left =
        read_at(map->fd, before, TINE_MIN(growth.size - before, CHUNK), &map->scratch);
    while (left.size) {
        const uint8_t *end = memchr(left.data, '\n', left.size);
        bool is_too_long = !end && left.size == CHUNK;
        if (!end && !is_too_long && !(is_final && map->offset + left.size == growth.size))
            break;
        size_t size = end ? (size_t)(end - left.data) + 1 : left.size;
        if (is_too_long && !map->is_in_long_line)
            count_bad(map, map->offset);
        else if (!map->is_in_long_line)
            take_line(map, (tine_bytes){left.data, size}, growth.time);
        map->is_in_long_line = is_too_long;
        map->offset += size;
        left = (tine_bytes){left.data + size, left.size - size};
    }
    return map->offset != before;
}

void tine_jit_map_read(tine_jit_source *map, const tine_jit_growths *growths, bool is_final)
{
    if (map->fd < 0 || !growths->count)
        return;
    restart_if_rewritten(map);
    const tine_jit_growth *last = &growths->items[growths->count - 1];
    map->is_over_limit |= last->size > TINE_JIT_MAP_LIMIT;
    TINE_EACH (growth, growths)
        while (map->offset < growth->size && !map->is_over_limit &&
               read_lines(map, *growth, is_final && growth == last))
            continue;
    tine_jit_map_skip(map, map->offset);
}

static void take_record(tine_jit_source *dump, const tine_dump_record *record, uint64_t since)
{
    uint32_t moved =
        record->kind == TINE_DUMP_MOVE ? tine_map_get(&dump->known, record->index, 0) : 0;
    tine_jit_entry entry = {record->start, record->size, since, .load_at = dump->offset};
    if (record->kind == TINE_DUMP_LINES) {
        dump->lines_at = dump->offset;
        dump->lines_for = record->start;
    } else if (record->kind == TINE_DUMP_LOAD) {
        entry.lines_at = dump->lines_for == record->start ? dump->lines_at : 0;
        dump->lines_at = 0;
        add_entry(dump, record->index, entry);
    } else if (moved) {
        entry.load_at = dump->entries.items[moved - 1].load_at;
        entry.lines_at = dump->entries.items[moved - 1].lines_at;
        add_entry(dump, record->index, entry);
    }
}

// The size of the record that `bytes` start with; 0 if they do not say, or if it cannot be right.
static size_t record_size(tine_jit_source *dump, tine_bytes bytes)
{
    if (bytes.size < TINE_DUMP_PREFIX_SIZE)
        return 0;
    size_t size = tine_jit_dump_record_size(bytes);
    dump->is_broken |= size < TINE_DUMP_PREFIX_SIZE || size > TINE_JIT_RECORD_LIMIT;
    return dump->is_broken ? 0 : size;
}

static bool read_header(tine_jit_source *dump)
{
    tine_bytes bytes = read_at(dump->fd, 0, TINE_DUMP_HEADER_SIZE, &dump->scratch);
    if (bytes.size < TINE_DUMP_HEADER_SIZE)
        return false;
    dump->is_broken = !tine_jit_parse_dump_header(bytes, &dump->header);
    dump->offset = dump->is_broken ? 0 : dump->header.size;
    return !dump->is_broken;
}

void tine_jit_dump_read(tine_jit_source *dump, uint64_t guess, uint64_t now)
{
    if (dump->fd < 0 || dump->is_broken || (!dump->offset && !read_header(dump)))
        return;
    for (size_t wanted = CHUNK, size = 0; !dump->is_broken && !dump->is_over_limit;
         wanted = TINE_MAX(size, (size_t)CHUNK)) {
        tine_bytes left = read_at(dump->fd, dump->offset, wanted, &dump->scratch);
        bool is_at_end = left.size < wanted;
        while ((size = record_size(dump, left)) && size <= left.size) {
            tine_dump_record record;
            if (!tine_jit_parse_dump_record((tine_bytes){left.data, size}, &record))
                count_bad(dump, dump->offset);
            else
                take_record(dump, &record,
                            dump->header.has_own_clock || record.time > now ? guess : record.time);
            dump->offset += size;
            left = (tine_bytes){left.data + size, left.size - size};
        }
        if (is_at_end)
            break;
    }
}

static bool fetch(tine_jit_source *dump, uint64_t offset, enum tine_dump_kind kind,
                  tine_dump_record *out)
{
    size_t size =
        tine_jit_dump_record_size(read_at(dump->fd, offset, TINE_DUMP_PREFIX_SIZE, &dump->scratch));
    return size <= TINE_JIT_RECORD_LIMIT &&
           tine_jit_parse_dump_record(read_at(dump->fd, offset, size, &dump->scratch), out) &&
           out->kind == kind;
}

static tine_bytes keep(tine_arena *arena, tine_bytes bytes)
{
    return (tine_bytes){tine_arena_copy_bytes(arena, bytes.data, bytes.size), bytes.size};
}

bool tine_jit_source_describe(tine_jit_source *source, const tine_jit_entry *entry,
                              tine_arena *arena, tine_given_name *out)
{
    *out = (tine_given_name){.offset = entry->start,
                             .size = entry->size,
                             .name = tine_strings_get(&source->names, entry->name)};
    tine_dump_record record;
    if (entry->load_at && fetch(source, entry->load_at, TINE_DUMP_LOAD, &record)) {
        out->name = tine_arena_copy(arena, record.name);
        out->code = keep(arena, record.body);
    }
    if (entry->lines_at && fetch(source, entry->lines_at, TINE_DUMP_LINES, &record)) {
        TINE_AUTO_BUFFER lines = {0};
        tine_bytes file = tine_jit_convert_lines(&source->header, &record, out->name, &lines);
        out->file = (const char *)keep(arena, file).data;
        out->lines = keep(arena, tine_buffer_bytes(&lines));
    }
    return *out->name;
}
