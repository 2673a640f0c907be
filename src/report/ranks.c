// The reports `ranks` and `imbalance`, and their part of the summary.
#include "report/ranks.h"

#include "profile/ranks.h"
#include "profile/statistics.h"
#include "report/grid.h"

#include <inttypes.h>
#include <math.h>

enum {
    TOP_ROWS = 5
};

static tine_field weight(const tine_result *result, double value)
{
    return tine_grid_weight(result, result->main_event, (uint64_t)fmin(round(value), 0x1p63));
}

static const char *main_title(const tine_result *result, tine_arena *arena)
{
    return tine_grid_event_title(result, result->main_event, arena);
}

// Without stacks, time that MPI spends in the kernel or the C library cannot be told from the rest.
static bool lacks_stacks(const tine_result *result)
{
    const tine_samples *samples = &result->trace->samples;
    return samples->count && samples->quality[0] == TINE_STACK_NOT_COLLECTED;
}
#define WITHOUT_STACKS "at least: without stacks, only the MPI library's own code counts"

static const char *describe_ending(const tine_totals *totals, tine_arena *arena)
{
    if (totals->ending == TINE_ENDING_EXITED || totals->ending == TINE_ENDING_SIGNALED)
        return tine_arena_format(arena, "%s %" PRIu32,
                                 totals->ending == TINE_ENDING_EXITED ? "exit" : "signal",
                                 totals->status);
    return totals->ending == TINE_ENDING_NONE ? "unfinished" : "stopped";
}

static void add_rank_columns(tine_sheet *sheet, const tine_result *result, bool is_brief)
{
    tine_sheet_column(sheet, "Rank", TINE_COLUMN_KEY);
    tine_sheet_column(sheet, "Host", TINE_COLUMN_KEY);
    tine_sheet_column(sheet, main_title(result, &sheet->arena), 0);
    tine_sheet_column(sheet, "Outside MPI", 0);
    tine_sheet_column(sheet, "Inside MPI", 0);
    tine_sheet_column(sheet, "% Inside MPI", 0);
    if (is_brief)
        return;
    tine_sheet_column(sheet, "MPI Wait Time",
                      result->waits.is_recorded ? 0 : TINE_COLUMN_UNMEASURED);
    tine_sheet_column(sheet, "Elapsed Time", TINE_COLUMN_EXPENDABLE);
    tine_sheet_column(sheet, "Status", TINE_COLUMN_EXPENDABLE);
}

static void add_rank_row(tine_sheet *sheet, const tine_result *result, const tine_rank_time *time)
{
    const tine_job_rank *rank = time->rank;
    tine_sheet_row(sheet,
                   (tine_field[]){
                       TINE_ID(rank->number),
                       *rank->host ? TINE_TEXT(rank->host) : TINE_UNMEASURED,
                       weight(result, (double)time->all),
                       weight(result, (double)(time->all - time->mpi)),
                       weight(result, (double)time->mpi),
                       time->all ? TINE_PERCENT(tine_percent(time->mpi, time->all)) : TINE_EMPTY,
                       result->waits.is_recorded ? TINE_SECONDS(time->mpi_wait) : TINE_UNMEASURED,
                       TINE_SECONDS(rank->totals.elapsed),
                       TINE_TEXT(describe_ending(&rank->totals, &sheet->arena)),
                   });
}

static tine_error *write_ranks(const tine_report_job *job)
{
    tine_error *err = tine_result_check_ranks(job->result);
    if (err)
        return err;
    TINE_AUTO_RANK_TIMES times = {0};
    tine_query_rank_times(job->query, &job->request->selection, &times);
    TINE_AUTO_SHEET sheet = {0};
    add_rank_columns(&sheet, job->result, false);
    TINE_EACH (time, &times.ranks)
        add_rank_row(&sheet, job->result, time);
    tine_report_explain_empty(job, sheet.row_count);
    if (lacks_stacks(job->result))
        tine_progress_notice(job->request->progress, "time inside MPI is " WITHOUT_STACKS);
    return tine_sheet_write(&sheet, job);
}

