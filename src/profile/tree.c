#include "profile/query_state.h"

// The tree as it is found: a parent comes before its children, in no further order.
typedef struct {
    tine_query *query;
    tine_grouping context, code;
    bool joins_neighbours; // Frames that follow each other in one module or file are one node.

    uint32_t *site_frames; // 0 until needed.
    tine_map frames;

    TINE_VEC(tine_tree_node) nodes;
    tine_stacks children; // Numbers the nodes by parent and label.
    tine_map contexts;
    // The node of each path below one context node, which `owners` names; 0 until needed.
    uint32_t *path_nodes, *owners;
    TINE_VEC(uint32_t) climbed;
} builder;

static void builder_release(builder *b)
{
    free(b->site_frames);
    tine_map_release(&b->frames);
    TINE_RELEASE(&b->nodes);
    tine_stacks_release(&b->children);
    tine_map_release(&b->contexts);
    free(b->path_nodes);
    free(b->owners);
    TINE_RELEASE(&b->climbed);
}

static void sort_keys(builder *b, const tine_grouping *grouping)
{
    b->joins_neighbours = true;
    for (size_t i = 0; i < grouping->count; i++) {
        const tine_key *key = grouping->keys[i];
        if (key->level == TINE_KEY_CONTEXT)
            b->context.keys[b->context.count++] = key;
        if (key->level != TINE_KEY_CODE)
            continue;
        b->code.keys[b->code.count++] = key;
        b->joins_neighbours &= key->identity == tine_key_named("module")->identity ||
                               key->identity == tine_key_named("source-file")->identity;
    }
    if (!b->code.count) {
        b->code.keys[b->code.count++] = tine_key_named("function");
        b->joins_neighbours = false;
    }
}

static uint32_t frame_of(builder *b, const tine_point *point)
{
    uint32_t *frame = &b->site_frames[b->query->paths.items[point->path.index].site.index];
    if (!*frame)
        for (size_t i = 0; i < b->code.count; i++)
            *frame =
                tine_map_intern(&b->frames, tine_key_identity(b->code.keys[i], b->query, point),
                                *frame, (uint32_t)b->frames.count + 1);
    return *frame;
}

// The children of one node are either all frames or all of one key, so their labels cannot clash.
static uint32_t child_of(builder *b, uint32_t label, tine_tree_node node)
{
    uint32_t id =
        tine_stacks_intern(&b->children, (tine_stack_id){node.parent}, (tine_frame_id){label})
            .index;
    if (id == b->nodes.count) {
        node.depth = b->nodes.items[node.parent].depth + 1;
        TINE_PUSH(&b->nodes, node);
    }
    return id;
}

static uint32_t context_node(builder *b, const tine_point *point)
{
    uint32_t node = 0;
    for (size_t i = 0; i < b->context.count; i++) {
        const tine_key *key = b->context.keys[i];
        uint32_t label = tine_map_intern(&b->contexts, tine_key_identity(key, b->query, point), 0,
                                         (uint32_t)b->contexts.count + 1);
        node = child_of(b, label, (tine_tree_node){.point = *point, .key = key, .parent = node});
    }
    return node;
}

static uint32_t path_node(builder *b, uint32_t context, tine_point point)
{
    uint32_t at = point.path.index;
    for (; at && !(b->path_nodes[at] && b->owners[at] == context);
         at = b->query->paths.items[at].caller.index)
        TINE_PUSH(&b->climbed, at);
    uint32_t node = at ? b->path_nodes[at] : context;
    while (b->climbed.count) {
        point.path.index = b->climbed.items[--b->climbed.count];
        uint32_t frame = frame_of(b, &point);
        if (!b->joins_neighbours || b->nodes.items[node].frame != frame)
            node = child_of(b, frame,
                            (tine_tree_node){.point = point, .parent = node, .frame = frame});
        b->path_nodes[point.path.index] = node;
        b->owners[point.path.index] = context;
    }
    return node;
}

// Finds the node of each bucket. Those of one context go together, so that they share their climbs.
static tine_error *grow(builder *b, const tine_buckets *buckets, size_t measures, uint32_t *leaves)
{
    b->site_frames = tine_alloc(b->query->sites.count, sizeof *b->site_frames);
    b->path_nodes = tine_alloc(b->query->paths.count, sizeof *b->path_nodes);
    b->owners = tine_alloc(b->query->paths.count, sizeof *b->owners);
    TINE_RESERVE(&b->nodes, b->query->paths.count);
    TINE_EXTEND(&b->nodes, 1);
    TINE_AUTO_FREE tine_ranked *order = tine_alloc(buckets->count, sizeof *order);
    for (uint32_t i = 0; i < buckets->count; i++)
        order[i] = (tine_ranked){context_node(b, &buckets->items[i].point), i};
    if (b->context.count)
        tine_rank(order, buckets->count);
    tine_error *err = NULL;
    for (size_t i = 0; i < buckets->count && !err; i++) {
        leaves[order[i].index] =
            path_node(b, (uint32_t)order[i].weight, buckets->items[order[i].index].point);
        err = tine_measures_check(b->nodes.count, 2 * measures);
    }
    return err;
}

