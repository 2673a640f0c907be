// What the files that read DWARF share. Nothing else needs it.
#ifndef TINE_BINARY_LINUX_DWARF_UNIT_H
#define TINE_BINARY_LINUX_DWARF_UNIT_H

#include "binary/linux/debug_info.h"
#include "binary/linux/dwarf_file.h"
#include "binary/linux/line_table.h"

#include <dwarf.h>

// Entries nested deeper than this are not read.
enum {
    TINE_DWARF_DEPTH_LIMIT = 4096
};

// A real function, or a copy of one that is inlined in another.
typedef struct {
    Dwarf_Die entry;
    uint32_t caller; // The scope that it is inlined in, counting from 1.
    uint32_t depth;
    bool is_described; // The fields below are filled in when first needed.
    tine_declaration *declaration;
    const char *call_file;
    uint32_t call_line;
} tine_dwarf_scope;

typedef struct {
    Dwarf_Die entry; // In the module's own debug information: it has the line table.
    Dwarf_Die root;  // Holds the functions. It is another entry if the unit is split.
    int language;
    TINE_VEC(tine_dwarf_scope) scopes; // Each before those inlined in it.
    tine_spans functions;              // Values index `scopes`.
    tine_map inlined_of;               // From a function's scope to its item of `inlined`.
    TINE_VEC(tine_spans) inlined;
    bool is_searched_fully;

    tine_elf *split_elf; // NULL if it is in a package.
    tine_dwarf_file split;
    uint64_t ranges_base, base_address;
} tine_dwarf_unit;

struct tine_debug_info {
    tine_search *search;
    tine_elf *elf, *shared_elf, *package;
    tine_dwarf_file file, shared;
    uint64_t lowest;
    bool is_partial, is_damaged, has_sought_package, has_all_ranges;

    tine_spans unit_ranges; // Values are the offsets of units' entries.
    tine_map unit_of;       // From such an offset to its item of `units`.
    TINE_VEC(tine_dwarf_unit *) units;

    tine_map declaration_of, lines_of, children_of; // By the address of an entry or a table.
    TINE_VEC(tine_line_table *) line_tables;
    TINE_VEC(tine_declaration *) declarations;
    TINE_VEC(struct tine_dwarf_children) children;
    tine_strings strings;
    tine_arena arena;
    tine_debug_answer answer;
};

// dwarf_scopes.c

// Finds the unit's real functions. Unless `fully`, it skips places where compilers rarely put one.
void tine_dwarf_index_functions(tine_debug_info *info, tine_dwarf_unit *unit, bool fully);
// The innermost scope at `address` in the function whose scope is `function`.
uint32_t tine_dwarf_find_scope(tine_debug_info *info, tine_dwarf_unit *unit, uint32_t function,
                               uint64_t address);
// Appends the ranges of `entry` that the linker kept, each with `value`. `unit` may be NULL.
void tine_dwarf_add_ranges(tine_debug_info *info, const tine_dwarf_unit *unit, Dwarf_Die *entry,
                           uint64_t value, tine_spans *to);

// dwarf_names.c

void tine_dwarf_describe(tine_debug_info *info, tine_dwarf_unit *unit, tine_dwarf_scope *scope);
// The file and line of `address`, without a function.
tine_debug_frame tine_dwarf_find_line(tine_debug_info *info, tine_dwarf_unit *unit,
                                      uint64_t address);
void tine_dwarf_release_names(tine_debug_info *info);

// dwarf_split.c

// If the unit is only a skeleton, finds the rest and points `root` at it.
void tine_dwarf_open_split(tine_debug_info *info, tine_dwarf_unit *unit);
// Reads the list that a split unit's DW_AT_ranges refers to.
void tine_dwarf_split_ranges(const tine_debug_info *info, const tine_dwarf_unit *unit,
                             Dwarf_Attribute *ranges, tine_extents *to);

// 0 if the entry itself has no such attribute.
static inline uint64_t tine_dwarf_number(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value : 0;
}

// The offset that an attribute holds, just as it is stored; 0 for NULL. libdw would check it
// against a section, which for a split unit has it look for the other file itself.
static inline uint64_t tine_dwarf_offset(Dwarf_Attribute *attribute)
{
    Dwarf_Word value = 0;
    if (!attribute)
        return 0;
    if (attribute->form != DW_FORM_sec_offset)
        return dwarf_formudata(attribute, &value) == 0 ? value : 0;
    uint8_t size = 4;
    dwarf_cu_info(attribute->cu, NULL, NULL, NULL, NULL, NULL, NULL, &size);
    // Under a constant's form, libdw still checks that the bytes are within the unit.
    Dwarf_Attribute plain = {DW_AT_const_value, size == 8 ? DW_FORM_data8 : DW_FORM_data4,
                             attribute->valp, attribute->cu};
    return dwarf_formudata(&plain, &value) == 0 ? value : 0;
}

// NULL if the entry itself has no such attribute.
static inline const char *tine_dwarf_text(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

#endif
