// The pointers in a module that the loader fills in.
#ifndef TINE_BINARY_CODE_SLOTS_H
#define TINE_BINARY_CODE_SLOTS_H

#include "binary/binary.h"

typedef struct tine_slots tine_slots;

// A symbol, or else an address in the same module. All zeros if the place is no such pointer.
typedef struct {
    const char *name; // Demangled. Borrowed from the slots.
    uint64_t address;
} tine_slot_target;

// `binary` must outlive them.
TINE_NEVER_NULL tine_slots *tine_slots_read(tine_binary *binary);
// Accepts NULL.
void tine_slots_free(tine_slots *slots);
tine_slot_target tine_slots_find(tine_slots *slots, uint64_t address);

#endif
