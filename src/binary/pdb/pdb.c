// The streams that describe the whole binary.
#include "binary/pdb/state.h"

enum {
    INFO_STREAM = 1,
    DBI_STREAM = 3,
    NO_STREAM = 0xffff,
    NAMES_HEADER_SIZE = 12,
    NAME_LIMIT = 4096,
    MAP_ENTRY_SIZE = 8,
    RUN_LIMIT = 4096, // Entries of the map, to either side.
    PUBLIC_IS_CODE = 3,
};

#define FEATURE_FASTLINK 0x494e494du
#define CONTRIBUTIONS_2 (0xeffe0000u + 20140516)

// Places in the list of optional streams.
enum {
    FPO,
    TO_LINKED = 3,
    FROM_LINKED,
    SECTIONS,
    FRAME_DATA = 9,
    LINKED_SECTIONS,
    OPTIONAL_STREAMS,
};

static void skip_bit_vector(tine_cursor *c)
{
    tine_cursor_take(c, 4 * (uint64_t)tine_cursor_le32(c));
}

static bool read_info(tine_pdb *pdb)
{
    tine_cursor c = tine_pdb_cursor_at(tine_msf_read(&pdb->msf, INFO_STREAM), 8);
    pdb->identity.age = tine_cursor_le32(&c);
    const uint8_t *guid = tine_cursor_take(&c, sizeof pdb->identity.guid);
    if (!guid)
        return false;
    memcpy(pdb->identity.guid, guid, sizeof pdb->identity.guid);
    tine_bytes names = tine_pdb_take(&c, tine_cursor_le32(&c));
    uint32_t count = tine_cursor_le32(&c);
    tine_cursor_le32(&c);
    skip_bit_vector(&c);
    skip_bit_vector(&c);
    pdb->names_stream = UINT32_MAX;
    for (uint32_t i = 0; i < count && !c.failed; i++) {
        tine_cursor at = tine_pdb_cursor_at(names, tine_cursor_le32(&c));
        const uint8_t *name = tine_cursor_take(&at, sizeof "/names");
        uint32_t stream = tine_cursor_le32(&c);
        if (name && memcmp(name, "/names", sizeof "/names") == 0)
            pdb->names_stream = stream;
    }
    while (tine_cursor_left(&c) >= 4)
        pdb->is_fastlink |= tine_cursor_le32(&c) == FEATURE_FASTLINK;
    return true;
}

static uint32_t stream_number(tine_cursor *c)
{
    uint16_t number = tine_cursor_le16(c);
    return c->failed || number == NO_STREAM ? UINT32_MAX : number;
}

static void read_units(tine_pdb *pdb, tine_bytes list)
{
    TINE_AUTO_MAP taken = {0};
    for (tine_cursor c = tine_cursor_over(list); tine_cursor_left(&c);) {
        tine_cursor_take(&c, 34);
        tine_pdb_unit unit = {.stream = stream_number(&c)};
        unit.symbols_size = tine_cursor_le32(&c);
        unit.old_lines_size = tine_cursor_le32(&c);
        unit.lines_size = tine_cursor_le32(&c);
        tine_cursor_take(&c, 16);
        unit.name = tine_cursor_text(&c);
        tine_cursor_text(&c);
        pdb->is_damaged |=
            c.failed || (unit.stream != UINT32_MAX && unit.stream >= pdb->msf.streams.count);
        tine_cursor_take(&c, -c.pos & 3);
        // Were a stream shared, it would be indexed once for each unit.
        uint32_t fresh = (uint32_t)pdb->units.count + 1;
        if (tine_map_intern(&taken, unit.stream, 0, fresh) != fresh || unit.stream == UINT32_MAX)
            unit = (tine_pdb_unit){unit.name, .stream = UINT32_MAX};
        TINE_PUSH(&pdb->units, unit);
    }
}

