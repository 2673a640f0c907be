// Opens a module: its binary, then the best source of names for it.
#include "binary/linux/module.h"

#include "base/os/file.h"
#include "binary/linux/go_table.h"

static enum tine_name_status explain_absence(const tine_places *places)
{
    TINE_EACH (place, places) {
        if (place->role != TINE_ROLE_BINARY)
            continue;
        if (place->outcome == TINE_OUTCOME_OTHER_BUILD)
            return TINE_NAMES_OTHER_BUILD;
        if (place->outcome == TINE_OUTCOME_UNREADABLE)
            return TINE_NAMES_UNREADABLE;
        if (place->outcome == TINE_OUTCOME_CORRUPT)
            return TINE_NAMES_CORRUPT;
    }
    return TINE_NAMES_MISSING;
}

static bool has_damaged_debug_file(const tine_binary *binary)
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
static bool read_symbols(tine_binary *binary)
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

static void read_names(tine_binary *binary)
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
        binary->status = explain_absence(&search->places);
        return;
    }
    bool has_lines = tine_search_judge_debug(source) == TINE_OUTCOME_USED;
    if (has_lines)
        binary->info = tine_debug_info_open(search, source, lowest_code(source));
    binary->status = read_symbols(binary) ? TINE_NAMES_NO_LINES : TINE_NAMES_STRIPPED;
    if (!binary->info && (has_lines || source->is_damaged || has_damaged_debug_file(binary)))
        binary->status = TINE_NAMES_CORRUPT;
}

tine_binary *tine_binary_open(tine_finder *finder, const tine_binary_request *request)
{
    const tine_module *module = request->module;
    tine_binary *binary = TINE_NEW(tine_binary);
    binary->search = (tine_search){finder, module, .root = request->root};
    for (size_t i = 0; request->earlier_places && i < request->earlier_places->count; i++)
        tine_search_remember(&binary->search, &request->earlier_places->items[i]);
    if (module->kind == TINE_MODULE_KERNEL) {
        binary->status = tine_kallsyms_read(&binary->kernel, module->build_id, request->last_offset,
                                            &binary->search.places, &binary->arena);
        return binary;
    }
    if (module->kind == TINE_MODULE_FILE)
        binary->elf = tine_search_binary(&binary->search, request->file);
    else
        binary->elf = tine_elf_over(module->image);

    const tine_segments *segments = binary->elf ? &binary->elf->code : request->segments;
    for (size_t i = 0; segments && i < segments->count; i++)
        TINE_PUSH(&binary->segments, segments->items[i]);
    if (binary->segments.count)
        read_names(binary);
    else if (module->kind == TINE_MODULE_FILE)
        binary->status = explain_absence(&binary->search.places);
    else
        binary->status = TINE_NAMES_DYNAMIC;
    return binary;
}

char *tine_binary_locate(tine_finder *finder, const tine_module *module)
{
    tine_search search = {finder, module, .root = NULL};
    TINE_AUTO(tine_elf) elf = tine_search_binary(&search, NULL);
    char *path = elf ? tine_copy(search.binary_path) : NULL;
    tine_search_release(&search);
    return path;
}

void tine_binary_free(tine_binary *binary)
{
    if (!binary)
        return;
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
    TINE_RELEASE(&binary->segments);
    TINE_RELEASE(&binary->functions);
    TINE_RELEASE(&binary->chain);
    tine_map_release(&binary->by_start);
    tine_map_release(&binary->by_name);
    tine_map_release(&binary->cold_parts);
    tine_arena_release(&binary->arena);
    free(binary);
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

tine_error *tine_binary_identify(const char *path, tine_arena *arena, tine_module *out)
{
    TINE_AUTO_MAPPING bytes = {0};
    tine_error *err = tine_file_map(path, &bytes);
    if (err)
        return err;
    TINE_AUTO(tine_elf) elf = tine_elf_over(bytes);
    if (!elf || !elf->code.count)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "%s is not an ELF program or shared library", path),
            "name the compiled program; for a script, name its interpreter");
    TINE_AUTO_FREE char *absolute = tine_path_absolute(path);
    tine_file_info info = tine_file_examine(path);
    tine_bytes id = elf->build_id;
    *out = (tine_module){
        .kind = TINE_MODULE_FILE,
        .arch = arch_of(elf),
        .path = tine_arena_copy(arena, absolute ? absolute : path),
        .build_id = {id.size ? tine_arena_copy_bytes(arena, id.data, id.size) : NULL, id.size},
        .file_size = info.size,
        .modified = info.modified,
    };
    return NULL;
}

enum tine_name_status tine_binary_status(const tine_binary *binary)
{
    return binary->info ? tine_debug_info_status(binary->info) : binary->status;
}

const tine_places *tine_binary_places(const tine_binary *binary)
{
    return &binary->search.places;
}

const tine_segments *tine_binary_segments(const tine_binary *binary)
{
    return &binary->segments;
}

bool tine_binary_address(const tine_binary *binary, uint64_t offset, uint64_t *out)
{
    if (binary->search.module->kind == TINE_MODULE_KERNEL) {
        *out = offset;
        return true;
    }
    TINE_EACH (segment, &binary->segments) {
        if (offset - segment->offset < segment->size) {
            *out = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

tine_bytes tine_binary_bytes(const tine_binary *binary, uint64_t address)
{
    return binary->elf ? tine_elf_bytes_at(binary->elf, address) : (tine_bytes){0};
}

void tine_binary_survey(tine_binary *binary)
{
    if (binary->info)
        tine_debug_info_survey(binary->info);
}
