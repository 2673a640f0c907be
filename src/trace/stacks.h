// A tree of stacks in which equal stacks are one node. A zeroed tree is empty.
#ifndef TINE_TRACE_STACKS_H
#define TINE_TRACE_STACKS_H

#include "base/map.h"
#include "base/vec.h"
#include "trace/records.h"

typedef struct {
    uint32_t forgotten;              // Ids up to this one are no longer held.
    TINE_VEC(tine_stack_node) nodes; // Of the ids after those.
    // A hash table of places in `nodes`, a quarter the size of a tine_map. It leaves out a node
    // that directly follows its caller, as most do.
    uint32_t *slots;
    size_t hashed, capacity;
} tine_stacks;

// Equal arguments give equal ids, and a new id is one above the last.
tine_stack_id tine_stacks_intern(tine_stacks *stacks, tine_stack_id caller, tine_frame_id frame);

// `stack` is neither the empty stack nor a forgotten one.
static inline tine_stack_node tine_stacks_get(const tine_stacks *stacks, tine_stack_id stack)
{
    return stacks->nodes.items[stack.index - stacks->forgotten - 1];
}

// The last stack added through it. The next one mostly shares its outer frames, which then need
// no lookup. A zeroed one is ready; it serves one tree.
typedef TINE_VEC(tine_stack_id) tine_stack_hint;

// Interns a whole stack. `hint` may be NULL.
tine_stack_id tine_stacks_add(tine_stacks *stacks, const tine_frame_id *leaf_first, size_t depth,
                              tine_stack_hint *hint);

// Frees the nodes. Their ids are not given out again, so an old stack may get a second one.
void tine_stacks_forget(tine_stacks *stacks);

// Leaves the tree empty and usable.
void tine_stacks_release(tine_stacks *stacks);

#endif
