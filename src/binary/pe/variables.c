// Names the global and static variables of a PE module.
#include "binary/pe/module.h"

#include "binary/demangle.h"

// At one address, one with a type goes first. One without a name only marks where another ends.
static int best_first(const void *left, const void *right)
{
    const tine_pdb_variable *a = left, *b = right;
    if (a->rva != b->rva)
        return TINE_ORDER(a->rva, b->rva);
    if (a->is_mangled != b->is_mangled || !*a->name != !*b->name)
        return TINE_ORDER(a->is_mangled + !*a->name, b->is_mangled + !*b->name);
    // The linker's own labels, such as __data_start__, have more underscores.
    size_t own = strspn(a->name, "_"), other = strspn(b->name, "_");
    return own != other ? TINE_ORDER(own, other) : strcmp(a->name, b->name);
}

static void add_from_binary(tine_pe_module *m)
{
    tine_pe_read_labels(m);
    TINE_EACH (symbol, &m->exports)
        TINE_PUSH(&m->variables,
                  (tine_pdb_variable){symbol->rva, 0, symbol->name ? symbol->name : "", true});
    tine_cursor c = tine_cursor_over(m->files.pe->symbols);
    // The names that start with a dot are those of each object file's sections.
    for (tine_coff_symbol symbol; tine_pe_next_coff_symbol(m, &c, &symbol);)
        TINE_PUSH(&m->variables,
                  (tine_pdb_variable){symbol.rva, 0, *symbol.name == '.' ? "" : symbol.name, true});
}

static void read_variables(tine_pe_module *m)
{
    m->has_variables = true;
    if (m->files.pdb) {
        tine_pdb_list_variables(m->files.pdb, &m->variables);
        TINE_EACH (variable, &m->variables)
            variable->rva = tine_pdb_from_linked(m->files.pdb, variable->rva);
    }
    // Exports alone leave gaps, so none of them could be given an end.
    if (m->variables.count || m->files.pe->symbols.size)
        add_from_binary(m);
    TINE_SORT(&m->variables, best_first);
    const tine_pdb_variable *all = m->variables.items;
    for (size_t i = 0, next = 0; i < m->variables.count; i = next) {
        while (next < m->variables.count && all[next].rva == all[i].rva)
            next++;
        const tine_pe_section *section = tine_pe_section_at(m->files.pe, all[i].rva);
        if (!section || section->is_code || !*all[i].name)
            continue;
        uint64_t end = all[i].size                 ? (uint64_t)all[i].rva + all[i].size
                       : next < m->variables.count ? all[next].rva
                                                   : UINT32_MAX;
        tine_spans_add(&m->variable_ranges, all[i].rva, TINE_MIN(end, section->rva + section->size),
                       i);
    }
    tine_spans_index(&m->variable_ranges);
}

const char *tine_pe_module_variable(tine_binary *base, uint64_t address, tine_extent *out)
{
    tine_pe_module *m = (tine_pe_module *)base;
    if (m->files.pe && !m->has_variables)
        read_variables(m);
    const tine_span *span = tine_spans_find(&m->variable_ranges, address - m->image_base);
    if (!span)
        return NULL;
    tine_pdb_variable *variable = &m->variables.items[span->value];
    if (variable->is_mangled)
        variable->name =
            tine_demangle(tine_pe_undecorated(m, variable->name, true), &m->arena).name;
    variable->is_mangled = false;
    *out = (tine_extent){m->image_base + span->start, m->image_base + span->end};
    return variable->name;
}
