// Opens an ELF module: its binary, then the best source of names for it.
#include "binary/linux/module.h"

#include "binary/linux/go_table.h"

static bool has_damaged_debug_file(const tine_elf_module *binary)
{
    TINE_EACH (place, &binary->search.places)
        if (place->role == TINE_ROLE_DEBUG && place->outcome == TINE_OUTCOME_CORRUPT)
            return true;
    return false;
}

static uint64_t lowest_code(const tine_elf *elf)
{
    uint64_t lowest = UINT64_MAX;
    TINE_EACH (section, &elf->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) && section->header.sh_size)
            lowest = TINE_MIN(lowest, section->header.sh_addr);
    return lowest == UINT64_MAX ? 1 : lowest;
}

// Says whether there was a full table, and not just the exported names.
static bool read_symbols(tine_elf_module *binary)
{
    tine_elf_symbols *symbols = &binary->symbols;
    bool is_full = (binary->debug && tine_elf_symbols_add(symbols, binary->debug, SHT_SYMTAB)) ||
                   (binary->elf && tine_elf_symbols_add(symbols, binary->elf, SHT_SYMTAB));
    if (!is_full && binary->elf) {
        tine_elf_symbols_add(symbols, binary->elf, SHT_DYNSYM);
        binary->mini_debug = tine_elf_open_mini_debug(binary->elf);
        is_full =
            binary->mini_debug && tine_elf_symbols_add(symbols, binary->mini_debug, SHT_SYMTAB);
        is_full = is_full || tine_go_table_add(symbols, binary->elf);
    }
    tine_elf_symbols_index(symbols);
    return is_full;
}

static void read_names(tine_elf_module *binary)
{
    tine_search *search = &binary->search;
    enum tine_file_outcome own =
        binary->elf ? tine_search_judge_debug(binary->elf) : TINE_OUTCOME_MISSING;
    if (binary->elf && own != TINE_OUTCOME_USED)
        tine_search_note(search, search->binary_path ? search->binary_path : search->module->path,
                         TINE_ROLE_DEBUG, own);
    if (own != TINE_OUTCOME_USED)
        binary->debug = tine_search_debug(search, binary->elf);
    tine_elf *source = binary->debug ? binary->debug : binary->elf;
    if (!source) {
        binary->status = tine_binary_explain_absence(&search->places);
        return;
    }
    bool has_lines = tine_search_judge_debug(source) == TINE_OUTCOME_USED;
    if (has_lines)
        binary->info = tine_debug_info_open(search, source, lowest_code(source));
    binary->status = read_symbols(binary) ? TINE_NAMES_NO_LINES : TINE_NAMES_STRIPPED;
    if (!binary->info && (has_lines || source->is_damaged || has_damaged_debug_file(binary)))
        binary->status = TINE_NAMES_CORRUPT;
}

static void free_module(tine_binary *base)
{
    tine_elf_module *binary = (tine_elf_module *)base;
    tine_debug_info_free(binary->info);
    tine_elf_symbols_release(&binary->symbols);
    tine_elf_symbols_release(&binary->stubs);
    tine_elf_symbols_release(&binary->variables);
    tine_cfi_release(&binary->eh_frame);
    tine_cfi_release(&binary->debug_frame);
    tine_kallsyms_release(&binary->kernel);
    tine_elf_free(binary->mini_debug);
    tine_elf_free(binary->debug);
    tine_elf_free(binary->elf);
    tine_search_release(&binary->search);
    TINE_RELEASE(&binary->functions);
    TINE_RELEASE(&binary->chain);
    tine_map_release(&binary->by_start);
    tine_map_release(&binary->by_name);
    tine_map_release(&binary->cold_parts);
    tine_arena_release(&binary->arena);
    free(binary);
}

static enum tine_name_status status_of(const tine_binary *base)
{
    const tine_elf_module *binary = (const tine_elf_module *)base;
    return binary->info ? tine_debug_info_status(binary->info) : binary->status;
}

static tine_bytes bytes_at(const tine_binary *base, uint64_t address)
{
    const tine_elf *elf = ((const tine_elf_module *)base)->elf;
    return elf ? tine_elf_bytes_at(elf, address) : (tine_bytes){0};
}

static void survey(tine_binary *base)
{
    tine_debug_info *info = ((tine_elf_module *)base)->info;
    if (info)
        tine_debug_info_survey(info);
}

