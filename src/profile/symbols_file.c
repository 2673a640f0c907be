// symbols.bin, which docs/symbols.md describes. Each encoder stands beside its decoder.
#include "profile/symbols_table.h"

#include "base/os/file.h"
#include "trace/chunk.h"
#include "trace/result_dir.h"

#include <zlib.h>

#define TAG "SYM1"

enum {
    LEVEL = 7,
    LOCATION_LIMIT = 1 << 26, // For one module.
};

// Like values stand together, which is what lets them compress.
enum column {
    ABOUT,
    TEXT,
    TEXT_IDS,
    STARTS,
    OFFSETS,
    BIASES,
    SHAPES,
    FUNCTIONS,
    FILES,
    LINES,
    COLUMNS
};

enum function_flag {
    IS_NAMED = 1 << 0,
    HAS_FULL_NAME = 1 << 1,
    HAS_START = 1 << 2,
};

// Text and functions are stored where they are first used. After that they are an id: 0 stands
// for "a new one follows", and 1 for the latest.
typedef struct {
    const tine_name_table *table;
    tine_buffer columns[COLUMNS];
    tine_map texts, functions;
    TINE_VEC(uint32_t) lines; // The last in each function.
} encoder;

typedef struct {
    tine_name_table *table;
    tine_cursor columns[COLUMNS];
    TINE_VEC(const char *) texts;
    TINE_VEC(uint32_t) lines;
} decoder;

// Writes the reference to the item `key`, and says whether the item itself must follow.
static bool put_reference(tine_buffer *to, tine_map *known, uint64_t key)
{
    uint32_t fresh = (uint32_t)known->count + 1, id = tine_map_intern(known, key, 0, fresh);
    tine_buffer_varint(to, fresh - id);
    return id == fresh;
}

static void put_text(encoder *e, const char *text)
{
    if (put_reference(&e->columns[TEXT_IDS], &e->texts, (uintptr_t)text))
        tine_buffer_text(&e->columns[TEXT], text);
}

static const char *get_text(decoder *d)
{
    size_t back = tine_cursor_below(&d->columns[TEXT_IDS], d->texts.count + 1);
    if (back)
        return d->texts.items[d->texts.count - back];
    const char *text = tine_keep_text(&d->table->strings, tine_cursor_text(&d->columns[TEXT]));
    TINE_PUSH(&d->texts, text);
    return text;
}

static bool has_failed(const decoder *d)
{
    bool failed = false;
    for (size_t i = 0; i < COLUMNS; i++)
        failed |= d->columns[i].failed;
    return failed;
}

static void put_about(encoder *e)
{
    const tine_module_symbols *about = &e->table->about;
    tine_buffer *to = &e->columns[ABOUT];
    tine_buffer_varint(to, about->status);
    tine_buffer_varint(to, about->has_kept_names);
    tine_buffer_varint(to, about->places.count);
    TINE_EACH (place, &about->places) {
        put_text(e, place->path);
        tine_buffer_varint(to, place->role);
        tine_buffer_varint(to, place->outcome);
    }
    tine_buffer_varint(to, about->segments.count);
    TINE_EACH (segment, &about->segments) {
        tine_buffer_varint(to, segment->offset);
        tine_buffer_varint(to, segment->size);
        tine_buffer_varint(to, segment->address);
    }
    tine_buffer_varint(to, about->sources.count);
    TINE_EACH (source, &about->sources) {
        put_text(e, source->file);
        put_text(e, source->path);
        tine_buffer_varint(to, source->fingerprint.kind);
        tine_buffer_le(to, source->fingerprint.value, 4);
    }
    tine_buffer_varint(to, e->table->sites.count);
    tine_buffer_blob(to, tine_buffer_bytes(&about->loops));
}

