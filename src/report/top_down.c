// The call tree, from the entry points down.
#include "profile/tree.h"
#include "report/grid_large.h"

typedef struct {
    const tine_tree *tree;
    tine_grouping code;      // What names a frame.
    TINE_VEC(uint32_t) kept; // The nodes that are rows; empty for all.
} view;

// With one path for each frame, rows lead to few places in memory.
static void share_paths(tine_tree *tree)
{
    TINE_AUTO_VEC TINE_VEC(tine_path_id) firsts = {0};
    TINE_EACH (node, &tree->nodes) {
        TINE_EXTEND(&firsts, (size_t)node->frame + 1);
        if (node->frame && firsts.items[node->frame].index)
            node->point.path = firsts.items[node->frame];
        firsts.items[node->frame] = node->point.path;
    }
}

static size_t node_at(const view *v, size_t row)
{
    return v->kept.count ? v->kept.items[row] : row;
}

static tine_grid_row tree_row(const tine_grid *grid, size_t index)
{
    const view *v = grid->source;
    size_t node = node_at(v, index), first = node * v->tree->measures.count;
    return (tine_grid_row){.point = v->tree->nodes.items[node].point,
                           .self = v->tree->self.items + first,
                           .total = v->tree->total.items + first,
                           .depth = v->tree->nodes.items[node].depth,
                           .is_context = !v->tree->nodes.items[node].frame};
}

static tine_field get_label(const tine_grid *grid, const tine_grid_column *column, size_t row,
                            tine_buffer *scratch)
{
    (void)column;
    const view *v = grid->source;
    tine_query *query = grid->job->query;
    const tine_tree_node *node = &v->tree->nodes.items[node_at(v, row)];
    if (!node->depth)
        return TINE_TEXT("Total");
    if (node->key)
        return TINE_TEXT(tine_key_text(node->key, query, &node->point, scratch));
    if (v->code.count == 1 || tine_query_leaf(query, node->point.path).kind == TINE_SITE_MARKER)
        return TINE_TEXT(tine_key_text(v->code.keys[0], query, &node->point, scratch));

    TINE_AUTO_BUFFER part = {0};
    for (size_t i = 0; i < v->code.count; i++) {
        bool is_line = strcmp(v->code.keys[i]->name, "source-line") == 0;
        tine_buffer_puts(scratch, !i ? "" : is_line ? ":" : " ");
        tine_buffer_puts(scratch, tine_key_text(v->code.keys[i], query, &node->point, &part));
    }
    return TINE_TEXT(tine_buffer_string(scratch));
}

// Keeps the heaviest stacks that make up the threshold, with their callers.
static void prune(view *v, const tine_report_request *request)
{
    const tine_tree *tree = v->tree;
    size_t count = tree->nodes.count, used = 0;
    TINE_AUTO_FREE tine_ranked *order = tine_alloc(count, sizeof *order);
    TINE_AUTO_FREE bool *is_kept = tine_alloc(count, sizeof *is_kept);
    for (uint32_t node = 0; node < count; node++)
        if (tree->self.items[node * tree->measures.count].weight)
            order[used++] =
                (tine_ranked){tree->self.items[node * tree->measures.count].weight, node};
    tine_rank(order, used);
    is_kept[0] = true;
    uint64_t covered = 0, whole = tree->total.items[0].weight;
    for (size_t i = 0; i < used && !tine_threshold_is_reached(request, covered, whole); i++) {
        covered += order[i].weight;
        for (uint32_t at = order[i].index; !is_kept[at]; at = tree->nodes.items[at].parent)
            is_kept[at] = true;
    }
    for (uint32_t node = 0; node < count; node++)
        if (is_kept[node])
            TINE_PUSH(&v->kept, node);
}

static tine_error *write_top_down(const tine_report_job *job)
{
    TINE_AUTO(tine_tree) tree = NULL;
    tine_grouping grouping = tine_grid_split_time(job, &job->grouping);
    tine_error *err = tine_query_tree(job->query, &grouping, &tree);
    if (err)
        return err;
    share_paths(tree);
    view v = {.tree = tree};
    tine_grouping code = {0}, details;
    for (size_t i = 0; i < job->grouping.count; i++)
        if (job->grouping.keys[i]->level == TINE_KEY_CODE)
            code.keys[code.count++] = job->grouping.keys[i];
    if (!code.count)
        code.keys[code.count++] = tine_key_named("function");
    tine_grid_expand(&code, &v.code, &details);
    if (job->request->cumulative_threshold > 0)
        prune(&v, job->request);

    TINE_AUTO_GRID grid = {.sheet.row_count = v.kept.count ? v.kept.count : tree->nodes.count,
                           .job = job,
                           .measures = &tree->measures,
                           .whole = tree->total.items,
                           .row = tree_row,
                           .source = &v};
    tine_grid_make_tree(&grid);
    tine_grid_add(&grid, "Function Stack",
                  TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL | TINE_COLUMN_INDENTED,
                  (tine_grid_column){.get = get_label});
    tine_grid_add_sums(&grid, TINE_GRID_TOTAL, TINE_SHOW_PERCENT);
    tine_grid_add_sums(&grid, TINE_GRID_SELF, TINE_SHOW_VALUES);
    tine_grid_add_details(&grid, &code);
    tine_grid_share_details(&grid);
    tine_report_explain_empty(job, tree->nodes.count - 1);
    err = tine_grid_write_large(&grid);
    TINE_RELEASE(&v.kept);
    return err;
}

const tine_report tine_report_top_down = {
    .name = "top-down",
    .summary = "the call tree, with total and self time",
    .abilities = TINE_REPORT_TABULAR | TINE_REPORT_THRESHOLD,
    .write = write_top_down,
};
