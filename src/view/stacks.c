// The call stacks behind one row of a tree.
#include "profile/statistics.h"
#include "report/grid.h"
#include "view/job.h"
#include "view/parameters.h"

static tine_error *write_stacks(tine_view_job *job)
{
    const char *view = tine_job_text(job, "view"), *row = tine_job_text(job, "row");
    tine_kept_tree *kept = NULL;
    uint32_t branch;
    TINE_AUTO_VEC tine_branch_stacks stacks = {0};
    tine_error *err = tine_view_grid_tree(job, view ? view : "bottom-up", &kept);
    if (err || (err = tine_view_find_branch(job, kept->breakdown, "row", &branch)))
        return err;
    bool is_gone = !branch && row && strcmp(row, "0-0") != 0;
    if (!is_gone && (err = tine_breakdown_stacks(kept->breakdown, branch, &stacks)))
        return err;

    TINE_AUTO_FREE tine_ranked *order = tine_alloc(stacks.count, sizeof *order);
    uint64_t whole = 0;
    for (uint32_t i = 0; i < stacks.count; i++) {
        order[i] = (tine_ranked){stacks.items[i].weight, i};
        whole += order[i].weight;
    }
    tine_rank(order, stacks.count);
    tine_printer *printer = &job->printer;
    const tine_result *result = job->report.result;
    tine_event_id lead = kept->breakdown->plan.lead;
    tine_put_metric(job, lead);
    tine_json_pair(printer, "value", tine_grid_weight(result, lead, whole));
    tine_json_pair(printer, "stack_count", TINE_ID(stacks.count));
    tine_json_member(printer, "stacks");
    tine_json_open(printer, '[');
    uint64_t offset = tine_job_integer(job, "offset"), limit = tine_job_integer(job, "limit");
    for (uint64_t i = offset; i < stacks.count && i - offset < limit; i++) {
        tine_json_open(printer, '{');
        tine_json_pair(printer, "value", tine_grid_weight(result, lead, order[i].weight));
        tine_json_pair(printer, "share", TINE_PERCENT(tine_percent(order[i].weight, whole)));
        tine_put_frames(job, stacks.items[order[i].index].path);
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
    return NULL;
}

static const tine_parameter parameters[] = {
    TINE_TAKES_CHOICE("view", "bottom-up", "top-down", "callers", "callees"),
    TINE_TAKES_TEXT("group-by"),
    TINE_TAKES_TEXT("function"),
    TINE_TAKES_FLAG("total"),
    TINE_TAKES_FLAG("per-cpu"),
    TINE_TAKES_TEXT("metric"),
    TINE_TAKES_TEXT("row"),
    TINE_TAKES_INTEGER("offset", 0, 0),
    TINE_TAKES_INTEGER("limit", 10, 1000),
    {0},
};

const tine_view tine_view_stacks = {"stacks", {parameters}, true, .write = write_stacks};