// Returns the number of sites.
static size_t get_about(decoder *d)
{
    tine_module_symbols *about = &d->table->about;
    tine_cursor *c = &d->columns[ABOUT];
    about->status = (enum tine_name_status)tine_cursor_below(c, TINE_NAME_STATUSES);
    about->has_kept_names = tine_cursor_varint(c) & 1;
    for (size_t left = tine_cursor_count(c); left && !has_failed(d); left--) {
        tine_place place = {.path = get_text(d)};
        place.role = (enum tine_file_role)tine_cursor_below(c, TINE_FILE_ROLES);
        place.outcome = (enum tine_file_outcome)tine_cursor_below(c, TINE_FILE_OUTCOMES);
        TINE_PUSH(&about->places, place);
    }
    for (size_t left = tine_cursor_count(c); left && !has_failed(d); left--) {
        tine_segment segment = {.offset = tine_cursor_varint(c)};
        segment.size = tine_cursor_varint(c);
        segment.address = tine_cursor_varint(c);
        TINE_PUSH(&about->segments, segment);
    }
    for (size_t left = tine_cursor_count(c); left && !has_failed(d); left--) {
        tine_source_print source = {.file = get_text(d)};
        source.path = get_text(d);
        source.fingerprint.kind =
            (enum tine_fingerprint_kind)tine_cursor_below(c, TINE_FINGERPRINT_KINDS);
        source.fingerprint.value = tine_cursor_le32(c);
        TINE_PUSH(&about->sources, source);
    }
    size_t site_count = tine_cursor_below(c, d->columns[OFFSETS].size + 1);
    tine_bytes loops = tine_cursor_blob(c);
    tine_buffer_append(&about->loops, loops.data, loops.size);
    return site_count;
}

static void put_function(encoder *e, tine_function_id id, uint64_t address)
{
    if (!put_reference(&e->columns[FUNCTIONS], &e->functions, id.index))
        return;
    const tine_function *function = &e->table->functions.items[id.index];
    bool has_full_name = function->full_name != function->name;
    tine_buffer_varint(&e->columns[ABOUT], function->is_named * IS_NAMED |
                                               has_full_name * HAS_FULL_NAME |
                                               (function->start != 0) * HAS_START);
    tine_buffer_text(&e->columns[TEXT], function->name);
    if (has_full_name)
        tine_buffer_text(&e->columns[TEXT], function->full_name);
    put_text(e, function->file);
    if (function->start)
        tine_buffer_zigzag(&e->columns[STARTS], address - function->start);
}

static tine_function_id get_function(decoder *d, uint64_t address)
{
    tine_name_table *table = d->table;
    size_t count = table->functions.count;
    size_t back = tine_cursor_below(&d->columns[FUNCTIONS], count + 1);
    if (back)
        return (tine_function_id){(uint32_t)(count - back)};
    uint64_t flags = tine_cursor_varint(&d->columns[ABOUT]);
    tine_function function = {.is_named = flags & IS_NAMED};
    function.name = tine_keep_text(&table->strings, tine_cursor_text(&d->columns[TEXT]));
    function.full_name = flags & HAS_FULL_NAME
                             ? tine_keep_text(&table->strings, tine_cursor_text(&d->columns[TEXT]))
                             : function.name;
    function.file = get_text(d);
    if (flags & HAS_START)
        function.start = address - tine_cursor_zigzag(&d->columns[STARTS]);
    TINE_PUSH(&table->functions, function);
    TINE_PUSH(&d->lines, 0);
    return (tine_function_id){(uint32_t)count};
}

static void put_line(encoder *e, const tine_location *location)
{
    bool is_elsewhere = location->file != e->table->functions.items[location->function.index].file;
    tine_buffer_varint(&e->columns[FILES], is_elsewhere);
    if (is_elsewhere)
        put_text(e, location->file);
    uint32_t *last = &e->lines.items[location->function.index];
    tine_buffer_zigzag(&e->columns[LINES], (uint64_t)location->line - *last);
    *last = location->line;
}

static tine_location get_line(decoder *d, tine_function_id function)
{
    tine_location location = {.function = function};
    location.file = tine_cursor_below(&d->columns[FILES], 2)
                        ? get_text(d)
                        : d->table->functions.items[function.index].file;
    uint32_t *last = &d->lines.items[function.index];
    location.line = *last += (uint32_t)tine_cursor_zigzag(&d->columns[LINES]);
    return location;
}

// Level 0 is the real function, which holds all the inlined ones.
static tine_location *at_level(const tine_name_table *table, const tine_site *site, uint32_t level)
{
    return &table->locations.items[site->symbols.first + site->symbols.count - 1 - level];
}

