// Opens a PE module: its binary, then the best source of names for it.
#include "binary/pe/module.h"

static void free_module(tine_binary *base)
{
    tine_pe_module *m = (tine_pe_module *)base;
    tine_binary_free(m->dwarf);
    tine_pe_files_release(&m->files);
    TINE_RELEASE(&m->labels);
    TINE_RELEASE(&m->exports);
    TINE_RELEASE(&m->imports);
    TINE_RELEASE(&m->variables);
    TINE_RELEASE(&m->variable_ranges);
    TINE_RELEASE(&m->functions);
    TINE_RELEASE(&m->chain);
    tine_map_release(&m->import_at);
    tine_map_release(&m->by_start);
    tine_map_release(&m->by_name);
    tine_map_release(&m->by_dwarf);
    tine_map_release(&m->variants);
    tine_arena_release(&m->arena);
    free(m);
}

static enum tine_name_status status_with_pdb(const tine_pe_module *m)
{
    enum tine_file_outcome outcome = m->files.pdb_outcome;
    if (tine_pdb_is_damaged(m->files.pdb))
        return TINE_NAMES_CORRUPT;
    if (outcome == TINE_OUTCOME_PUBLICS)
        return TINE_NAMES_PUBLICS;
    if (outcome == TINE_OUTCOME_FASTLINK)
        return TINE_NAMES_FASTLINK;
    return outcome == TINE_OUTCOME_USED && !m->lacks_own_lines ? TINE_NAMES_COMPLETE
                                                               : TINE_NAMES_NO_LINES;
}

static enum tine_name_status explain_absent_pdb(const tine_places *places)
{
    TINE_EACH (place, places) {
        if (place->role != TINE_ROLE_DEBUG)
            continue;
        if (place->outcome == TINE_OUTCOME_OTHER_BUILD)
            return TINE_NAMES_PDB_OTHER_BUILD;
        if (place->outcome == TINE_OUTCOME_CORRUPT)
            return TINE_NAMES_CORRUPT;
    }
    return TINE_NAMES_PDB_MISSING;
}

static enum tine_name_status status_of(const tine_binary *base)
{
    const tine_pe_module *m = (const tine_pe_module *)base;
    const tine_pe *pe = m->files.pe;
    if (m->files.pdb)
        return status_with_pdb(m);
    if (!pe)
        return tine_binary_explain_absence(&m->files.places);
    if (m->dwarf && !m->lacks_own_lines)
        return tine_binary_status(m->dwarf);
    if (m->files.has_pdb_name)
        return explain_absent_pdb(&m->files.places);
    if (!m->dwarf && tine_pe_section_named(pe, ".debug_line").size)
        return TINE_NAMES_OTHER_SYSTEM;
    return pe->symbols.size ? TINE_NAMES_NO_LINES : TINE_NAMES_STRIPPED;
}

static tine_bytes bytes_at(const tine_binary *base, uint64_t address)
{
    const tine_pe_module *m = (const tine_pe_module *)base;
    uint64_t rva = address - m->image_base;
    return m->files.pe && rva <= UINT32_MAX ? tine_pe_bytes(m->files.pe, (uint32_t)rva)
                                            : (tine_bytes){0};
}

static tine_fingerprint fingerprint_of(tine_binary *base, const char *file)
{
    tine_pdb *pdb = ((tine_pe_module *)base)->files.pdb;
    return pdb ? tine_pdb_fingerprint(pdb, file) : (tine_fingerprint){0};
}

static void add_slots(tine_binary *base, tine_slots *to)
{
    tine_pe_module *m = (tine_pe_module *)base;
    tine_pe_read_imports(m);
    TINE_EACH (import, &m->imports)
        tine_slots_add(to, m->image_base + import->rva, import->name, 0);
}

static void add_segments(tine_pe_module *m, const tine_pe_sections *sections)
{
    TINE_EACH (section, sections)
        if (section->is_code)
            TINE_PUSH(&m->base.segments,
                      (tine_segment){section->rva, section->size, m->image_base + section->rva});
}

tine_binary *tine_pe_module_open(tine_finder *finder, const tine_binary_request *request)
{
    static const tine_binary_format format = {
        .free = free_module,
        .status = status_of,
        .bytes = bytes_at,
        .bounds = tine_pe_module_bounds,
        .lookup = tine_pe_module_lookup,
        .variable = tine_pe_module_variable,
        .fingerprint = fingerprint_of,
        .survey = tine_pe_module_probe,
        .add_slots = add_slots,
    };
    tine_pe_module *m = TINE_NEW(tine_pe_module);
    m->base = (tine_binary){&format, request->module, .places = &m->files.places};
    tine_pe_files_find_binary(&m->files, finder, request);
    tine_pe_files_find_pdb(&m->files, finder, request);
    const tine_segments *earlier = request->segments;
    if (m->files.pe) {
        m->image_base = m->files.pe->image_base;
        add_segments(m, &m->files.pe->sections);
        m->dwarf = tine_dwarf_in_pe_open(finder, request->module, m->files.pe);
    } else if (earlier) {
        // A PDB is enough for names. It does not say where the binary was meant to be loaded.
        uint64_t known = earlier->count ? earlier->items->address - earlier->items->offset : 0;
        m->image_base = known <= UINT64_MAX - UINT32_MAX ? known : 0;
        if (m->files.pdb)
            add_segments(m, tine_pdb_sections(m->files.pdb));
        for (size_t i = 0; !m->files.pdb && i < earlier->count; i++)
            TINE_PUSH(&m->base.segments, earlier->items[i]);
    }
    if (m->dwarf && !m->files.pdb)
        tine_pe_module_probe(&m->base);
    return &m->base;
}

char *tine_pe_module_locate(tine_finder *finder, const tine_module *module)
{
    tine_pe_files files = {0};
    tine_pe_files_find_binary(&files, finder, &(tine_binary_request){.module = module});
    char *path = tine_copy(files.binary_path);
    tine_pe_files_release(&files);
    return path;
}

bool tine_pe_module_identify(tine_bytes file, tine_arena *arena, tine_module *module)
{
    TINE_AUTO(tine_pe) pe = tine_pe_over(file, TINE_PE_ON_DISK);
    if (!pe)
        return false;
    module->arch = pe->arch;
    tine_pe_identity_store(&pe->identity, arena, module);
    return true;
}
