// Split DWARF, in version 5 and in GNU's extension of version 4. The module keeps a skeleton of
// each unit, with its lines and addresses; the functions are in a .dwo file or a .dwp package.
#include "binary/linux/dwarf_unit.h"

typedef struct {
    tine_debug_info *info;
    tine_dwarf_unit *unit;
    uint64_t id;
} wanted;

static tine_bytes part_of(tine_bytes whole, uint64_t offset, uint64_t size)
{
    tine_cursor c = tine_cursor_over(whole);
    tine_cursor_seek(&c, offset);
    c = tine_cursor_slice(&c, TINE_MIN(size, tine_cursor_left(&c)));
    return (tine_bytes){c.data, c.size};
}

static uint64_t id_of(Dwarf_Die *entry)
{
    uint64_t id = 0;
    dwarf_cu_info(entry->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id ? id : tine_dwarf_number(entry, DW_AT_GNU_dwo_id);
}

// The unit's addresses go in beside its other sections, where libdw finds them without a skeleton.
static enum tine_file_outcome begin_split(const wanted *w)
{
    tine_dwarf_unit *unit = w->unit;
    Dwarf_Attribute base;
    uint64_t offset = tine_dwarf_offset(dwarf_attr(&unit->entry, DW_AT_addr_base, &base)
                                            ? &base
                                            : dwarf_attr(&unit->entry, DW_AT_GNU_addr_base, &base));
    unit->split.sections[TINE_DEBUG_ADDR] =
        part_of(w->info->file.sections[TINE_DEBUG_ADDR], offset, UINT64_MAX);
    int status = tine_dwarf_file_begin(&unit->split, true) ? 0 : -1;
    Dwarf_CU *cursor = NULL;
    Dwarf_Die entry;
    while (status == 0 && (status = dwarf_get_units(unit->split.handle, cursor, &cursor, NULL, NULL,
                                                    &entry, NULL)) == 0) {
        if (dwarf_tag(&entry) == DW_TAG_compile_unit && id_of(&entry) == w->id) {
            unit->root = entry;
            return TINE_OUTCOME_USED;
        }
    }
    tine_dwarf_file_release(&unit->split);
    return status < 0 ? TINE_OUTCOME_CORRUPT : TINE_OUTCOME_OTHER_BUILD;
}

static enum tine_file_outcome check_file(tine_elf *elf, void *context)
{
    const wanted *w = context;
    tine_dwarf_file_read(&w->unit->split, elf, true);
    return begin_split(w);
}

// A package's index is a hash table from a unit's id to its row, counting from 1.
static uint32_t find_row(tine_cursor ids, tine_cursor rows, uint32_t slots, uint64_t id)
{
    uint32_t mask = slots - 1, slot = id & mask, step = (id >> 32 & mask) | 1;
    for (uint32_t tries = 0; tries < slots; tries++, slot = (slot + step) & mask) {
        tine_cursor_seek(&ids, (uint64_t)slot * 8);
        tine_cursor_seek(&rows, (uint64_t)slot * 4);
        uint32_t row = tine_cursor_le32(&rows);
        if (!row || tine_cursor_le64(&ids) == id)
            return row;
    }
    return 0;
}

// TINE_DEBUG_SECTIONS for a column that names need nothing from.
static enum tine_dwarf_section section_of_column(uint32_t column, unsigned version)
{
    switch (column) {
    case 1:
        return TINE_DEBUG_INFO;
    case 3:
        return TINE_DEBUG_ABBREV;
    case 4:
        return TINE_DEBUG_LINE;
    case 6:
        return TINE_DEBUG_STR_OFFSETS;
    case 8:
        return version >= 5 ? TINE_DEBUG_RNGLISTS : TINE_DEBUG_SECTIONS;
    default:
        return TINE_DEBUG_SECTIONS;
    }
}

// Cuts the unit's part out of each section, which leaves just what its .dwo file held.
static enum tine_file_outcome check_package(tine_elf *elf, void *context)
{
    const wanted *w = context;
    tine_cursor c = tine_cursor_over(tine_elf_read_named(elf, ".debug_cu_index"));
    unsigned version = tine_cursor_le32(&c) & 0xffff;
    uint32_t columns = tine_cursor_le32(&c), units = tine_cursor_le32(&c);
    uint32_t slots = tine_cursor_le32(&c);
    tine_cursor ids = tine_cursor_slice(&c, (uint64_t)slots * 8);
    tine_cursor rows = tine_cursor_slice(&c, (uint64_t)slots * 4);
    uint64_t width = (uint64_t)TINE_MIN(columns, 64) * 4;
    tine_cursor kinds = tine_cursor_slice(&c, width);
    tine_cursor offsets = tine_cursor_slice(&c, width * units);
    tine_cursor sizes = tine_cursor_slice(&c, width * units);
    if (c.failed)
        return TINE_OUTCOME_CORRUPT;
    uint32_t row = find_row(ids, rows, slots, w->id);
    if (!row)
        return TINE_OUTCOME_OTHER_BUILD;
    tine_dwarf_file whole = {0}, *part = &w->unit->split;
    tine_dwarf_file_read(&whole, elf, true);
    part->sections[TINE_DEBUG_STR] = whole.sections[TINE_DEBUG_STR];
    tine_cursor_seek(&offsets, width * (row - 1));
    tine_cursor_seek(&sizes, width * (row - 1));
    while (tine_cursor_left(&kinds)) {
        enum tine_dwarf_section section = section_of_column(tine_cursor_le32(&kinds), version);
        uint32_t offset = tine_cursor_le32(&offsets), size = tine_cursor_le32(&sizes);
        if (section != TINE_DEBUG_SECTIONS)
            part->sections[section] = part_of(whole.sections[section], offset, size);
    }
    return begin_split(w);
}

void tine_dwarf_open_split(tine_debug_info *info, tine_dwarf_unit *unit)
{
    const char *name = tine_dwarf_text(&unit->entry, DW_AT_dwo_name);
    if (!name && !(name = tine_dwarf_text(&unit->entry, DW_AT_GNU_dwo_name)))
        return;
    Dwarf_Attribute base;
    unit->ranges_base = tine_dwarf_offset(dwarf_attr(&unit->entry, DW_AT_GNU_ranges_base, &base));
    dwarf_lowpc(&unit->entry, &unit->base_address);

    wanted w = {info, unit, id_of(&unit->entry)};
    if (info->package) {
        check_package(info->package, &w);
    } else if (!info->has_sought_package) {
        info->has_sought_package = true;
        info->package = tine_search_package(info->search, check_package, &w);
    }
    if (!unit->split.handle)
        unit->split_elf = tine_search_split(
            info->search, tine_dwarf_text(&unit->entry, DW_AT_comp_dir), name, check_file, &w);
    info->is_partial |= !unit->split.handle;
}

static void read_old_ranges(tine_cursor c, uint8_t size, uint64_t base, tine_extents *to)
{
    for (;;) {
        uint64_t start = tine_cursor_le(&c, size), end = tine_cursor_le(&c, size);
        if (!start && !end)
            return;
        if (start == (size == 8 ? UINT64_MAX : UINT32_MAX))
            base = end;
        else
            TINE_PUSH(to, (tine_extent){base + start, base + end});
    }
}

static uint64_t indexed_address(const tine_dwarf_unit *unit, tine_cursor *c, uint8_t size)
{
    tine_cursor table = tine_cursor_over(unit->split.sections[TINE_DEBUG_ADDR]);
    tine_cursor_seek(&table, tine_cursor_varint(c) * size);
    return tine_cursor_le(&table, size);
}

static void read_new_ranges(const tine_dwarf_unit *unit, tine_cursor c, uint8_t size,
                            tine_extents *to)
{
    uint64_t base = unit->base_address;
    for (uint8_t kind; (kind = tine_cursor_u8(&c)) != DW_RLE_end_of_list;) {
        tine_extent range = {0};
        if (kind == DW_RLE_base_addressx) {
            base = indexed_address(unit, &c, size);
        } else if (kind == DW_RLE_base_address) {
            base = tine_cursor_le(&c, size);
        } else if (kind == DW_RLE_offset_pair) {
            range.start = base + tine_cursor_varint(&c);
            range.end = base + tine_cursor_varint(&c);
        } else if (kind == DW_RLE_startx_endx || kind == DW_RLE_startx_length) {
            range.start = indexed_address(unit, &c, size);
            range.end = kind == DW_RLE_startx_endx ? indexed_address(unit, &c, size)
                                                   : range.start + tine_cursor_varint(&c);
        } else {
            return; // The other kinds hold addresses, and nothing relocates a split file.
        }
        TINE_PUSH(to, range);
    }
}

void tine_dwarf_split_ranges(const tine_debug_info *info, const tine_dwarf_unit *unit,
                             Dwarf_Attribute *ranges, tine_extents *to)
{
    Dwarf_Half version = 0;
    uint8_t size = 8, offset_size = 4;
    dwarf_cu_info(unit->root.cu, &version, NULL, NULL, NULL, NULL, &size, &offset_size);
    size = size == 4 ? 4 : 8;
    uint64_t offset = tine_dwarf_offset(ranges);
    if (version < 5) {
        tine_cursor c = tine_cursor_over(info->file.sections[TINE_DEBUG_RANGES]);
        tine_cursor_seek(&c, unit->ranges_base + offset);
        read_old_ranges(c, size, unit->base_address, to);
        return;
    }
    tine_cursor c = tine_cursor_over(unit->split.sections[TINE_DEBUG_RNGLISTS]);
    if (ranges->form == DW_FORM_rnglistx) { // An index into the offsets that follow the header.
        size_t width = offset_size == 8 ? 8 : 4, header = offset_size == 8 ? 20 : 12;
        tine_cursor_seek(&c, header + offset * width);
        offset = header + tine_cursor_le(&c, width);
    }
    tine_cursor_seek(&c, offset);
    read_new_ranges(unit, c, size, to);
}
