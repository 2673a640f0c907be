// The use of memory by data object or by any other keys, and over time.
#include "profile/data.h"
#include "report/grid.h"

#include <math.h>

enum {
    USUAL_BINS = 20
};

static tine_error *explain_lack(const tine_result *result, const char *what, const char *analysis)
{
    return tine_error_remedy(tine_error_new(TINE_NOT_FOUND, "%s has no %s", result->dir, what),
                             "collect with: tine collect %s -- PROGRAM", analysis);
}

typedef struct {
    const tine_table *table;
    TINE_VEC(tine_ranked) order;
} view;

static tine_grid_row row_at(const tine_grid *grid, size_t index)
{
    const view *v = grid->source;
    size_t row = v->order.items[index].index;
    return (tine_grid_row){.point = v->table->rows.items[row],
                           .self = tine_table_sums(v->table, row)};
}

static uint64_t latency_of(const tine_grid *grid, const tine_sum *sums)
{
    const view *v = grid->source;
    return tine_data_weight(v->table, sums, grid->job->result->data->events[TINE_DATA_LATENCY]);
}

// `is_total` of the column chooses the share of all latency.
static tine_field get_latency(const tine_grid *grid, const tine_grid_column *column, size_t index,
                              tine_buffer *scratch)
{
    (void)scratch;
    const view *v = grid->source;
    const tine_sum *sums = row_at(grid, index).self;
    double latency = (double)latency_of(grid, sums);
    uint64_t loads =
        tine_data_weight(v->table, sums, grid->job->result->data->events[TINE_DATA_LOADS]);
    if (!latency)
        return TINE_EMPTY;
    return column->is_total ? TINE_PERCENT(100 * latency / (double)latency_of(grid, grid->whole))
           : loads          ? TINE_NUMBER(latency / (double)loads)
                            : TINE_EMPTY;
}

static tine_error *write_memory(const tine_report_job *job)
{
    const tine_data *data = job->result->data;
    if (!tine_data_applies(data))
        return explain_lack(job->result, "addresses of data and no allocations", "memory-access");
    tine_grouping grouping = job->grouping;
    if (!grouping.count)
        grouping.keys[grouping.count++] = tine_key_named("memory-object");
    TINE_AUTO(tine_table) table = NULL;
    tine_error *err = tine_query_table(job->query, &grouping, &table);
    if (err)
        return err;
    view v = {.table = table};
    tine_event_id latency = data->events[TINE_DATA_LATENCY];
    for (uint32_t row = 0; row < table->rows.count; row++)
        TINE_PUSH(
            &v.order,
            (tine_ranked){tine_data_weight(table, tine_table_sums(table, row), latency), row});
    tine_rank(v.order.items, v.order.count);

    TINE_AUTO_GRID grid = {.sheet.row_count = table->rows.count,
                           .job = job,
                           .measures = &table->measures,
                           .whole = table->whole,
                           .row = row_at,
                           .source = &v,
                           .omits_kinds_of_time = true};
    tine_grid_add_keys(&grid, &grouping);
    if (latency.index) {
        tine_grid_add(&grid, "% of Latency", 0,
                      (tine_grid_column){.get = get_latency, .is_total = true});
        tine_grid_add(&grid, "Average Latency", 0, (tine_grid_column){.get = get_latency});
    }
    tine_grid_add_sums(&grid, TINE_GRID_PLAIN, TINE_SHOW_VALUES);
    if (data->has_estimates)
        tine_grid_add_statistics(&grid);
    tine_grid_add_details(&grid, &grouping);
    tine_report_explain_empty(job, table->rows.count);
    err = tine_sheet_write(&grid.sheet, job);
    TINE_RELEASE(&v.order);
    return err;
}

static tine_error *write_timeline(const tine_report_job *job)
{
    const tine_selection *selection = &job->request->selection;
    TINE_AUTO_SERIES list = {0};
    tine_series_of_result(job->result, &list);
    if (!list.count)
        return explain_lack(job->result, "record of the heap or of DRAM's bandwidth",
                            "memory-consumption");
    if (selection->filters.count)
        return tine_error_new(TINE_USAGE, "memory-timeline is of the whole target, so it takes "
                                          "-time-filter and no -filter");
    uint64_t elapsed = job->result->trace->totals.elapsed;
    uint64_t end = selection->end ? TINE_MIN(selection->end, elapsed) : elapsed;
    uint64_t begin = TINE_MIN(selection->begin, end);
    size_t count = job->request->bin_count ? job->request->bin_count : USUAL_BINS;
    size_t width = list.count + 2;

    TINE_AUTO_SHEET sheet = {0};
    TINE_AUTO_FREE tine_field *fields = tine_alloc(count, width * sizeof *fields);
    tine_sheet_column(&sheet, "Bin Start Time", TINE_COLUMN_KEY);
    tine_sheet_column(&sheet, "Bin End Time", TINE_COLUMN_KEY);
    for (size_t i = 0; i < list.count; i++) {
        const tine_series *series = &list.items[i];
        tine_sheet_column(&sheet,
                          tine_arena_format(&sheet.arena, "%s%s", series->title,
                                            series->is_rate ? " (GB/s)" : ""),
                          0);
        TINE_AUTO_FREE double *bins = tine_series_bins(series, begin, end, count);
        for (size_t bin = 0; bin < count; bin++)
            fields[bin * width + 2 + i] = isnan(bins[bin]) ? TINE_UNMEASURED
                                          : series->is_rate
                                              ? TINE_NUMBER(bins[bin] / 1e9)
                                              : TINE_INTEGER((uint64_t)fmin(bins[bin], 0x1p63));
    }
    for (size_t bin = 0; bin < count; bin++) {
        for (size_t edge = 0; edge < 2; edge++)
            fields[bin * width + edge] = TINE_SECONDS(
                (double)begin + (double)(end - begin) * (double)(bin + edge) / (double)count);
        tine_sheet_row(&sheet, &fields[bin * width]);
    }
    return tine_sheet_write(&sheet, job);
}

const tine_report tine_report_memory = {
    .name = "memory",
    .summary = "accesses or allocations, by data object or by any other keys",
    .abilities = TINE_REPORT_TABULAR,
    .write = write_memory,
};

const tine_report tine_report_memory_timeline = {
    .name = "memory-timeline",
    .summary = "the heap in use, or DRAM's bandwidth, over time",
    .abilities = TINE_REPORT_FILTERS | TINE_REPORT_COLUMNS,
    .write = write_timeline,
};
