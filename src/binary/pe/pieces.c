// Names and bounds for code that no debug information describes: from public symbols, the COFF
// symbol table, exports and unwind tables.
#include "binary/pe/module.h"

#include "base/text.h"
#include "binary/code/x86.h"

enum {
    COFF_SYMBOL_SIZE = 18,
    COFF_FUNCTION = 0x20,
    COFF_EXTERNAL = 2,
    NAME_LIMIT = 12 << 10,
    JUMP = 0xe9,
    JUMP_SIZE = 5,
    IMPORT_JUMP = 0x25ff,
    IMPORT_JUMP_SIZE = 6,
    PART_LIMIT = 256,      // Entries of .pdata, to either side.
    REACH_LIMIT = 64 << 10 // Bytes.
};

// Exports come first: of a function's aliases, that is the one which callers write.
enum {
    RANK_EXPORT,
    RANK_FUNCTION,
    RANK_LABEL,
    RANK_ORDINAL
};

static bool is_rearranged(const tine_pe_module *m)
{
    return m->files.pdb && tine_pdb_is_rearranged(m->files.pdb);
}

static uint32_t to_linked(const tine_pe_module *m, uint32_t rva)
{
    return m->files.pdb ? tine_pdb_to_linked(m->files.pdb, rva) : rva;
}

const char *tine_pe_undecorated(tine_pe_module *m, const char *symbol, bool has_prefix)
{
    if (*symbol == '?')
        return symbol;
    const char *at = strrchr(symbol, '@');
    bool has_count = at && at > symbol && at[1] && !at[1 + strspn(at + 1, "0123456789")];
    // __vectorcall alone puts nothing in front, and doubles the @.
    bool is_vector = has_count && at[-1] == '@';
    bool is_x86 = m->base.module->arch == TINE_ARCH_X86;
    const char *start = symbol + (is_x86 && !is_vector && (has_prefix || has_count) &&
                                  (*symbol == '_' || *symbol == '@'));
    const char *end = has_count ? at - is_vector : symbol + strlen(symbol);
    if (end <= start)
        return symbol;
    return has_count ? tine_arena_copy_bytes(&m->arena, start, (size_t)(end - start)) : start;
}

static bool is_code(const tine_pe *pe, uint32_t rva)
{
    const tine_pe_section *section = tine_pe_section_at(pe, rva);
    return section && section->is_code;
}

static bool is_jump(const tine_pe *pe, uint32_t rva, uint32_t *target)
{
    tine_cursor c = tine_cursor_over(tine_pe_bytes(pe, rva));
    bool is_one = tine_cursor_u8(&c) == JUMP;
    *target = rva + JUMP_SIZE + tine_cursor_le32(&c);
    return is_one && !c.failed && is_code(pe, *target);
}

// Where the jump at `rva` leads if it is one of incremental linking's; else `rva`.
// The table has its jumps back to back, where functions that only jump would be padded.
static uint32_t skip_thunk(const tine_pe_module *m, uint32_t rva)
{
    const tine_pe *pe = m->files.pe;
    uint32_t target, other;
    tine_pe_function function;
    return pe && is_jump(pe, rva, &target) && !tine_pe_find_function(pe, rva, &function) &&
                   (is_jump(pe, rva + JUMP_SIZE, &other) || is_jump(pe, rva - JUMP_SIZE, &other)) &&
                   rva < target
               ? target
               : rva;
}

static void add_label(tine_pe_module *m, uint32_t rva, uint32_t rank, const char *name)
{
    if (rva && *name)
        TINE_PUSH(&m->labels, (tine_pe_label){rva, rank, .name = name});
}

static const char *coff_name(tine_pe_module *m, const uint8_t *field)
{
    uint32_t words[2];
    memcpy(words, field, sizeof words);
    if (words[0])
        return tine_arena_copy_bytes(&m->arena, field, sizeof words);
    tine_cursor c = tine_cursor_over(m->files.pe->symbol_names);
    tine_cursor_seek(&c, words[1]);
    c = tine_cursor_slice(&c, TINE_MIN(tine_cursor_left(&c), NAME_LIMIT));
    return tine_cursor_text(&c);
}

bool tine_pe_next_coff_symbol(tine_pe_module *m, tine_cursor *c, tine_coff_symbol *out)
{
    const tine_pe_sections *sections = &m->files.pe->sections;
    while (tine_cursor_left(c) >= COFF_SYMBOL_SIZE) {
        const uint8_t *field = tine_cursor_take(c, 8);
        uint32_t offset = tine_cursor_le32(c), index = tine_cursor_le16(c) - 1u;
        bool is_function = tine_cursor_le16(c) == COFF_FUNCTION;
        bool is_external = tine_cursor_u8(c) == COFF_EXTERNAL;
        tine_cursor_take(c, (size_t)tine_cursor_u8(c) * COFF_SYMBOL_SIZE);
        if (index < sections->count) {
            *out = (tine_coff_symbol){sections->items[index].rva + offset, coff_name(m, field),
                                      sections->items[index].is_code, is_function, is_external};
            return true;
        }
    }
    return false;
}

