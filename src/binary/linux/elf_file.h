// One ELF file, of either class, and its sections unpacked.
#ifndef TINE_BINARY_LINUX_ELF_FILE_H
#define TINE_BINARY_LINUX_ELF_FILE_H

#include "binary/binary.h"

#include <gelf.h>

typedef struct {
    const char *name;
    GElf_Shdr header;
    Elf_Scn *handle;
    tine_bytes contents;
    bool is_read, is_owned;
} tine_elf_section;

typedef struct {
    Elf *handle;
    tine_bytes bytes;
    bool is_mapped;
    void *owned; // Freed with the file.
    GElf_Ehdr header;
    TINE_VEC(tine_elf_section) sections; // By index.
    tine_segments code, loaded;
    tine_bytes build_id;
    uint64_t eh_frame_header; // Its address; 0 if there is none.
    bool is_damaged;          // Some of it is cut off, or would not unpack.
} tine_elf;

// Gives TINE_OUTCOME_USED and sets *out, or says why not.
enum tine_file_outcome tine_elf_open(const char *path, tine_elf **out);
// Borrows `bytes`. NULL unless they are a little-endian ELF file.
tine_elf *tine_elf_over(tine_bytes bytes);
// Accepts NULL.
void tine_elf_free(tine_elf *elf);
TINE_DEFINE_AUTO(tine_elf)

// NULL unless the file has contents for it. ".debug_x" finds ".zdebug_x" too.
tine_elf_section *tine_elf_find(const tine_elf *elf, const char *name);
tine_elf_section *tine_elf_find_type(const tine_elf *elf, uint32_t type);
// Unpacked, and kept as long as the file. Empty for NULL or damage. Threads may read different
// sections at once.
tine_bytes tine_elf_read(tine_elf *elf, tine_elf_section *section);
tine_bytes tine_elf_read_named(tine_elf *elf, const char *name);
bool tine_elf_is_packed(const tine_elf_section *section);

// The loaded bytes from `address` to the end of its segment.
tine_bytes tine_elf_bytes_at(const tine_elf *elf, uint64_t address);
// False for a file that holds only the debug information of its code.
bool tine_elf_has_code(const tine_elf *elf);

// The small symbol table that some distributions leave in a stripped file, or NULL.
tine_elf *tine_elf_open_mini_debug(tine_elf *elf);

#endif
