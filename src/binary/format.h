// What the reader of a file format gives to binary.h.
#ifndef TINE_BINARY_FORMAT_H
#define TINE_BINARY_FORMAT_H

#include "binary/code/slots.h"
#include "binary/pe/file.h"

// Each does what the function of that name in binary.h says. Any but the first two may be NULL.
typedef struct {
    void (*free)(tine_binary *binary);
    enum tine_name_status (*status)(const tine_binary *binary);
    tine_bytes (*bytes)(const tine_binary *binary, uint64_t address);
    bool (*bounds)(tine_binary *binary, uint64_t address, tine_extent *out);
    size_t (*lookup)(tine_binary *binary, uint64_t address, const tine_binary_frame **out);
    const char *(*variable)(tine_binary *binary, uint64_t address, tine_extent *out);
    tine_fingerprint (*fingerprint)(tine_binary *binary, const char *file);
    void (*survey)(tine_binary *binary);
    void (*add_slots)(tine_binary *binary, tine_slots *to);
} tine_binary_format;

// The first member of a reader's own state.
struct tine_binary {
    const tine_binary_format *format;
    const tine_module *module;
    const tine_places *places;
    tine_segments segments;
};

// `symbol` is borrowed, and NULL for a pointer to `target` in the same module.
void tine_slots_add(tine_slots *slots, uint64_t address, const char *symbol, uint64_t target);

// These three and the next three are those of binary.h, for a PE file and for an ELF file. Only
// Linux reads ELF and DWARF.
TINE_NEVER_NULL tine_binary *tine_pe_module_open(tine_finder *finder,
                                                 const tine_binary_request *request);
char *tine_pe_module_locate(tine_finder *finder, const tine_module *module);
// These two fill in what the contents say of a module. False for a file of another format.
bool tine_pe_module_identify(tine_bytes file, tine_arena *arena, tine_module *module);
bool tine_elf_module_identify(tine_bytes file, tine_arena *arena, tine_module *module);
TINE_NEVER_NULL tine_binary *tine_elf_module_open(tine_finder *finder,
                                                  const tine_binary_request *request);
char *tine_elf_module_locate(tine_finder *finder, const tine_module *module);

// A binary that knows only what the DWARF in `pe` says. NULL if it has none, or none can be read.
tine_binary *tine_dwarf_in_pe_open(tine_finder *finder, const tine_module *module,
                                   const tine_pe *pe);

#endif
