// Wait time by object, or by any other keys.
#include "report/waits.h"

#include "profile/statistics.h"
#include "report/grid.h"

tine_sum tine_waits_sum_of(const tine_result *result, const tine_table *table, const tine_sum *sums,
                           enum tine_wait_measure measure)
{
    uint32_t event = result->waits.events[measure].index;
    for (size_t i = 0; event && i < table->measures.count; i++)
        if (table->measures.items[i].event.index == event)
            return sums[i];
    return (tine_sum){0};
}

typedef struct {
    const tine_table *table;
    const tine_ranked *order;
} view;

enum column {
    TIME,
    SHARE,
    COUNT,
    MEAN,
    DELAY
};

static tine_grid_row row_at(const tine_grid *grid, size_t index)
{
    const view *v = grid->source;
    size_t row = v->order[index].index;
    return (tine_grid_row){.point = v->table->rows.items[row],
                           .self = tine_table_sums(v->table, row)};
}

static tine_field get(const tine_grid *grid, const tine_grid_column *column, size_t index,
                      tine_buffer *scratch)
{
    (void)scratch;
    const tine_result *result = grid->job->result;
    const view *v = grid->source;
    const tine_sum *sums = row_at(grid, index).self;
    tine_sum time = tine_waits_sum_of(result, v->table, sums, TINE_WAIT_TIME);
    switch (column->measure) {
    case TIME:
        return TINE_SECONDS(time.weight);
    case SHARE:
        return TINE_PERCENT(tine_percent(
            time.weight, tine_waits_sum_of(result, v->table, grid->whole, TINE_WAIT_TIME).weight));
    case COUNT:
        return TINE_INTEGER(time.samples);
    case MEAN:
        return time.samples ? TINE_NUMBER((double)time.weight / 1e6 / (double)time.samples)
                            : TINE_EMPTY;
    default:
        return result->waits.has_wakers
                   ? TINE_SECONDS(tine_waits_sum_of(result, v->table, sums, TINE_WAKE_DELAY).weight)
                   : TINE_UNMEASURED;
    }
}

static tine_error *write_waits(const tine_report_job *job)
{
    const tine_result *result = job->result;
    tine_grouping grouping = job->grouping;
    TINE_AUTO(tine_table) table = NULL;
    tine_error *err = tine_result_check_waits(result);
    if (!err && !grouping.count)
        err = tine_grouping_add(&grouping, "sync-obj,wait-impact");
    if (err || (err = tine_query_table(job->query, &grouping, &table)))
        return err;
    TINE_AUTO_FREE tine_ranked *order = tine_alloc(table->rows.count, sizeof *order);
    size_t count = 0, shown = 0;
    for (uint32_t row = 0; row < table->rows.count; row++) {
        order[count] = (tine_ranked){
            tine_waits_sum_of(result, table, tine_table_sums(table, row), TINE_WAIT_TIME).weight,
            row};
        count += order[count].weight > 0;
    }
    tine_rank(order, count);
    uint64_t whole = tine_waits_sum_of(result, table, table->whole, TINE_WAIT_TIME).weight;
    for (uint64_t covered = 0;
         shown < count && !tine_threshold_is_reached(job->request, covered, whole);)
        covered += order[shown++].weight;

    TINE_AUTO_GRID grid = {.sheet.row_count = shown,
                           .job = job,
                           .measures = &table->measures,
                           .whole = table->whole,
                           .row = row_at,
                           .source = &(view){table, order}};
    tine_grid_add_keys(&grid, &grouping);
    static const char *const titles[] = {"Wait Time", "% of Wait Time", "Wait Count",
                                         "Mean Wait (ms)", "Wake-up Delay"};
    for (size_t i = 0; i < TINE_COUNT(titles); i++)
        tine_grid_add(&grid, titles[i],
                      i != DELAY                 ? 0
                      : result->waits.has_wakers ? TINE_COLUMN_EXPENDABLE
                                                 : TINE_COLUMN_UNMEASURED,
                      (tine_grid_column){.get = get, .measure = i});
    tine_grid_add_details(&grid, &grouping);
    if (!count)
        tine_progress_notice(job->request->progress, "%s",
                             result->waits.totals.states[TINE_STATE_BLOCKED]
                                 ? "no wait passes the filters; widen them, or leave them out"
                                 : "no thread waited");
    return tine_sheet_write(&grid.sheet, job);
}

const tine_report tine_report_waits = {
    .name = "waits",
    .summary = "what threads waited on, by object or by any other keys",
    .abilities = (TINE_REPORT_TABULAR & ~TINE_REPORT_SHOWS_AS) | TINE_REPORT_THRESHOLD,
    .write = write_waits,
};