static void add_coff_symbols(tine_pe_module *m)
{
    tine_cursor c = tine_cursor_over(m->files.pe->symbols);
    for (tine_coff_symbol symbol; tine_pe_next_coff_symbol(m, &c, &symbol);) {
        if (!symbol.is_code || !(symbol.is_function || symbol.is_external))
            continue;
        m->has_all_labels = true;
        add_label(m, symbol.rva, symbol.is_function ? RANK_FUNCTION : RANK_LABEL,
                  tine_pe_undecorated(m, symbol.name, true));
    }
}

static void add_exports(tine_pe_module *m)
{
    TINE_EACH (symbol, &m->exports) {
        if (!is_code(m->files.pe, symbol->rva))
            continue;
        add_label(m, to_linked(m, skip_thunk(m, symbol->rva)),
                  symbol->name ? RANK_EXPORT : RANK_ORDINAL,
                  symbol->name ? tine_pe_undecorated(m, symbol->name, false)
                               : tine_arena_format(&m->arena, "Ordinal%u", symbol->ordinal));
    }
}

static int best_first(const void *left, const void *right)
{
    const tine_pe_label *a = left, *b = right;
    if (a->rva != b->rva)
        return TINE_ORDER(a->rva, b->rva);
    return a->rank != b->rank ? TINE_ORDER(a->rank, b->rank) : strcmp(a->name, b->name);
}

void tine_pe_read_labels(tine_pe_module *m)
{
    if (m->has_labels)
        return;
    m->has_labels = true;
    TINE_AUTO_VEC tine_pe_symbols publics = {0};
    if (m->files.pdb)
        tine_pdb_publics(m->files.pdb, &publics);
    m->has_all_labels = publics.count;
    TINE_EACH (symbol, &publics)
        add_label(m, symbol->rva, RANK_FUNCTION, tine_pe_undecorated(m, symbol->name, true));
    if (m->files.pe) {
        tine_pe_exports(m->files.pe, &m->exports);
        add_exports(m);
    }
    if (m->files.pe && !is_rearranged(m))
        add_coff_symbols(m);
    TINE_SORT(&m->labels, best_first);
    size_t kept = 0;
    TINE_EACH (label, &m->labels)
        if (!kept || m->labels.items[kept - 1].rva != label->rva)
            m->labels.items[kept++] = *label;
    m->labels.count = kept;
}

void tine_pe_read_imports(tine_pe_module *m)
{
    if (m->has_imports || !m->files.pe)
        return;
    m->has_imports = true;
    tine_pe_imports(m->files.pe, &m->imports);
    TINE_EACH (import, &m->imports) {
        import->name = import->name ? tine_pe_undecorated(m, import->name, false)
                                    : tine_arena_format(&m->arena, "Ordinal%u", import->ordinal);
        tine_map_set(&m->import_at, import->rva, 0, (uint32_t)(import - m->imports.items) + 1);
    }
}

// The last one at or before `rva`, or NULL.
static tine_pe_label *label_before(tine_pe_module *m, uint32_t rva)
{
    tine_pe_read_labels(m);
    size_t low = TINE_BISECT(at, 0, m->labels.count, m->labels.items[at].rva <= rva);
    return low ? &m->labels.items[low - 1] : NULL;
}

static const char *label_at(tine_pe_module *m, uint32_t linked)
{
    const tine_pe_label *label = label_before(m, linked);
    return label && label->rva == linked ? label->name : NULL;
}

static bool is_part_of(const tine_pe *pe, uint32_t rva, uint32_t entry, tine_pe_function *out)
{
    return tine_pe_find_function(pe, rva, out) && tine_pe_primary_function(pe, *out).start == entry;
}

// A function that saves registers late has an entry for each stretch, chained to the first.
static bool find_by_unwind_table(tine_pe_module *m, uint32_t rva, tine_pe_piece *out)
{
    const tine_pe *pe = m->files.pe;
    tine_pe_function run, next;
    if (!pe || !tine_pe_find_function(pe, rva, &run))
        return false;
    uint32_t entry = tine_pe_primary_function(pe, run).start;
    for (size_t i = 0; i < PART_LIMIT && run.start && is_part_of(pe, run.start - 1, entry, &next);
         i++)
        run.start = next.start;
    for (size_t i = 0; i < PART_LIMIT && is_part_of(pe, run.end, entry, &next); i++)
        run.end = next.end;
    *out = (tine_pe_piece){
        {run.start, run.end - run.start}, entry, .symbol = label_at(m, to_linked(m, entry))};
    // Assembly may start its entry ahead of its label.
    const tine_pe_label *inner = out->symbol || is_rearranged(m) ? NULL : label_before(m, rva);
    if (inner && inner->rva >= run.start && run.start == entry)
        out->symbol = inner->name;
    return true;
}

