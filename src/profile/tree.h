// The call tree, from the entry points down, and the call graph that it folds into.
#ifndef TINE_PROFILE_TREE_H
#define TINE_PROFILE_TREE_H

#include "profile/table.h"

typedef struct {
    tine_point point;    // The innermost site of its path is this node's frame. Unset at the root.
    const tine_key *key; // For a node of a context key; NULL for a frame and for the root.
    uint32_t parent, depth;
    uint32_t frame; // Equal for nodes of the same frame, wherever they are; 0 for the others.
} tine_tree_node;

typedef struct {
    tine_measures measures;
    // The root is first. Each node is followed by all that is below it, heaviest child first.
    TINE_VEC(tine_tree_node) nodes;
    TINE_VEC(tine_sum) self, total; // For each node, one for each measure.
} tine_tree;

// The context keys of `grouping` make the top levels. Its keys of code, or else function, say
// which frames are the same. The caller owns *out. Fails only past the limit on sums.
tine_error *tine_query_tree(tine_query *query, const tine_grouping *grouping, tine_tree **out);

// Accepts NULL.
void tine_tree_free(tine_tree *tree);
TINE_DEFINE_AUTO(tine_tree)

typedef struct {
    uint32_t caller, callee; // Rows.
} tine_call;

// However often a stack passes through a row or a call, it counts once in that one's total.
typedef struct {
    tine_measures measures;
    TINE_VEC(tine_point) rows;      // As in a table, with callers too. Highest total first.
    TINE_VEC(tine_sum) self, total; // For each row, one for each measure.
    TINE_VEC(tine_call) calls;
    // For each call, one for each measure: in the callee itself, and in all that it leads to.
    TINE_VEC(tine_sum) call_self, call_total;
    tine_sum *whole;
} tine_graph;

// Takes `grouping` as tine_query_tree() does. The caller owns *out.
tine_error *tine_query_graph(tine_query *query, const tine_grouping *grouping, tine_graph **out);

// Accepts NULL.
void tine_graph_free(tine_graph *graph);
TINE_DEFINE_AUTO(tine_graph)

#endif
