// A tree that is worked out only as far as it is opened: levels of keys, then callers or callees.
#ifndef TINE_PROFILE_BREAKDOWN_H
#define TINE_PROFILE_BREAKDOWN_H

#include "profile/stack_order.h"
#include "profile/table.h"

// What lies below the last level of keys.
enum tine_breakdown_kind {
    TINE_BREAKDOWN_BOTTOM_UP, // The callers of the innermost frames. A key must be the function.
    TINE_BREAKDOWN_TOTALS,    // Every function on any stack, then its callers.
    TINE_BREAKDOWN_TOP_DOWN,  // The outermost frames, then their callees.
    TINE_BREAKDOWN_CALLERS,   // The one `function`, then its callers.
    TINE_BREAKDOWN_CALLEES,
};

typedef struct {
    enum tine_breakdown_kind kind;
    tine_grouping grouping;
    uint32_t function;  // Its `function_index`.
    tine_event_id lead; // What branches are ranked by; 0 for what a table would be.
} tine_breakdown_plan;

// However often a stack passes through a branch, it counts once in that one's total.
typedef struct {
    uint64_t id;         // With `depth`, the same under any filter and in any run of tine.
    tine_point point;    // The innermost site of its path is this branch's frame.
    const tine_key *key; // NULL for a frame and for the root.
    uint32_t parent, depth;
    uint32_t first_child, child_count; // Heaviest first. None until it is split.
    bool has_children, is_split;
    uint64_t weight; // Of the lead event: the total, but for TINE_BREAKDOWN_TOTALS the self.
    uint64_t self;   // The part that was spent in the frame at which the stacks were entered.

    tine_sum *sums; // Self, then total. See tine_breakdown_sums().
    uint32_t first_strand, strand_count;
} tine_branch;

typedef TINE_VEC(uint32_t) tine_branch_list;

typedef struct {
    tine_breakdown_plan plan; // With its `lead` decided.
    tine_measures measures;
    TINE_VEC(tine_branch) branches; // The root is first. Splitting moves them.
    struct tine_breakdown_state *state;
} tine_breakdown;

// Whenever *out is used, the query of `order` must select what it does now. The caller owns *out.
// `like` is NULL or, to save time, a tree of the same selection whose plan differs only in its kind
// and its function. All of these fail only past a limit on size.
tine_error *tine_breakdown_open(tine_stack_order *order, const tine_breakdown_plan *plan,
                                const tine_breakdown *like, tine_breakdown **out);
// Accepts NULL.
void tine_breakdown_free(tine_breakdown *breakdown);
TINE_DEFINE_AUTO(tine_breakdown)

// Gives children to those of `branches` that lack them. They are all of one depth, and at a level
// of keys share one pass over the samples.
tine_error *tine_breakdown_split(tine_breakdown *breakdown, const tine_branch_list *branches);

// *out is 0 if the selection leaves nothing of that branch.
tine_error *tine_breakdown_find(tine_breakdown *breakdown, uint32_t depth, uint64_t id,
                                uint32_t *out);

// Call it before asking for the sums of many branches, which can then share a pass over the
// samples.
tine_error *tine_breakdown_prepare(tine_breakdown *breakdown, const uint32_t *branches,
                                   size_t count);
// One self sum for each measure, then one total for each. They last as long as `breakdown`.
const tine_sum *tine_breakdown_sums(tine_breakdown *breakdown, uint32_t index);

// A copy without the measures by CPU, whose sums are of `cpu` alone unless that is NULL. Sorting by
// one column then spares the sums of all others. It answers only the two calls above, and borrows
// both arguments, which must not change.
TINE_NEVER_NULL tine_breakdown *tine_breakdown_narrow(const tine_breakdown *breakdown,
                                                      const uint16_t *cpu);
void tine_breakdown_narrow_free(tine_breakdown *narrow);

// For each of `branches`, which are of one depth below the root, whether any of its stacks is one
// that `is_marked`, by the stack order. No key may be of code. The caller frees it.
bool *tine_breakdown_lead_to(tine_breakdown *breakdown, const tine_branch_list *branches,
                             const bool *is_marked);

// One call stack of a branch, with a path that looks like it.
typedef struct {
    tine_path_id path;
    uint32_t stack; // In the stack order.
    uint64_t weight;
} tine_branch_stack;
typedef TINE_VEC(tine_branch_stack) tine_branch_stacks;

// Appends the stacks that make up the branch's total of the lead event, in the stack order.
tine_error *tine_breakdown_stacks(tine_breakdown *breakdown, uint32_t index,
                                  tine_branch_stacks *to);

#endif
