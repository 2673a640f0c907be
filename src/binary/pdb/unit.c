// One object file's functions and lines.
#include "binary/pdb/state.h"

// The kinds of subsection that follow a unit's symbols.
enum {
    LINES = 0xf2,
    CHECKSUMS = 0xf4,
    DEFINITIONS = 0xf6,
    IMPORTS = 0xf7,
    EXPORTS = 0xf8,
};

enum {
    LANGUAGE_CPP = 1,
    LINE_MASK = 0xffffff,
    // What a debugger is to step over, or into.
    HIDDEN_LINE = 0xfeefee,
    OTHER_HIDDEN_LINE = 0xf00f00,
};

static uint32_t read_address(const tine_pdb *pdb, tine_cursor *c)
{
    uint32_t offset = tine_cursor_le32(c);
    return tine_pdb_rva(pdb, tine_cursor_le16(c), offset);
}

// Two offsets, and then their two sections.
static void read_two_addresses(const tine_pdb *pdb, tine_cursor *c, tine_pdb_piece *piece)
{
    uint32_t own = tine_cursor_le32(c), other = tine_cursor_le32(c);
    piece->range.rva = tine_pdb_rva(pdb, tine_cursor_le16(c), own);
    piece->target = tine_pdb_rva(pdb, tine_cursor_le16(c), other);
}

static bool read_piece(const tine_pdb *pdb, tine_pdb_record *record, tine_pdb_piece *out)
{
    tine_cursor *c = &record->body;
    switch (record->kind) {
    case S_LPROC32:
    case S_GPROC32:
    case S_LPROC32_ID:
    case S_GPROC32_ID:
        *out = (tine_pdb_piece){TINE_PDB_FUNCTION, .has_id = record->kind >= S_LPROC32_ID};
        tine_cursor_le32(c);
        out->body_end = tine_cursor_le32(c);
        tine_cursor_le32(c);
        out->range.size = tine_cursor_le32(c);
        tine_cursor_take(c, 8);
        out->type = tine_cursor_le32(c);
        out->range.rva = read_address(pdb, c);
        break;
    case S_THUNK32:
        *out = (tine_pdb_piece){.kind = TINE_PDB_THUNK};
        tine_cursor_take(c, 12);
        out->range.rva = read_address(pdb, c);
        out->range.size = tine_cursor_le16(c);
        break;
    case S_TRAMPOLINE:
        *out = (tine_pdb_piece){.kind = TINE_PDB_TRAMPOLINE};
        out->range.size = tine_cursor_le32(c) >> 16;
        read_two_addresses(pdb, c, out);
        return !c->failed;
    case S_SEPCODE:
        *out = (tine_pdb_piece){.kind = TINE_PDB_SEPARATED};
        tine_cursor_take(c, 8);
        out->range.size = (uint32_t)tine_cursor_le64(c);
        read_two_addresses(pdb, c, out);
        return !c->failed;
    default:
        return false;
    }
    tine_cursor_u8(c);
    out->name = tine_cursor_text(c);
    return !c->failed;
}

static void add_piece(tine_pdb_unit *unit, tine_pdb_piece piece)
{
    uint32_t start = piece.range.rva, index = (uint32_t)unit->pieces.count;
    piece.range.size = TINE_MIN(piece.range.size, UINT32_MAX - start);
    tine_spans_add(&unit->piece_ranges, start, start + piece.range.size, index);
    if (piece.kind == TINE_PDB_FUNCTION)
        tine_map_intern(&unit->piece_at, start, 0, index + 1);
    if (piece.kind == TINE_PDB_SEPARATED) {
        uint32_t number = tine_map_get(&unit->separated, piece.target, 0) + 1;
        tine_map_set(&unit->separated, piece.target, 0, number);
        tine_map_set(&unit->separated, piece.target, number, start);
    }
    TINE_PUSH(&unit->pieces, piece);
}

static void read_symbols(tine_pdb *pdb, tine_pdb_unit *unit)
{
    tine_cursor c = tine_pdb_cursor_at(unit->symbols, TINE_MIN(unit->symbols.size, 4));
    size_t last = 0; // The function before, counting from 1.
    for (tine_pdb_record record; tine_pdb_next_record(&c, &record);) {
        tine_pdb_piece piece;
        if (record.kind == S_COMPILE2 || record.kind == S_COMPILE3)
            unit->is_cpp = tine_cursor_u8(&record.body) == LANGUAGE_CPP;
        if (!read_piece(pdb, &record, &piece) || !piece.range.rva)
            continue;
        piece.body = (uint32_t)c.pos;
        // No record is then read for two functions, whatever ends they claim.
        if (piece.kind == TINE_PDB_FUNCTION && last)
            unit->pieces.items[last - 1].body_end =
                TINE_MIN(unit->pieces.items[last - 1].body_end, piece.body);
        add_piece(unit, piece);
        last = piece.kind == TINE_PDB_FUNCTION ? unit->pieces.count : last;
    }
    pdb->is_damaged |= c.failed;
    tine_spans_index(&unit->piece_ranges);
}

