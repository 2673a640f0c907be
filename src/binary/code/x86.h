// x86 and x86-64 instructions, through Zydis. Nothing outside this folder needs it.
#ifndef TINE_BINARY_CODE_X86_H
#define TINE_BINARY_CODE_X86_H

#include "binary/code/assembly.h"
#include "binary/code/mix.h"

// Fills in the step at `step->address`. A byte that starts no instruction is a step by itself.
void tine_x86_step(const tine_routine *routine, tine_step *step);

// The fixed address in the memory operand of `step`, with any index left out; else 0.
uint64_t tine_x86_reference(const tine_routine *routine, const tine_step *step);

// Adds `step` to `mix`, if it is of a kind that counts.
void tine_x86_count(const tine_routine *routine, const tine_step *step, tine_mix *mix);

bool tine_x86_is_padding(tine_bytes instruction);

// Appends nothing if the bytes are no instruction.
void tine_x86_print(const tine_routine *routine, const tine_step *step, enum tine_syntax syntax,
                    tine_buffer *to);

#endif
