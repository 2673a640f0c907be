#include "interchange/export/name_tree.h"

#include "base/os/clock.h"
#include "base/text.h"
#include "interchange/export/common.h"

typedef struct {
    tine_name_node node;
    uint32_t parent; // Always lower than its own index.
    uint32_t size;   // Of its subtree, in nodes.
} draft_node;

typedef struct {
    const tine_export_job *job;
    char separator;
    tine_strings *names;
    TINE_VEC(draft_node) nodes;
    tine_map children; // (parent, name) to node.
    tine_map placed;   // (node of the groups, path) to node.
    TINE_VEC(tine_string_id) function_names;
    TINE_VEC(tine_path_id) pending;
    tine_buffer scratch, escaped;
} builder;

static tine_string_id intern_name(builder *b, const char *raw)
{
    b->escaped.count = 0;
    tine_text_escape(&b->escaped, *raw ? raw : "[Unknown]");
    TINE_EACH (byte, &b->escaped)
        if (*byte == (uint8_t)b->separator)
            *byte = ':';
    return tine_strings_intern(b->names, tine_buffer_string(&b->escaped));
}

static uint32_t child_of(builder *b, uint32_t parent, tine_string_id name, tine_site_id site)
{
    uint32_t child = tine_map_intern(&b->children, parent, name.index, (uint32_t)b->nodes.count);
    if (child == b->nodes.count) {
        tine_name_node node = {.name = tine_strings_get(b->names, name),
                               .site = site,
                               .depth = b->nodes.items[parent].node.depth + 1};
        TINE_PUSH(&b->nodes, (draft_node){node, parent, 1});
    }
    return child;
}

static tine_string_id name_of_site(builder *b, tine_site_id id)
{
    tine_site site = tine_query_site(b->job->query, id);
    TINE_EXTEND(&b->function_names, site.function_index + 1);
    tine_string_id *name = &b->function_names.items[site.function_index];
    if (!name->index)
        *name = intern_name(b, site.function->name);
    return *name;
}

static uint32_t place(builder *b, const tine_point *point)
{
    tine_query *query = b->job->query;
    const tine_grouping *grouping = &b->job->grouping;
    uint32_t top = 0;
    for (size_t i = 0; i < grouping->count && !point->is_unsampled; i++) {
        const char *text = tine_key_text(grouping->keys[i], query, point, &b->scratch);
        top = child_of(b, top, intern_name(b, text), (tine_site_id){0});
    }

    uint32_t node = 0;
    for (tine_path_id path = point->path;
         path.index && !(node = tine_map_get(&b->placed, top, path.index));
         path = tine_query_path(query, path).caller)
        TINE_PUSH(&b->pending, path);
    if (!node)
        node = top;
    while (b->pending.count) {
        tine_path_id path = b->pending.items[--b->pending.count];
        tine_site_id site = tine_query_path(query, path).site;
        node = child_of(b, node, name_of_site(b, site), site);
        tine_map_set(&b->placed, top, path.index, node);
    }
    return node;
}

static int by_parent_and_name(const void *left, const void *right)
{
    const draft_node *a = *(const draft_node *const *)left, *b = *(const draft_node *const *)right;
    return a->parent != b->parent ? TINE_ORDER(a->parent, b->parent)
                                  : strcmp(a->node.name, b->node.name);
}

static void lay_out(builder *b, tine_name_tree *out)
{
    draft_node *nodes = b->nodes.items;
    TINE_AUTO_VEC TINE_VEC(const draft_node *) sorted = {0};
    for (size_t i = b->nodes.count - 1; i > 0; i--) {
        nodes[nodes[i].parent].node.total += nodes[i].node.total;
        nodes[nodes[i].parent].size += nodes[i].size;
        TINE_PUSH(&sorted, &nodes[i]);
    }
    TINE_SORT(&sorted, by_parent_and_name);

    // Where each node's next child goes. A parent is placed before its children come up.
    TINE_AUTO_FREE uint32_t *next = tine_alloc(b->nodes.count, sizeof *next);
    TINE_EXTEND(&out->nodes, b->nodes.count);
    out->nodes.items[next[0]++] = nodes[0].node;
    TINE_EACH (each, &sorted) {
        uint32_t at = next[(*each)->parent];
        next[(*each)->parent] += (*each)->size;
        next[*each - nodes] = at + 1;
        out->nodes.items[at] = (*each)->node;
    }
}

void tine_name_tree_build(const tine_export_job *job, char separator, tine_name_tree *out)
{
    unsigned details = 0;
    for (size_t i = 0; i < job->grouping.count; i++)
        details |= job->grouping.keys[i]->details;
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_query_sum(job->query, details, &buckets);

    builder b = {.job = job, .separator = separator, .names = &out->names};
    TINE_PUSH(&b.nodes, (draft_node){.node.name = "all", .size = 1});
    TINE_EACH (bucket, &buckets) {
        if (bucket->point.event.index != job->events.items[0].index)
            continue;
        uint32_t index = place(&b, &bucket->point);
        b.nodes.items[index].node.self += bucket->sum.weight;
        b.nodes.items[index].node.total += bucket->sum.weight;
    }
    tine_map_release(&b.children);
    tine_map_release(&b.placed);
    lay_out(&b, out);
    TINE_RELEASE(&b.nodes);
    TINE_RELEASE(&b.function_names);
    TINE_RELEASE(&b.pending);
    TINE_RELEASE(&b.scratch);
    TINE_RELEASE(&b.escaped);
}

void tine_name_tree_release(tine_name_tree *tree)
{
    TINE_RELEASE(&tree->nodes);
    tine_strings_release(&tree->names);
}

uint64_t tine_name_tree_weight(const tine_export_job *job, uint64_t weight)
{
    if (tine_export_event(job, 0)->unit != TINE_UNIT_NANOSECONDS)
        return weight;
    return weight / TINE_MICROSECOND + (weight % TINE_MICROSECOND >= TINE_MICROSECOND / 2);
}
