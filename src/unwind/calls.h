// Which calls are possible. A stack that was read while its thread ran may join the remains of one
// chain of calls to the start of another, and the joint is mostly a call that cannot happen.
// A question that cannot be settled is answered with true. Addresses are link-time.
#ifndef TINE_UNWIND_CALLS_H
#define TINE_UNWIND_CALLS_H

#include "unwind/code.h"

// Whether the call that ends at `return_address` can lead, tail calls included, to `callee`: the
// start of a function of this module, or 0 for a function of another.
bool tine_calls_may_lead(const tine_code *code, uint64_t return_address, uint64_t callee);

// Whether another module could reach `function`. This reads the whole module, so keep the answer.
bool tine_calls_may_enter(const tine_code *code, uint64_t function);

// The return address of the first call to `callee` in the function that the call ending at
// `return_address` leads to; 0 if there is none.
uint64_t tine_calls_find_between(const tine_code *code, uint64_t return_address, uint64_t callee);

#endif
