// Keeps what one request worked out for the next: a page asks several questions of one selection,
// and then the same ones of another.
#include "view/job.h"

#include <inttypes.h>

enum {
    ORDERS_KEPT = 2,
    TREES_KEPT = 6
};

typedef struct {
    tine_selection modes;
    tine_stack_order *order;
    tine_text_list notices; // From opening its query.
} kept_order;

typedef struct {
    const tine_stack_order *order;
    char *question;
    tine_kept_tree tree;
} kept_tree;

// Both lists have the latest first.
struct tine_viewer {
    const tine_result *result;
    kept_order orders[ORDERS_KEPT];
    kept_tree trees[TREES_KEPT];
    tine_buffer selection; // The present one, as text.
    tine_run_findings findings;
};

tine_viewer *tine_viewer_new(const tine_result *result)
{
    tine_viewer *viewer = TINE_NEW(tine_viewer);
    viewer->result = result;
    return viewer;
}

static void drop_tree(kept_tree *kept)
{
    free(kept->question);
    tine_breakdown_free(kept->tree.breakdown);
    free(kept->tree.rows_question);
    TINE_RELEASE(&kept->tree.rows);
    TINE_RELEASE(&kept->tree.finds);
    *kept = (kept_tree){0};
}

static void drop_order(tine_viewer *viewer, kept_order *kept)
{
    for (size_t i = 0; i < TREES_KEPT; i++)
        if (viewer->trees[i].order == kept->order)
            drop_tree(&viewer->trees[i]);
    tine_query_free(kept->order ? kept->order->query : NULL);
    tine_stack_order_free(kept->order);
    tine_text_list_release(&kept->notices);
    *kept = (kept_order){0};
}

void tine_viewer_free(tine_viewer *viewer)
{
    if (!viewer)
        return;
    for (size_t i = 0; i < ORDERS_KEPT; i++)
        drop_order(viewer, &viewer->orders[i]);
    TINE_RELEASE(&viewer->selection);
    tine_run_findings_release(&viewer->findings);
    free(viewer);
}

const tine_result *tine_viewer_result(const tine_viewer *viewer)
{
    return viewer->result;
}

tine_run_findings *tine_viewer_findings(tine_viewer *viewer)
{
    return &viewer->findings;
}

#define MOVE_TO_FRONT(list, index)                           \
    do {                                                     \
        __typeof__(*(list)) moved = (list)[index];           \
        memmove((list) + 1, list, (index) * sizeof *(list)); \
        (list)[0] = moved;                                   \
    } while (0)

static bool has_modes(const kept_order *kept, const tine_selection *selection)
{
    return kept->order && kept->modes.call_stack_mode == selection->call_stack_mode &&
           kept->modes.loop_mode == selection->loop_mode &&
           kept->modes.hides_inlined == selection->hides_inlined;
}

static tine_error *open_order(tine_viewer *viewer, const tine_selection *selection,
                              kept_order *kept)
{
    drop_order(viewer, kept);
    kept->modes = (tine_selection){.call_stack_mode = selection->call_stack_mode,
                                   .loop_mode = selection->loop_mode,
                                   .hides_inlined = selection->hides_inlined};
    tine_notice_list heard = tine_notice_list_over(&kept->notices);
    tine_query *query = NULL;
    tine_error *err = tine_query_open(viewer->result, &kept->modes, &heard.progress, &query);
    if (!err)
        kept->order = tine_stack_order_new(query);
    return err;
}

tine_error *tine_viewer_select(tine_viewer *viewer, const tine_selection *selection,
                               tine_progress *progress, tine_stack_order **out)
{
    size_t at = 0;
    while (at < ORDERS_KEPT - 1 && !has_modes(&viewer->orders[at], selection))
        at++;
    MOVE_TO_FRONT(viewer->orders, at);
    kept_order *kept = viewer->orders;
    tine_error *err = has_modes(kept, selection) ? NULL : open_order(viewer, selection, kept);
    if (err || (err = tine_query_select(kept->order->query, selection, progress)))
        return err;
    TINE_EACH (notice, &kept->notices)
        tine_progress_notice(progress, "%s", *notice);
    viewer->selection.count = 0;
    tine_selection_describe(selection, &viewer->selection);
    *out = kept->order;
    return NULL;
}

static char *describe(tine_viewer *viewer, const tine_breakdown_plan *plan)
{
    tine_buffer text = {0};
    tine_buffer_printf(&text, "%d %" PRIu32 ";%d %d %d %" PRIu32, plan->kind, plan->function,
                       plan->grouping.splits_by_kind, plan->grouping.splits_by_band,
                       plan->grouping.splits_by_cpu, plan->lead.index);
    for (size_t i = 0; i < plan->grouping.count; i++)
        tine_buffer_printf(&text, " %s", plan->grouping.keys[i]->name);
    tine_buffer_printf(&text, "\n%s", tine_buffer_string(&viewer->selection));
    return tine_buffer_finish(&text);
}

// Questions differ only in their kind and function if they are the same from their first ';'.
static const tine_breakdown *find_alike(const tine_viewer *viewer, const char *question)
{
    for (const kept_tree *kept = viewer->trees; kept < viewer->trees + TREES_KEPT; kept++)
        if (kept->order == viewer->orders->order &&
            strcmp(strchr(kept->question, ';'), strchr(question, ';')) == 0)
            return kept->tree.breakdown;
    return NULL;
}

tine_error *tine_viewer_tree(tine_viewer *viewer, const tine_breakdown_plan *plan,
                             tine_kept_tree **out)
{
    tine_stack_order *order = viewer->orders->order;
    TINE_AUTO_FREE char *question = describe(viewer, plan);
    size_t at = 0;
    while (at < TREES_KEPT &&
           (viewer->trees[at].order != order || strcmp(viewer->trees[at].question, question) != 0))
        at++;
    if (at == TREES_KEPT) {
        kept_tree *oldest = &viewer->trees[--at];
        drop_tree(oldest);
        tine_error *err =
            tine_breakdown_open(order, plan, find_alike(viewer, question), &oldest->tree.breakdown);
        if (err)
            return err;
        oldest->order = order;
        oldest->question = TINE_TAKE(question);
    }
    MOVE_TO_FRONT(viewer->trees, at);
    *out = &viewer->trees->tree;
    return NULL;
}
