// Indexes a unit's functions by address, and then the inlined calls of those that are asked about.
#include "binary/linux/dwarf_unit.h"

static void add_kept(const tine_debug_info *info, tine_extent range, uint64_t value, tine_spans *to)
{
    if (range.start >= info->lowest)
        tine_spans_add(to, range.start, range.end, value);
}

void tine_dwarf_add_ranges(tine_debug_info *info, const tine_dwarf_unit *unit, Dwarf_Die *entry,
                           uint64_t value, tine_spans *to)
{
    Dwarf_Attribute list;
    if (unit && unit->split.handle && dwarf_attr(entry, DW_AT_ranges, &list)) {
        TINE_AUTO_VEC tine_extents ranges = {0};
        tine_dwarf_split_ranges(info, unit, &list, &ranges);
        TINE_EACH (range, &ranges)
            add_kept(info, *range, value, to);
        return;
    }
    Dwarf_Addr base, start, end;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(entry, next, &base, &start, &end)) > 0)
        add_kept(info, (tine_extent){start, end}, value, to);
    info->is_damaged |= next < 0;
}

typedef struct {
    Dwarf_Die entry;
    uint32_t scope; // That the entry is in, counting from 1.
} level;

// Goes through the entries below one, parents first.
typedef struct {
    tine_debug_info *info;
    TINE_VEC(level) path;
} walk;

static level *current(const walk *w)
{
    return &w->path.items[w->path.count - 1];
}

static bool enter(walk *w, Dwarf_Die *parent, uint32_t scope)
{
    level child = {.scope = scope};
    int status = w->path.count < TINE_DWARF_DEPTH_LIMIT ? dwarf_child(parent, &child.entry) : 1;
    if (status == 0)
        TINE_PUSH(&w->path, child);
    w->info->is_damaged |= status < 0;
    return status == 0;
}

// Moves past the current entry and all below it.
static void skip(walk *w)
{
    for (; w->path.count; w->path.count--) {
        Dwarf_Die *entry = &current(w)->entry;
        int status = dwarf_siblingof(entry, entry);
        if (status == 0)
            return;
        w->info->is_damaged |= status < 0;
    }
}

static bool is_c_family(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
           language == DW_LANG_C_plus_plus_14 || language == DW_LANG_C11 ||
           language == DW_LANG_C99 || language == DW_LANG_C89;
}

// Most of a C++ unit is classes and the insides of functions, and it is rare for either to hold
// the code of a function: gcc does that for lambdas.
static bool may_hold_functions(int tag, bool fully)
{
    switch (tag) {
    case DW_TAG_namespace:
    case DW_TAG_module:
        return true;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_interface_type:
    case DW_TAG_subprogram:
    case DW_TAG_lexical_block:
    case DW_TAG_inlined_subroutine:
        return fully;
    default:
        return false;
    }
}

// Returns the scope's number, counting from 1; 0 if the entry has no code.
static uint32_t add_scope(tine_debug_info *info, tine_dwarf_unit *unit, Dwarf_Die *entry,
                          uint32_t caller, tine_spans *ranges)
{
    size_t before = ranges->count;
    // Of equal ranges the lowest value stays, and that must be the innermost, which comes last.
    uint64_t value = caller ? UINT32_MAX - unit->scopes.count : unit->scopes.count;
    tine_dwarf_add_ranges(info, unit, entry, value, ranges);
    if (ranges->count == before && !caller)
        return 0;
    uint32_t depth = caller ? unit->scopes.items[caller - 1].depth + 1 : 1;
    TINE_PUSH(&unit->scopes, (tine_dwarf_scope){.entry = *entry, .caller = caller, .depth = depth});
    return (uint32_t)unit->scopes.count;
}

void tine_dwarf_index_functions(tine_debug_info *info, tine_dwarf_unit *unit, bool fully)
{
    unit->is_searched_fully = fully = fully || !is_c_family(unit->language);
    walk w = {.info = info};
    enter(&w, &unit->root, 0);
    while (w.path.count) {
        Dwarf_Die entry = current(&w)->entry;
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram &&
            (dwarf_hasattr(&entry, DW_AT_low_pc) || dwarf_hasattr(&entry, DW_AT_ranges)))
            add_scope(info, unit, &entry, 0, &unit->functions);
        if (!may_hold_functions(tag, fully) || !enter(&w, &entry, 0))
            skip(&w);
    }
    TINE_RELEASE(&w.path);
    tine_spans_index(&unit->functions);
}

static tine_spans index_inlined(tine_debug_info *info, tine_dwarf_unit *unit, uint32_t function)
{
    tine_spans ranges = {0};
    walk w = {.info = info};
    enter(&w, &unit->scopes.items[function].entry, function + 1);
    while (w.path.count) {
        level at = *current(&w);
        int tag = dwarf_tag(&at.entry);
        bool is_open =
            tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
        // One level past the limit shows a lookup that its chain goes on.
        if (tag == DW_TAG_inlined_subroutine &&
            unit->scopes.items[at.scope - 1].depth <= TINE_INLINE_LIMIT) {
            at.scope = add_scope(info, unit, &at.entry, at.scope, &ranges);
            is_open = true;
        }
        if (!is_open || !enter(&w, &at.entry, at.scope))
            skip(&w);
    }
    TINE_RELEASE(&w.path);
    tine_spans_index(&ranges);
    return ranges;
}

uint32_t tine_dwarf_find_scope(tine_debug_info *info, tine_dwarf_unit *unit, uint32_t function,
                               uint64_t address)
{
    uint32_t fresh = (uint32_t)unit->inlined.count + 1;
    uint32_t number = tine_map_intern(&unit->inlined_of, function, 0, fresh);
    if (number == fresh)
        TINE_PUSH(&unit->inlined, index_inlined(info, unit, function));
    const tine_span *span = tine_spans_find(&unit->inlined.items[number - 1], address);
    return span ? (uint32_t)(UINT32_MAX - span->value) : function;
}
