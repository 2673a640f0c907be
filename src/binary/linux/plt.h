// Names the stubs through which a module calls other modules, which no symbol table lists.
#ifndef TINE_BINARY_LINUX_PLT_H
#define TINE_BINARY_LINUX_PLT_H

#include "binary/linux/elf_symbols.h"

bool tine_plt_holds(const tine_elf *elf, uint64_t address);

// Adds a symbol to `stubs` for each stub, under the name of its target, and indexes them. The code
// that all stubs share has the empty name. `symbols` names the targets that are chosen at load
// time.
void tine_plt_name(tine_elf *elf, const tine_elf_symbols *symbols, tine_elf_symbols *stubs);

#endif
