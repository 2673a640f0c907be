// The functions that were inlined in one function, and the lines of their code.
#include "binary/binary.h"
#include "binary/pdb/state.h"
#include "binary/windows_path.h"

// The instructions that describe a site's code. The others set columns, and have one operand.
enum {
    END,
    SET_OFFSET,
    SET_PART,
    ADVANCE,
    SET_LENGTH,
    SET_FILE,
    ADVANCE_LINE,
    ADVANCE_BOTH = 11,
    ADVANCE_WITH_LENGTH,
};

#define IMPORTED 0x80000000u

static uint32_t read_number(tine_cursor *c)
{
    uint32_t value = tine_cursor_u8(c);
    size_t more = value < 0x80 ? 0 : value < 0xc0 ? 1 : 3;
    for (value &= more == 0 ? 0x7f : more == 1 ? 0x3f : 0x1f; more; more--)
        value = value << 8 | tine_cursor_u8(c);
    return value;
}

static uint32_t signed_step(uint32_t code)
{
    return code & 1 ? 0 - (code >> 1) : code >> 1;
}

typedef struct {
    tine_pdb_inlining *inlining;
    tine_spans *level;
    uint32_t site;
    uint64_t base, offset;
    tine_pdb_place place;
    bool has_lines; // Lines are steps from the definition's, so they need that.
    bool is_open;
    uint64_t open_start;
} site_reader;

static void close_line(site_reader *r, uint64_t end)
{
    if (r->is_open && r->base)
        tine_spans_add(r->level, r->open_start, end, r->inlining->lines.count - 1);
    r->is_open = false;
}

static void open_line(site_reader *r, uint32_t step)
{
    r->offset += step;
    close_line(r, r->base + r->offset);
    TINE_PUSH(&r->inlining->lines,
              (tine_pdb_site_line){r->site, {r->place.file, r->has_lines ? r->place.line : 0}});
    r->is_open = true;
    r->open_start = r->base + r->offset;
}

static void read_site_lines(site_reader *r, const tine_pdb_unit *unit, uint32_t function,
                            tine_cursor *c)
{
    for (uint32_t code; tine_cursor_left(c) && (code = read_number(c)) != END;) {
        uint32_t operand = read_number(c);
        switch (code) {
        case SET_OFFSET:
            r->offset = operand;
            break;
        case SET_PART:
            r->is_open = false;
            r->base = operand ? tine_map_get(&unit->separated, function, operand) : function;
            r->offset = 0;
            break;
        case ADVANCE:
            open_line(r, operand);
            break;
        case SET_LENGTH:
            r->offset += operand;
            close_line(r, r->base + r->offset);
            break;
        case SET_FILE:
            r->place.file = operand;
            break;
        case ADVANCE_LINE:
            r->place.line += signed_step(operand);
            break;
        case ADVANCE_BOTH:
            r->place.line += signed_step(operand >> 4);
            open_line(r, operand & 15);
            break;
        case ADVANCE_WITH_LENGTH: // The next step counts from this line's start, and not its end.
            open_line(r, read_number(c));
            close_line(r, r->open_start + operand);
            break;
        default:
            break;
        }
    }
}

static tine_pdb_inlining *read_inlining(const tine_pdb_unit *unit, const tine_pdb_piece *piece)
{
    tine_pdb_inlining *inlining = TINE_NEW(tine_pdb_inlining);
    tine_cursor c = tine_pdb_cursor_at(unit->symbols, piece->body);
    uint32_t caller = 0, depth = 0, deepest_kept = 0;
    for (tine_pdb_record record; c.pos < piece->body_end && tine_pdb_next_record(&c, &record);) {
        if (record.kind == S_INLINESITE_END && caller) {
            caller = inlining->sites.items[caller - 1].caller;
            depth--;
        }
        if (record.kind != S_INLINESITE && record.kind != S_INLINESITE2)
            continue;
        tine_cursor_take(&record.body, 8);
        uint32_t inlinee = tine_cursor_le32(&record.body);
        tine_cursor_take(&record.body, record.kind == S_INLINESITE2 ? 4 : 0);
        TINE_PUSH(&inlining->sites, (tine_pdb_site){caller, .inlinee = inlinee});
        caller = (uint32_t)inlining->sites.count;
        // The last level has the code of all that are deeper, to show where a chain is cut.
        uint32_t level = TINE_MIN(depth + 1, (uint32_t)TINE_INLINE_LIMIT);
        deepest_kept = ++depth == level ? caller : deepest_kept;
        TINE_EXTEND(&inlining->levels, level);
        site_reader r = {inlining, &inlining->levels.items[level - 1], deepest_kept,
                         piece->range.rva, .place = tine_pdb_unit_definition(unit, inlinee)};
        r.has_lines = r.place.file != UINT32_MAX;
        read_site_lines(&r, unit, piece->range.rva, &record.body);
    }
    TINE_EACH (level, &inlining->levels)
        tine_spans_index(level);
    return inlining;
}

