// Instructions as text.
#ifndef TINE_BINARY_CODE_ASSEMBLY_H
#define TINE_BINARY_CODE_ASSEMBLY_H

#include "base/buffer.h"
#include "binary/code/flow.h"

// AArch64 has only one.
enum tine_syntax {
    TINE_SYNTAX_INTEL,
    TINE_SYNTAX_ATT
};

// Threads do not share one.
typedef struct tine_disassembler tine_disassembler;

// The caller owns *out.
tine_error *tine_disassembler_open(enum tine_arch arch, enum tine_syntax syntax,
                                   tine_disassembler **out);
// Accepts NULL.
void tine_disassembler_free(tine_disassembler *disassembler);
TINE_DEFINE_AUTO(tine_disassembler)

// Appends the instruction, and after it the name of any code that it refers to: <main+0x1c>. Bytes
// that are no known instruction become a directive that would assemble to them.
void tine_disassemble(tine_disassembler *disassembler, const tine_routine *routine,
                      const tine_step *step, tine_buffer *to);

#endif
