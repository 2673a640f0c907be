// From an address to its unit, its line and the functions around it.
#include "binary/linux/dwarf_unit.h"

static void open_shared(tine_debug_info *info)
{
    bool is_needed;
    info->shared_elf = tine_search_shared(info->search, info->elf, &is_needed);
    if (info->shared_elf) {
        tine_dwarf_file_read(&info->shared, info->shared_elf, false);
        // libdw refuses a file of strings alone, which is all that small programs share.
        if (!info->shared.sections[TINE_DEBUG_INFO].size)
            info->shared.sections[TINE_DEBUG_INFO] = (tine_bytes){(const uint8_t *)"", 1};
        if (tine_dwarf_file_begin(&info->shared, false))
            dwarf_setalt(info->file.handle, info->shared.handle);
        info->is_damaged |= info->shared_elf->is_damaged;
    }
    info->is_partial = is_needed && !info->shared.handle;
}

static void read_aranges(tine_debug_info *info)
{
    Dwarf_Aranges *aranges;
    size_t count = 0;
    if (dwarf_getaranges(info->file.handle, &aranges, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off unit;
        if (dwarf_getarangeinfo(dwarf_onearange(aranges, i), &start, &size, &unit) == 0 &&
            start >= info->lowest)
            tine_spans_add(&info->unit_ranges, start, start + size, unit);
    }
    tine_spans_index(&info->unit_ranges);
}

tine_debug_info *tine_debug_info_open(tine_search *search, tine_elf *elf, uint64_t lowest)
{
    tine_debug_info *info = TINE_NEW(tine_debug_info);
    *info = (tine_debug_info){.search = search, .elf = elf, .lowest = lowest};
    tine_dwarf_file_read(&info->file, elf, false);
    if (!info->file.sections[TINE_DEBUG_INFO].size || !tine_dwarf_file_begin(&info->file, false)) {
        tine_debug_info_free(info);
        return NULL;
    }
    open_shared(info);
    read_aranges(info);
    return info;
}

static void free_unit(tine_dwarf_unit *unit)
{
    TINE_RELEASE(&unit->scopes);
    TINE_RELEASE(&unit->functions);
    tine_map_release(&unit->inlined_of);
    TINE_EACH (spans, &unit->inlined)
        TINE_RELEASE(spans);
    TINE_RELEASE(&unit->inlined);
    tine_dwarf_file_release(&unit->split);
    tine_elf_free(unit->split_elf);
    free(unit);
}

void tine_debug_info_free(tine_debug_info *info)
{
    if (!info)
        return;
    TINE_EACH (unit, &info->units)
        free_unit(*unit);
    tine_dwarf_file_release(&info->file);
    tine_dwarf_file_release(&info->shared);
    tine_elf_free(info->shared_elf);
    tine_elf_free(info->package);
    TINE_RELEASE(&info->unit_ranges);
    tine_map_release(&info->unit_of);
    TINE_RELEASE(&info->units);
    tine_dwarf_release_names(info);
    TINE_RELEASE(&info->answer.frames);
    free(info);
}

// Steps `entry` to the next unit that can hold code. *cursor starts as NULL.
static bool next_unit(tine_debug_info *info, Dwarf_CU **cursor, Dwarf_Die *entry)
{
    uint8_t type;
    int status;
    while ((status =
                dwarf_get_units(info->file.handle, *cursor, cursor, NULL, &type, entry, NULL)) == 0)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            return true;
    info->is_damaged |= status < 0;
    return false;
}

// clang, Go and Rust write no .debug_aranges, and a program may mix their units with gcc's.
static void read_all_ranges(tine_debug_info *info)
{
    info->has_all_ranges = true;
    TINE_AUTO_MAP listed = {0};
    TINE_EACH (span, &info->unit_ranges)
        tine_map_set(&listed, span->value, 0, 1);
    Dwarf_CU *cursor = NULL;
    for (Dwarf_Die entry; next_unit(info, &cursor, &entry);)
        if (!tine_map_get(&listed, dwarf_dieoffset(&entry), 0))
            tine_dwarf_add_ranges(info, NULL, &entry, dwarf_dieoffset(&entry), &info->unit_ranges);
    tine_spans_index(&info->unit_ranges);
}

static tine_dwarf_unit *open_unit(tine_debug_info *info, uint64_t offset)
{
    uint32_t number = tine_map_get(&info->unit_of, offset, 0);
    if (number)
        return info->units.items[number - 1];
    Dwarf_Die entry;
    if (!dwarf_offdie(info->file.handle, offset, &entry) || dwarf_tag(&entry) == DW_TAG_invalid) {
        info->is_damaged = true;
        return NULL;
    }
    tine_dwarf_unit *unit = TINE_NEW(tine_dwarf_unit);
    unit->root = unit->entry = entry;
    TINE_PUSH(&info->units, unit);
    tine_map_set(&info->unit_of, offset, 0, (uint32_t)info->units.count);
    tine_dwarf_open_split(info, unit);
    unit->language = (int)tine_dwarf_number(&unit->root, DW_AT_language);
    tine_dwarf_index_functions(info, unit, false);
    return unit;
}

static tine_dwarf_unit *find_unit(tine_debug_info *info, uint64_t address)
{
    const tine_span *span = tine_spans_find(&info->unit_ranges, address);
    if (!span && !info->has_all_ranges) {
        read_all_ranges(info);
        span = tine_spans_find(&info->unit_ranges, address);
    }
    return span ? open_unit(info, span->value) : NULL;
}

const tine_debug_answer *tine_debug_info_lookup(tine_debug_info *info, uint64_t address)
{
    tine_debug_answer *answer = &info->answer;
    answer->frames.count = 0;
    answer->extent = (tine_extent){0};
    tine_dwarf_unit *unit = find_unit(info, address);
    if (!unit)
        return answer;
    tine_debug_frame frame = tine_dwarf_find_line(info, unit, address);
    if (!tine_spans_find(&unit->functions, address) && !unit->is_searched_fully)
        tine_dwarf_index_functions(info, unit, true);
    const tine_span *function = tine_spans_find(&unit->functions, address);
    if (!function) {
        TINE_PUSH(&answer->frames, frame);
        return answer;
    }
    answer->extent = (tine_extent){function->start, function->end};
    uint32_t number = tine_dwarf_find_scope(info, unit, (uint32_t)function->value, address) + 1;
    while (number) {
        tine_dwarf_scope *scope = &unit->scopes.items[number - 1];
        tine_dwarf_describe(info, unit, scope);
        frame.function = scope->declaration;
        TINE_PUSH(&answer->frames, frame);
        frame = (tine_debug_frame){.file = scope->call_file, .line = scope->call_line};
        number = scope->caller;
    }
    return answer;
}

void tine_debug_info_survey(tine_debug_info *info)
{
    Dwarf_CU *cursor = NULL;
    for (Dwarf_Die entry; next_unit(info, &cursor, &entry);) {
        tine_dwarf_unit *unit = TINE_NEW(tine_dwarf_unit);
        unit->root = unit->entry = entry;
        tine_dwarf_open_split(info, unit);
        free_unit(unit);
    }
}

enum tine_name_status tine_debug_info_status(const tine_debug_info *info)
{
    if (info->is_damaged || info->elf->is_damaged)
        return TINE_NAMES_CORRUPT;
    return info->is_partial ? TINE_NAMES_PARTIAL : TINE_NAMES_COMPLETE;
}
