#include "binary/pe/file.h"

#include "base/text.h"

enum {
    SECTION_HEADER_SIZE = 40,
    SYMBOL_SIZE = 18,
    DEBUG_ENTRY_SIZE = 28,
    FUNCTION_SIZE = 12,
    DEBUG_TYPE_CODEVIEW = 2,
    SECTION_CODE = 0x20,
    SECTION_EXECUTE = 0x20000000,
    UNWIND_CHAINED = 4 << 3,
    CHAIN_LIMIT = 32,
    IMPORT_LIMIT = 1 << 18,
    NAME_LIMIT = 4096, // The longest that Microsoft's tools write.
};

static tine_cursor cursor_at(tine_bytes bytes, uint64_t offset)
{
    tine_cursor c = tine_cursor_over(bytes);
    tine_cursor_seek(&c, offset);
    return c;
}

static tine_bytes part_of(tine_bytes bytes, uint64_t offset, uint64_t size)
{
    if (offset >= bytes.size)
        return (tine_bytes){0};
    return (tine_bytes){bytes.data + offset, (size_t)TINE_MIN(size, bytes.size - offset)};
}

void tine_pe_read_sections(tine_bytes table, tine_pe_sections *to)
{
    for (size_t at = 0; table.size - at >= SECTION_HEADER_SIZE; at += SECTION_HEADER_SIZE) {
        tine_pe_section section = {0};
        memcpy(section.name, table.data + at, 8);
        tine_cursor c = cursor_at(table, at + 8);
        section.size = tine_cursor_le32(&c);
        section.rva = tine_cursor_le32(&c);
        section.file_size = tine_cursor_le32(&c);
        section.file_offset = tine_cursor_le32(&c);
        tine_cursor_take(&c, 12);
        section.is_code = tine_cursor_le32(&c) & (SECTION_CODE | SECTION_EXECUTE);
        section.size = section.size ? section.size : section.file_size;
        section.size = TINE_MIN(section.size, UINT32_MAX - section.rva);
        TINE_PUSH(to, section);
    }
}

const tine_pe_section *tine_pe_section_at(const tine_pe *pe, uint32_t rva)
{
    size_t low = 0, high = pe->sections.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const tine_pe_section *section = &pe->sections.items[middle];
        if (rva < section->rva)
            high = middle;
        else if (rva - section->rva >= section->size)
            low = middle + 1;
        else
            return section;
    }
    return NULL;
}

static tine_bytes contents_of(const tine_pe *pe, const tine_pe_section *section)
{
    if (pe->layout == TINE_PE_LOADED)
        return part_of(pe->bytes, section->rva, section->size);
    return part_of(pe->bytes, section->file_offset, TINE_MIN(section->size, section->file_size));
}

tine_bytes tine_pe_bytes(const tine_pe *pe, uint32_t rva)
{
    const tine_pe_section *section = tine_pe_section_at(pe, rva);
    if (section)
        return part_of(contents_of(pe, section), rva - section->rva, UINT32_MAX);
    return part_of(part_of(pe->bytes, 0, pe->header_size), rva, UINT32_MAX);
}

tine_bytes tine_pe_section_named(const tine_pe *pe, const char *name)
{
    TINE_EACH (section, &pe->sections) {
        uint64_t at;
        tine_bytes own = {(const uint8_t *)section->name, sizeof section->name};
        if (*section->name == '/' && tine_text_to_integer(section->name + 1, &at))
            own = part_of(pe->symbol_names, at, UINT32_MAX);
        if (own.size > strlen(name) && memcmp(own.data, name, strlen(name) + 1) == 0)
            return contents_of(pe, section);
    }
    return (tine_bytes){0};
}

static tine_bytes directory(const tine_pe *pe, enum tine_pe_directory which)
{
    tine_pe_range range = pe->directories[which];
    return range.rva ? part_of(tine_pe_bytes(pe, range.rva), 0, range.size) : (tine_bytes){0};
}

// NULL if there is none.
static const char *text_in(tine_bytes bytes)
{
    tine_cursor c = tine_cursor_over(part_of(bytes, 0, NAME_LIMIT + 1));
    const char *text = tine_cursor_text(&c);
    return *text ? text : NULL;
}