static int by_address(const void *left, const void *right)
{
    const tine_pdb_line *a = left, *b = right;
    return a->rva != b->rva ? TINE_ORDER(a->rva, b->rva) : TINE_ORDER(a->order, b->order);
}

static void read_lines(const tine_pdb *pdb, tine_pdb_unit *unit, tine_cursor *c)
{
    uint32_t start = read_address(pdb, c);
    tine_cursor_le16(c);
    uint32_t size = tine_cursor_le32(c);
    size_t first = unit->lines.count;
    bool is_sorted = true;
    for (uint32_t last = 0; start && tine_cursor_left(c);) {
        uint32_t file = tine_cursor_le32(c), count = tine_cursor_le32(c);
        tine_cursor block = tine_cursor_slice(c, (uint64_t)tine_cursor_le32(c) - 12);
        for (; count && tine_cursor_left(&block) >= 8; count--) {
            uint32_t rva = start + tine_cursor_le32(&block);
            uint32_t line = tine_cursor_le32(&block) & LINE_MASK;
            line = line == HIDDEN_LINE || line == OTHER_HIDDEN_LINE ? 0 : line;
            is_sorted &= rva >= last;
            last = rva;
            TINE_PUSH(&unit->lines,
                      (tine_pdb_line){rva, (uint32_t)unit->lines.count, {file, line}});
        }
    }
    size_t count = unit->lines.count - first;
    if (!is_sorted)
        qsort(unit->lines.items + first, count, sizeof *unit->lines.items, by_address);
    if (count)
        tine_spans_add(&unit->line_ranges, start, (uint64_t)start + size,
                       (uint64_t)first << 32 | count);
}

static void read_definitions(tine_pdb_unit *unit, tine_cursor *c)
{
    bool lists_files = tine_cursor_le32(c);
    while (tine_cursor_left(c)) {
        uint32_t inlinee = tine_cursor_le32(c), file = tine_cursor_le32(c);
        TINE_PUSH(&unit->definitions, (tine_pdb_place){file, tine_cursor_le32(c)});
        tine_map_intern(&unit->definition_of, inlinee, 0, (uint32_t)unit->definitions.count);
        if (lists_files)
            tine_cursor_take(c, 4 * (uint64_t)tine_cursor_le32(c));
    }
}

static void read_imports(tine_pdb_unit *unit, tine_cursor *c)
{
    while (tine_cursor_left(c)) {
        size_t start = c->pos;
        tine_cursor_le32(c);
        if (tine_cursor_take(c, 4 * (uint64_t)tine_cursor_le32(c)))
            TINE_PUSH(&unit->imports, (tine_bytes){c->data + start, c->pos - start});
    }
}

static void read_exports(tine_pdb_unit *unit, tine_cursor *c)
{
    while (tine_cursor_left(c)) {
        uint32_t own = tine_cursor_le32(c), shared = tine_cursor_le32(c);
        if (shared)
            tine_map_set(&unit->exports, own, 0, shared);
    }
}

void tine_pdb_unit_read(tine_pdb *pdb, tine_pdb_unit *unit)
{
    if (unit->is_read)
        return;
    unit->is_read = true;
    tine_cursor stream = tine_cursor_over(tine_msf_read(&pdb->msf, unit->stream));
    unit->symbols = tine_pdb_take(&stream, unit->symbols_size);
    tine_cursor_take(&stream, unit->old_lines_size);
    read_symbols(pdb, unit);
    tine_cursor c = tine_cursor_slice(&stream, unit->lines_size);
    while (tine_cursor_left(&c)) {
        uint32_t kind = tine_cursor_le32(&c);
        tine_cursor part = tine_cursor_slice(&c, tine_cursor_le32(&c));
        tine_cursor_take(&c, TINE_MIN(-c.pos & 3, tine_cursor_left(&c)));
        if (kind == LINES)
            read_lines(pdb, unit, &part);
        else if (kind == CHECKSUMS)
            unit->checksums = (tine_bytes){part.data, part.size};
        else if (kind == DEFINITIONS)
            read_definitions(unit, &part);
        else if (kind == IMPORTS)
            read_imports(unit, &part);
        else if (kind == EXPORTS)
            read_exports(unit, &part);
        pdb->is_damaged |= part.failed;
    }
    pdb->is_damaged |= c.failed;
    tine_spans_index(&unit->line_ranges);
}

void tine_pdb_unit_release(tine_pdb_unit *unit)
{
    TINE_EACH (piece, &unit->pieces)
        tine_pdb_inlining_free(piece->inlining);
    TINE_RELEASE(&unit->pieces);
    TINE_RELEASE(&unit->piece_ranges);
    TINE_RELEASE(&unit->lines);
    TINE_RELEASE(&unit->line_ranges);
    TINE_RELEASE(&unit->definitions);
    TINE_RELEASE(&unit->imports);
    tine_map_release(&unit->piece_at);
    tine_map_release(&unit->separated);
    tine_map_release(&unit->definition_of);
    tine_map_release(&unit->exports);
}

