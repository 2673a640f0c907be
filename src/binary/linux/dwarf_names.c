// The name, file and line of a function, which may be spread over several entries and files.
#include "binary/linux/dwarf_unit.h"

#include "base/text.h"

enum {
    REFERENCE_LIMIT = 16, // Real chains have three links at most, and damaged ones may loop.
    QUALIFIER_LIMIT = 64,
};

// An entry's children, by rising address. libdw has no way from an entry to its parent.
struct tine_dwarf_children {
    Dwarf_Die *items;
    size_t count, capacity;
};

void tine_dwarf_release_names(tine_debug_info *info)
{
    TINE_EACH (children, &info->children)
        TINE_RELEASE(children);
    TINE_RELEASE(&info->children);
    TINE_RELEASE(&info->declarations);
    tine_map_release(&info->declaration_of);
    TINE_EACH (table, &info->line_tables)
        tine_line_table_release(*table);
    TINE_RELEASE(&info->line_tables);
    tine_map_release(&info->lines_of);
    tine_map_release(&info->children_of);
    tine_strings_release(&info->strings);
    tine_arena_release(&info->arena);
}

// The table of the unit whose entry is `owner`, or NULL.
static tine_line_table *lines_of(tine_debug_info *info, const tine_dwarf_unit *unit,
                                 Dwarf_Die *owner)
{
    uint32_t number = tine_map_get(&info->lines_of, (uintptr_t)owner->addr, 0);
    if (number)
        return info->line_tables.items[number - 1];
    if (!dwarf_hasattr(owner, DW_AT_stmt_list))
        return NULL;
    const Dwarf *handle = dwarf_cu_getdwarf(owner->cu);
    const tine_dwarf_file *file = handle == info->file.handle     ? &info->file
                                  : handle == info->shared.handle ? &info->shared
                                                                  : &unit->split;
    Dwarf_Attribute start;
    tine_cursor c = tine_cursor_over(file->sections[TINE_DEBUG_LINE]);
    tine_cursor_seek(&c, tine_dwarf_offset(dwarf_attr(owner, DW_AT_stmt_list, &start)));
    tine_bytes bytes = {c.data + c.pos, tine_cursor_left(&c)};

    // dwz leaves many small units that have one table.
    uint32_t fresh = (uint32_t)info->line_tables.count + 1;
    number = tine_map_intern(&info->lines_of, (uintptr_t)bytes.data, 1, fresh);
    tine_map_set(&info->lines_of, (uintptr_t)owner->addr, 0, number);
    if (number == fresh) {
        tine_line_table *table = tine_arena_alloc(&info->arena, 1, sizeof *table);
        tine_line_texts texts = {file->sections[TINE_DEBUG_STR],
                                 file->sections[TINE_DEBUG_LINE_STR],
                                 info->shared.sections[TINE_DEBUG_STR]};
        tine_line_table_read(table, bytes, &texts, tine_dwarf_text(owner, DW_AT_comp_dir));
        TINE_PUSH(&info->line_tables, table);
    }
    return info->line_tables.items[number - 1];
}

static const char *path_of(tine_debug_info *info, tine_line_table *table, uint64_t number)
{
    if (!table || number >= table->files.count)
        return "";
    tine_line_file *file = &table->files.items[number];
    if (!file->path) {
        TINE_AUTO_FREE char *path = tine_line_table_path(table, file);
        file->path = tine_strings_get(&info->strings, tine_strings_intern(&info->strings, path));
    }
    return file->path;
}

tine_debug_frame tine_dwarf_find_line(tine_debug_info *info, tine_dwarf_unit *unit,
                                      uint64_t address)
{
    tine_line_table *table = lines_of(info, unit, &unit->entry);
    const tine_line_row *row = table ? tine_line_table_find(table, address, info->lowest) : NULL;
    info->is_damaged |= table && table->is_damaged;
    return (tine_debug_frame){.file = row ? path_of(info, table, row->file) : "",
                              .line = row ? row->line : 0};
}

