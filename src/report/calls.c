// The functions that call one function, and those that it calls.
#include "base/suggest.h"
#include "base/text.h"
#include "profile/statistics.h"
#include "profile/tree.h"
#include "report/grid.h"

// `other` is the neighbour; the two are the same row for a function's own time.
typedef struct {
    uint32_t chosen, other;
    const tine_sum *self, *total;
    bool is_own;
} line;

typedef struct {
    const tine_graph *graph;
    TINE_VEC(line) lines;
} view;

static tine_grid_row line_row(const tine_grid *grid, size_t index)
{
    const view *v = grid->source;
    const line *at = &v->lines.items[index];
    return (tine_grid_row){
        .point = v->graph->rows.items[at->other], .self = at->self, .total = at->total};
}

static const tine_function *function_of(const tine_query *query, const tine_graph *graph,
                                        size_t row)
{
    return tine_query_leaf(query, graph->rows.items[row].path).function;
}

static tine_field get_other(const tine_grid *grid, const tine_grid_column *column, size_t index,
                            tine_buffer *scratch)
{
    (void)column, (void)scratch;
    const view *v = grid->source;
    const line *at = &v->lines.items[index];
    return TINE_TEXT(at->is_own ? "[Self]"
                                : function_of(grid->job->query, v->graph, at->other)->name);
}

static tine_field get_chosen(const tine_grid *grid, const tine_grid_column *column, size_t index,
                             tine_buffer *scratch)
{
    (void)column, (void)scratch;
    const view *v = grid->source;
    return TINE_TEXT(
        function_of(grid->job->query, v->graph, v->lines.items[index].chosen)->full_name);
}

static tine_field get_share(const tine_grid *grid, const tine_grid_column *column, size_t index,
                            tine_buffer *scratch)
{
    (void)column, (void)scratch;
    const view *v = grid->source;
    const line *at = &v->lines.items[index];
    const tine_sum *whole = v->graph->total.items + at->chosen * v->graph->measures.count;
    return TINE_PERCENT(tine_percent(at->total->weight, whole->weight));
}

static tine_error *choose(const tine_report_job *job, const tine_graph *graph, bool *is_chosen)
{
    const char *name = job->request->function;
    TINE_AUTO_VEC tine_choices names = {0};
    size_t count = 0;
    for (size_t row = 0; row < graph->rows.count; row++) {
        const tine_function *function = function_of(job->query, graph, row);
        TINE_AUTO_FREE char *escaped = tine_text_escaped(function->name);
        is_chosen[row] = !strcmp(function->name, name) || !strcmp(function->full_name, name) ||
                         !strcmp(escaped, name);
        count += is_chosen[row];
        TINE_PUSH(&names, function->name);
    }
    return count ? NULL : tine_suggest("function", name, &names);
}

static int heavier_first(const void *left, const void *right)
{
    const line *a = left, *b = right;
    if (a->chosen != b->chosen)
        return TINE_ORDER(a->chosen, b->chosen);
    return a->total->weight != b->total->weight ? TINE_ORDER(b->total->weight, a->total->weight)
                                                : TINE_ORDER(a->other, b->other);
}

static void list_lines(view *v, const bool *is_chosen, bool wants_callers)
{
    const tine_graph *graph = v->graph;
    size_t width = graph->measures.count;
    for (size_t i = 0; i < graph->calls.count; i++) {
        tine_call call = graph->calls.items[i];
        line each = {wants_callers ? call.callee : call.caller,
                     wants_callers ? call.caller : call.callee, graph->call_self.items + i * width,
                     graph->call_total.items + i * width, false};
        if (is_chosen[each.chosen])
            TINE_PUSH(&v->lines, each);
    }
    for (uint32_t row = 0; row < graph->rows.count && !wants_callers; row++) {
        const tine_sum *self = graph->self.items + row * width;
        if (is_chosen[row])
            TINE_PUSH(&v->lines, (line){row, row, self, self, true});
    }
    TINE_SORT(&v->lines, heavier_first);
}

static tine_error *write_view(const tine_report_job *job, const tine_grouping *grouping,
                              const view *v, bool wants_callers)
{
    TINE_AUTO_GRID grid = {.sheet.row_count = v->lines.count,
                           .job = job,
                           .measures = &v->graph->measures,
                           .whole = v->graph->whole,
                           .row = line_row,
                           .source = v,
                           .omits_kinds_of_time = true};
    tine_grid_add_keys(&grid, grouping);
    grid.columns.items[grid.columns.count - 1].get = get_other;
    tine_grid_add_sums(&grid, TINE_GRID_TOTAL, TINE_SHOW_VALUES);
    tine_grid_add_sums(&grid, TINE_GRID_SELF, TINE_SHOW_VALUES);
    tine_grid_add(&grid, "Share", 0, (tine_grid_column){.get = get_share});
    tine_grid_add_details(&grid, grouping);
    tine_grid_add(&grid, wants_callers ? "Caller Of" : "Called By",
                  TINE_COLUMN_EXPENDABLE | TINE_COLUMN_SYMBOL,
                  (tine_grid_column){.get = get_chosen});
    if (!v->lines.count)
        tine_progress_notice(job->request->progress,
                             "%s has no caller: it is the outermost frame of its stacks",
                             job->request->function);
    return tine_sheet_write(&grid.sheet, job);
}

static tine_error *write_calls(const tine_report_job *job, bool wants_callers)
{
    const char *name = job->request->name;
    if (!job->request->function)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "the %s report needs a function", name),
                                 "add -function NAME");
    tine_grouping grouping = {.splits_by_cpu = job->grouping.splits_by_cpu};
    for (size_t i = 0; i < job->grouping.count; i++) {
        const tine_key *key = job->grouping.keys[i];
        if (key->level == TINE_KEY_CONTEXT)
            grouping.keys[grouping.count++] = key;
        else if (strcmp(key->name, "function") != 0)
            return tine_error_remedy(
                tine_error_new(TINE_USAGE, "the %s report cannot group by %s", name, key->name),
                "group by process, thread, cpu or the like, or use -report top-down");
    }
    grouping.keys[grouping.count++] = tine_key_named("function");

    TINE_AUTO(tine_graph) graph = NULL;
    tine_error *err = tine_query_graph(job->query, &grouping, &graph);
    if (err)
        return err;
    tine_report_explain_empty(job, graph->rows.count);
    TINE_AUTO_FREE bool *is_chosen = tine_alloc(graph->rows.count, sizeof *is_chosen);
    if ((err = choose(job, graph, is_chosen)))
        return err;
    view v = {.graph = graph};
    list_lines(&v, is_chosen, wants_callers);
    err = write_view(job, &grouping, &v, wants_callers);
    TINE_RELEASE(&v.lines);
    return err;
}

static tine_error *write_callers(const tine_report_job *job)
{
    return write_calls(job, true);
}

static tine_error *write_callees(const tine_report_job *job)
{
    return write_calls(job, false);
}

const tine_report tine_report_callers = {
    .name = "callers",
    .summary = "who calls the -function, and how its time divides among them",
    .abilities = TINE_REPORT_TABULAR | TINE_REPORT_FUNCTION,
    .write = write_callers,
};

const tine_report tine_report_callees = {
    .name = "callees",
    .summary = "what the -function calls, and how its time divides among them",
    .abilities = TINE_REPORT_TABULAR | TINE_REPORT_FUNCTION,
    .write = write_callees,
};