static void read_optional_streams(tine_pdb *pdb, tine_bytes list)
{
    uint32_t streams[OPTIONAL_STREAMS];
    tine_cursor c = tine_cursor_over(list);
    for (size_t i = 0; i < OPTIONAL_STREAMS; i++)
        streams[i] = stream_number(&c);
    pdb->fpo_stream = streams[FPO];
    pdb->frame_data_stream = streams[FRAME_DATA];
    pdb->to_linked = tine_msf_read(&pdb->msf, streams[TO_LINKED]);
    pdb->from_linked = tine_msf_read(&pdb->msf, streams[FROM_LINKED]);
    tine_bytes sections = tine_msf_read(&pdb->msf, streams[SECTIONS]);
    tine_bytes linked = tine_msf_read(&pdb->msf, streams[LINKED_SECTIONS]);
    tine_pe_read_sections(sections, &pdb->sections);
    tine_pe_read_sections(linked.size ? linked : sections, &pdb->linked_sections);
}

static bool read_dbi(tine_pdb *pdb)
{
    tine_cursor c = tine_pdb_cursor_at(tine_msf_read(&pdb->msf, DBI_STREAM), 8);
    // Tools that edit a PDB raise its other age. This one stays the binary's.
    uint32_t age = tine_cursor_le32(&c);
    pdb->identity.age = age ? age : pdb->identity.age;
    tine_cursor_take(&c, 8);
    pdb->symbols_stream = stream_number(&c);
    tine_cursor_le16(&c);
    uint32_t units = tine_cursor_le32(&c), contributions = tine_cursor_le32(&c);
    uint64_t between = 0;
    for (size_t i = 0; i < 3; i++)
        between += tine_cursor_le32(&c);
    tine_cursor_le32(&c);
    uint32_t optional = tine_cursor_le32(&c);
    between += tine_cursor_le32(&c);
    tine_cursor_take(&c, 8);
    read_units(pdb, tine_pdb_take(&c, units));
    pdb->contribution_list = tine_pdb_take(&c, contributions);
    tine_cursor_take(&c, between);
    read_optional_streams(pdb, tine_pdb_take(&c, optional));
    return pdb->sections.count;
}

tine_pdb *tine_pdb_over(tine_bytes bytes)
{
    TINE_AUTO(tine_pdb) pdb = TINE_NEW(tine_pdb);
    if (!tine_msf_open(&pdb->msf, bytes) || !read_info(pdb))
        return NULL;
    pdb->is_damaged |= !read_dbi(pdb);
    return TINE_TAKE(pdb);
}

void tine_pdb_free(tine_pdb *pdb)
{
    if (!pdb)
        return;
    TINE_EACH (unit, &pdb->units)
        tine_pdb_unit_release(unit);
    TINE_RELEASE(&pdb->units);
    TINE_RELEASE(&pdb->sections);
    TINE_RELEASE(&pdb->linked_sections);
    TINE_RELEASE(&pdb->contributions);
    TINE_RELEASE(&pdb->frames);
    TINE_RELEASE(&pdb->framed_functions);
    TINE_RELEASE(&pdb->types.offsets);
    TINE_RELEASE(&pdb->ids.offsets);
    TINE_RELEASE(&pdb->fingerprints);
    TINE_RELEASE(&pdb->inlined);
    TINE_RELEASE(&pdb->answer.frames);
    tine_map_release(&pdb->unit_named);
    tine_map_release(&pdb->file_at);
    tine_map_release(&pdb->fingerprint_of);
    tine_map_release(&pdb->inlinees);
    tine_strings_release(&pdb->strings);
    tine_arena_release(&pdb->arena);
    tine_msf_release(&pdb->msf);
    free(pdb);
}

enum tine_file_outcome tine_pdb_judge(const tine_pdb *pdb, const tine_pe_identity *identity)
{
    if (memcmp(pdb->identity.guid, identity->guid, sizeof identity->guid) != 0 ||
        pdb->identity.age != identity->age)
        return TINE_OUTCOME_OTHER_BUILD;
    if (tine_pdb_is_damaged(pdb))
        return TINE_OUTCOME_CORRUPT;
    if (pdb->is_fastlink)
        return TINE_OUTCOME_FASTLINK;
    bool has_symbols = false;
    TINE_EACH (unit, &pdb->units) {
        if (unit->lines_size)
            return TINE_OUTCOME_USED;
        has_symbols |= unit->symbols_size;
    }
    return has_symbols ? TINE_OUTCOME_NO_LINES : TINE_OUTCOME_PUBLICS;
}

