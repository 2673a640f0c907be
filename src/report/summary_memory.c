#include "report/summary_memory.h"

#include "base/os/clock.h"
#include "profile/data.h"
#include "profile/statistics.h"
#include "report/grid.h"
#include "report/summary_events.h"
#include "trace/counters.h"

#include <math.h>

enum {
    TOP_ROWS = 5
};
#define BANDWIDTH_WINDOW (50 * TINE_MILLISECOND)

typedef struct {
    tine_memory_summary *kept;
    const tine_report_job *job;
    tine_outline *outline;
    const tine_result *result;
    const tine_data *data;
    const tine_table *objects;
    tine_error *err; // The first.
} section;

#define ADD(...) TINE_PUSH(s->outline, (tine_outline_item){.level = __VA_ARGS__})
#define FORMAT(...) tine_arena_format(&s->kept->arena, __VA_ARGS__)

static size_t top_rows(const section *s)
{
    return s->job->request->limit ? (size_t)s->job->request->limit : TOP_ROWS;
}

static uint64_t whole_of(const section *s, enum tine_data_measure measure)
{
    return tine_data_weight(s->objects, s->objects->whole, s->data->events[measure]);
}

static tine_sheet *add_sheet(section *s, const char *id, const char *title, const char *key)
{
    tine_sheet *sheet = &s->kept->sheets[s->kept->sheet_count++];
    tine_sheet_column(sheet, key, TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL);
    ADD(0, id, title, .table = sheet);
    return sheet;
}

// Hides the sheet that was added last, if it stayed empty.
static void end_sheet(section *s, const tine_sheet *sheet)
{
    s->outline->items[s->outline->count - 1].is_minor = !sheet->row_count;
}

// The rows of `table` that have any of `event`, the heaviest first.
typedef TINE_VEC(tine_ranked) ranking;
static void rank(const tine_table *table, tine_event_id event, ranking *to)
{
    for (uint32_t row = 0; row < table->rows.count; row++) {
        uint64_t weight = tine_data_weight(table, tine_table_sums(table, row), event);
        if (weight)
            TINE_PUSH(to, (tine_ranked){weight, row});
    }
    tine_rank(to->items, to->count);
}

static void add_objects(section *s, const char *id, const char *title, tine_event_id event,
                        const char *measure)
{
    if (!event.index)
        return;
    tine_sheet *sheet = add_sheet(s, id, title, "Memory Object");
    bool is_heap = s->data->heap.is_recorded;
    tine_sheet_column(sheet, is_heap ? "Allocated In" : "Object Kind", 0);
    tine_sheet_column(sheet, "Object Size", 0);
    tine_sheet_column(sheet, measure, 0);
    tine_sheet_column(sheet, "% of Total", 0);
    TINE_AUTO_VEC ranking order = {0};
    rank(s->objects, event, &order);
    uint64_t whole = tine_data_weight(s->objects, s->objects->whole, event);
    TINE_EACH (each, &order) {
        const tine_data_object *object =
            tine_data_object_at(s->job->query, &s->objects->rows.items[each->index]);
        const char *about =
            is_heap && object->function ? object->function : tine_data_kind_name(object->kind);
        if ((is_heap || object->kind > TINE_DATA_KERNEL) && sheet->row_count < top_rows(s))
            tine_sheet_row(sheet,
                           (tine_field[]){TINE_TEXT(object->name), TINE_TEXT(about),
                                          object->size ? TINE_INTEGER(object->size) : TINE_EMPTY,
                                          tine_grid_weight(s->result, event, each->weight),
                                          TINE_PERCENT(tine_percent(each->weight, whole))});
    }
    end_sheet(s, sheet);
}

static tine_table *group_by(section *s, const char *key)
{
    tine_table *table = NULL;
    if (!s->err)
        s->err = tine_query_table(
            s->job->query, &(tine_grouping){.keys = {tine_key_named(key)}, .count = 1}, &table);
    return table;
}

// The heap.

static const char *title_of(const section *s, enum tine_data_measure measure)
{
    return s->result->trace->events.items[s->data->events[measure].index].name;
}

