// Each thread's time on each CPU, how often it moved, and where it was allowed.
#include "profile/cpu_limits.h"
#include "profile/placement.h"
#include "report/grid.h"

typedef struct {
    const tine_table *table;
    tine_map rows;        // From the identity of a thread, counting from 1.
    uint64_t *migrations; // By row.
    tine_bytes *masks;    // By thread.
} view;

static tine_grid_row thread_row(const tine_grid *grid, size_t index)
{
    const view *v = grid->source;
    return (tine_grid_row){.point = v->table->rows.items[index],
                           .self = tine_table_sums(v->table, index)};
}

static tine_field get_migrations(const tine_grid *grid, const tine_grid_column *column, size_t row,
                                 tine_buffer *scratch)
{
    (void)column, (void)scratch;
    const view *v = grid->source;
    tine_point point = v->table->rows.items[row];
    if (!point.thread.index)
        return TINE_EMPTY;
    return grid->job->result->has_times && grid->job->result->cpus.items[0] != TINE_CPU_UNKNOWN
               ? TINE_INTEGER(v->migrations[row])
               : TINE_UNMEASURED;
}

static tine_field get_mask(const tine_grid *grid, const tine_grid_column *column, size_t row,
                           tine_buffer *scratch)
{
    (void)column;
    const view *v = grid->source;
    tine_thread_id thread = v->table->rows.items[row].thread;
    if (!v->masks[thread.index].size)
        return thread.index ? TINE_UNMEASURED : TINE_EMPTY;
    tine_affinity_print(v->masks[thread.index], scratch);
    return TINE_TEXT(tine_buffer_string(scratch));
}

// exec gives a thread a second record, which may belong to the same row.
static void count_migrations(const tine_report_job *job, const tine_key *key, view *v)
{
    for (uint32_t row = 0; row < v->table->rows.count; row++)
        tine_map_set(&v->rows, tine_key_identity(key, job->query, &v->table->rows.items[row]), 0,
                     row + 1);
    TINE_AUTO_FREE uint64_t *counts = tine_query_migrations(job->query);
    v->migrations = tine_alloc(v->table->rows.count, sizeof *v->migrations);
    for (uint32_t id = 1; id < job->result->trace->threads.count; id++) {
        uint64_t identity = tine_key_identity(key, job->query, &(tine_point){.thread = {id}});
        uint32_t row = tine_map_get(&v->rows, identity, 0);
        if (row)
            v->migrations[row - 1] += counts[id];
    }
}

static tine_error *write_affinity(const tine_report_job *job)
{
    tine_grouping grouping = {{tine_key_named("thread")}, .count = 1, .splits_by_cpu = true};
    TINE_AUTO(tine_table) table = NULL;
    tine_error *err = tine_query_table(job->query, &grouping, &table);
    if (err)
        return err;
    view v = {.table = table, .masks = tine_result_affinities(job->result)};
    count_migrations(job, grouping.keys[0], &v);

    TINE_AUTO_GRID grid = {.sheet.row_count = table->rows.count,
                           .job = job,
                           .measures = &table->measures,
                           .whole = table->whole,
                           .row = thread_row,
                           .source = &v,
                           .omits_kinds_of_time = true,
                           .omits_other_events = true};
    tine_grid_add_keys(&grid, &grouping);
    tine_grid_add(&grid, "Allowed CPUs", 0, (tine_grid_column){.get = get_mask});
    tine_grid_add(&grid, "Migrations", 0, (tine_grid_column){.get = get_migrations});
    tine_grid_add_sums(&grid, TINE_GRID_PLAIN, TINE_SHOW_VALUES);
    tine_grid_add_details(&grid, &grouping);
    tine_report_explain_empty(job, table->rows.count);
    if (!tine_result_has_every_migration(job->result) && table->rows.count)
        tine_progress_notice(job->request->progress,
                             "this result lacks a record of every switch, so there were at least "
                             "this many migrations");
    err = tine_sheet_write(&grid.sheet, job);
    tine_map_release(&v.rows);
    free(v.migrations);
    free(v.masks);
    return err;
}

const tine_report tine_report_affinity = {
    .name = "affinity",
    .summary = "each thread's time on each CPU, with its migrations",
    .abilities = TINE_REPORT_TABULAR & ~TINE_REPORT_GROUPS,
    .write = write_affinity,
};
