// Hands libdw sections of our choosing.
//
// Left to itself it unpacks every section with zlib, knows neither zstd nor .dwp files, and opens
// the files that one refers to without checking their build. So it is given a stand-in ELF file
// whose sections point at bytes that we have found and unpacked.
#ifndef TINE_BINARY_LINUX_DWARF_FILE_H
#define TINE_BINARY_LINUX_DWARF_FILE_H

#include "binary/linux/elf_file.h"

#include <elfutils/libdw.h>

// All that names and lines need.
enum tine_dwarf_section {
    TINE_DEBUG_INFO,
    TINE_DEBUG_ABBREV,
    TINE_DEBUG_LINE,
    TINE_DEBUG_STR,
    TINE_DEBUG_LINE_STR,
    TINE_DEBUG_STR_OFFSETS,
    TINE_DEBUG_ADDR,
    TINE_DEBUG_RANGES,
    TINE_DEBUG_RNGLISTS,
    TINE_DEBUG_ARANGES,
    TINE_DEBUG_TYPES,
    TINE_DEBUG_SECTIONS,
};

// Fill in `sections`, which are borrowed, and call tine_dwarf_file_begin(). A zeroed one is empty.
typedef struct {
    tine_bytes sections[TINE_DEBUG_SECTIONS];
    Dwarf *handle;
    Elf *stand_in;
    void *headers;
} tine_dwarf_file;

// Fills in the sections from `elf`: those that end with .dwo if `is_split`.
void tine_dwarf_file_read(tine_dwarf_file *file, tine_elf *elf, bool is_split);
bool tine_dwarf_file_begin(tine_dwarf_file *file, bool is_split);
void tine_dwarf_file_release(tine_dwarf_file *file);

#endif