static void add_fingerprint(tine_pdb *pdb, uint32_t file, tine_cursor *c)
{
    static const enum tine_fingerprint_kind kinds[] = {TINE_FINGERPRINT_NONE, TINE_FINGERPRINT_MD5,
                                                       TINE_FINGERPRINT_SHA1,
                                                       TINE_FINGERPRINT_SHA256};
    uint8_t size = tine_cursor_u8(c), kind = tine_cursor_u8(c);
    uint32_t value = tine_cursor_le32(c);
    if (c->failed || size < 4 || !kind || kind >= TINE_COUNT(kinds))
        return;
    TINE_PUSH(&pdb->fingerprints, (tine_fingerprint){kinds[kind], value});
    tine_map_intern(&pdb->fingerprint_of, file, 0, (uint32_t)pdb->fingerprints.count);
}

const char *tine_pdb_unit_file(tine_pdb *pdb, const tine_pdb_unit *unit, uint32_t file)
{
    tine_cursor c = tine_pdb_cursor_at(unit->checksums, file);
    uint32_t name = tine_cursor_le32(&c);
    tine_string_id id = {c.failed ? 0 : tine_map_get(&pdb->file_at, name, 0)};
    if (!id.index && !c.failed) {
        id = tine_strings_intern(&pdb->strings, tine_pdb_name(pdb, name));
        if (id.index) {
            tine_map_set(&pdb->file_at, name, 0, id.index);
            add_fingerprint(pdb, id.index, &c);
        }
    }
    return tine_strings_get(&pdb->strings, id);
}

tine_fingerprint tine_pdb_fingerprint(tine_pdb *pdb, const char *file)
{
    uint32_t id = tine_strings_intern(&pdb->strings, file).index;
    uint32_t number = tine_map_get(&pdb->fingerprint_of, id, 0);
    return number ? pdb->fingerprints.items[number - 1] : (tine_fingerprint){0};
}

tine_pdb_place tine_pdb_unit_definition(const tine_pdb_unit *unit, uint32_t inlinee)
{
    uint32_t number = tine_map_get(&unit->definition_of, inlinee, 0);
    return number ? unit->definitions.items[number - 1] : (tine_pdb_place){UINT32_MAX, 0};
}

static tine_pdb_frame frame_of(tine_pdb *pdb, const tine_pdb_unit *unit, const tine_pdb_line *line)
{
    return (tine_pdb_frame){NULL, tine_pdb_unit_file(pdb, unit, line->place.file),
                            line->place.line};
}

// The line that holds `rva`, or with `wants_first` the first one of the run that does.
static tine_pdb_frame find_line(tine_pdb *pdb, const tine_pdb_unit *unit, uint32_t rva,
                                bool wants_first)
{
    const tine_span *span = tine_spans_find(&unit->line_ranges, rva);
    const tine_pdb_line *lines = span ? unit->lines.items + (span->value >> 32) : NULL;
    size_t count = span ? (uint32_t)span->value : 0;
    size_t low = TINE_BISECT(at, 0, count, lines[at].rva < (uint64_t)rva + !wants_first);
    if (wants_first ? low == count : !low)
        return (tine_pdb_frame){.file = ""};
    return frame_of(pdb, unit, &lines[low - !wants_first]);
}

static tine_pdb_function *function_of(tine_pdb *pdb, const tine_pdb_unit *unit,
                                      tine_pdb_piece *piece)
{
    if (!piece->function) {
        TINE_AUTO_BUFFER unused = {0};
        uint32_t type = !unit->is_cpp   ? 0
                        : piece->has_id ? tine_pdb_put_id(pdb, piece->type, &unused)
                                        : piece->type;
        tine_pdb_frame first = find_line(pdb, unit, piece->range.rva, true);
        piece->function = tine_pdb_new_function(pdb, piece->name, type, first.file, first.line);
    }
    return piece->function;
}

const tine_pdb_answer *tine_pdb_lookup(tine_pdb *pdb, uint32_t rva)
{
    tine_pdb_answer *answer = &pdb->answer;
    *answer = (tine_pdb_answer){.frames = {answer->frames.items, 0, answer->frames.capacity}};
    tine_pdb_unit *unit = tine_pdb_unit_at(pdb, rva);
    if (!unit) {
        TINE_PUSH(&answer->frames, (tine_pdb_frame){.file = ""});
        return answer;
    }
    tine_pdb_unit_read(pdb, unit);
    tine_pdb_frame outer = find_line(pdb, unit, rva, false);
    const tine_span *span = tine_spans_find(&unit->piece_ranges, rva);
    tine_pdb_piece *piece = span ? &unit->pieces.items[span->value] : NULL, *whole = piece;
    if (piece && piece->kind == TINE_PDB_SEPARATED) {
        uint32_t number = tine_map_get(&unit->piece_at, piece->target, 0);
        whole = number ? &unit->pieces.items[number - 1] : NULL;
    }
    if (whole) {
        answer->kind = piece->kind;
        answer->range = piece->range;
        answer->target = piece->target;
    }
    if (whole && whole->name) {
        outer.function = function_of(pdb, unit, whole);
        tine_pdb_add_inlined(pdb, unit, whole, rva);
    }
    TINE_PUSH(&answer->frames, outer);
    return answer;
}
