// Finds the stacks that pass through a function, and the branches that those stacks make up.
#include "view/job.h"

enum {
    // More groups than this stay closed: opening one takes all of its stacks.
    MOST_GROUPS_OPENED = 16
};

bool *tine_search_stacks(const tine_stack_order *order, const char *text)
{
    // For each function: 0 until it is tested, and then one above the answer.
    TINE_AUTO_FREE uint8_t *verdicts = tine_alloc(tine_query_function_count(order->query), 1);
    bool *holds = tine_alloc(order->stacks.count, sizeof *holds);
    for (size_t i = 1; i < order->stacks.count; i++) {
        const tine_ordered_stack *stack = &order->stacks.items[i];
        uint8_t *verdict = &verdicts[stack->function];
        if (!*verdict)
            *verdict = 1 + tine_text_holds(
                               tine_query_leaf(order->query, stack->path).function->name, text);
        holds[i] = holds[stack->caller] || *verdict > 1;
    }
    return holds;
}

void tine_search_branches(tine_view_job *job, const bool *holds, const tine_branch_list *branches,
                          tine_kept_tree *kept)
{
    const tine_branch *all = kept->breakdown->branches.items;
    TINE_AUTO_FREE bool *leads = tine_breakdown_lead_to(kept->breakdown, branches, holds);
    TINE_AUTO_BUFFER scratch = {0};
    size_t leading = 0;
    for (size_t i = 0; i < branches->count; i++)
        leading += leads[i];
    TINE_EXTEND(&kept->finds, kept->breakdown->branches.count);
    for (size_t i = 0; i < branches->count; i++) {
        const tine_branch *branch = &all[branches->items[i]];
        enum tine_find find = leads[i] ? TINE_FIND_BELOW : TINE_FIND_NOTHING;
        if (kept->finds.items[branch->parent] == TINE_FIND_MATCHED ||
            (branch->key ? tine_text_holds(tine_branch_name(job->report.query, branch, &scratch),
                                           tine_job_text(job, "search"))
                         : holds[job->order->of_path[branch->point.path.index]]))
            find = TINE_FIND_MATCHED;
        else if (find && branch->key && leading > MOST_GROUPS_OPENED)
            find = TINE_FIND_FAR_BELOW;
        kept->finds.items[branches->items[i]] = (uint8_t)find;
    }
}
