// One row for each group, heaviest first.
#include "analysis/bottlenecks.h"
#include "profile/tree.h"
#include "report/comparison.h"
#include "report/grid.h"
#include "report/source/view.h"

static tine_grid_row table_row(const tine_grid *grid, size_t index)
{
    const tine_table *table = grid->source;
    return (tine_grid_row){.point = table->rows.items[index],
                           .self = tine_table_sums(table, index)};
}

static tine_error *write_table(const tine_report_job *job, const tine_grouping *grouping)
{
    TINE_AUTO(tine_table) table = NULL;
    tine_error *err = tine_query_table(job->query, grouping, &table);
    if (err)
        return err;
    TINE_AUTO_GRID grid = {.sheet.row_count = tine_grid_threshold(job->request, table),
                           .job = job,
                           .measures = &table->measures,
                           .whole = table->whole,
                           .row = table_row,
                           .source = table};
    tine_grid_add_keys(&grid, grouping);
    tine_grid_add_sums(&grid, TINE_GRID_PLAIN, TINE_SHOW_VALUES);
    tine_grid_add_statistics(&grid);
    tine_grid_add_details(&grid, grouping);
    tine_grid_share_details(&grid);
    tine_report_explain_empty(job, table->rows.count);
    return tine_sheet_write(&grid.sheet, job);
}

typedef struct {
    const tine_graph *graph;
    const tine_ranked *order;
} ranked_graph;

static tine_grid_row graph_row(const tine_grid *grid, size_t index)
{
    const ranked_graph *ranked = grid->source;
    const tine_graph *graph = ranked->graph;
    size_t row = ranked->order[index].index, first = row * graph->measures.count;
    return (tine_grid_row){.point = graph->rows.items[row],
                           .self = graph->self.items + first,
                           .total = graph->total.items + first};
}

// Totals need whole stacks, and bring in the functions that only call others.
static tine_error *write_with_totals(const tine_report_job *job, const tine_grouping *grouping)
{
    TINE_AUTO(tine_graph) graph = NULL;
    tine_error *err = tine_query_graph(job->query, grouping, &graph);
    if (err)
        return err;
    TINE_AUTO_FREE tine_ranked *order = tine_alloc(graph->rows.count, sizeof *order);
    for (uint32_t i = 0; i < graph->rows.count; i++)
        order[i] = (tine_ranked){graph->self.items[i * graph->measures.count].weight, i};
    tine_rank(order, graph->rows.count);
    size_t count = 0;
    for (uint64_t covered = 0;
         count < graph->rows.count &&
         !tine_threshold_is_reached(job->request, covered, graph->whole->weight);)
        covered += order[count++].weight;

    TINE_AUTO_GRID grid = {.sheet.row_count = count,
                           .job = job,
                           .measures = &graph->measures,
                           .whole = graph->whole,
                           .row = graph_row,
                           .source = &(ranked_graph){graph, order}};
    tine_grid_add_keys(&grid, grouping);
    tine_grid_add_sums(&grid, TINE_GRID_PLAIN, TINE_SHOW_VALUES);
    tine_grid_add_sums(&grid, TINE_GRID_TOTAL, TINE_SHOW_VALUES);
    tine_grid_add_statistics(&grid);
    tine_grid_add_details(&grid, grouping);
    tine_report_explain_empty(job, graph->rows.count);
    return tine_sheet_write(&grid.sheet, job);
}

static bool wants_totals(const tine_report_job *job, const tine_grouping *grouping)
{
    bool has_code = false;
    for (size_t i = 0; i < grouping->count; i++)
        has_code |= grouping->keys[i]->level == TINE_KEY_CODE;
    if (!has_code || tine_grouping_has(grouping, "callstack"))
        return false;
    TINE_AUTO_ARENA arena = {0};
    TINE_EACH (event, &job->result->events) {
        const char *title = tine_grid_event_title(job->result, *event, &arena);
        if (tine_sheet_is_asked_for(job->request, tine_arena_format(&arena, "%s:Total", title)))
            return true;
    }
    return false;
}

static tine_error *write_hotspots(const tine_report_job *job)
{
    if (job->request->source_object)
        return tine_source_view_write(job);
    if (!job->result)
        return tine_comparison_write(job, 1, NULL, NULL);
    tine_grouping grouping = tine_grid_split_time(job, &job->grouping);
    if (!grouping.count)
        grouping.keys[grouping.count++] = tine_key_named("function");
    return wants_totals(job, &grouping) ? write_with_totals(job, &grouping)
                                        : write_table(job, &grouping);
}

static tine_error *write_events(const tine_report_job *job)
{
    TINE_EACH (event, &job->result->events)
        if (tine_result_is_hardware(job->result, *event) || tine_result_is_of(job->result, "runsa"))
            return write_hotspots(job);
    tine_error *err =
        tine_error_new(TINE_NOT_FOUND, "%s has no samples of hardware events", job->result->dir);
    return tine_error_remedy(err, "use -report hotspots, which takes the same options; or run: "
                                  "tine collect runsa -knob event-config=EVENT,... -- PROGRAM");
}

#define ABILITIES (TINE_REPORT_TABULAR | TINE_REPORT_THRESHOLD | TINE_REPORT_SOURCE)

const tine_report tine_report_hotspots = {
    .name = "hotspots",
    .summary = "where the time went, by function or by any other keys",
    .abilities = ABILITIES | TINE_REPORT_COMPARES,
    .write = write_hotspots,
};

const tine_report tine_report_hw_events = {
    .name = "hw-events",
    .summary = "the same with a column for each event that was sampled",
    .abilities = ABILITIES,
    .write = write_events,
};
