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
    uint64_t identity; // By the key of its level.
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
    tine_map children; // Of the levels of keys: by identity and parent.

    // The buckets of the branches below which frames start, each branch's in the stack order.
    tine_buckets buckets;
    TINE_VEC(uint32_t) stacks;    // Of each bucket.
    TINE_VEC(uint64_t) preceding; // The lead event's weight in all buckets before each.
    TINE_VEC(tine_strand) strands;
    TINE_VEC(tine_strand) steps; // Scratch.
    TINE_VEC(tine_bud) buds;
    uint32_t *function_buds; // By `function_index`, one above the bud; all 0 between splits.
} tine_breakdown_state;

// breakdown.c
// Turns the buds into branches, and leaves none.
tine_error *tine_breakdown_grow(tine_breakdown *b, const tine_key *key);
tine_error *tine_breakdown_check(size_t count);

// breakdown_keys.c
// Gives the root its sums, and its children if there is a key.
tine_error *tine_breakdown_start(tine_breakdown *b);
tine_error *tine_breakdown_split_by_key(tine_breakdown *b, const tine_branch_list *parents);
// The buckets, by stack, that belong to any of `parents`, which are keys' branches of one depth.
// *owners gets the branch of each, for the caller to free.
void tine_breakdown_gather(tine_breakdown *b, const tine_branch_list *parents,
                           tine_buckets *buckets, uint32_t **owners);

// breakdown_frames.c
// Gives each of `parents`, as above, one strand: the empty stack, with all of its buckets.
tine_error *tine_breakdown_seed(tine_breakdown *b, const tine_branch_list *parents);
tine_error *tine_breakdown_split_by_frame(tine_breakdown *b, uint32_t parent);

#endif
