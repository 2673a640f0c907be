// The headers and tables of a Windows program or DLL. An RVA is an offset from its load address.
#ifndef TINE_BINARY_PE_FILE_H
#define TINE_BINARY_PE_FILE_H

#include "base/vec.h"
#include "binary/pe/identity.h"

enum tine_pe_layout {
    TINE_PE_ON_DISK,
    TINE_PE_LOADED, // A copy of a process's memory, from the load address on. It may stop early.
};

// The ones that tine reads, by their numbers in the format.
enum tine_pe_directory {
    TINE_PE_EXPORTS = 0,
    TINE_PE_IMPORTS = 1,
    TINE_PE_EXCEPTIONS = 3,
    TINE_PE_DEBUG = 6,
    TINE_PE_DIRECTORIES = 16,
};

typedef struct {
    uint32_t rva, size;
} tine_pe_range;

typedef struct {
    char name[9]; // "/N" stands for a longer one: see tine_pe_section_named().
    uint32_t rva, size;
    uint32_t file_offset, file_size;
    bool is_code;
} tine_pe_section;
typedef TINE_VEC(tine_pe_section) tine_pe_sections;

typedef struct {
    tine_bytes bytes;
    enum tine_pe_layout layout;
    enum tine_arch arch;
    uint8_t pointer_size;
    bool is_cut; // The file ends before its sections do.
    uint64_t image_base;
    uint32_t entry, header_size;
    tine_pe_identity identity; // Its text is borrowed from `bytes`.
    tine_pe_range directories[TINE_PE_DIRECTORIES];
    tine_pe_sections sections;        // In order of address.
    tine_bytes symbols, symbol_names; // The COFF symbol table, which MinGW leaves in.
} tine_pe;

// Borrows `bytes`. NULL unless they start with a PE file's headers. Threads may share the result.
tine_pe *tine_pe_over(tine_bytes bytes, enum tine_pe_layout layout);
// Accepts NULL.
void tine_pe_free(tine_pe *pe);
TINE_DEFINE_AUTO(tine_pe)

// Appends a table of section headers, which PDBs hold too.
void tine_pe_read_sections(tine_bytes table, tine_pe_sections *to);
// NULL if no section holds `rva`.
const tine_pe_section *tine_pe_section_at(const tine_pe *pe, uint32_t rva);
// The contents. Empty if there is no such section.
tine_bytes tine_pe_section_named(const tine_pe *pe, const char *name);
// From `rva` to the end of its section. Empty if the file has no bytes for it.
tine_bytes tine_pe_bytes(const tine_pe *pe, uint32_t rva);

// An entry of x64's .pdata: a function, or a part of one.
typedef struct {
    uint32_t start, end;
    uint32_t unwind_info; // Its RVA.
} tine_pe_function;

// False for a function that never moves the stack pointer, and on other architectures.
bool tine_pe_find_function(const tine_pe *pe, uint32_t rva, tine_pe_function *out);
// The entry that has the prologue of the function of which `part` is a piece.
tine_pe_function tine_pe_primary_function(const tine_pe *pe, tine_pe_function part);

// Text is borrowed from the file.
typedef struct {
    uint32_t rva;
    const char *name;    // NULL if it has only an ordinal.
    const char *library; // For an import.
    uint32_t ordinal;
} tine_pe_symbol;
typedef TINE_VEC(tine_pe_symbol) tine_pe_symbols;

// Leaves out those that are forwarded to another DLL.
void tine_pe_exports(const tine_pe *pe, tine_pe_symbols *to);
// The RVA of an import is that of the pointer which the loader fills in.
void tine_pe_imports(const tine_pe *pe, tine_pe_symbols *to);

#endif
