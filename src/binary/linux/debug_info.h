// A module's DWARF, read through libdw. Only the units that are asked about are indexed.
#ifndef TINE_BINARY_LINUX_DEBUG_INFO_H
#define TINE_BINARY_LINUX_DEBUG_INFO_H

#include "binary/linux/search.h"

typedef struct tine_debug_info tine_debug_info;

// A function as its source declares it.
typedef struct {
    const char *name;         // Qualified. Empty if it is in a file that was not found.
    const char *linkage_name; // NULL if it has none.
    const char *file;
    uint32_t line;
    bool has_plain_symbol; // The language's symbols are its names, as in C.
    bool is_lambda;        // Of gcc.
    uint32_t user_data;    // For the caller; 0 at first.
} tine_declaration;

typedef struct {
    tine_declaration *function; // NULL for the one frame of code that has only a line.
    const char *file;           // Empty if unknown. Equal paths are equal pointers.
    uint32_t line;
} tine_debug_frame;

typedef struct {
    TINE_VEC(tine_debug_frame) frames; // Innermost first.
    tine_extent extent;                // The real function's range around the address, or zeros.
} tine_debug_answer;

// Borrows both. Code below `lowest` is what the linker discarded. NULL if libdw refuses the file.
tine_debug_info *tine_debug_info_open(tine_search *search, tine_elf *elf, uint64_t lowest);
// Accepts NULL.
void tine_debug_info_free(tine_debug_info *info);

// The answer is valid until the next call; its declarations and text last as long as `info`.
const tine_debug_answer *tine_debug_info_lookup(tine_debug_info *info, uint64_t address);
// Looks for the split file of every unit.
void tine_debug_info_survey(tine_debug_info *info);
// TINE_NAMES_COMPLETE, TINE_NAMES_PARTIAL or TINE_NAMES_CORRUPT, as far as has been read.
enum tine_name_status tine_debug_info_status(const tine_debug_info *info);

#endif
