// What opening a binary and looking names up in it share.
#ifndef TINE_BINARY_LINUX_MODULE_H
#define TINE_BINARY_LINUX_MODULE_H

#include "binary/linux/debug_info.h"
#include "binary/linux/elf_symbols.h"
#include "binary/linux/kallsyms.h"
#include "unwind/cfi.h"

struct tine_binary {
    tine_search search;
    enum tine_name_status status;
    tine_elf *elf, *debug, *mini_debug; // Any may be NULL.
    tine_segments segments;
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
};

#endif
