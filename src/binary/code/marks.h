// What instructions say of threading where names say nothing, as in a stripped runtime.
#ifndef TINE_BINARY_CODE_MARKS_H
#define TINE_BINARY_CODE_MARKS_H

#include "binary/code/flow.h"

// These values are stored.
enum tine_mark_flag {
    TINE_CODE_EXAMINED = 1 << 0,
    TINE_CODE_SPINS = 1 << 1,         // On a short cycle through a pause instruction.
    TINE_CODE_IN_WAIT_LOOP = 1 << 2,  // In a loop of any size around one, or in one that polls.
    TINE_CODE_CALLS_POINTER = 1 << 3, // Calls code that was handed to it.
    TINE_CODE_OPENS_REGION = 1 << 4,  // Calls an OpenMP runtime to start a parallel region.
    TINE_CODE_CALLS_BARRIER = 1 << 5, // Calls one to wait for the rest of the team.
    TINE_CODE_CALLS_LOCK = 1 << 6,    // Calls one to take a lock.
};

// The flag of a call to the function `name`, if it has one.
unsigned tine_marks_of_callee(const char *name);

// Marks addresses one after another, fastest if they rise. Set the first fields of a zeroed one.
typedef struct {
    enum tine_arch arch;
    bool marks_calls; // Also decodes the routines that have no pause.

    tine_routine routine;
    tine_flow_graph graph;
    TINE_VEC(uint8_t) steps; // The marks of each; empty if the routine was not decoded.
    struct tine_slots *slots;
} tine_marker;

// Flags for the instruction that has a byte at `address`; 0 if there is no code to read.
unsigned tine_marker_examine(tine_marker *marker, tine_binary *binary, uint64_t address);
// The same within a routine that need not be part of a binary.
void tine_marker_enter(tine_marker *marker, const tine_routine *routine);
unsigned tine_marker_spins(const tine_marker *marker, uint64_t address);

void tine_marker_release(tine_marker *marker);
#define TINE_AUTO_MARKER __attribute__((cleanup(tine_marker_release))) tine_marker

#endif
