// Which build of a Windows program or DLL a module is, and how a trace records that.
//
// Such a module is a TINE_MODULE_FILE whose frames' offsets are RVAs: the address less the load
// address. docs/result-format.md gives the bytes.
#ifndef TINE_BINARY_PE_IDENTITY_H
#define TINE_BINARY_PE_IDENTITY_H

#include "base/arena.h"
#include "trace/records.h"

// What is not known is 0.
typedef struct {
    uint32_t timestamp, image_size;
    uint8_t guid[16]; // As the CodeView record has it.
    uint32_t age;
    const char *pdb_path; // As the linker wrote it. May be NULL.
} tine_pe_identity;

// Sets the kind, build id and image of `module`. Their bytes are put in `arena`.
void tine_pe_identity_store(const tine_pe_identity *identity, tine_arena *arena,
                            tine_module *module);
// False for any other kind of module. The path is borrowed from `module`, and is never NULL.
bool tine_pe_identity_load(const tine_module *module, tine_pe_identity *out);

bool tine_module_is_pe(const tine_module *module);
bool tine_pe_identity_has_pdb(const tine_pe_identity *identity);

// The folders in which a symbol store keeps the binary and its PDB. They are put in `arena`.
const char *tine_pe_identity_binary_key(const tine_pe_identity *identity, tine_arena *arena);
const char *tine_pe_identity_pdb_key(const tine_pe_identity *identity, tine_arena *arena);

#endif