const tine_report tine_report_ranks = {
    .name = "ranks",
    .summary = "each rank of a parallel job, with its time inside MPI",
    .abilities = TINE_REPORT_COLUMNS | TINE_REPORT_SORTS | TINE_REPORT_LIMITS | TINE_REPORT_FILTERS,
    .write = write_ranks,
};

static void fill_spreads(tine_sheet *sheet, const tine_report_job *job,
                         const tine_grouping *grouping, const tine_rank_times *times, size_t most)
{
    const tine_result *result = job->result;
    bool is_brief = most != SIZE_MAX;
    tine_grouping keys = {0}, details = {0};
    tine_grid_expand(grouping, &keys, &details);
    details.count = is_brief ? 0 : details.count;
    for (size_t i = 0; i < keys.count; i++)
        tine_sheet_column(sheet, keys.keys[i]->title, tine_grid_key_flags(keys.keys[i], false));
    const char *const titles[] = {main_title(result, &sheet->arena),
                                  "Minimum",
                                  "Mean",
                                  "Maximum",
                                  "Imbalance",
                                  "Minimum Rank",
                                  "Maximum Rank"};
    for (size_t i = 0; i < TINE_COUNT(titles); i++)
        tine_sheet_column(sheet, titles[i],
                          i + 2 < TINE_COUNT(titles) ? 0 : TINE_COLUMN_EXPENDABLE);
    for (size_t i = 0; i < details.count; i++)
        tine_sheet_column(sheet, details.keys[i]->title,
                          tine_grid_key_flags(details.keys[i], true));

    TINE_AUTO_VEC tine_spread_rows rows = {0};
    tine_query_spreads(job->query, grouping, times, &rows);
    TINE_AUTO_FREE tine_field *fields = tine_alloc(sheet->columns.count, sizeof *fields);
    TINE_AUTO_FREE tine_buffer *texts = tine_alloc(sheet->columns.count, sizeof *texts);
    for (size_t row = 0; row < TINE_MIN(rows.count, most); row++) {
        const tine_point *point = &rows.items[row].point;
        const tine_spread *spread = &rows.items[row].spread;
        size_t column = 0;
        for (size_t i = 0; i < keys.count; i++, column++)
            fields[column] = tine_grid_key_field(keys.keys[i], job->query, point, &texts[column]);
        const double values[] = {(double)spread->sum, (double)spread->least,
                                 tine_spread_mean(spread), (double)spread->most,
                                 tine_spread_imbalance(spread)};
        for (size_t i = 0; i < TINE_COUNT(values); i++)
            fields[column++] = weight(result, values[i]);
        fields[column++] = TINE_ID(spread->least_at->number);
        fields[column++] = TINE_ID(spread->most_at->number);
        for (size_t i = 0; i < details.count; i++, column++)
            fields[column] =
                tine_grid_key_field(details.keys[i], job->query, point, &texts[column]);
        tine_sheet_row(sheet, fields);
    }
    for (size_t i = 0; i < sheet->columns.count; i++)
        TINE_RELEASE(&texts[i]);
}

static tine_error *write_imbalance(const tine_report_job *job)
{
    tine_error *err = tine_result_check_ranks(job->result);
    if (err)
        return err;
    tine_grouping grouping = job->grouping;
    if (!grouping.count)
        grouping.keys[grouping.count++] = tine_key_named("function");
    for (size_t i = 0; i < grouping.count; i++)
        if (grouping.keys[i]->level == TINE_KEY_CONTEXT &&
            strcmp(grouping.keys[i]->name, "thread-name") != 0)
            return tine_error_remedy(
                tine_error_new(TINE_USAGE, "ranks cannot be compared by %s",
                               grouping.keys[i]->name),
                "group by something that ranks share, such as function, module or source-line; "
                "or run: tine report hotspots -group-by %s",
                grouping.keys[i]->name);
    TINE_AUTO_RANK_TIMES times = {0};
    tine_query_rank_times(job->query, &job->request->selection, &times);
    TINE_AUTO_SHEET sheet = {0};
    fill_spreads(&sheet, job, &grouping, &times, SIZE_MAX);
    tine_report_explain_empty(job, sheet.row_count);
    return tine_sheet_write(&sheet, job);
}