bool tine_pdb_is_damaged(const tine_pdb *pdb)
{
    return pdb->is_damaged || pdb->msf.is_damaged;
}

const tine_pe_sections *tine_pdb_sections(const tine_pdb *pdb)
{
    return &pdb->sections;
}

typedef struct {
    uint32_t from, to;
} map_entry;

static map_entry entry_of(tine_bytes map, size_t index)
{
    tine_cursor c = tine_pdb_cursor_at(map, index * MAP_ENTRY_SIZE);
    map_entry entry = {.from = tine_cursor_le32(&c)};
    entry.to = tine_cursor_le32(&c);
    return c.failed ? (map_entry){UINT32_MAX, 0} : entry;
}

// How many entries start at or before `rva`.
static size_t entries_up_to(tine_bytes map, uint32_t rva)
{
    return TINE_BISECT(at, 0, map.size / MAP_ENTRY_SIZE, entry_of(map, at).from <= rva);
}

static uint32_t translate(tine_bytes map, uint32_t rva)
{
    size_t count = entries_up_to(map, rva);
    map_entry entry = count ? entry_of(map, count - 1) : (map_entry){0};
    return entry.to ? entry.to + (rva - entry.from) : 0;
}

bool tine_pdb_is_rearranged(const tine_pdb *pdb)
{
    return pdb->to_linked.size;
}

uint32_t tine_pdb_to_linked(const tine_pdb *pdb, uint32_t rva)
{
    return tine_pdb_is_rearranged(pdb) ? translate(pdb->to_linked, rva) : rva;
}

uint32_t tine_pdb_from_linked(const tine_pdb *pdb, uint32_t linked)
{
    return tine_pdb_is_rearranged(pdb) ? translate(pdb->from_linked, linked) : linked;
}

// What a block of the map holds of `linked`. Empty if nothing.
static tine_pe_range share_of_block(tine_bytes map, size_t index, tine_pe_range linked)
{
    map_entry entry = entry_of(map, index);
    uint32_t next = entry_of(map, index + 1).from;
    uint64_t start = TINE_MAX(entry.to, linked.rva);
    uint64_t end =
        TINE_MIN((uint64_t)entry.to + (next - entry.from), (uint64_t)linked.rva + linked.size);
    if (!entry.to || next <= entry.from || start >= end)
        return (tine_pe_range){0};
    return (tine_pe_range){entry.from + (uint32_t)(start - entry.to), (uint32_t)(end - start)};
}

tine_pe_range tine_pdb_run(const tine_pdb *pdb, uint32_t rva, tine_pe_range linked)
{
    size_t count = entries_up_to(pdb->to_linked, rva);
    if (!count)
        return linked;
    tine_pe_range run = share_of_block(pdb->to_linked, count - 1, linked);
    for (size_t i = count - 1; i > 0 && count - i < RUN_LIMIT; i--) {
        tine_pe_range before = share_of_block(pdb->to_linked, i - 1, linked);
        if (!before.size || before.rva + before.size != run.rva)
            break;
        run = (tine_pe_range){before.rva, before.size + run.size};
    }
    for (size_t i = count; i - count < RUN_LIMIT; i++) {
        tine_pe_range after = share_of_block(pdb->to_linked, i, linked);
        if (!after.size || after.rva != run.rva + run.size)
            break;
        run.size += after.size;
    }
    return run;
}

uint32_t tine_pdb_rva(const tine_pdb *pdb, uint16_t section, uint32_t offset)
{
    if (!section || section > pdb->linked_sections.count)
        return 0;
    uint32_t start = pdb->linked_sections.items[section - 1].rva;
    return offset <= UINT32_MAX - start ? start + offset : 0;
}

