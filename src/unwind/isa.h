// What unwinding needs to know about an instruction set.
#ifndef TINE_UNWIND_ISA_H
#define TINE_UNWIND_ISA_H

#include "trace/records.h"
#include "unwind/rule.h"

enum tine_flow {
    TINE_FLOW_NEXT,
    TINE_FLOW_CALL,
    TINE_FLOW_BRANCH,    // To `target`, or on.
    TINE_FLOW_JUMP,      // To `target`.
    TINE_FLOW_STUB_JUMP, // Through a table of functions, as in a PLT: a tail call.
    TINE_FLOW_COMPUTED_JUMP,
    TINE_FLOW_RETURN,
    TINE_FLOW_TRAP,
};

// The registers that make up a frame.
enum tine_role {
    TINE_SP,
    TINE_FP,
    TINE_LINK,
    TINE_ROLES
};

enum tine_effect_kind {
    TINE_EFFECT_COPY,    // subject = base + offset
    TINE_EFFECT_LOAD,    // subject = memory[base + offset]
    TINE_EFFECT_STORE,   // memory[base + offset] = subject
    TINE_EFFECT_CLOBBER, // subject = something else
};

typedef struct {
    enum tine_effect_kind kind;
    enum tine_role subject, base;
    int32_t offset;
} tine_effect;

// An instruction, reduced to its control flow and what it does to the frame, in order.
typedef struct {
    size_t size;
    enum tine_flow flow;
    uint64_t target; // 0 unless the instruction holds it.
    size_t count;
    tine_effect effects[3];
} tine_instruction;

static inline void tine_instruction_does(tine_instruction *instruction, enum tine_effect_kind kind,
                                         enum tine_role subject, enum tine_role base,
                                         int64_t offset)
{
    instruction->effects[instruction->count++] =
        (tine_effect){kind, subject, base, (int32_t)offset};
}

typedef struct tine_isa {
    enum tine_arch arch;
    uint8_t word_size;
    uint8_t sp, fp, pc, return_column; // DWARF numbers.
    bool has_link_register;            // A call leaves the return address there, not on the stack.
    uint64_t address_mask;             // Strips a signature from a return address.

    bool (*decode)(const struct tine_isa *isa, const tine_window *code, uint64_t address,
                   tine_instruction *out);
    // Whether a call ends at `address`. *target gets where to, or 0 for an indirect call.
    bool (*follows_call)(const struct tine_isa *isa, const tine_window *code, uint64_t address,
                         uint64_t *target);
    // Recognises the code through which a Linux signal handler returns.
    bool (*signal_rule)(const struct tine_isa *isa, const tine_window *code, uint64_t address,
                        tine_rule *out);
} tine_isa;

extern const tine_isa tine_isa_x86_64, tine_isa_x86, tine_isa_aarch64;

#endif
