#include "profile/ranks.h"

#include "base/text.h"
#include "profile/table.h"

#include <strings.h>

const tine_job_rank *tine_rank_of_thread(const tine_trace *trace, tine_thread_id thread)
{
    uint32_t process = trace->threads.items[thread.index].process.index;
    const tine_job_rank *rank = trace->ranks.items;
    for (size_t count = trace->ranks.count; count > 1; count -= count / 2)
        rank += rank[count / 2].first_process.index <= process ? count / 2 : 0;
    return trace->ranks.count && process - rank->first_process.index < rank->processes ? rank
                                                                                       : NULL;
}

tine_error *tine_result_check_ranks(const tine_result *result)
{
    if (result->trace->ranks.count)
        return NULL;
    return tine_error_remedy(tine_error_new(TINE_NOT_FOUND, "%s has no ranks", result->dir),
                             "collect with: mpirun -n 4 tine -collect hotspots -r DIR -- PROGRAM");
}

// The standard reserves these prefixes, in any letter case, so no function of a program has one.
static bool is_mpi_function(const char *name)
{
    name += *name == 'P' || *name == 'p';
    return strncasecmp(name, "MPI_", 4) == 0 || strncasecmp(name, "MPIX_", 5) == 0;
}

// These also catch a library's own threads, and stacks that were cut before the call.
static bool is_mpi_module(const tine_module *module)
{
    static const char *const prefixes[] = {"libmpi.",   "libmpi_",     "libmpich",    "libmpifort",
                                           "libmpicxx", "libopen-pal", "libopen-rte", "libpmix",
                                           "libmca_",   "mca_"};
    for (size_t i = 0; i < TINE_COUNT(prefixes); i++)
        if (tine_text_starts_with(tine_module_name(module), prefixes[i]))
            return true;
    return false;
}

// For each path, the part of it that ends where it enters MPI; 0 if it never does. The caller
// frees it.
static tine_path_id *find_calls(const tine_query *query)
{
    const tine_trace *trace = tine_query_result(query)->trace;
    TINE_AUTO_FREE bool *is_library = tine_alloc(trace->modules.count, sizeof *is_library);
    for (size_t i = 1; i < trace->modules.count; i++)
        is_library[i] = is_mpi_module(&trace->modules.items[i]);
    size_t count = tine_query_path_count(query);
    tine_path_id *calls = tine_alloc(count, sizeof *calls);
    for (tine_path_id path = {1}; path.index < count; path.index++) {
        const tine_function *function = tine_query_leaf(query, path).function;
        calls[path.index] = calls[tine_query_path(query, path).caller.index];
        if (!calls[path.index].index &&
            (is_library[function->module.index] || is_mpi_function(function->name)))
            calls[path.index] = path;
    }
    return calls;
}

// A rank with no samples is still a rank, unless a filter of ranks or hosts leaves it out.
static bool narrows_ranks(const tine_selection *selection)
{
    TINE_EACH (filter, &selection->filters)
        if (strncasecmp(*filter, "rank", 4) == 0 || strncasecmp(*filter, "host", 4) == 0)
            return true;
    return false;
}

static void add_to_spread(tine_spread *spread, const tine_job_rank *rank, uint64_t value)
{
    if (!spread->ranks || value < spread->least) {
        spread->least = value;
        spread->least_at = rank;
    }
    if (!spread->ranks || value > spread->most) {
        spread->most = value;
        spread->most_at = rank;
    }
    spread->sum += value;
    spread->ranks++;
}

void tine_query_rank_times(tine_query *query, const tine_selection *selection, tine_rank_times *out)
{
    const tine_result *result = tine_query_result(query);
    const tine_trace *trace = result->trace;
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_query_sum(query, TINE_BY_THREAD, &buckets);
    TINE_AUTO_FREE tine_path_id *calls = find_calls(query);
    TINE_AUTO_FREE tine_rank_time *sums = tine_alloc(trace->ranks.count, sizeof *sums);
    TINE_EACH (bucket, &buckets) {
        const tine_job_rank *rank = tine_rank_of_thread(trace, bucket->point.thread);
        if (!rank)
            continue;
        tine_rank_time *sum = &sums[rank - trace->ranks.items];
        uint64_t in_mpi = calls[bucket->point.path.index].index ? bucket->sum.weight : 0;
        sum->rank = rank;
        if (bucket->point.event.index == result->main_event.index) {
            sum->all += bucket->sum.weight;
            sum->mpi += in_mpi;
        } else if (bucket->point.event.index == result->waits.events[TINE_WAIT_TIME].index) {
            sum->mpi_wait += in_mpi;
        }
    }
    *out = (tine_rank_times){0};
    TINE_AUTO_STRINGS hosts = {0};
    bool is_narrowed = narrows_ranks(selection);
    for (size_t i = 0; i < trace->ranks.count; i++) {
        if (is_narrowed && !sums[i].rank)
            continue;
        const tine_job_rank *rank = sums[i].rank = &trace->ranks.items[i];
        TINE_PUSH(&out->ranks, sums[i]);
        add_to_spread(&out->all, rank, sums[i].all);
        add_to_spread(&out->mpi, rank, sums[i].mpi);
        add_to_spread(&out->outside, rank, sums[i].all - sums[i].mpi);
        tine_strings_intern(&hosts, rank->host);
    }
    out->hosts = hosts.texts.count;
}