static void add_consumers(section *s)
{
    TINE_AUTO(tine_table) table = group_by(s, "function");
    if (!table)
        return;
    tine_sheet *sheet =
        add_sheet(s, "top_consuming_functions", "Top Memory-Consuming Functions", "Function");
    for (unsigned i = 0; i <= TINE_DATA_ALLOCATIONS; i++)
        tine_sheet_column(sheet, title_of(s, i), 0);
    for (size_t row = 0; row < TINE_MIN(table->rows.count, top_rows(s)); row++) {
        tine_field fields[TINE_DATA_ALLOCATIONS + 2] = {
            TINE_TEXT(tine_query_leaf(s->job->query, table->rows.items[row].path).function->name)};
        for (unsigned i = 0; i <= TINE_DATA_ALLOCATIONS; i++)
            fields[i + 1] = TINE_INTEGER(
                tine_data_weight(table, tine_table_sums(table, row), s->data->events[i]));
        tine_sheet_row(sheet, fields);
    }
    end_sheet(s, sheet);
}

static void add_bytes(section *s, const char *id, enum tine_data_measure measure, const char *more)
{
    uint64_t bytes = whole_of(s, measure);
    ADD(1, id, title_of(s, measure), TINE_INTEGER(bytes),
        FORMAT("%s%s", tine_size_for_people(bytes).text, more));
}

static void add_heap(section *s)
{
    const tine_heap *heap = &s->data->heap;
    ADD(0, "memory_consumption", "Memory Consumption");
    add_bytes(s, "allocation_size", TINE_DATA_ALLOCATED, "");
    add_bytes(s, "deallocation_size", TINE_DATA_FREED, "");
    add_bytes(s, "live_at_peak", TINE_DATA_AT_PEAK,
              FORMAT(", at %.3fs", (double)heap->peak_time / 1e9));
    add_bytes(s, "leaked", TINE_DATA_LEAKED,
              heap->is_open ? " not freed when the collection ended" : " never freed");
    ADD(1, "allocations", "Allocations", TINE_INTEGER(whole_of(s, TINE_DATA_ALLOCATIONS)),
        heap->is_counted ? NULL : "estimated, like the sizes");
    add_consumers(s);
    add_objects(s, "top_peak_sites", "Top Sites at the Peak", s->data->events[TINE_DATA_AT_PEAK],
                "Live at Peak");
    add_objects(s, "top_leaking_sites", "Top Leaking Sites", s->data->events[TINE_DATA_LEAKED],
                "Leaked");
}

// Accesses.

// Why no counter whose label has `part` counted. `absent` is for a machine that has none.
static const char *explain(section *s, const char *part, const char *absent)
{
    if (strcmp(s->result->manifest->collector, "import") == 0)
        return "not in the imported file";
    if (strcmp(s->result->manifest->collector, "perf") != 0)
        return FORMAT("the %s collector reads no counters", s->result->manifest->collector);
    TINE_EACH (counter, &s->result->trace->counters) {
        if (!strstr(counter->label, part))
            continue;
        return !*counter->why_not ? "none was sampled"
                                  : FORMAT("%s%s%s", counter->why_not, *counter->remedy ? "; " : "",
                                           counter->remedy);
    }
    return absent;
}

static void add_estimate(section *s)
{
    uint64_t parts[TINE_DATA_GLOBAL + 1] = {0};
    for (size_t row = 0; row < s->objects->rows.count; row++) {
        enum tine_data_kind kind =
            tine_data_object_at(s->job->query, &s->objects->rows.items[row])->kind;
        parts[TINE_MIN(kind, TINE_DATA_GLOBAL)] += tine_table_sums(s->objects, row)->weight;
    }
#define SHARE(kind) TINE_PERCENT(tine_percent(parts[kind], s->objects->whole->weight))
    ADD(1, "placed_percent", "Time on Known Data", SHARE(TINE_DATA_GLOBAL),
        "of CPU time, estimated");
    ADD(1, "no_access_percent", "Time on No Data", SHARE(TINE_DATA_NONE),
        "after instructions that touch no memory");
    ADD(1, "kernel_percent", "Time in the Kernel", SHARE(TINE_DATA_KERNEL));
    ADD(1, "unknown_percent", "Unknown", SHARE(TINE_DATA_UNKNOWN),
        "the instruction or its address cannot be told");
#undef SHARE
}

