// AArch64 instructions as text. The build links one system's way to load the decoder.
#ifndef TINE_BINARY_CODE_AARCH64_H
#define TINE_BINARY_CODE_AARCH64_H

#include "binary/code/assembly.h"

typedef struct tine_aarch64 tine_aarch64;

tine_error *tine_aarch64_open(tine_aarch64 **out);
// Accepts NULL.
void tine_aarch64_free(tine_aarch64 *decoder);
// Appends nothing if the decoder does not know the instruction.
void tine_aarch64_print(tine_aarch64 *decoder, tine_window instruction, tine_buffer *to);

#endif