// A file's number is one in the line table of the unit that has the entry, or of its skeleton.
static const char *file_of(tine_debug_info *info, tine_dwarf_unit *unit, Dwarf_Die *entry,
                           unsigned attribute)
{
    Dwarf_Die owner = unit->entry;
    if (!dwarf_hasattr(entry, attribute) ||
        (entry->cu != unit->root.cu && !dwarf_diecu(entry, &owner, NULL, NULL)))
        return "";
    return path_of(info, lines_of(info, unit, &owner), tine_dwarf_number(entry, attribute));
}

// libdw 0.188 looks for the target of DWARF 5's form in the wrong file.
static bool find_target(Dwarf_Attribute *reference, Dwarf_Die *out)
{
    if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
        return dwarf_formref_die(reference, out);
    Dwarf_Off offset = 0;
    Dwarf_Attribute plain = {DW_AT_const_value,
                             reference->form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8,
                             reference->valp, reference->cu};
    return dwarf_formudata(&plain, &offset) == 0 &&
           dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(reference->cu)), offset, out);
}

// Moves `entry` to the one that it completes.
static bool follow(Dwarf_Die *entry)
{
    Dwarf_Attribute reference;
    Dwarf_Die target;
    if (!(dwarf_attr(entry, DW_AT_abstract_origin, &reference) ||
          dwarf_attr(entry, DW_AT_specification, &reference) ||
          dwarf_attr(entry, DW_AT_signature, &reference)) ||
        !find_target(&reference, &target))
        return false;
    *entry = target;
    return true;
}

// The child of `parent` that is `entry` or holds it.
static bool step_toward(tine_debug_info *info, Dwarf_Die *parent, const Dwarf_Die *entry)
{
    uint32_t fresh = (uint32_t)info->children.count + 1;
    uint32_t number = tine_map_intern(&info->children_of, (uintptr_t)parent->addr, 0, fresh);
    if (number == fresh) {
        struct tine_dwarf_children found = {0};
        Dwarf_Die child;
        for (int status = dwarf_child(parent, &child); status == 0;
             status = dwarf_siblingof(&child, &child))
            TINE_PUSH(&found, child);
        TINE_PUSH(&info->children, found);
    }
    const struct tine_dwarf_children *children = &info->children.items[number - 1];
    size_t low = TINE_BISECT(at, 0, children->count,
                             (uintptr_t)children->items[at].addr <= (uintptr_t)entry->addr);
    if (low)
        *parent = children->items[low - 1];
    return low > 0;
}