void tine_rank_times_release(tine_rank_times *times)
{
    TINE_RELEASE(&times->ranks);
}

typedef struct {
    uint32_t row, place; // `place` is that of the rank in the times.
    uint64_t weight;
} cell;

static int by_row_then_place(const void *left, const void *right)
{
    const cell *a = left, *b = right;
    return a->row != b->row ? TINE_ORDER(a->row, b->row) : TINE_ORDER(a->place, b->place);
}

static int by_imbalance(const void *left, const void *right)
{
    const tine_spread_row *a = left, *b = right;
    double first = tine_spread_imbalance(&a->spread), second = tine_spread_imbalance(&b->spread);
    if (first != second)
        return TINE_ORDER(second, first);
    return a->spread.sum != b->spread.sum ? TINE_ORDER(b->spread.sum, a->spread.sum)
                                          : TINE_ORDER(a->point.path.index, b->point.path.index);
}

// `cells` are one row's, in order. Of the ranks that have none, only the first can be the least.
static tine_spread spread_of(const cell *cells, size_t count, const tine_rank_times *times)
{
    tine_spread spread = {0};
    size_t first_gap = 0;
    for (size_t i = 0; i < count; i++) {
        add_to_spread(&spread, times->ranks.items[cells[i].place].rank, cells[i].weight);
        first_gap += cells[i].place == first_gap;
    }
    if (first_gap < times->ranks.count)
        add_to_spread(&spread, times->ranks.items[first_gap].rank, 0);
    spread.ranks = times->ranks.count;
    return spread;
}

void tine_query_spreads(tine_query *query, const tine_grouping *grouping,
                        const tine_rank_times *times, tine_spread_rows *to)
{
    const tine_result *result = tine_query_result(query);
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_query_sum(query, tine_measures_details(query, grouping) | TINE_BY_THREAD, &buckets);
    TINE_AUTO_FREE tine_path_id *calls = find_calls(query);
    TINE_AUTO_MAP places = {0};
    for (uint32_t i = 0; i < times->ranks.count; i++)
        tine_map_set(&places, (uintptr_t)times->ranks.items[i].rank, 0, i + 1);

    TINE_AUTO_MAP groups = {0};
    TINE_AUTO_MAP rows = {0};
    TINE_AUTO_MAP cell_numbers = {0};
    TINE_AUTO_VEC TINE_VEC(cell) cells = {0};
    TINE_EACH (bucket, &buckets) {
        tine_point point = bucket->point;
        uint32_t place =
            tine_map_get(&places, (uintptr_t)tine_rank_of_thread(result->trace, point.thread), 0);
        if (!place || point.event.index != result->main_event.index)
            continue;
        if (calls[point.path.index].index)
            point.path = calls[point.path.index];
        uint32_t row = tine_map_intern(&rows, tine_group_number(query, grouping, &point, &groups),
                                       0, (uint32_t)to->count + 1);
        if (row > to->count)
            TINE_PUSH(to, (tine_spread_row){.point = point});
        uint32_t number = tine_map_intern(&cell_numbers, row, place, (uint32_t)cells.count + 1);
        if (!cells.items || number > cells.count)
            TINE_PUSH(&cells, (cell){row - 1, place - 1, 0});
        cells.items[number - 1].weight += bucket->sum.weight;
    }
    TINE_SORT(&cells, by_row_then_place);
    for (size_t first = 0, end = 0; first < cells.count; first = end) {
        while (end < cells.count && cells.items[end].row == cells.items[first].row)
            end++;
        to->items[cells.items[first].row].spread =
            spread_of(cells.items + first, end - first, times);
    }
    TINE_SORT(to, by_imbalance);
}
