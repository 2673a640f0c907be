#include "binary/linux/elf_symbols.h"

#include "base/text.h"

// Reads a table in either class. libelf would copy one that is not aligned, and fail on a packed
// one.
typedef struct {
    tine_bytes entries, names;
    size_t entry_size;
} table_view;

static table_view view_of(tine_elf *elf, tine_elf_section *table)
{
    bool is_wide = elf->header.e_ident[EI_CLASS] == ELFCLASS64;
    table_view view = {.entry_size = is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)};
    if (table && table->header.sh_link < elf->sections.count) {
        view.entries = tine_elf_read(elf, table);
        view.names = tine_elf_read(elf, &elf->sections.items[table->header.sh_link]);
    }
    while (view.names.size && view.names.data[view.names.size - 1])
        view.names.size--;
    return view;
}

static GElf_Sym entry_at(const table_view *view, size_t index)
{
    const uint8_t *bytes = view->entries.data + index * view->entry_size;
    GElf_Sym wide;
    Elf32_Sym narrow;
    if (view->entry_size == sizeof wide) {
        memcpy(&wide, bytes, sizeof wide);
        return wide;
    }
    memcpy(&narrow, bytes, sizeof narrow);
    return (GElf_Sym){narrow.st_name,  narrow.st_info,  narrow.st_other,
                      narrow.st_shndx, narrow.st_value, narrow.st_size};
}

static const char *name_of(const table_view *view, const GElf_Sym *entry)
{
    if (entry->st_name >= view->names.size || !view->names.data[entry->st_name])
        return NULL;
    return (const char *)view->names.data + entry->st_name;
}

const char *tine_elf_symbol_name(tine_elf *elf, tine_elf_section *table, size_t index)
{
    table_view view = view_of(elf, table);
    if (index >= view.entries.size / view.entry_size)
        return NULL;
    GElf_Sym entry = entry_at(&view, index);
    return name_of(&view, &entry);
}

// Lower is better: malloc before __libc_malloc, and free before the obsolete cfree.
static uint64_t rank_alias(const char *name, const GElf_Sym *entry, bool is_obsolete)
{
    unsigned binding = GELF_ST_BIND(entry->st_info);
    uint64_t rank = GELF_ST_TYPE(entry->st_info) == STT_GNU_IFUNC;
    rank = rank << 1 | (binding == STB_LOCAL);
    rank = rank << 1 | is_obsolete;
    size_t underscores = 0;
    while (underscores < 3 && name[underscores] == '_')
        underscores++;
    rank = rank << 2 | underscores;
    rank = rank << 1 | (binding == STB_WEAK);
    return rank << 8 | strnlen(name, 255);
}

