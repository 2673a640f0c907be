// An instruction, reduced to the memory that it touches and the registers that it changes.
#ifndef TINE_UNWIND_OPERANDS_H
#define TINE_UNWIND_OPERANDS_H

#include "unwind/isa.h"

// constant + the sum of factor * register. A factor of 0 leaves its term out.
typedef struct {
    uint64_t constant;
    bool is_link_time; // The constant is an address, and moves with the module.
    struct {
        uint64_t factor;
        uint8_t reg; // Its DWARF number; TINE_REGISTERS for a value that no sample has.
    } terms[2];
} tine_linear;

typedef struct {
    bool touches_memory;
    bool is_address_after; // `address` is in the values that the instruction leaves.
    bool repeats;          // An interrupt leaves the pc on it until it is done.
    bool compares;         // The processor may fuse it with a branch that follows.
    bool enters_kernel;
    tine_linear address;

    uint64_t written; // A bit for each register.
    // If one of those gets a linear function of the values before; else TINE_REGISTERS.
    uint8_t defined;
    tine_linear definition;
} tine_operands;

bool tine_operands_x86(const tine_isa *isa, const tine_window *code, uint64_t address,
                       tine_operands *out);
bool tine_operands_aarch64(const tine_window *code, uint64_t address, tine_operands *out);

#endif