// Returns where each node goes so that it is followed by its subtree, for the caller to free.
static uint32_t *arrange(const builder *b, tine_event_id lead, const tine_buckets *buckets,
                         const uint32_t *leaves)
{
    size_t count = b->nodes.count;
    TINE_AUTO_FREE uint64_t *weights = tine_alloc(count, sizeof *weights);
    TINE_AUTO_FREE uint32_t *sizes = tine_alloc(count, sizeof *sizes); // Of all that is below.
    TINE_AUTO_FREE uint32_t *starts = tine_alloc(count + 1, sizeof *starts);
    for (size_t i = 0; i < buckets->count; i++)
        if (buckets->items[i].point.event.index == lead.index)
            weights[leaves[i]] += buckets->items[i].sum.weight;
    for (size_t node = count - 1; node > 0; node--) {
        uint32_t parent = b->nodes.items[node].parent;
        weights[parent] += weights[node];
        sizes[parent] += sizes[node] + 1;
        starts[parent]++;
    }
    for (size_t node = 1; node <= count; node++)
        starts[node] += starts[node - 1];
    TINE_AUTO_FREE tine_ranked *children = tine_alloc(count, sizeof *children);
    for (uint32_t node = (uint32_t)count - 1; node > 0; node--)
        children[--starts[b->nodes.items[node].parent]] = (tine_ranked){weights[node], node};

    uint32_t *places = tine_alloc(count, sizeof *places);
    for (size_t node = 0; node < count; node++) {
        tine_rank(children + starts[node], starts[node + 1] - starts[node]);
        uint32_t place = places[node] + 1;
        for (uint32_t i = starts[node]; i < starts[node + 1]; i++) {
            places[children[i].index] = place;
            place += sizes[children[i].index] + 1;
        }
    }
    return places;
}

// As TINE_EXTEND for an empty vector, but fresh pages are not cleared a second time.
#define START_ZEROED(vec, wanted)               \
    ((vec)->count = (vec)->capacity = (wanted), \
     (vec)->items = tine_alloc((vec)->count, sizeof *(vec)->items))

tine_error *tine_query_tree(tine_query *query, const tine_grouping *grouping, tine_tree **out)
{
    TINE_AUTO(tine_tree) tree = TINE_NEW(tine_tree);
    TINE_AUTO_VEC tine_buckets buckets = {0};
    TINE_AUTO_MEASURE_INDEX index = {0};
    tine_measures_sum(query, grouping, &buckets, &tree->measures, &index);

    __attribute__((cleanup(builder_release))) builder b = {.query = query};
    sort_keys(&b, grouping);
    TINE_AUTO_FREE uint32_t *leaves = tine_alloc(buckets.count, sizeof *leaves);
    tine_error *err = grow(&b, &buckets, index.count, leaves);
    if (err)
        return err;
    tine_stacks_release(&b.children);
    TINE_AUTO_FREE uint32_t *places = arrange(&b, index.lead, &buckets, leaves);

    size_t count = b.nodes.count, width = index.count;
    START_ZEROED(&tree->nodes, count);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&tree->nodes.items[places[TINE_MIN(i + 16, count - 1)]], 1);
        tine_tree_node node = b.nodes.items[i];
        node.parent = places[node.parent];
        tree->nodes.items[places[i]] = node;
    }
    TINE_RELEASE(&b.nodes);
    START_ZEROED(&tree->self, count * width);
    START_ZEROED(&tree->total, count * width);
    for (size_t i = 0; i < buckets.count; i++)
        tine_measures_add(&index, &buckets.items[i], tree->self.items + places[leaves[i]] * width);
    for (size_t i = count; i-- > 0;) {
        tine_sum *total = tree->total.items + i * width;
        tine_sums_add(total, tree->self.items + i * width, width);
        if (i)
            tine_sums_add(tree->total.items + tree->nodes.items[i].parent * width, total, width);
    }
    *out = TINE_TAKE(tree);
    return NULL;
}

void tine_tree_free(tine_tree *tree)
{
    if (!tree)
        return;
    TINE_RELEASE(&tree->measures);
    TINE_RELEASE(&tree->nodes);
    TINE_RELEASE(&tree->self);
    TINE_RELEASE(&tree->total);
    free(tree);
}