static void add_samples(section *s)
{
    const tine_event_id *events = s->data->events;
    uint64_t loads = whole_of(s, TINE_DATA_LOADS), misses = whole_of(s, TINE_DATA_LLC_MISSES);
    const char *why_not = explain(s, "ibs_op", NULL);
    why_not = why_not ? why_not : explain(s, "/mem-", "this machine has neither PEBS nor IBS");
    for (unsigned i = TINE_DATA_LOADS; i <= TINE_DATA_STORES; i++)
        ADD(1, i == TINE_DATA_LOADS ? "load_samples" : "store_samples",
            i == TINE_DATA_LOADS ? "Load Samples" : "Store Samples",
            events[i].index ? TINE_INTEGER(whole_of(s, i)) : TINE_UNMEASURED,
            events[i].index ? NULL : why_not,
            .is_minor = i == TINE_DATA_STORES && !s->data->has_sources);
    bool has_latency = loads && events[TINE_DATA_LATENCY].index;
    ADD(1, "average_latency", "Average Latency",
        has_latency ? TINE_NUMBER((double)whole_of(s, TINE_DATA_LATENCY) / (double)loads)
                    : TINE_UNMEASURED,
        "cycles, of the sampled loads", .is_minor = !has_latency);
    ADD(1, "llc_miss_samples", "LLC Miss Samples", loads ? TINE_INTEGER(misses) : TINE_UNMEASURED,
        .is_minor = !loads);
    ADD(1, "remote_percent", "NUMA: Remote Accesses",
        misses ? TINE_PERCENT(tine_percent(whole_of(s, TINE_DATA_REMOTE), misses))
               : TINE_UNMEASURED,
        "of those misses", .is_minor = !misses);
    ADD(1, "contended_samples", "Contended Samples",
        loads ? TINE_INTEGER(whole_of(s, TINE_DATA_CONTENDED)) : TINE_UNMEASURED,
        "found changed in another core's cache", .is_minor = !loads);
}

static void add_bandwidth(section *s)
{
    const tine_totals *totals = &s->result->trace->totals;
    TINE_AUTO_SERIES list = {0};
    tine_series_of_result(s->result, &list);
    size_t count = (size_t)TINE_MIN(totals->elapsed / BANDWIDTH_WINDOW + 1, (uint64_t)1 << 16);
    TINE_AUTO_FREE double *sums = tine_alloc(count, sizeof *sums);
    double bytes = 0, highest = 0;
    TINE_EACH (series, &list) {
        TINE_AUTO_FREE double *bins = tine_series_bins(series, 0, totals->elapsed, count);
        for (size_t i = 0; i < count; i++)
            highest = fmax(highest, sums[i] += fmax(bins[i], 0));
        bytes += series->total;
    }
    if (!list.count || totals->elapsed <= totals->paused) {
        const char *why_not = explain(s, "amd_umc", NULL);
        ADD(1, "dram_gb_per_second", "DRAM Bandwidth", TINE_UNMEASURED,
            why_not ? why_not
                    : explain(s, "uncore_imc", "this machine shows no memory controller"));
        return;
    }
    ADD(1, "dram_gb_per_second", "DRAM Bandwidth",
        TINE_NUMBER(bytes / (double)(totals->elapsed - totals->paused)),
        "GB/s, for the whole machine over the whole run");
    ADD(2, "dram_peak_gb_per_second", "Observed Maximum", TINE_NUMBER(highest / 1e9), "GB/s");
}

static void add_levels(section *s)
{
    const tine_event_id *events = s->data->events;
    TINE_AUTO(tine_table)
    table = events[TINE_DATA_LATENCY].index ? group_by(s, "memory-level") : NULL;
    if (!table)
        return;
    tine_sheet *sheet = add_sheet(s, "memory_levels", "Loads by Memory Level", "Memory Level");
    tine_sheet_column(sheet, "Load Samples", 0);
    tine_sheet_column(sheet, "Average Latency", 0);
    tine_sheet_column(sheet, "% of Latency", 0);
    TINE_AUTO_VEC ranking order = {0};
    rank(table, events[TINE_DATA_LATENCY], &order);
    TINE_AUTO_BUFFER scratch = {0};
    TINE_EACH (each, &order) {
        uint64_t loads =
            tine_data_weight(table, tine_table_sums(table, each->index), events[TINE_DATA_LOADS]);
        tine_sheet_row(
            sheet, (tine_field[]){
                       tine_grid_key_field(tine_key_named("memory-level"), s->job->query,
                                           &table->rows.items[each->index], &scratch),
                       TINE_INTEGER(loads),
                       loads ? TINE_NUMBER((double)each->weight / (double)loads) : TINE_EMPTY,
                       TINE_PERCENT(tine_percent(each->weight, whole_of(s, TINE_DATA_LATENCY)))});
    }
    end_sheet(s, sheet);
}