void tine_pdb_inlining_free(tine_pdb_inlining *inlining)
{
    if (!inlining)
        return;
    TINE_EACH (level, &inlining->levels)
        TINE_RELEASE(level);
    TINE_RELEASE(&inlining->levels);
    TINE_RELEASE(&inlining->sites);
    TINE_RELEASE(&inlining->lines);
    free(inlining);
}

static uint32_t folded_id(tine_pdb *pdb, const char *text)
{
    TINE_AUTO_FREE char *folded = tine_windows_folded(text);
    return tine_strings_intern(&pdb->strings, folded).index;
}

// With link-time code generation, an id may be one of another unit's. 0 if it cannot be found.
static uint32_t shared_id(tine_pdb *pdb, const tine_pdb_unit *unit, uint32_t id)
{
    if (!(id & IMPORTED))
        return id;
    size_t list = (id & ~IMPORTED) >> 20;
    if (list >= unit->imports.count)
        return 0;
    for (size_t i = pdb->unit_named.count ? 0 : pdb->units.count; i > 0; i--)
        tine_map_set(&pdb->unit_named, folded_id(pdb, pdb->units.items[i - 1].name), 0,
                     (uint32_t)i);
    tine_cursor c = tine_cursor_over(unit->imports.items[list]);
    const char *name = tine_pdb_name(pdb, tine_cursor_le32(&c));
    uint32_t number = tine_map_get(&pdb->unit_named, folded_id(pdb, name), 0);
    tine_cursor_seek(&c, 8 + 4 * (id & 0xfffff));
    uint32_t own = tine_cursor_le32(&c);
    if (!number || c.failed)
        return 0;
    tine_pdb_unit_read(pdb, &pdb->units.items[number - 1]);
    return tine_map_get(&pdb->units.items[number - 1].exports, own, 0);
}

// Static functions of one name and type share an id, so the file counts too.
static tine_pdb_function *inlined_function(tine_pdb *pdb, const tine_pdb_unit *unit,
                                           uint32_t inlinee)
{
    tine_pdb_place place = tine_pdb_unit_definition(unit, inlinee);
    const char *file = tine_pdb_unit_file(pdb, unit, place.file);
    uint32_t id = shared_id(pdb, unit, inlinee), fresh = (uint32_t)pdb->inlined.count + 1;
    uint32_t number = tine_map_intern(&pdb->inlinees, (uintptr_t)file, id, fresh);
    if (number == fresh) {
        TINE_AUTO_BUFFER name = {0};
        uint32_t type = tine_pdb_put_id(pdb, id, &name);
        TINE_PUSH(&pdb->inlined, tine_pdb_new_function(pdb, tine_buffer_string(&name),
                                                       unit->is_cpp ? type : 0, file, place.line));
    }
    return pdb->inlined.items[number - 1];
}

void tine_pdb_add_inlined(tine_pdb *pdb, tine_pdb_unit *unit, tine_pdb_piece *piece, uint32_t rva)
{
    if (!piece->inlining)
        piece->inlining = read_inlining(unit, piece);
    tine_pdb_inlining *inlining = piece->inlining;
    uint32_t number = 0;
    for (size_t depth = inlining->levels.count; depth > 0; depth--) {
        const tine_span *span = tine_spans_find(&inlining->levels.items[depth - 1], rva);
        const tine_pdb_site_line *line = span ? &inlining->lines.items[span->value] : NULL;
        number = number || !line ? number : line->site;
        if (!number)
            continue;
        tine_pdb_site *site = &inlining->sites.items[number - 1];
        if (!site->function)
            site->function = inlined_function(pdb, unit, site->inlinee);
        if (depth == TINE_INLINE_LIMIT) {
            if (!pdb->cut_marker)
                pdb->cut_marker = tine_pdb_new_function(pdb, TINE_DEEPER_INLINED, 0, NULL, 0);
            TINE_PUSH(&pdb->answer.frames, (tine_pdb_frame){.function = pdb->cut_marker});
            number = inlining->sites.items[site->caller - 1].caller;
            depth--; // It stands for its caller too, to leave room for the function itself.
            continue;
        }
        // A site need not cover all the code of those within it. It then has no line there.
        tine_pdb_frame frame = {site->function, .file = site->function->file};
        if (line && line->site == number)
            frame = (tine_pdb_frame){
                site->function, tine_pdb_unit_file(pdb, unit, line->place.file), line->place.line};
        TINE_PUSH(&pdb->answer.frames, frame);
        number = site->caller;
    }
}
