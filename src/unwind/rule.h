// How to get from one frame's registers to its caller's. Registers have their DWARF numbers.
#ifndef TINE_UNWIND_RULE_H
#define TINE_UNWIND_RULE_H

#include "base/cursor.h"

// Enough for every architecture's general registers and return address.
enum {
    TINE_REGISTERS = 33
};

enum tine_recovery_kind {
    TINE_RECOVER_SAME,          // The register still holds the caller's value.
    TINE_RECOVER_UNDEFINED,     // The value is gone.
    TINE_RECOVER_AT_CFA,        // In memory at CFA + offset.
    TINE_RECOVER_CFA,           // Is CFA + offset.
    TINE_RECOVER_REGISTER,      // In the register numbered `offset`.
    TINE_RECOVER_AT_EXPRESSION, // In memory where the expression says.
    TINE_RECOVER_EXPRESSION,    // Is what the expression says.
};

typedef struct {
    int32_t offset; // For an expression, its position in `expressions`.
    uint8_t kind;
    uint8_t reg;
} tine_recovery;

enum tine_rule_kind {
    TINE_RULE_NONE,          // Nothing is known.
    TINE_RULE_ENTRY,         // The thread starts here.
    TINE_RULE_TABLE,         // From the compiler's tables.
    TINE_RULE_SIGNAL,        // The "caller" was interrupted, and its registers are on the stack.
    TINE_RULE_SCANNED,       // Worked out from the instructions up to a return.
    TINE_RULE_FRAME_POINTER, // Assumes a frame record: the caller's frame pointer, then its pc.
    TINE_RULE_REALIGNED,     // The same, but the record holds only a copy of the return address.
    TINE_RULE_GO,            // From Go's tables, which ignore frame pointers and stack switches.
};

// The CFA, or canonical frame address, is the stack pointer that the caller will get back.
typedef struct {
    uint8_t kind;
    uint8_t count;         // Of `saved`. Registers that it leaves out are unchanged.
    uint8_t cfa_register;  // TINE_REGISTERS if `cfa_offset` is the position of an expression.
    uint8_t return_column; // The register that stands for the return address.
    int32_t cfa_offset;
    // For the usual rule, which only reads registers from the bytes just below the CFA: how many
    // bytes, and how far down the return address is. Otherwise 0.
    uint16_t plain_size, plain_return;
    tine_bytes expressions; // Borrowed from the module.
    tine_recovery saved[TINE_REGISTERS];
} tine_rule;

// The bytes of `rule` that mean something. A cache keeps no more, so copy no rule by assignment.
static inline size_t tine_rule_size(const tine_rule *rule)
{
    return offsetof(tine_rule, saved) + rule->count * sizeof *rule->saved;
}

static inline void tine_rule_save(tine_rule *rule, unsigned reg, enum tine_recovery_kind kind,
                                  int32_t offset)
{
    rule->saved[rule->count++] = (tine_recovery){offset, (uint8_t)kind, (uint8_t)reg};
}

typedef struct {
    uint64_t value[TINE_REGISTERS];
    uint64_t known; // One bit for each.
} tine_registers;

static inline bool tine_registers_have(const tine_registers *registers, uint64_t reg)
{
    return reg < TINE_REGISTERS && registers->known >> reg & 1;
}

static inline void tine_registers_set(tine_registers *registers, unsigned reg, uint64_t value)
{
    registers->value[reg] = value;
    registers->known |= (uint64_t)1 << reg;
}

// Some of a target's memory, or of a module at its link-time addresses.
typedef struct {
    uint64_t address;
    tine_bytes bytes;
} tine_window;

// The `size` bytes at `address`, or NULL unless the window has them all.
static inline const uint8_t *tine_window_at(const tine_window *window, uint64_t address,
                                            size_t size)
{
    uint64_t offset = address - window->address;
    return offset < window->bytes.size && window->bytes.size - offset >= size
               ? window->bytes.data + offset
               : NULL;
}

// Reads a word of 4 or 8 bytes.
static inline bool tine_window_word(const tine_window *window, uint64_t address, size_t size,
                                    uint64_t *out)
{
    const uint8_t *bytes = tine_window_at(window, address, size);
    if (!bytes)
        return false;
    uint32_t narrow;
    if (size == sizeof *out) {
        memcpy(out, bytes, sizeof *out);
    } else {
        memcpy(&narrow, bytes, sizeof narrow);
        *out = narrow;
    }
    return true;
}

#endif
