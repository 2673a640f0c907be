// What opening a PE module and looking names up in it share.
#ifndef TINE_BINARY_PE_MODULE_H
#define TINE_BINARY_PE_MODULE_H

#include "binary/format.h"
#include "binary/pe/search.h"
#include "binary/spans.h"

typedef struct {
    uint32_t rva;   // With a rearranged binary's PDB, as linked.
    uint32_t rank;  // Of several names for one address, the lowest is shown.
    uint32_t reach; // How far its code can run, once that has been worked out.
    const char *name;
} tine_pe_label;

typedef struct {
    tine_binary base;
    tine_pe_files files;
    tine_binary *dwarf; // May be NULL.
    uint64_t image_base;

    // Read when first needed.
    bool has_labels, has_imports, has_variables;
    bool has_all_labels; // They are not just the exports.
    TINE_VEC(tine_pe_label) labels;
    tine_pe_symbols exports, imports;
    tine_map import_at;
    tine_pdb_variables variables;
    tine_spans variable_ranges;
    bool is_probed, lacks_own_lines;

    TINE_VEC(tine_binary_function *) functions;
    tine_map by_start, by_name, by_dwarf, variants;
    TINE_VEC(tine_binary_frame) chain;
    tine_arena arena;
} tine_pe_module;

// A run of code as the linker's tables see it.
typedef struct {
    tine_pe_range range;
    uint32_t entry;     // Of its function, which a part that was moved out does not hold.
    const char *symbol; // Still mangled. NULL if it has none.
    bool is_thunk;
    uint32_t target; // Of a thunk that has no symbol.
} tine_pe_piece;

typedef struct {
    uint32_t rva;
    const char *name;
    bool is_code, is_function, is_external;
} tine_coff_symbol;

// Reads the next one that lies in a section. `c` is over the binary's table.
bool tine_pe_next_coff_symbol(tine_pe_module *m, tine_cursor *c, tine_coff_symbol *out);
bool tine_pe_find_piece(tine_pe_module *m, uint32_t rva, tine_pe_piece *out);
void tine_pe_read_labels(tine_pe_module *m);
void tine_pe_read_imports(tine_pe_module *m);
// Without the marks of a calling convention, as in _name@8. Borrowed, or put in the arena.
const char *tine_pe_undecorated(tine_pe_module *m, const char *symbol, bool has_prefix);

bool tine_pe_module_bounds(tine_binary *base, uint64_t address, tine_extent *out);
size_t tine_pe_module_lookup(tine_binary *base, uint64_t address, const tine_binary_frame **out);
const char *tine_pe_module_variable(tine_binary *base, uint64_t address, tine_extent *out);
// Finds out whether the module's own code has lines, or only the C runtime that it was linked with.
void tine_pe_module_probe(tine_binary *base);

#endif
