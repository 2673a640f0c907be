// The functions in symbol tables, and the stubs of a PLT. A zeroed set is empty.
#ifndef TINE_BINARY_LINUX_ELF_SYMBOLS_H
#define TINE_BINARY_LINUX_ELF_SYMBOLS_H

#include "binary/linux/elf_file.h"
#include "binary/spans.h"

typedef struct {
    const char *name; // Without a version. Borrowed from the file or the set.
    uint64_t start, end;
    bool is_exported;
} tine_elf_symbol;

typedef struct {
    TINE_VEC(tine_elf_symbol) all;
    tine_spans sized;  // The low half of a value indexes `all`; the high half ranks aliases.
    tine_spans labels; // Symbols without a size, up to the end of their section.
    tine_spans ifuncs; // Functions whose address is that of the code which picks their version.
    tine_arena arena;
} tine_elf_symbols;

// Adds the table of that type, SHT_SYMTAB or SHT_DYNSYM. False if the file has none.
bool tine_elf_symbols_add(tine_elf_symbols *symbols, tine_elf *elf, uint32_t type);
// The same for the table's variables, in a set of their own.
void tine_elf_symbols_add_variables(tine_elf_symbols *symbols, tine_elf *elf, uint32_t type);
// Adds one symbol of the caller's own. `name` must outlive the set.
void tine_elf_symbols_put(tine_elf_symbols *symbols, const char *name, tine_extent extent);
// Call this between adding and finding.
void tine_elf_symbols_index(tine_elf_symbols *symbols);
void tine_elf_symbols_release(tine_elf_symbols *symbols);

// The symbol whose stated size covers `address`; of aliases, the one that callers write. Or NULL.
const tine_elf_symbol *tine_elf_symbols_find(const tine_elf_symbols *symbols, uint64_t address);
// The symbol without a size that `address` follows with none between, ending at the next one.
bool tine_elf_symbols_find_label(const tine_elf_symbols *symbols, uint64_t address,
                                 tine_elf_symbol *out);

// The function whose version the code at `resolver` picks, or NULL.
const char *tine_elf_symbols_find_ifunc(const tine_elf_symbols *symbols, uint64_t resolver);

// The name of entry `index` in the symbol table `table`, or NULL.
const char *tine_elf_symbol_name(tine_elf *elf, tine_elf_section *table, size_t index);

#endif
