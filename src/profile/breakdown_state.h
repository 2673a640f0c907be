// What the files of a breakdown share.
#ifndef TINE_PROFILE_BREAKDOWN_STATE_H
#define TINE_PROFILE_BREAKDOWN_STATE_H

#include "profile/breakdown.h"
#include "profile/query_state.h"

// One stack at which a frame's branch stands. Its buckets are those from `first` to `end`, and up
// to `own_end` they are self time. A branch's strands are in order of `first`, the longest first.
typedef struct {
    uint32_t stack;
    uint32_t first, own_end, end;
} tine_strand;

// A child in the making.
typedef struct {
    uint32_t parent;
    tine_point point;
    uint64_t identity; // By the key of its level; for a function, its `function_index`.
    uint64_t weight, self;
    bool has_children;
    tine_sum *sums;
    uint32_t first_strand, strand_count;
} tine_bud;

typedef struct tine_breakdown_state {
    tine_stack_order *order;
    tine_query *query;
    tine_measure_index index;
    tine_arena arena;

    // The buckets of the branches below which frames start, each branch's in the stack order.
    tine_buckets buckets;
    TINE_VEC(uint32_t) stacks;    // Of each bucket.
    TINE_VEC(uint64_t) preceding; // The lead event's weight in all buckets before each.
    TINE_VEC(tine_strand) strands;
    TINE_VEC(tine_strand) steps; // Scratch.
    TINE_VEC(tine_bud) buds;
    // For TINE_FETCH_RUNS, by stack: one whose buckets will do as well, or 0 if none are wanted.
    const uint32_t *stand_ins;
    uint32_t *function_buds;  // Scratch by `function_index`; all 0 between splits.
    const uint16_t *only_cpu; // In a narrow copy, the one that sums are of. Else NULL.
} tine_breakdown_state;

static inline bool tine_breakdown_has_cpu(const tine_breakdown *b, uint16_t cpu)
{
    return !b->state->only_cpu || *b->state->only_cpu == cpu;
}

// Whether the identity of a branch of `key`, which may be NULL, is its function.
static inline bool tine_key_is_function(const tine_key *key)
{
    return !key || key->identity == tine_key_named("function")->identity;
}

// By stack and by CPU at once there could be nearly as many buckets as samples, so the sums of
// frames wait until rows are shown. Below a function's own row there are few stacks.
static inline bool tine_breakdown_puts_off_cpus(const tine_breakdown *b)
{
    return b->plan.grouping.splits_by_cpu && b->plan.kind != TINE_BREAKDOWN_BOTTOM_UP;
}

// breakdown_runs.c
// Gives sums to those of `branches` that have strands and none, in one pass over the samples.
void tine_breakdown_sum_frames(tine_breakdown *b, const uint32_t *branches, size_t count);

// breakdown.c
// Turns the buds into branches, and leaves none.
tine_error *tine_breakdown_grow(tine_breakdown *b, const tine_key *key);
tine_error *tine_breakdown_check(size_t count);

// breakdown_keys.c
// Gives the root its sums, and its children if there is a key.
tine_error *tine_breakdown_start(tine_breakdown *b, const tine_breakdown *like);
tine_error *tine_breakdown_split_by_key(tine_breakdown *b, const tine_branch_list *parents);
// Keeps the buckets that belong to one of `branches`, and returns which for each, for the caller to
// free. Here and below, `branches` are the root or those of one key.
uint32_t *tine_breakdown_assign(tine_breakdown *b, const tine_branch_list *branches,
                                tine_buckets *buckets);

// breakdown_scope.c
enum tine_fetch {
    TINE_FETCH_CHILDREN, // By the next key too, and without a split by CPU.
    TINE_FETCH_SUMS,
    TINE_FETCH_STACKS, // Without a split by CPU, if that is put off.
    TINE_FETCH_RUNS,   // With it, and by the state's `stand_ins`.
};
// Gives the buckets of `branches`, and perhaps others.
void tine_breakdown_fetch(tine_breakdown *b, const tine_branch_list *branches,
                          enum tine_fetch purpose, tine_buckets *out);

// breakdown_frames.c
// Gives each of `branches` one strand: the empty stack, with all of its buckets.
tine_error *tine_breakdown_seed(tine_breakdown *b, const tine_branch_list *branches);
// The same for the root, from that of another tree without keys.
void tine_breakdown_copy_seed(tine_breakdown *b, const tine_breakdown *like);
tine_error *tine_breakdown_split_by_frame(tine_breakdown *b, uint32_t parent);

#endif
