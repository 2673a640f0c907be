// Folds the call tree into a graph, in one walk that knows what is already on the stack.
#include "profile/numbering.h"
#include "profile/query_state.h"

// What a node of the tree on the present stack stands for. Each is one above an index, or 0.
typedef struct {
    uint32_t row, call;
} visit;

typedef struct {
    tine_graph *graph;
    tine_map calls;
    TINE_VEC(uint32_t) open_rows, open_calls; // How often each is on the present stack.
    TINE_VEC(visit) stack;
} walk;

static void walk_release(walk *w)
{
    tine_map_release(&w->calls);
    TINE_RELEASE(&w->open_rows);
    TINE_RELEASE(&w->open_calls);
    TINE_RELEASE(&w->stack);
}

static void leave_to(walk *w, size_t depth)
{
    while (w->stack.count > depth) {
        visit left = w->stack.items[--w->stack.count];
        if (left.row)
            w->open_rows.items[left.row - 1]--;
        if (left.call)
            w->open_calls.items[left.call - 1]--;
    }
}

// Returns one above the row of each node, or 0 for one that is no frame, for the caller to free.
static uint32_t *number_rows(const tine_tree *tree)
{
    const tine_tree_node *nodes = tree->nodes.items;
    TINE_AUTO_NUMBERING numbers = tine_numbering_make(tree->nodes.count);
    uint32_t *rows = tine_alloc(tree->nodes.count, sizeof *rows);
    // The context of a frame is the nearest node above it that is none.
    for (uint32_t node = 0, context = 0; node < tree->nodes.count; node++) {
        if (nodes[node].frame && !nodes[nodes[node].parent].frame)
            context = nodes[node].parent;
        rows[node] =
            nodes[node].frame ? tine_numbering_get(&numbers, nodes[node].frame, context) : 0;
    }
    return rows;
}

static uint32_t enter_row(walk *w, const tine_tree *tree, size_t node, uint32_t row)
{
    tine_graph *graph = w->graph;
    size_t width = tree->measures.count;
    if (row > graph->rows.count) {
        TINE_PUSH(&graph->rows, tree->nodes.items[node].point);
        TINE_PUSH(&w->open_rows, 0);
        TINE_EXTEND(&graph->self, row * width);
        TINE_EXTEND(&graph->total, row * width);
    }
    size_t to = (row - 1) * width, from = node * width;
    tine_sums_add(graph->self.items + to, tree->self.items + from, width);
    if (!w->open_rows.items[row - 1]++)
        tine_sums_add(graph->total.items + to, tree->total.items + from, width);
    return row;
}

static uint32_t enter_call(walk *w, const tine_tree *tree, size_t node, tine_call rows)
{
    tine_graph *graph = w->graph;
    size_t width = tree->measures.count;
    uint32_t fresh = (uint32_t)graph->calls.count + 1;
    uint32_t call = tine_map_intern(&w->calls, rows.caller, rows.callee, fresh);
    if (call == fresh) {
        TINE_PUSH(&graph->calls, rows);
        TINE_PUSH(&w->open_calls, 0);
        TINE_EXTEND(&graph->call_self, call * width);
        TINE_EXTEND(&graph->call_total, call * width);
    }
    size_t to = (call - 1) * width, from = node * width;
    tine_sums_add(graph->call_self.items + to, tree->self.items + from, width);
    if (!w->open_calls.items[call - 1]++)
        tine_sums_add(graph->call_total.items + to, tree->total.items + from, width);
    return call;
}

static void fold(const tine_tree *tree, tine_graph *graph)
{
    __attribute__((cleanup(walk_release))) walk w = {.graph = graph};
    // There is a call for each node at most, and room that is never touched costs nothing.
    size_t most = tree->nodes.count;
    TINE_RESERVE(&graph->call_self, most * tree->measures.count);
    TINE_RESERVE(&graph->call_total, most * tree->measures.count);
    tine_map_reserve(&w.calls, most);
    TINE_AUTO_FREE uint32_t *rows = number_rows(tree);
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        size_t ahead = TINE_MIN((size_t)node + 16, most - 1);
        uint64_t hash = tine_hash_pair(rows[tree->nodes.items[ahead].parent] - 1, rows[ahead] - 1);
        __builtin_prefetch(&w.calls.slots[hash & (w.calls.capacity - 1)]);
        leave_to(&w, tree->nodes.items[node].depth);
        visit entered = {0};
        if (rows[node] && w.stack.count) {
            visit caller = w.stack.items[w.stack.count - 1];
            entered.row = enter_row(&w, tree, node, rows[node]);
            if (caller.row)
                entered.call =
                    enter_call(&w, tree, node, (tine_call){caller.row - 1, entered.row - 1});
        }
        TINE_PUSH(&w.stack, entered);
    }
}

static void permute(void *items, size_t item_size, const tine_ranked *order, size_t count)
{
    if (!count)
        return;
    TINE_AUTO_FREE char *before = tine_copy_bytes(items, count * item_size);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * item_size, before + order[i].index * item_size, item_size);
}

static void rank_rows(tine_graph *graph)
{
    size_t count = graph->rows.count, width = graph->measures.count;
    TINE_AUTO_FREE tine_ranked *order = tine_alloc(count, sizeof *order);
    TINE_AUTO_FREE uint32_t *places = tine_alloc(count, sizeof *places);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (tine_ranked){graph->total.items[i * width].weight, i};
    tine_rank(order, count);
    for (uint32_t i = 0; i < count; i++)
        places[order[i].index] = i;
    permute(graph->rows.items, sizeof(tine_point), order, count);
    permute(graph->self.items, width * sizeof(tine_sum), order, count);
    permute(graph->total.items, width * sizeof(tine_sum), order, count);
    TINE_EACH (call, &graph->calls)
        *call = (tine_call){places[call->caller], places[call->callee]};
}

tine_error *tine_query_graph(tine_query *query, const tine_grouping *grouping, tine_graph **out)
{
    TINE_AUTO(tine_tree) tree = NULL;
    tine_error *err = tine_query_tree(query, grouping, &tree);
    if (err)
        return err;
    tine_graph *graph = TINE_NEW(tine_graph);
    TINE_EACH (measure, &tree->measures)
        TINE_PUSH(&graph->measures, *measure);
    graph->whole = tine_copy_bytes(tree->total.items, tree->measures.count * sizeof(tine_sum));
    fold(tree, graph);
    rank_rows(graph);
    *out = graph;
    return NULL;
}

void tine_graph_free(tine_graph *graph)
{
    if (!graph)
        return;
    TINE_RELEASE(&graph->measures);
    TINE_RELEASE(&graph->rows);
    TINE_RELEASE(&graph->self);
    TINE_RELEASE(&graph->total);
    TINE_RELEASE(&graph->calls);
    TINE_RELEASE(&graph->call_self);
    TINE_RELEASE(&graph->call_total);
    free(graph->whole);
    free(graph);
}
