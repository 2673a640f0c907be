// The registers and stack bytes of a Windows thread in, frames out. It makes no call to Windows.
#ifndef TINE_COLLECT_PE_WALK_H
#define TINE_COLLECT_PE_WALK_H

#include "collect/pe/image.h"

// As instructions and unwind codes number them.
enum {
    TINE_PE_BX = 3,
    TINE_PE_SP = 4,
    TINE_PE_BP = 5,
    TINE_PE_REGISTERS = 16,
};

typedef struct {
    bool is_x86;
    uint64_t pc, registers[TINE_PE_REGISTERS];
    tine_bytes stack; // From the stack pointer up.
    bool is_partial;  // There is more of it.
} tine_pe_capture;

typedef struct {
    tine_pe_place place; // Zeroed if the thread was outside all code.
    uint64_t address;
    bool is_return;
} tine_pe_site;
typedef TINE_VEC(tine_pe_site) tine_pe_sites;

// Replaces `sites` with at least one, innermost first.
enum tine_stack_quality tine_pe_walk(tine_pe_space *space, const tine_pe_capture *capture,
                                     tine_pe_sites *sites);

#endif