static void read_codeview(tine_pe *pe)
{
    tine_cursor entries = tine_cursor_over(directory(pe, TINE_PE_DEBUG));
    while (tine_cursor_left(&entries) >= DEBUG_ENTRY_SIZE) {
        tine_cursor_take(&entries, 12);
        uint32_t type = tine_cursor_le32(&entries), size = tine_cursor_le32(&entries);
        uint32_t rva = tine_cursor_le32(&entries), offset = tine_cursor_le32(&entries);
        tine_bytes record = pe->layout == TINE_PE_LOADED ? part_of(tine_pe_bytes(pe, rva), 0, size)
                                                         : part_of(pe->bytes, offset, size);
        if (type != DEBUG_TYPE_CODEVIEW || record.size < 24 || memcmp(record.data, "RSDS", 4) != 0)
            continue;
        memcpy(pe->identity.guid, record.data + 4, sizeof pe->identity.guid);
        memcpy(&pe->identity.age, record.data + 20, sizeof pe->identity.age);
        pe->identity.pdb_path = text_in(part_of(record, 24, size));
        return;
    }
}

static enum tine_arch arch_of(uint16_t machine)
{
    return machine == 0x8664   ? TINE_ARCH_X86_64
           : machine == 0x14c  ? TINE_ARCH_X86
           : machine == 0xaa64 ? TINE_ARCH_AARCH64
                               : TINE_ARCH_UNKNOWN;
}

static bool read_optional_header(tine_pe *pe, tine_cursor c)
{
    uint16_t magic = tine_cursor_le16(&c);
    pe->pointer_size = magic == 0x20b ? 8 : 4;
    tine_cursor_seek(&c, 16);
    pe->entry = tine_cursor_le32(&c);
    tine_cursor_seek(&c, 32 - pe->pointer_size);
    pe->image_base = tine_cursor_le(&c, pe->pointer_size);
    tine_cursor_seek(&c, 56);
    pe->identity.image_size = tine_cursor_le32(&c);
    pe->header_size = tine_cursor_le32(&c);
    tine_cursor_seek(&c, 76 + 4 * pe->pointer_size);
    uint32_t count = tine_cursor_le32(&c);
    for (size_t i = 0; i < TINE_MIN(count, TINE_PE_DIRECTORIES) && tine_cursor_left(&c) >= 8; i++) {
        pe->directories[i].rva = tine_cursor_le32(&c);
        pe->directories[i].size = tine_cursor_le32(&c);
    }
    return !c.failed && (magic == 0x10b || magic == 0x20b) &&
           pe->image_base <= UINT64_MAX - UINT32_MAX;
}

tine_pe *tine_pe_over(tine_bytes bytes, enum tine_pe_layout layout)
{
    tine_cursor c = tine_cursor_over(bytes);
    if (tine_cursor_le16(&c) != ('M' | 'Z' << 8))
        return NULL;
    tine_cursor_seek(&c, 0x3c);
    tine_cursor_seek(&c, tine_cursor_le32(&c));
    if (tine_cursor_le32(&c) != ('P' | 'E' << 8))
        return NULL;
    TINE_AUTO(tine_pe) pe = TINE_NEW(tine_pe);
    *pe = (tine_pe){bytes, layout, .arch = arch_of(tine_cursor_le16(&c))};
    size_t section_count = tine_cursor_le16(&c);
    pe->identity.timestamp = tine_cursor_le32(&c);
    uint64_t symbols = tine_cursor_le32(&c), symbol_count = tine_cursor_le32(&c);
    uint16_t optional_size = tine_cursor_le16(&c);
    tine_cursor_le16(&c);
    if (!read_optional_header(pe, tine_cursor_slice(&c, optional_size)))
        return NULL;
    tine_cursor table = tine_cursor_slice(&c, section_count * SECTION_HEADER_SIZE);
    if (table.failed)
        return NULL;
    tine_pe_read_sections((tine_bytes){table.data, table.size}, &pe->sections);
    if (layout == TINE_PE_ON_DISK) {
        TINE_EACH (section, &pe->sections)
            pe->is_cut |=
                contents_of(pe, section).size < TINE_MIN(section->size, section->file_size);
    }
    if (layout == TINE_PE_ON_DISK && symbols) {
        pe->symbols = part_of(bytes, symbols, symbol_count * SYMBOL_SIZE);
        pe->symbol_names = part_of(bytes, symbols + symbol_count * SYMBOL_SIZE, UINT32_MAX);
    }
    read_codeview(pe);
    return TINE_TAKE(pe);
}

void tine_pe_free(tine_pe *pe)
{
    if (pe)
        TINE_RELEASE(&pe->sections);
    free(pe);
}