const tine_report tine_report_imbalance = {
    .name = "imbalance",
    .summary = "each function's minimum, mean and maximum across the ranks of a job",
    .abilities = TINE_REPORT_TABULAR & ~TINE_REPORT_SHOWS_AS,
    .write = write_imbalance,
};

#define ADD(...) TINE_PUSH(outline, (tine_outline_item){.level = __VA_ARGS__})
#define FORMAT(...) tine_arena_format(&summary->arena, __VA_ARGS__)

static void add_spread(tine_ranks_summary *summary, const tine_result *result, const char *id,
                       const tine_spread *spread, tine_outline *outline)
{
    ADD(2, FORMAT("%s_minimum", id), "Minimum", weight(result, (double)spread->least),
        FORMAT("rank %" PRIu32, spread->least_at->number));
    ADD(2, FORMAT("%s_mean", id), "Mean", weight(result, tine_spread_mean(spread)));
    ADD(2, FORMAT("%s_maximum", id), "Maximum", weight(result, (double)spread->most),
        FORMAT("rank %" PRIu32, spread->most_at->number));
}

static int busiest_first(const void *left, const void *right)
{
    const tine_rank_time *a = left, *b = right;
    int order = TINE_ORDER(b->all - b->mpi, a->all - a->mpi);
    return order ? order : TINE_ORDER(a->rank->number, b->rank->number);
}

void tine_summary_add_ranks(tine_ranks_summary *summary, const tine_report_job *job,
                            tine_outline *outline)
{
    const tine_result *result = job->result;
    TINE_AUTO_RANK_TIMES times = {0};
    if (result->trace->ranks.count)
        tine_query_rank_times(job->query, &job->request->selection, &times);
    if (!times.ranks.count)
        return;
    ADD(0, "mpi", "MPI");
    ADD(1, "ranks", "Ranks", TINE_INTEGER(times.ranks.count));
    ADD(1, "hosts", "Hosts", TINE_INTEGER(times.hosts));
    ADD(1, "inside_mpi", "Inside MPI", weight(result, (double)times.mpi.sum),
        lacks_stacks(result)
            ? WITHOUT_STACKS
            : FORMAT("%.1f%% of what was sampled", tine_percent(times.mpi.sum, times.all.sum)));
    add_spread(summary, result, "inside_mpi", &times.mpi, outline);
    ADD(1, "outside_mpi", "Outside MPI", weight(result, (double)times.outside.sum));
    add_spread(summary, result, "outside_mpi", &times.outside, outline);
    ADD(1, "imbalance", "Imbalance", weight(result, tine_spread_imbalance(&times.outside)),
        "the maximum outside MPI less the mean");

    size_t most = job->request->limit ? (size_t)job->request->limit : TOP_ROWS;
    fill_spreads(&summary->functions, job,
                 &(tine_grouping){.keys = {tine_key_named("function")}, .count = 1}, &times, most);
    TINE_SORT(&times.ranks, busiest_first);
    add_rank_columns(&summary->ranks, result, true);
    for (size_t i = 0; i < TINE_MIN(times.ranks.count, most); i++)
        add_rank_row(&summary->ranks, result, &times.ranks.items[i]);
    ADD(0, "busiest_ranks", "Busiest Ranks", .table = &summary->ranks);
    ADD(0, "top_imbalances", "Top Imbalances", .table = &summary->functions,
        .is_minor = !summary->functions.row_count);
}

void tine_ranks_summary_release(tine_ranks_summary *summary)
{
    tine_sheet_release(&summary->ranks);
    tine_sheet_release(&summary->functions);
    tine_arena_release(&summary->arena);
}
