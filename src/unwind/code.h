// One module's code and tables, and what they say about an address. Addresses are link-time.
#ifndef TINE_UNWIND_CODE_H
#define TINE_UNWIND_CODE_H

#include "unwind/cfi.h"
#include "unwind/isa.h"

typedef struct {
    uint64_t start, end;
} tine_range;

// Filled in by whoever loads the module. Read-only afterwards, so threads may share it.
typedef struct {
    const tine_isa *isa;
    TINE_VEC(tine_window) segments; // The executable ones. Their bytes are borrowed.
    TINE_VEC(tine_window) data;     // The others that are loaded.
    tine_cfi eh_frame, debug_frame;
    uint64_t entry;  // Where a process starts; 0 if nowhere.
    bool is_library; // Its calls to its own functions may go through its PLT.
    bool is_go;
    TINE_VEC(tine_range) stack_starts; // Functions that begin a fresh stack, without saying so.
} tine_code;

void tine_code_release(tine_code *code);

// What there is to know about one address in a stack.
typedef struct {
    uint64_t function; // Its start; 0 if no table gives it.
    bool is_credible;  // As a return address: it follows a call, or a system put it there.
    tine_rule rule;
} tine_code_facts;

// `is_return` is true for an address that a call left behind.
void tine_code_describe(const tine_code *code, uint64_t address, bool is_return,
                        tine_code_facts *out);

// The same for generated code, of which `nearby` is a recent copy around the address, or empty.
void tine_code_describe_generated(const tine_isa *isa, const tine_window *nearby, uint64_t address,
                                  tine_code_facts *out);

// The executable segment that holds `address`; empty if none does.
tine_window tine_code_segment(const tine_code *code, uint64_t address);
// The table that describes the function at `address`; NULL if none does.
const tine_cfi *tine_code_function(const tine_code *code, uint64_t address, tine_fde *out);

#endif