static bool is_class(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

// Moves `entry` to the nearest entry around it that counts in its qualified name.
static bool find_parent(tine_debug_info *info, Dwarf_Die *entry)
{
    Dwarf_Die at, parent = {0};
    if (!dwarf_diecu(entry, &at, NULL, NULL))
        return false;
    for (size_t depth = 0;
         depth < TINE_DWARF_DEPTH_LIMIT && step_toward(info, &at, entry) && at.addr != entry->addr;
         depth++) {
        int tag = dwarf_tag(&at);
        if (is_class(tag) || tag == DW_TAG_namespace || tag == DW_TAG_module ||
            tag == DW_TAG_subprogram)
            parent = at;
    }
    *entry = parent;
    return parent.addr;
}

// Moves `entry` to its first declaration, which stands where the source has it.
static const char *own_name(Dwarf_Die *entry)
{
    const char *name = tine_dwarf_text(entry, DW_AT_name);
    for (size_t i = 0; i < REFERENCE_LIMIT && follow(entry); i++)
        name = name ? name : tine_dwarf_text(entry, DW_AT_name);
    return name;
}

static const char *qualify(tine_debug_info *info, Dwarf_Die entry, const char *name)
{
    const char *parts[QUALIFIER_LIMIT] = {name};
    size_t count = 1;
    for (; count < QUALIFIER_LIMIT && find_parent(info, &entry); count++) {
        int tag = dwarf_tag(&entry);
        parts[count] = own_name(&entry);
        if (parts[count])
            continue;
        if (tag == DW_TAG_namespace)
            parts[count] = "(anonymous namespace)";
        else if (tine_text_starts_with(parts[count - 1], "operator()"))
            parts[count] = "{lambda}";
        else
            parts[count] = "{unnamed type}";
    }
    TINE_AUTO_BUFFER text = {0};
    while (count--)
        tine_buffer_printf(&text, "%s%s", parts[count], count ? "::" : "");
    return tine_arena_copy(&info->arena, tine_buffer_string(&text));
}

static bool has_plain_symbols(int language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler || language == 0x2c; // C17
}

// After link-time optimisation, the unit with the code may not be in the function's language.
static int language_of(const tine_dwarf_unit *unit, Dwarf_Die *entry)
{
    Dwarf_Die owner;
    int language = 0;
    if (entry->cu != unit->root.cu && dwarf_diecu(entry, &owner, NULL, NULL))
        language = (int)tine_dwarf_number(&owner, DW_AT_language);
    return language ? language : unit->language;
}

static tine_declaration read_declaration(tine_debug_info *info, tine_dwarf_unit *unit,
                                         Dwarf_Die entry)
{
    tine_declaration found = {.file = ""};
    size_t links = 0;
    do {
        if (!found.name)
            found.name = tine_dwarf_text(&entry, DW_AT_name);
        if (!found.linkage_name)
            found.linkage_name = tine_dwarf_text(&entry, DW_AT_linkage_name);
        if (!found.linkage_name)
            found.linkage_name = tine_dwarf_text(&entry, DW_AT_MIPS_linkage_name);
        if (!*found.file)
            found.file = file_of(info, unit, &entry, DW_AT_decl_file);
        if (!found.line)
            found.line = (uint32_t)tine_dwarf_number(&entry, DW_AT_decl_line);
    } while (++links < REFERENCE_LIMIT && follow(&entry));

    // gcc gives the place of a lambda only to its type.
    Dwarf_Die type = entry;
    if (!found.line && found.name && tine_text_starts_with(found.name, "operator()") &&
        find_parent(info, &type)) {
        found.file = file_of(info, unit, &type, DW_AT_decl_file);
        found.line = (uint32_t)tine_dwarf_number(&type, DW_AT_decl_line);
        found.is_lambda = found.line;
    }

    int language = language_of(unit, &entry);
    found.has_plain_symbol = has_plain_symbols(language);
    bool is_mangled = found.linkage_name && (tine_text_starts_with(found.linkage_name, "_Z") ||
                                             tine_text_starts_with(found.linkage_name, "_R"));
    // Go's names come qualified. A symbol that is not mangled, as for extern "C", has no qualifier.
    bool is_bare =
        dwarf_hasattr(&entry, DW_AT_external) && !found.linkage_name && language == DW_LANG_Rust;
    if (!found.name || !*found.name)
        found.name = "";
    else if (!is_mangled && !is_bare && !found.has_plain_symbol && language != DW_LANG_Go)
        found.name = qualify(info, entry, found.name);
    return found;
}

void tine_dwarf_describe(tine_debug_info *info, tine_dwarf_unit *unit, tine_dwarf_scope *scope)
{
    if (scope->is_described)
        return;
    scope->is_described = true;
    scope->call_file = file_of(info, unit, &scope->entry, DW_AT_call_file);
    scope->call_line = (uint32_t)tine_dwarf_number(&scope->entry, DW_AT_call_line);

    // All the inlined copies of a function in a unit lead to one entry.
    Dwarf_Die origin = scope->entry;
    if (scope->caller)
        follow(&origin);
    uint32_t fresh = (uint32_t)info->declarations.count + 1;
    uint32_t number = tine_map_intern(&info->declaration_of, (uintptr_t)origin.addr, 0, fresh);
    if (number == fresh) {
        tine_declaration *declaration = tine_arena_alloc(&info->arena, 1, sizeof *declaration);
        *declaration = read_declaration(info, unit, origin);
        TINE_PUSH(&info->declarations, declaration);
    }
    scope->declaration = info->declarations.items[number - 1];
}