// The section of a symbol that stands for code, or NULL.
static const GElf_Shdr *code_section(const tine_elf *elf, const GElf_Sym *entry, const char *name)
{
    unsigned type = GELF_ST_TYPE(entry->st_info);
    if (!name || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= elf->sections.count ||
        (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
        return NULL;
    // Arm's marks between code and data, and an assembler's own labels.
    if (type == STT_NOTYPE && (name[0] == '$' || tine_text_starts_with(name, ".L")))
        return NULL;
    const GElf_Shdr *section = &elf->sections.items[entry->st_shndx].header;
    return section->sh_flags & SHF_EXECINSTR ? section : NULL;
}

static bool has_hidden_version(tine_bytes versions, size_t index)
{
    return index < versions.size / 2 && (versions.data[index * 2 + 1] & 0x80);
}

bool tine_elf_symbols_add(tine_elf_symbols *symbols, tine_elf *elf, uint32_t type)
{
    table_view view = view_of(elf, tine_elf_find_type(elf, type));
    tine_bytes versions =
        tine_elf_read(elf, type == SHT_DYNSYM ? tine_elf_find_type(elf, SHT_GNU_versym) : NULL);
    size_t before = symbols->all.count;
    for (size_t i = 0; i < view.entries.size / view.entry_size; i++) {
        GElf_Sym entry = entry_at(&view, i);
        const char *name = name_of(&view, &entry);
        const GElf_Shdr *section = code_section(elf, &entry, name);
        if (!section)
            continue;
        bool is_exported = GELF_ST_BIND(entry.st_info) != STB_LOCAL;
        const char *version = is_exported ? strchr(name + 1, '@') : NULL;
        bool is_obsolete = version ? version[1] != '@' : has_hidden_version(versions, i);
        if (version)
            name = tine_arena_copy_bytes(&symbols->arena, name, (size_t)(version - name));
        uint64_t value = rank_alias(name, &entry, is_obsolete) << 32 | symbols->all.count;
        uint64_t start = entry.st_value;
        uint64_t end = entry.st_size ? start + entry.st_size : section->sh_addr + section->sh_size;
        tine_spans_add(entry.st_size ? &symbols->sized : &symbols->labels, start, end, value);
        if (GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC)
            tine_spans_add(&symbols->ifuncs, start, start + 1, value);
        TINE_PUSH(&symbols->all, (tine_elf_symbol){name, start, end, is_exported});
    }
    return symbols->all.count > before;
}

void tine_elf_symbols_add_variables(tine_elf_symbols *symbols, tine_elf *elf, uint32_t type)
{
    table_view view = view_of(elf, tine_elf_find_type(elf, type));
    for (size_t i = 0; i < view.entries.size / view.entry_size; i++) {
        GElf_Sym entry = entry_at(&view, i);
        const char *name = name_of(&view, &entry);
        if (!name || GELF_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_shndx == SHN_UNDEF)
            continue;
        uint64_t end = entry.st_value + entry.st_size;
        tine_spans_add(&symbols->sized, entry.st_value, end,
                       rank_alias(name, &entry, false) << 32 | symbols->all.count);
        TINE_PUSH(&symbols->all, (tine_elf_symbol){name, entry.st_value, end, false});
    }
}

void tine_elf_symbols_put(tine_elf_symbols *symbols, const char *name, tine_extent extent)
{
    tine_spans_add(&symbols->sized, extent.start, extent.end, symbols->all.count);
    TINE_PUSH(&symbols->all, (tine_elf_symbol){name, extent.start, extent.end, false});
}

void tine_elf_symbols_index(tine_elf_symbols *symbols)
{
    tine_spans_index(&symbols->sized);
    tine_spans_index(&symbols->labels);
    tine_spans_index(&symbols->ifuncs);
}

void tine_elf_symbols_release(tine_elf_symbols *symbols)
{
    TINE_RELEASE(&symbols->all);
    TINE_RELEASE(&symbols->sized);
    TINE_RELEASE(&symbols->labels);
    TINE_RELEASE(&symbols->ifuncs);
    tine_arena_release(&symbols->arena);
}

const tine_elf_symbol *tine_elf_symbols_find(const tine_elf_symbols *symbols, uint64_t address)
{
    const tine_span *span = tine_spans_find(&symbols->sized, address);
    return span ? &symbols->all.items[(uint32_t)span->value] : NULL;
}

const char *tine_elf_symbols_find_ifunc(const tine_elf_symbols *symbols, uint64_t resolver)
{
    const tine_span *span = tine_spans_find(&symbols->ifuncs, resolver);
    return span ? symbols->all.items[(uint32_t)span->value].name : NULL;
}

static uint64_t next_start(const tine_spans *spans, const tine_span *before)
{
    size_t next = before ? (size_t)(before - spans->items) + 1 : 0;
    return next < spans->count ? spans->items[next].start : UINT64_MAX;
}

bool tine_elf_symbols_find_label(const tine_elf_symbols *symbols, uint64_t address,
                                 tine_elf_symbol *out)
{
    const tine_span *label = tine_spans_before(&symbols->labels, address);
    const tine_span *sized = tine_spans_before(&symbols->sized, address);
    if (!label || address >= label->end || (sized && sized->end > label->start))
        return false;
    *out = symbols->all.items[(uint32_t)label->value];
    out->end = TINE_MIN(out->end, next_start(&symbols->labels, label));
    out->end = TINE_MIN(out->end, next_start(&symbols->sized, sized));
    return true;
}