// A site mostly runs in the same functions as the one before it, and differs in the line of the
// last of those. So it says how many it shares, and gives lines from that last one on.
static void put_site(encoder *e, const tine_site *site, const tine_site *before)
{
    uint32_t count = site->symbols.count, shared = 0;
    while (shared < count && shared < before->symbols.count) {
        const tine_location *a = at_level(e->table, site, shared);
        const tine_location *b = at_level(e->table, before, shared);
        if (a->function.index != b->function.index)
            break;
        shared++;
        if (a->line != b->line || a->file != b->file)
            break;
    }
    uint64_t step = site->offset - before->offset;
    tine_buffer_varint(&e->columns[OFFSETS], step);
    tine_buffer_zigzag(&e->columns[BIASES], site->symbols.address - before->symbols.address - step);
    tine_buffer_varint(&e->columns[SHAPES], shared);
    tine_buffer_varint(&e->columns[SHAPES], count - shared);
    for (uint32_t level = shared ? shared - 1 : 0; level < count; level++) {
        const tine_location *location = at_level(e->table, site, level);
        if (level >= shared)
            put_function(e, location->function, site->symbols.address);
        put_line(e, location);
    }
}

static tine_site get_site(decoder *d, const tine_site *before)
{
    tine_name_table *table = d->table;
    uint64_t step = tine_cursor_varint(&d->columns[OFFSETS]);
    tine_site site = {.offset = before->offset + step};
    site.symbols.address = before->symbols.address + step + tine_cursor_zigzag(&d->columns[BIASES]);
    tine_cursor *shapes = &d->columns[SHAPES];
    uint32_t shared = (uint32_t)tine_cursor_below(shapes, before->symbols.count + 1);
    uint32_t count = shared + (uint32_t)tine_cursor_below(shapes, TINE_INLINE_LIMIT + 1 - shared);
    if ((table->sites.count && site.offset <= before->offset) ||
        table->locations.count > LOCATION_LIMIT)
        shapes->failed = true;
    site.symbols.first = (uint32_t)table->locations.count;
    site.symbols.count = count;
    TINE_EXTEND(&table->locations, table->locations.count + count);
    for (uint32_t level = 0; level < count; level++) {
        tine_location *location = at_level(table, &site, level);
        if (level < shared)
            *location = *at_level(table, before, level);
        else
            location->function = get_function(d, site.symbols.address);
        if (level + 1 >= shared)
            *location = get_line(d, location->function);
    }
    return site;
}

static void put_table(const tine_name_table *table, tine_buffer *columns)
{
    encoder e = {.table = table};
    TINE_EXTEND(&e.lines, table->functions.count + 1);
    put_about(&e);
    const tine_site *before = &(tine_site){0};
    TINE_EACH (site, &table->sites) {
        put_site(&e, site, before);
        before = site;
    }
    TINE_EACH (site, &table->sites)
        tine_buffer_le(&e.columns[ABOUT], site->symbols.marks, 1);
    tine_name_table_put_variables(table, &e.columns[ABOUT]);
    for (size_t i = 0; i < COLUMNS; i++) {
        tine_buffer_blob(&columns[i], tine_buffer_bytes(&e.columns[i]));
        TINE_RELEASE(&e.columns[i]);
    }
    tine_map_release(&e.texts);
    tine_map_release(&e.functions);
    TINE_RELEASE(&e.lines);
}

// Without a `table`, only moves past one.
static bool get_table(tine_cursor *columns, tine_name_table *table)
{
    decoder d = {.table = table};
    for (size_t i = 0; i < COLUMNS; i++)
        d.columns[i] = tine_cursor_slice(&columns[i], tine_cursor_varint(&columns[i]));
    tine_site site = {0};
    for (size_t left = table ? get_about(&d) : 0; left && !has_failed(&d); left--) {
        site = get_site(&d, &site);
        TINE_PUSH(&table->sites, site);
    }
    for (size_t i = 0; table && i < table->sites.count && tine_cursor_left(&d.columns[ABOUT]); i++)
        table->sites.items[i].symbols.marks = tine_cursor_u8(&d.columns[ABOUT]);
    if (table)
        tine_name_table_get_variables(table, &d.columns[ABOUT]);
    TINE_RELEASE(&d.texts);
    TINE_RELEASE(&d.lines);
    return !has_failed(&d);
}

