// The DWARF expressions that unwind rules use, in PLTs, signal frames and realigned frames.
#ifndef TINE_UNWIND_EXPRESSION_H
#define TINE_UNWIND_EXPRESSION_H

#include "unwind/rule.h"

typedef struct {
    const tine_registers *registers;
    const tine_window *memory;
    size_t word_size;
    const uint64_t *cfa; // The first value on the stack; NULL for none.
} tine_expression_context;

enum tine_evaluation {
    TINE_EVALUATED,
    TINE_EVALUATION_NEEDS_MEMORY, // *out is the address that the window lacks.
    TINE_EVALUATION_FAILED,
};

// Evaluates the expression whose size is at `position` in `expressions`.
enum tine_evaluation tine_expression_evaluate(tine_bytes expressions, uint32_t position,
                                              const tine_expression_context *context,
                                              uint64_t *out);

#endif