static tine_pe_function read_function(tine_cursor *c)
{
    tine_pe_function function;
    function.start = tine_cursor_le32(c);
    function.end = tine_cursor_le32(c);
    function.unwind_info = tine_cursor_le32(c);
    return function;
}

bool tine_pe_find_function(const tine_pe *pe, uint32_t rva, tine_pe_function *out)
{
    tine_bytes table = directory(pe, TINE_PE_EXCEPTIONS);
    size_t low = 0, high = pe->arch == TINE_ARCH_X86_64 ? table.size / FUNCTION_SIZE : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        tine_cursor c = cursor_at(table, middle * FUNCTION_SIZE);
        tine_pe_function function = read_function(&c);
        if (rva < function.start) {
            high = middle;
        } else if (rva >= function.end) {
            low = middle + 1;
        } else {
            *out = function;
            return true;
        }
    }
    return false;
}

tine_pe_function tine_pe_primary_function(const tine_pe *pe, tine_pe_function part)
{
    for (size_t i = 0; i < CHAIN_LIMIT; i++) {
        tine_cursor c = tine_cursor_over(tine_pe_bytes(pe, part.unwind_info & ~1u));
        // With the low bit set, the field points at another entry.
        if (!(part.unwind_info & 1)) {
            uint32_t header = tine_cursor_le32(&c), code_count = header >> 16 & 0xff;
            if (!(header & UNWIND_CHAINED))
                break;
            tine_cursor_take(&c, (size_t)((code_count + 1) & ~1u) * 2);
        }
        tine_pe_function parent = read_function(&c);
        if (c.failed)
            break;
        part = parent;
    }
    return part;
}

void tine_pe_exports(const tine_pe *pe, tine_pe_symbols *to)
{
    tine_pe_range range = pe->directories[TINE_PE_EXPORTS];
    tine_cursor c = cursor_at(directory(pe, TINE_PE_EXPORTS), 16);
    uint32_t first = tine_cursor_le32(&c), count = tine_cursor_le32(&c);
    uint32_t name_count = tine_cursor_le32(&c);
    tine_cursor addresses = tine_cursor_over(tine_pe_bytes(pe, tine_cursor_le32(&c)));
    tine_cursor names = tine_cursor_over(tine_pe_bytes(pe, tine_cursor_le32(&c)));
    tine_cursor indices = tine_cursor_over(tine_pe_bytes(pe, tine_cursor_le32(&c)));
    count = c.failed ? 0 : (uint32_t)TINE_MIN(count, addresses.size / 4);
    TINE_AUTO_FREE const char **name_of = tine_alloc(count, sizeof *name_of);
    for (uint32_t i = 0; i < name_count && count; i++) {
        uint32_t name = tine_cursor_le32(&names), index = tine_cursor_le16(&indices);
        if (names.failed || indices.failed)
            break;
        if (index < count && !name_of[index])
            name_of[index] = text_in(tine_pe_bytes(pe, name));
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rva = tine_cursor_le32(&addresses);
        if (rva && rva - range.rva >= range.size)
            TINE_PUSH(to, (tine_pe_symbol){rva, name_of[i], .ordinal = first + i});
    }
}

void tine_pe_imports(const tine_pe *pe, tine_pe_symbols *to)
{
    tine_cursor c = tine_cursor_over(directory(pe, TINE_PE_IMPORTS));
    for (size_t count = 0;;) {
        uint32_t lookups = tine_cursor_le32(&c);
        tine_cursor_take(&c, 8);
        uint32_t library = tine_cursor_le32(&c), slot = tine_cursor_le32(&c);
        if (c.failed || !slot)
            return;
        tine_pe_symbol symbol = {slot, .library = text_in(tine_pe_bytes(pe, library))};
        tine_cursor entries = tine_cursor_over(tine_pe_bytes(pe, lookups ? lookups : slot));
        for (uint64_t entry; symbol.library && count++ < IMPORT_LIMIT &&
                             (entry = tine_cursor_le(&entries, pe->pointer_size));) {
            bool is_ordinal = entry >> (8 * pe->pointer_size - 1);
            symbol.name = is_ordinal ? NULL : text_in(tine_pe_bytes(pe, (uint32_t)entry + 2));
            symbol.ordinal = is_ordinal ? (uint16_t)entry : 0;
            TINE_PUSH(to, symbol);
            symbol.rva += pe->pointer_size;
        }
    }
}
