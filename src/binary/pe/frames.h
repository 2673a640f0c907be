// Steps from one frame of 32-bit x86 code to its caller, by the records in the module's PDB.
#ifndef TINE_BINARY_PE_FRAMES_H
#define TINE_BINARY_PE_FRAMES_H

#include "binary/pdb/pdb.h"

typedef struct tine_pe_frames tine_pe_frames;

// NULL unless the PDB is found without asking a server. It reads files, so call it while no thread
// is suspended. Threads do not share one.
tine_pe_frames *tine_pe_frames_open(const tine_module *module);
// Accepts NULL.
void tine_pe_frames_free(tine_pe_frames *frames);

typedef struct {
    uint32_t eip, esp, ebp, ebx;
    // The bytes of arguments above `esp`, which records do not count as part of a frame. It is 0
    // for the innermost frame.
    uint32_t callee_params;
} tine_x86_frame;

typedef bool tine_x86_read(void *context, uint32_t address, uint32_t *out);

// Turns `frame`, whose code is at `rva`, into its caller's. For a return address, pass the RVA
// before it. False, with `frame` unchanged, if there is no record or the stack cannot be read.
//
// Records leave out what a function has pushed for a call that it is yet to make. So if the new eip
// follows no call, try the same frame again with 4 more in `callee_params`, as debuggers do.
bool tine_pe_frames_step(tine_pe_frames *frames, uint32_t rva, tine_x86_frame *frame,
                         tine_x86_read *read, void *context);
// The same with a PDB that is already open.
bool tine_pdb_step(tine_pdb *pdb, uint32_t rva, tine_x86_frame *frame, tine_x86_read *read,
                   void *context);

#endif
