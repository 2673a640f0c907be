// Names an address: from the PDB, or else from DWARF, or else from the linker's tables.
#include "binary/pe/module.h"

#include "base/text.h"
#include "binary/demangle.h"

#include <inttypes.h>

enum variant {
    COLD,
    THUNK
};

static const tine_pdb_answer *ask_pdb(tine_pe_module *m, uint32_t rva)
{
    uint32_t linked = m->files.pdb ? tine_pdb_to_linked(m->files.pdb, rva) : 0;
    return linked ? tine_pdb_lookup(m->files.pdb, linked) : NULL;
}

// 0 unless DWARF names the function.
static size_t ask_dwarf(tine_pe_module *m, uint32_t rva, const tine_binary_frame **out)
{
    size_t depth = m->dwarf ? tine_binary_lookup(m->dwarf, m->image_base + rva, out) : 0;
    return depth && (*out)[depth - 1].function->is_named ? depth : 0;
}

bool tine_pe_module_bounds(tine_binary *base, uint64_t address, tine_extent *out)
{
    tine_pe_module *m = (tine_pe_module *)base;
    uint32_t rva = (uint32_t)(address - m->image_base);
    if (m->image_base + rva != address)
        return false;
    const tine_pdb_answer *answer = ask_pdb(m, rva);
    tine_pe_piece piece;
    if (answer && answer->kind != TINE_PDB_UNDESCRIBED)
        piece.range = tine_pdb_run(m->files.pdb, rva, answer->range);
    else if (m->dwarf && tine_binary_bounds(m->dwarf, address, out))
        return true;
    else if (!tine_pe_find_piece(m, rva, &piece))
        return false;
    if (rva < piece.range.rva || rva - piece.range.rva >= piece.range.size)
        return false;
    uint64_t start = m->image_base + piece.range.rva;
    *out = (tine_extent){start, start + piece.range.size};
    return true;
}

// Gives the function that `map` has for the key. A new one has no name yet.
static tine_binary_function *intern(tine_pe_module *m, tine_map *map, uint64_t key, uint32_t subkey)
{
    uint32_t fresh = (uint32_t)m->functions.count + 1;
    uint32_t number = tine_map_intern(map, key, subkey, fresh);
    if (number == fresh) {
        tine_binary_function *function = tine_arena_alloc(&m->arena, 1, sizeof *function);
        *function = (tine_binary_function){.file = "", .index = fresh - 1, .is_named = true};
        TINE_PUSH(&m->functions, function);
    }
    return m->functions.items[number - 1];
}

static tine_binary_function *variant_of(tine_pe_module *m, const tine_binary_function *function,
                                        enum variant variant, uint32_t start)
{
    tine_binary_function *part = intern(m, &m->variants, function->index, variant);
    const char *suffix = variant == COLD ? ".cold" : "@thunk";
    if (part->name)
        return part;
    suffix = tine_text_ends_with(function->name, suffix) ? "" : suffix;
    part->name = tine_arena_format(&m->arena, "%s%s", function->name, suffix);
    part->full_name = tine_arena_format(&m->arena, "%s%s", function->full_name, suffix);
    part->is_named = function->is_named;
    part->start = m->image_base + start;
    if (variant == COLD) {
        part->file = function->file;
        part->line = function->line;
    }
    return part;
}

static tine_binary_function *symbol_function(tine_pe_module *m, uint32_t entry, const char *symbol)
{
    tine_binary_function *function = intern(m, &m->by_start, entry, symbol != NULL);
    if (function->name)
        return function;
    function->start = m->image_base + entry;
    function->is_named = symbol;
    if (!symbol) {
        function->name = function->full_name =
            tine_arena_format(&m->arena, "func@0x%" PRIx64, function->start);
        return function;
    }
    tine_demangled names = tine_demangle(symbol, &m->arena);
    function->name = tine_arena_format(&m->arena, "%s%s", *names.name ? names.name : symbol,
                                       tine_symbol_is_cold(symbol) ? ".cold" : "");
    function->full_name = tine_arena_format(&m->arena, "%s%s", names.full_name, names.suffix);
    return function;
}

// Each object file describes a function anew, so its identity is its name and file.
static tine_binary_function *declared_function(tine_pe_module *m, tine_pdb_function *declared)
{
    if (declared->user_data)
        return m->functions.items[declared->user_data - 1];
    uint32_t name = tine_strings_intern(&m->files.strings, declared->full_name).index;
    // Only their lines tell apart lambdas that clang compiled for MinGW.
    uint32_t line = strstr(declared->name, "<unnamed-tag>") ? declared->line : 0;
    uint64_t key =
        (uint64_t)name << 32 | tine_strings_intern(&m->files.strings, declared->file).index;
    tine_binary_function *function = intern(m, &m->by_name, key, line);
    if (!function->name) {
        function->is_named = name;
        function->name = name ? declared->name : "[Unknown inlined function]";
        function->full_name =
            line   ? tine_arena_format(&m->arena, "%s at line %u", declared->full_name, line)
            : name ? declared->full_name
                   : function->name;
        function->file = declared->file;
        function->line = declared->line;
    }
    declared->user_data = function->index + 1;
    return function;
}

static void add_frame(tine_pe_module *m, const tine_binary_function *function, const char *file,
                      uint32_t line)
{
    TINE_PUSH(&m->chain, (tine_binary_frame){function, file, line});
}