static bool find_thunk(tine_pe_module *m, uint32_t rva, tine_pe_piece *out)
{
    uint32_t target = skip_thunk(m, rva);
    if (target != rva) {
        *out = (tine_pe_piece){{rva, JUMP_SIZE}, rva, .is_thunk = true, .target = target};
        return true;
    }
    tine_cursor c = tine_cursor_over(tine_binary_bytes(&m->base, m->image_base + rva));
    if (tine_cursor_le16(&c) != IMPORT_JUMP)
        return false;
    uint32_t slot = tine_cursor_le32(&c);
    slot += m->files.pe->pointer_size == 8 ? rva + IMPORT_JUMP_SIZE : 0 - (uint32_t)m->image_base;
    tine_pe_read_imports(m);
    uint32_t number = tine_map_get(&m->import_at, slot, 0);
    if (number)
        *out = (tine_pe_piece){
            {rva, IMPORT_JUMP_SIZE}, rva, m->imports.items[number - 1].name, .is_thunk = true};
    return number;
}

// How many of the `limit` bytes at `start` come before the first instruction that neither the one
// before it nor any branch leads to. What follows is another function, which has no label.
static uint32_t measure_reach(tine_pe_module *m, uint32_t start, uint32_t limit)
{
    tine_bytes bytes = tine_pe_bytes(m->files.pe, start);
    bytes.size = TINE_MIN(bytes.size, TINE_MIN(limit, REACH_LIMIT));
    tine_routine routine = {m->files.pe->arch, {start, bytes}, NULL};
    uint64_t end = start + bytes.size, furthest = start;
    tine_pe_function other;
    for (tine_step step = {.address = start}; step.address < end; step.address += step.size) {
        if (tine_pe_find_function(m->files.pe, (uint32_t)step.address, &other))
            return (uint32_t)(step.address - start);
        tine_x86_step(&routine, &step);
        if ((step.flow == TINE_FLOW_BRANCH || step.flow == TINE_FLOW_JUMP) && step.target < end)
            furthest = TINE_MAX(furthest, step.target);
        if (step.flow == TINE_FLOW_COMPUTED_JUMP && m->has_all_labels)
            furthest = end;
        if (step.flow > TINE_FLOW_BRANCH && furthest <= step.address)
            return (uint32_t)(step.address + step.size - start);
    }
    return (uint32_t)bytes.size;
}

static const tine_segment *segment_at(const tine_pe_module *m, uint32_t rva)
{
    TINE_EACH (segment, &m->base.segments)
        if (rva - segment->offset < segment->size)
            return segment;
    return NULL;
}

// A label has no size, so it is given the least that any table allows.
static bool find_by_label(tine_pe_module *m, uint32_t linked, tine_pe_piece *out)
{
    tine_pe_label *label = label_before(m, linked);
    if (!label)
        return false;
    if (!label->reach) {
        uint64_t end = label + 1 < m->labels.items + m->labels.count ? label[1].rva : UINT32_MAX;
        const tine_segment *segment = is_rearranged(m) ? NULL : segment_at(m, label->rva);
        tine_pe_range object;
        if (segment)
            end = TINE_MIN(end, segment->offset + segment->size);
        if (m->files.pdb && tine_pdb_contribution(m->files.pdb, label->rva, &object))
            end = TINE_MIN(end, (uint64_t)object.rva + object.size);
        label->reach = (uint32_t)(end - label->rva);
        enum tine_arch arch = m->files.pe && segment ? m->files.pe->arch : TINE_ARCH_UNKNOWN;
        if (arch == TINE_ARCH_X86_64 || (arch == TINE_ARCH_X86 && !m->has_all_labels))
            label->reach = measure_reach(m, label->rva, label->reach);
    }
    *out = (tine_pe_piece){{label->rva, label->reach}, label->rva, .symbol = label->name};
    return linked - label->rva < label->reach;
}

bool tine_pe_find_piece(tine_pe_module *m, uint32_t rva, tine_pe_piece *out)
{
    if (find_by_unwind_table(m, rva, out))
        return true;
    tine_pdb *pdb = m->files.pdb;
    uint32_t linked = to_linked(m, rva);
    tine_pe_range range;
    bool is_found = linked && pdb && tine_pdb_frame_bounds(pdb, linked, &range);
    if (is_found)
        *out = (tine_pe_piece){range, range.rva, .symbol = label_at(m, range.rva)};
    else
        is_found = linked && find_by_label(m, linked, out);
    // In the middle of a function, such a jump is a tail call.
    if ((!is_found || out->entry == linked || skip_thunk(m, out->entry) != out->entry) &&
        find_thunk(m, rva, out))
        return true;
    if (is_found && pdb) {
        out->range = tine_pdb_run(pdb, rva, out->range);
        uint32_t entry = tine_pdb_from_linked(pdb, out->entry);
        out->entry = entry ? entry : out->range.rva;
    }
    return is_found && rva - out->range.rva < out->range.size;
}
