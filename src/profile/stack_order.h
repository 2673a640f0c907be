// The distinct call stacks of a query, numbered so that each is followed by all that extend it.
// Buckets in that order make every subtree one range.
#ifndef TINE_PROFILE_STACK_ORDER_H
#define TINE_PROFILE_STACK_ORDER_H

#include "profile/query.h"

typedef struct {
    uint32_t caller;   // 0 for an outermost frame.
    uint32_t end;      // One past the last stack that extends this one.
    uint32_t function; // Its `function_index`.
    tine_path_id path; // One that looks like it.
} tine_ordered_stack;

typedef TINE_VEC(uint64_t) tine_lasting_ids;

typedef struct {
    tine_query *query;
    TINE_VEC(tine_ordered_stack) stacks; // The empty one is first.
    uint32_t *of_path, *function_of_path;
    tine_lasting_ids function_ids;     // By `function_index`; 0 until needed.
    TINE_VEC(tine_lasting_ids) labels; // The like for other keys of code, by place and identity.
} tine_stack_order;

// Borrows `query`, which selects everything now and may select less later, and speeds up its sums.
TINE_NEVER_NULL tine_stack_order *tine_stack_order_new(tine_query *query);
// Accepts NULL.
void tine_stack_order_free(tine_stack_order *order);
TINE_DEFINE_AUTO(tine_stack_order)

// A hash of `text` that is the same in every run of tine.
uint64_t tine_lasting_hash(const char *text, uint64_t seed);

// Stands for the function that `path` ends in, whatever the query or the run of tine. Never 0.
uint64_t tine_function_lasting_id(tine_stack_order *order, tine_path_id path);
// A path that ends in the function of that id; the empty one if no stack holds it.
tine_path_id tine_function_with_id(tine_stack_order *order, uint64_t id);

#endif