static void add_pdb_chain(tine_pe_module *m, const tine_pdb_answer *answer)
{
    const tine_pdb_frame *outer = &answer->frames.items[answer->frames.count - 1];
    uint32_t start = tine_pdb_from_linked(m->files.pdb, answer->range.rva);
    for (const tine_pdb_frame *frame = answer->frames.items; frame < outer; frame++)
        add_frame(m, declared_function(m, frame->function), frame->file, frame->line);
    tine_binary_function *function;
    if (answer->kind == TINE_PDB_THUNK) {
        const char *symbol = tine_pe_undecorated(m, outer->function->name, false);
        function = variant_of(m, symbol_function(m, start, symbol), THUNK, start);
    } else if (answer->kind == TINE_PDB_SEPARATED) {
        function = variant_of(m, declared_function(m, outer->function), COLD, start);
    } else {
        function = declared_function(m, outer->function);
        function->start = function->start ? function->start : m->image_base + start;
    }
    add_frame(m, function, outer->file, outer->line);
}

// The copies are made each time, because a later lookup may better a function's name and start.
static void add_dwarf_chain(tine_pe_module *m, const tine_binary_frame *chain, size_t depth)
{
    for (size_t i = 0; i < depth; i++) {
        tine_binary_function *function = intern(m, &m->by_dwarf, chain[i].function->index, 0);
        uint32_t index = function->index;
        *function = *chain[i].function;
        function->index = index;
        add_frame(m, function, chain[i].file, chain[i].line);
    }
}

// Fills the chain. For a thunk that is to be named for where it leads, gives that place instead.
static uint32_t describe(tine_pe_module *m, uint32_t rva, uint32_t *thunk)
{
    m->chain.count = 0;
    const tine_pdb_answer *answer = ask_pdb(m, rva);
    tine_pdb_frame outer =
        answer ? answer->frames.items[answer->frames.count - 1] : (tine_pdb_frame){.file = ""};
    const tine_binary_frame *chain = NULL;
    size_t depth;
    tine_pe_piece piece;
    if (answer && answer->kind == TINE_PDB_TRAMPOLINE) {
        *thunk = tine_pdb_from_linked(m->files.pdb, answer->range.rva);
        return tine_pdb_from_linked(m->files.pdb, answer->target);
    }
    if (outer.function && *outer.function->name) {
        add_pdb_chain(m, answer);
    } else if ((depth = ask_dwarf(m, rva, &chain))) {
        add_dwarf_chain(m, chain, depth);
    } else if (tine_pe_find_piece(m, rva, &piece)) {
        *thunk = piece.entry;
        if (piece.target)
            return piece.target;
        tine_binary_function *function = symbol_function(m, piece.entry, piece.symbol);
        function->file = *function->file ? function->file : outer.file;
        // Where a binary was rearranged, no part of a function is the main one.
        bool is_cold = piece.entry - piece.range.rva >= piece.range.size &&
                       !(m->files.pdb && tine_pdb_is_rearranged(m->files.pdb));
        if (piece.is_thunk || is_cold)
            function = variant_of(m, function, piece.is_thunk ? THUNK : COLD, piece.range.rva);
        add_frame(m, function, outer.file, outer.line);
    }
    return 0;
}

static bool has_line(tine_pe_module *m, uint32_t rva)
{
    uint32_t thunk, target = describe(m, rva, &thunk);
    if (target)
        describe(m, target, &thunk);
    return m->chain.count && *m->chain.items[m->chain.count - 1].file;
}

void tine_pe_module_probe(tine_binary *base)
{
    static const char *const mains[] = {"main", "wmain", "WinMain", "wWinMain"};
    tine_pe_module *m = (tine_pe_module *)base;
    if (m->is_probed || !(m->files.pdb || m->dwarf))
        return;
    m->is_probed = true;
    tine_pe_read_labels(m);
    bool has_main = false;
    TINE_EACH (label, &m->labels) {
        for (size_t i = 0; i < TINE_COUNT(mains); i++) {
            if (strcmp(label->name, mains[i]) != 0)
                continue;
            has_main = true;
            m->lacks_own_lines |= !has_line(
                m, m->files.pdb ? tine_pdb_from_linked(m->files.pdb, label->rva) : label->rva);
        }
    }
    if (has_main)
        return;
    m->lacks_own_lines = !m->files.pdb && m->files.has_pdb_name;
    TINE_EACH (symbol, &m->exports) {
        const tine_pe_section *section = tine_pe_section_at(m->files.pe, symbol->rva);
        if (section && section->is_code && !(m->lacks_own_lines = !has_line(m, symbol->rva)))
            return;
    }
}

size_t tine_pe_module_lookup(tine_binary *base, uint64_t address, const tine_binary_frame **out)
{
    tine_pe_module *m = (tine_pe_module *)base;
    uint32_t rva = (uint32_t)(address - m->image_base), thunk = 0, unused;
    if (m->image_base + rva != address)
        return 0;
    // With lines everywhere so far, the public symbols need not be read.
    if (!m->is_probed && !has_line(m, rva))
        tine_pe_module_probe(base);
    uint32_t target = describe(m, rva, &thunk);
    if (target) {
        describe(m, target, &unused);
        const tine_binary_function *callee = m->chain.count
                                                 ? m->chain.items[m->chain.count - 1].function
                                                 : symbol_function(m, target, NULL);
        m->chain.count = 0;
        add_frame(m, variant_of(m, callee, THUNK, thunk), "", 0);
    }
    *out = m->chain.items;
    return m->chain.count;
}
