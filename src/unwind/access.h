// Registers and code bytes in, the data that a thread was waiting for out.
//
// An interrupt waits for the oldest instruction to finish, so a timer's sample lands just after a
// load that missed the cache. That load is decoded, and its address worked out from the registers.
#ifndef TINE_UNWIND_ACCESS_H
#define TINE_UNWIND_ACCESS_H

#include "base/buffer.h"
#include "base/map.h"
#include "unwind/isa.h"

// Remembers where the instructions and the blocks of functions start. A zeroed one is ready.
typedef struct {
    tine_map outlines; // By function and module: one above its place in `marks`.
    tine_buffer marks;
} tine_access_estimator;

typedef struct {
    const tine_isa *isa;
    tine_window function; // The whole of the one that holds the pc, at its link-time address.
    uint32_t module;      // Any number that tells this code from other code at that address.
    uint64_t bias;        // A run-time address less its link-time address.
} tine_access_code;

// Gives the kind and the address. `registers` has the run-time pc.
tine_access tine_access_estimate(tine_access_estimator *estimator, const tine_access_code *code,
                                 const tine_registers *registers);
void tine_access_estimator_release(tine_access_estimator *estimator);

#endif