static bool is_code(const tine_pdb *pdb, uint16_t section)
{
    return section && section <= pdb->linked_sections.count &&
           pdb->linked_sections.items[section - 1].is_code;
}

const char *tine_pdb_name(tine_pdb *pdb, uint32_t offset)
{
    tine_cursor c = tine_pdb_cursor_at(tine_msf_read(&pdb->msf, pdb->names_stream),
                                       (uint64_t)NAMES_HEADER_SIZE + offset);
    c = tine_cursor_slice(&c, TINE_MIN(tine_cursor_left(&c), NAME_LIMIT + 1));
    return tine_cursor_text(&c);
}

const char *tine_pdb_keep(tine_pdb *pdb, const char *text)
{
    TINE_AUTO_FREE char *cut = NULL;
    if (strnlen(text, NAME_LIMIT + 1) > NAME_LIMIT) {
        int size = NAME_LIMIT;
        while (size > NAME_LIMIT - 3 && (text[size] & 0xc0) == 0x80) // Inside a UTF-8 character.
            size--;
        cut = tine_format("%.*s...", size, text);
    }
    return tine_strings_get(&pdb->strings, tine_strings_intern(&pdb->strings, cut ? cut : text));
}

static const tine_span *find_contribution(tine_pdb *pdb, uint32_t rva)
{
    if (!pdb->has_contributions) {
        pdb->has_contributions = true;
        tine_cursor c = tine_cursor_over(pdb->contribution_list);
        size_t entry_size = tine_cursor_le32(&c) == CONTRIBUTIONS_2 ? 32 : 28;
        while (tine_cursor_left(&c) >= entry_size) {
            tine_cursor entry = tine_cursor_slice(&c, entry_size);
            uint16_t section = (uint16_t)tine_cursor_le32(&entry);
            uint64_t start = tine_pdb_rva(pdb, section, tine_cursor_le32(&entry));
            uint64_t end = start + tine_cursor_le32(&entry);
            end = TINE_MIN(end, UINT32_MAX);
            tine_cursor_le32(&entry);
            if (is_code(pdb, section))
                tine_spans_add(&pdb->contributions, start, end, tine_cursor_le16(&entry));
        }
        tine_spans_index(&pdb->contributions);
    }
    return tine_spans_find(&pdb->contributions, rva);
}

bool tine_pdb_contribution(tine_pdb *pdb, uint32_t rva, tine_pe_range *out)
{
    const tine_span *span = find_contribution(pdb, rva);
    if (span)
        *out = (tine_pe_range){(uint32_t)span->start, (uint32_t)(span->end - span->start)};
    return span;
}

tine_pdb_unit *tine_pdb_unit_at(tine_pdb *pdb, uint32_t rva)
{
    const tine_span *span = find_contribution(pdb, rva);
    return span && span->value < pdb->units.count ? &pdb->units.items[span->value] : NULL;
}

void tine_pdb_publics(tine_pdb *pdb, tine_pe_symbols *to)
{
    tine_cursor c = tine_cursor_over(tine_msf_read(&pdb->msf, pdb->symbols_stream));
    for (tine_pdb_record record; tine_pdb_next_record(&c, &record);) {
        if (record.kind != S_PUB32)
            continue;
        uint32_t flags = tine_cursor_le32(&record.body), offset = tine_cursor_le32(&record.body);
        uint16_t section = tine_cursor_le16(&record.body);
        const char *name = tine_cursor_text(&record.body);
        // An assembler's labels have no flags. Old linkers put strings and imports among the code.
        if (*name && is_code(pdb, section) &&
            ((flags & PUBLIC_IS_CODE) ||
             (strncmp(name, "??_C", 4) != 0 && *name != '.' && strncmp(name, "__imp_", 6) != 0)))
            TINE_PUSH(to, (tine_pe_symbol){tine_pdb_rva(pdb, section, offset), .name = name});
    }
    pdb->is_damaged |= c.failed;
}
