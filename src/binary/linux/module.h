// What opening an ELF binary and looking names up in it share.
#ifndef TINE_BINARY_LINUX_MODULE_H
#define TINE_BINARY_LINUX_MODULE_H

#include "binary/format.h"
#include "binary/linux/debug_info.h"
#include "binary/linux/elf_symbols.h"
#include "binary/linux/kallsyms.h"
#include "unwind/cfi.h"

typedef struct {
    tine_binary base;
    tine_search search;
    enum tine_name_status status;
    tine_elf *elf, *debug, *mini_debug; // Any may be NULL.
    tine_elf_symbols symbols;
    tine_debug_info *info;
    tine_kallsyms kernel;

    // Read when first needed.
    tine_elf_symbols stubs;
    tine_cfi eh_frame, debug_frame;
    tine_elf_symbols variables;
    bool has_stubs, has_cfi, has_variables;

    TINE_VEC(tine_binary_function *) functions;
    tine_map by_start, by_name, cold_parts;
    TINE_VEC(tine_binary_frame) chain;
    tine_arena arena;
} tine_elf_module;

bool tine_elf_module_bounds(tine_binary *base, uint64_t address, tine_extent *out);
size_t tine_elf_module_lookup(tine_binary *base, uint64_t address, const tine_binary_frame **out);
const char *tine_elf_module_variable(tine_binary *base, uint64_t address, tine_extent *out);
void tine_elf_module_add_slots(tine_binary *base, tine_slots *to);

#endif
