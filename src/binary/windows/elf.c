// Windows has no elfutils. An ELF module keeps the names that it was given on Linux.
#include "binary/format.h"

static void free_module(tine_binary *binary)
{
    free(binary);
}

static enum tine_name_status status_of(const tine_binary *binary)
{
    (void)binary;
    return TINE_NAMES_OTHER_SYSTEM;
}

tine_binary *tine_elf_module_open(tine_finder *finder, const tine_binary_request *request)
{
    static const tine_binary_format format = {.free = free_module, .status = status_of};
    static const tine_places nowhere;
    (void)finder;
    tine_binary *binary = TINE_NEW(tine_binary);
    *binary = (tine_binary){&format, request->module, .places = &nowhere};
    for (size_t i = 0; request->segments && i < request->segments->count; i++)
        TINE_PUSH(&binary->segments, request->segments->items[i]);
    return binary;
}

char *tine_elf_module_locate(tine_finder *finder, const tine_module *module)
{
    (void)finder, (void)module;
    return NULL;
}

// Enough for the symbols report to say why it cannot go further.
bool tine_elf_module_identify(tine_bytes file, tine_arena *arena, tine_module *module)
{
    (void)arena, (void)module;
    return file.size >= 4 && memcmp(file.data, "\177ELF", 4) == 0;
}

tine_binary *tine_dwarf_in_pe_open(tine_finder *finder, const tine_module *module,
                                   const tine_pe *pe)
{
    (void)finder, (void)module, (void)pe;
    return NULL;
}
