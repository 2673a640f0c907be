// Loads from an ELF file what unwinding needs.
#ifndef TINE_COLLECT_RECORD_ELF_CODE_H
#define TINE_COLLECT_RECORD_ELF_CODE_H

#include "unwind/code.h"

typedef struct tine_elf_code tine_elf_code;

// NULL unless it is an ELF file. These borrow the descriptor or the bytes, and read only headers.
tine_elf_code *tine_elf_code_open(int fd);
tine_elf_code *tine_elf_code_from_memory(uint8_t *bytes, size_t size);
// Lets the caller close the descriptor.
void tine_elf_code_forget_descriptor(tine_elf_code *elf);
// Accepts NULL.
void tine_elf_code_free(tine_elf_code *elf);

enum tine_arch tine_elf_code_arch(const tine_elf_code *elf);
// Borrowed. Empty if it has none.
tine_bytes tine_elf_code_build_id(const tine_elf_code *elf);

// Indexes the tables; call it once. Borrowed. NULL for an architecture that tine cannot unwind.
const tine_code *tine_elf_code_load(tine_elf_code *elf);

// The link-time address of a file offset in executable code. Needs tine_elf_code_load().
bool tine_elf_code_address(const tine_elf_code *elf, uint64_t offset, uint64_t *out);

// The link-time address of the memory `distance` bytes past the mapping of code from the file
// offset `offset`. False unless that is in the module's own writable data.
bool tine_elf_code_data_address(const tine_elf_code *elf, uint64_t offset, uint64_t distance,
                                uint64_t *out);
// The same for any of the module's segments. `distance` may have wrapped, for what lies below.
bool tine_elf_code_any_address(const tine_elf_code *elf, uint64_t offset, uint64_t distance,
                               uint64_t *out);

#endif