static tine_elf_module *new_module(tine_finder *finder, const tine_module *module, const char *root)
{
    static const tine_binary_format format = {
        .free = free_module,
        .status = status_of,
        .bytes = bytes_at,
        .bounds = tine_elf_module_bounds,
        .lookup = tine_elf_module_lookup,
        .variable = tine_elf_module_variable,
        .survey = survey,
        .add_slots = tine_elf_module_add_slots,
    };
    tine_elf_module *binary = TINE_NEW(tine_elf_module);
    binary->base = (tine_binary){&format, module, .places = &binary->search.places};
    binary->search = (tine_search){finder, module, .root = root};
    return binary;
}

tine_binary *tine_elf_module_open(tine_finder *finder, const tine_binary_request *request)
{
    const tine_module *module = request->module;
    tine_elf_module *binary = new_module(finder, module, request->root);
    for (size_t i = 0; request->earlier_places && i < request->earlier_places->count; i++)
        tine_search_remember(&binary->search, &request->earlier_places->items[i]);
    if (module->kind == TINE_MODULE_KERNEL) {
        binary->status = tine_kallsyms_read(&binary->kernel, module->build_id, request->last_offset,
                                            &binary->search.places, &binary->arena);
        return &binary->base;
    }
    if (module->kind == TINE_MODULE_FILE)
        binary->elf = tine_search_binary(&binary->search, request->file);
    else
        binary->elf = tine_elf_over(module->image);

    const tine_segments *segments = binary->elf ? &binary->elf->code : request->segments;
    for (size_t i = 0; segments && i < segments->count; i++)
        TINE_PUSH(&binary->base.segments, segments->items[i]);
    if (binary->base.segments.count)
        read_names(binary);
    else if (module->kind == TINE_MODULE_FILE)
        binary->status = tine_binary_explain_absence(&binary->search.places);
    else
        binary->status = TINE_NAMES_DYNAMIC;
    return &binary->base;
}

// The DWARF reader asks an ELF file for nothing but its sections, so it is given one of those.
tine_binary *tine_dwarf_in_pe_open(tine_finder *finder, const tine_module *module,
                                   const tine_pe *pe)
{
    static const char *const names[] = {
        ".debug_info",    ".debug_abbrev", ".debug_line",        ".debug_str",
        ".debug_addr",    ".debug_ranges", ".debug_rnglists",    ".debug_line_str",
        ".debug_aranges", ".debug_types",  ".debug_str_offsets",
    };
    if (!tine_pe_section_named(pe, ".debug_line").size)
        return NULL;
    tine_elf_module *binary = new_module(finder, module, NULL);
    binary->debug = TINE_NEW(tine_elf);
    for (size_t i = 0; i < TINE_COUNT(names); i++) {
        tine_bytes contents = tine_pe_section_named(pe, names[i]);
        TINE_PUSH(&binary->debug->sections,
                  (tine_elf_section){names[i],
                                     {.sh_type = SHT_PROGBITS, .sh_size = contents.size},
                                     .contents = contents,
                                     .is_read = true});
    }
    binary->status = TINE_NAMES_CORRUPT;
    binary->info = tine_debug_info_open(&binary->search, binary->debug, pe->image_base + 1);
    return &binary->base;
}

char *tine_elf_module_locate(tine_finder *finder, const tine_module *module)
{
    tine_search search = {finder, module, .root = NULL};
    TINE_AUTO(tine_elf) elf = tine_search_binary(&search, NULL);
    char *path = elf ? tine_copy(search.binary_path) : NULL;
    tine_search_release(&search);
    return path;
}

static enum tine_arch arch_of(const tine_elf *elf)
{
    switch (elf->header.e_machine) {
    case EM_X86_64:
        return TINE_ARCH_X86_64;
    case EM_386:
        return TINE_ARCH_X86;
    case EM_AARCH64:
        return TINE_ARCH_AARCH64;
    default:
        return TINE_ARCH_UNKNOWN;
    }
}

bool tine_elf_module_identify(tine_bytes file, tine_arena *arena, tine_module *module)
{
    TINE_AUTO(tine_elf) elf = tine_elf_over(file);
    if (!elf || !elf->code.count)
        return false;
    tine_bytes id = elf->build_id;
    module->arch = arch_of(elf);
    module->build_id =
        (tine_bytes){id.size ? tine_arena_copy_bytes(arena, id.data, id.size) : NULL, id.size};
    return true;
}