// Keeps the symbols of one result from being taken for another's.
static uint32_t identity(const tine_module *module)
{
    TINE_AUTO_BUFFER facts = {0};
    tine_buffer_text(&facts, module->path);
    tine_buffer_blob(&facts, module->build_id);
    tine_buffer_varint(&facts, module->file_size);
    tine_buffer_varint(&facts, module->modified);
    return (uint32_t)crc32_z(0, facts.items, facts.count);
}

void tine_name_tables_encode(const tine_name_tables *tables, const tine_trace *trace,
                             tine_buffer *to)
{
    tine_buffer columns[COLUMNS] = {0};
    TINE_AUTO_BUFFER index = {0};
    for (size_t id = 0; id < tables->count; id++) {
        if (!tables->items[id].sites.count && !tables->items[id].about.variables.count)
            continue;
        tine_buffer_varint(&index, id);
        tine_buffer_le(&index, identity(&trace->modules.items[id]), 4);
        put_table(&tables->items[id], columns);
    }
    tine_buffer_blob(to, tine_buffer_bytes(&index));
    for (size_t i = 0; i < COLUMNS; i++) {
        tine_buffer_blob(to, tine_buffer_bytes(&columns[i]));
        TINE_RELEASE(&columns[i]);
    }
}

bool tine_name_tables_decode(tine_bytes bytes, const tine_trace *trace, tine_name_tables *tables)
{
    tine_cursor c = tine_cursor_over(bytes), columns[COLUMNS];
    tine_cursor index = tine_cursor_slice(&c, tine_cursor_varint(&c));
    for (size_t i = 0; i < COLUMNS; i++)
        columns[i] = tine_cursor_slice(&c, tine_cursor_varint(&c));
    bool is_sound = !c.failed;
    for (uint64_t least = 0; is_sound && tine_cursor_left(&index);) {
        uint64_t id = tine_cursor_below(&index, UINT32_MAX);
        uint32_t stored = tine_cursor_le32(&index);
        bool is_same = id < tables->count && stored == identity(&trace->modules.items[id]);
        is_sound =
            !index.failed && id >= least && get_table(columns, is_same ? &tables->items[id] : NULL);
        least = id + 1;
    }
    for (size_t id = 0; !is_sound && id < tables->count; id++)
        tine_name_table_release(&tables->items[id]);
    return is_sound;
}

tine_error *tine_name_tables_read(const char *dir, const tine_trace *trace,
                                  tine_name_tables *tables)
{
    TINE_EXTEND(tables, trace->modules.count);
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_SYMBOLS_FILE);
    if (tine_file_examine(path).kind == TINE_FILE_MISSING)
        return NULL;
    TINE_AUTO_BUFFER stored = {0};
    tine_error *err = tine_file_read(path, TINE_CHUNK_LIMIT, &stored);
    if (err)
        return err;
    TINE_AUTO_CODEC codec = {0};
    TINE_AUTO_BUFFER payload = {0};
    tine_cursor input = tine_cursor_over(tine_buffer_bytes(&stored));
    if (tine_chunk_unpack(&codec, TAG, &input, &payload) == TINE_CHUNK_WHOLE &&
        tine_name_tables_decode(tine_buffer_bytes(&payload), trace, tables))
        return NULL;
    return tine_error_new(TINE_CORRUPT, "%s is damaged", path);
}

tine_error *tine_name_tables_write(const char *dir, const tine_trace *trace,
                                   const tine_name_tables *tables)
{
    TINE_AUTO_BUFFER payload = {0};
    tine_name_tables_encode(tables, trace, &payload);
    if (payload.count > TINE_CHUNK_LIMIT)
        return tine_error_new(TINE_LIMIT, "the names of %s take more than %zu MB", dir,
                              TINE_CHUNK_LIMIT >> 20);
    TINE_AUTO_CODEC codec = {0};
    TINE_AUTO_BUFFER chunk = {0};
    tine_chunk_pack(&codec, TAG, LEVEL, tine_buffer_bytes(&payload), &chunk);
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_SYMBOLS_FILE);
    bool is_local = tine_result_dir_is_local(dir);
    tine_error *err = tine_file_replace(path, tine_buffer_bytes(&chunk));
    if (!err && is_local)
        tine_result_dir_claim(dir);
    return err;
}
