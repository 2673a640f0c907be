// Finds nested loops, after Havlak: in a depth-first search a jump back to an ancestor closes a
// loop, whose body is what reaches that jump from below the ancestor. Inner loops are found first,
// and then stand for their whole body.
#include "binary/code/flow.h"

enum {
    WORK_PER_EDGE = 64 // Only loops with many entries, deeply nested, come near it.
};

typedef TINE_VEC(uint32_t) block_list;

typedef struct {
    uint32_t number, last; // In the search, from 1: its own, and that of its last descendant.
    uint32_t next_edge;
    uint32_t holder; // Leads to the header of the outermost loop so far that holds it.
    uint32_t seen_by;
    block_list sources;
} node;

typedef struct {
    tine_flow_graph *graph;
    node *nodes;
    block_list order, body, entries;
    size_t budget;
} finder;

static void search_from(finder *f, uint32_t root, block_list *stack)
{
    const tine_flow_graph *graph = f->graph;
    TINE_PUSH(stack, root);
    while (stack->count) {
        uint32_t block = stack->items[stack->count - 1];
        node *at = &f->nodes[block];
        if (!at->number) {
            TINE_PUSH(&f->order, block);
            at->number = (uint32_t)f->order.count;
        }
        if (at->next_edge >= graph->edges.count ||
            graph->edges.items[at->next_edge].from != block) {
            at->last = (uint32_t)f->order.count;
            stack->count--;
            continue;
        }
        uint32_t to = graph->edges.items[at->next_edge++].to;
        // An edge from a later search comes from code that only an exception or a .cold part runs.
        if (!f->nodes[to].number || f->nodes[to].number >= f->nodes[root].number)
            TINE_PUSH(&f->nodes[to].sources, block);
        if (!f->nodes[to].number)
            TINE_PUSH(stack, to);
    }
}

static uint32_t holder_of(finder *f, uint32_t block)
{
    while (f->nodes[block].holder != block)
        block = f->nodes[block].holder = f->nodes[f->nodes[block].holder].holder;
    return block;
}

static bool is_below(const finder *f, uint32_t block, uint32_t ancestor)
{
    uint32_t number = f->nodes[block].number;
    return number >= f->nodes[ancestor].number && number <= f->nodes[ancestor].last;
}

// Fills `body`, without the header, and `entries`: the blocks that jump into the middle of it.
static bool gather(finder *f, uint32_t header)
{
    bool is_loop = false;
    f->body.count = f->entries.count = 0;
    f->nodes[header].seen_by = header + 1;
    for (size_t done = 0; done <= f->body.count && f->budget; done++) {
        uint32_t block = done ? f->body.items[done - 1] : header;
        TINE_EACH (source, &f->nodes[block].sources) {
            uint32_t holder = holder_of(f, *source);
            bool is_inside = is_below(f, holder, header);
            f->budget -= f->budget > 0;
            is_loop |= is_inside;
            if (f->nodes[holder].seen_by == header + 1 || (!is_inside && !done))
                continue;
            f->nodes[holder].seen_by = header + 1;
            if (is_inside)
                TINE_PUSH(&f->body, holder);
            else
                TINE_PUSH(&f->entries, holder);
        }
    }
    return is_loop && f->budget;
}

// A call that never returns seems to lead into the next block, and so can close a false loop. Such
// a loop always has a second entry: the true way into that block.
static bool is_doubtful(finder *f, uint32_t header)
{
    for (size_t i = 0; f->entries.count && i <= f->body.count; i++) {
        uint32_t block = i ? f->body.items[i - 1] : header;
        if (!block || tine_block_last(f->graph, block - 1)->flow != TINE_FLOW_CALL)
            continue;
        size_t inside = 0;
        TINE_EACH (source, &f->nodes[block].sources)
            inside += *source != block - 1 && is_below(f, *source, header);
        if (!inside && is_below(f, block - 1, header))
            return true;
    }
    return false;
}

static void add_loop(finder *f, uint32_t header)
{
    tine_flow_graph *graph = f->graph;
    TINE_PUSH(&graph->loops, (tine_loop){.header = header});
    uint32_t number = (uint32_t)graph->loops.count;
    graph->blocks.items[header].loop = number;
    TINE_EACH (member, &f->body) {
        uint32_t *own = &graph->blocks.items[*member].loop;
        *(*own ? &graph->loops.items[*own - 1].outer : own) = number;
        f->nodes[*member].holder = header;
    }
    TINE_EACH (entry, &f->entries)
        TINE_PUSH(&f->nodes[header].sources, *entry);
}

void tine_flow_graph_find_loops(tine_flow_graph *graph)
{
    uint32_t count = (uint32_t)graph->blocks.count;
    finder f = {graph, tine_alloc(count, sizeof *f.nodes),
                .budget = WORK_PER_EDGE * (graph->edges.count + 1)};
    for (uint32_t i = 0; i < count; i++)
        f.nodes[i] = (node){.next_edge = UINT32_MAX, .holder = i};
    for (uint32_t i = (uint32_t)graph->edges.count; i-- > 0;)
        f.nodes[graph->edges.items[i].from].next_edge = i;
    for (uint32_t root = 0; root < count; root++)
        if (!f.nodes[root].number)
            search_from(&f, root, &f.body);

    for (size_t i = f.order.count; i-- > 0;)
        if (gather(&f, f.order.items[i]) && !is_doubtful(&f, f.order.items[i]))
            add_loop(&f, f.order.items[i]);
    for (size_t i = graph->loops.count; i-- > 0;) {
        tine_loop *loop = &graph->loops.items[i];
        loop->depth = loop->outer ? graph->loops.items[loop->outer - 1].depth + 1 : 1;
    }

    for (uint32_t i = 0; i < count; i++)
        TINE_RELEASE(&f.nodes[i].sources);
    free(f.nodes);
    TINE_RELEASE(&f.order);
    TINE_RELEASE(&f.body);
    TINE_RELEASE(&f.entries);
}
