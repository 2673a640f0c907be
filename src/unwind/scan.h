// Rules for code that has no unwind tables.
//
// Following the frame pointer is wrong in a prologue, in an epilogue and in a function that sets
// none up: it skips the caller. So this follows the instructions to a return, and works out where
// that return will find its address.
#ifndef TINE_UNWIND_SCAN_H
#define TINE_UNWIND_SCAN_H

#include "unwind/isa.h"

// Reads at most `budget` instructions from `address` on. False if none of them led to a return.
bool tine_scan_rule(const tine_isa *isa, const tine_window *code, uint64_t address, size_t budget,
                    tine_rule *out);

#endif