static void add_lines(section *s)
{
    static const char *const titles[] = {"Sharing", "Threads", "Contended Samples", "Load Samples",
                                         "Store Samples"};
    if (!s->data->lines.count)
        return;
    tine_sheet *sheet =
        add_sheet(s, "contended_lines", "Contended Cache Lines of the Whole Run", "Cache Line");
    for (size_t i = 0; i < TINE_COUNT(titles); i++)
        tine_sheet_column(sheet, titles[i], 0);
    for (size_t i = 0; i < TINE_MIN(s->data->lines.count, top_rows(s)); i++) {
        const tine_cache_line *line = &s->data->lines.items[i];
        const char *sharing = line->is_truly_shared ? "true" : "false";
        tine_sheet_row(sheet,
                       (tine_field[]){
                           TINE_TEXT(line->name),
                           line->threads > 1 ? TINE_TEXT(sharing) : TINE_UNMEASURED,
                           TINE_INTEGER(line->threads),
                           TINE_INTEGER(line->contended),
                           TINE_INTEGER(line->loads),
                           s->data->events[TINE_DATA_STORES].index ? TINE_INTEGER(line->stores)
                                                                   : TINE_UNMEASURED,
                       });
    }
}

static void add_accesses(section *s)
{
    static const char *const levels[] = {"l1_bound", "l2_bound", "l3_bound", "dram_bound",
                                         "store_bound"};
    tine_event_id faults = tine_data_page_faults(s->result);
    ADD(0, "memory_access", "Memory Access");
    if (s->data->has_estimates)
        add_estimate(s);
    ADD(1, "page_faults", "Page Faults",
        faults.index ? TINE_INTEGER(tine_data_weight(s->objects, s->objects->whole, faults))
                     : TINE_UNMEASURED,
        faults.index ? "from samples" : explain(s, "page-faults", "they were not asked for"));
    tine_summary_add_metric(s->outline, s->result, 1, "memory_bound", &s->kept->arena);
    bool has_levels = s->outline->items[s->outline->count - 1].value.kind != TINE_FIELD_UNMEASURED;
    for (size_t i = 0; has_levels && i < TINE_COUNT(levels); i++)
        tine_summary_add_metric(s->outline, s->result, 2, levels[i], &s->kept->arena);
    add_samples(s);
    add_bandwidth(s);
    add_objects(s, "top_latency_objects", "Top Memory Objects by Latency",
                s->data->events[TINE_DATA_LATENCY], "Load Latency");
    if (s->data->has_estimates)
        add_objects(s, "top_memory_objects", "Top Memory Objects by Estimated Time",
                    s->result->main_event, "CPU Time");
    add_levels(s);
    add_lines(s);
    add_objects(s, "top_faulting_objects", "Top Memory Objects by Page Faults", faults,
                "Page Faults");
}

tine_error *tine_summary_add_memory(tine_memory_summary *summary, const tine_report_job *job,
                                    tine_outline *outline)
{
    const tine_data *data = job->result->data;
    if (!tine_data_applies(data))
        return NULL;
    section s = {summary, job, outline, job->result, .data = data};
    TINE_AUTO(tine_table) objects = group_by(&s, "memory-object");
    if ((s.objects = objects))
        (data->heap.is_recorded ? add_heap : add_accesses)(&s);
    return s.err;
}

void tine_memory_summary_release(tine_memory_summary *summary)
{
    for (size_t i = 0; i < summary->sheet_count; i++)
        tine_sheet_release(&summary->sheets[i]);
    tine_arena_release(&summary->arena);
}
