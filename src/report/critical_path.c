// Where the time went that the end of the run waited for.
#include "profile/critical_path.h"
#include "profile/statistics.h"
#include "report/grid.h"
#include "report/waits.h"

tine_error *tine_critical_table_make(const tine_report_job *job, const tine_grouping *grouping,
                                     tine_critical_table *out)
{
    tine_selection selection = job->request->selection;
    // Every wait ends in one of a few functions of the C library.
    if (!job->grouping.count && selection.call_stack_mode == TINE_CALL_STACK_ALL)
        selection.call_stack_mode = TINE_CALL_STACK_USER_ONLY;
    memset(&selection.filters, 0, sizeof selection.filters);
    TINE_EACH (filter, &job->request->selection.filters)
        TINE_PUSH(&selection.filters, *filter);
    TINE_PUSH(&selection.filters, TINE_CRITICAL_PATH_FILTER);
    tine_error *err = tine_query_open(job->result, &selection, NULL, &out->query);
    TINE_RELEASE(&selection.filters);
    if (err || (err = tine_query_table(out->query, grouping, &out->table)))
        return err;
    const tine_table *table = out->table;
    out->order = tine_alloc(table->rows.count, sizeof *out->order);
    for (uint32_t row = 0; row < table->rows.count; row++) {
        const tine_sum *sums = tine_table_sums(table, row);
        uint64_t time = sums->weight +
                        tine_waits_sum_of(job->result, table, sums, TINE_WAIT_TIME).weight +
                        tine_waits_sum_of(job->result, table, sums, TINE_INACTIVE_TIME).weight;
        out->order[row] = (tine_ranked){time, row};
        out->whole += time;
    }
    tine_rank(out->order, table->rows.count);
    return NULL;
}

void tine_critical_table_release(tine_critical_table *table)
{
    free(table->order);
    tine_table_free(table->table);
    tine_query_free(table->query);
}

enum column {
    TIME,
    SHARE,
    CPU,
    WAIT,
    INACTIVE
};

static tine_grid_row row_at(const tine_grid *grid, size_t index)
{
    const tine_critical_table *path = grid->source;
    size_t row = path->order[index].index;
    return (tine_grid_row){.point = path->table->rows.items[row],
                           .self = tine_table_sums(path->table, row)};
}

static tine_field get(const tine_grid *grid, const tine_grid_column *column, size_t index,
                      tine_buffer *scratch)
{
    (void)scratch;
    const tine_critical_table *path = grid->source;
    const tine_sum *sums = row_at(grid, index).self;
    switch (column->measure) {
    case TIME:
        return TINE_SECONDS(path->order[index].weight);
    case SHARE:
        return TINE_PERCENT(tine_percent(path->order[index].weight, path->whole));
    case CPU:
        return TINE_SECONDS(sums->weight);
    default:
        return TINE_SECONDS(
            tine_waits_sum_of(grid->job->result, path->table, sums,
                              column->measure == WAIT ? TINE_WAIT_TIME : TINE_INACTIVE_TIME)
                .weight);
    }
}

static tine_error *write_critical_path(const tine_report_job *job)
{
    tine_grouping grouping = job->grouping;
    if (!grouping.count)
        grouping.keys[grouping.count++] = tine_key_named("function");
    __attribute__((cleanup(tine_critical_table_release))) tine_critical_table path = {0};
    tine_error *err = tine_critical_table_make(job, &grouping, &path);
    if (err)
        return err;
    tine_result_warn_of_wakers(job->result, job->request->progress);
    tine_report_job on_path = *job;
    on_path.query = path.query;
    TINE_AUTO_GRID grid = {.sheet.row_count = path.table->rows.count,
                           .job = &on_path,
                           .measures = &path.table->measures,
                           .whole = path.table->whole,
                           .row = row_at,
                           .source = &path};
    tine_grid_add_keys(&grid, &grouping);
    static const char *const titles[] = {"Critical Path Time", "% of Path", "CPU Time", "Wait Time",
                                         "Inactive Time"};
    for (size_t i = 0; i < TINE_COUNT(titles); i++)
        tine_grid_add(&grid, titles[i], 0, (tine_grid_column){.get = get, .measure = i});
    tine_grid_add_details(&grid, &grouping);
    return tine_sheet_write(&grid.sheet, job);
}

const tine_report tine_report_critical_path = {
    .name = "critical-path",
    .summary = "the chain of work and waits that the end of the run waited for, by function",
    .abilities = TINE_REPORT_TABULAR & ~TINE_REPORT_SHOWS_AS,
    .write = write_critical_path,
};
