// From one frame to its caller's.
#ifndef TINE_COLLECT_PE_STEP_H
#define TINE_COLLECT_PE_STEP_H

#include "collect/pe/walk.h"

typedef struct {
    const tine_pe_capture *capture;
    tine_pe_site site; // A step sets its address and kind, and leaves the place to the walk.
    uint64_t registers[TINE_PE_REGISTERS];
    uint32_t callee_params; // As in tine_x86_frame.
    bool has_run_out;       // A read went past the end of the copy.
} tine_pe_walker;

// These need a site in an image, and give false if they cannot tell.
bool tine_pe_step_x64(tine_pe_walker *w);
bool tine_pe_step_x86(tine_pe_walker *w);

// Reads a pointer from the stack.
bool tine_pe_read_word(tine_pe_walker *w, uint64_t address, uint64_t *out);
// Whether `address` is in an image, just after a call instruction.
bool tine_pe_follows_call(const tine_pe_walker *w, uint64_t address);

#endif
