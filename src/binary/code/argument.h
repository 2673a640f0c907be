// The address that a call passes as its first argument, where the code before it shows that.
#ifndef TINE_BINARY_CODE_ARGUMENT_H
#define TINE_BINARY_CODE_ARGUMENT_H

#include "binary/code/flow.h"

// `call` is a step of `graph`. It reads back in order of address and follows no jump, so check the
// answer. 0 if there is none.
uint64_t tine_first_argument(const tine_routine *routine, const tine_flow_graph *graph,
                             const tine_step *call);

#endif
