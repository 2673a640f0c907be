#include "report/summary_events.h"

#include "profile/statistics.h"
#include "profile/vectors.h"
#include "report/grid_metrics.h"

#include <math.h>

#define ADD(...) TINE_PUSH(s->outline, (tine_outline_item){.level = __VA_ARGS__})
#define FORMAT(...) tine_arena_format(&s->arena, __VA_ARGS__)

enum {
    TOP_ROWS = 5
};

void tine_summary_add_metric(tine_outline *outline, const tine_result *result, unsigned level,
                             const char *id, tine_arena *arena)
{
    const tine_metric *metric = tine_metric_named(id);
    tine_metric_value found = tine_result_metric(result, id, arena);
    const char *remark = found.why_not ? found.why_not : tine_metric_whole(metric);
    if (found.pmu)
        remark = tine_arena_format(arena, "%s%son %s", remark ? remark : "", remark ? ", " : "",
                                   found.pmu);
    TINE_PUSH(outline,
              (tine_outline_item){level, id, metric->title, tine_metric_field(metric, found.value),
                                  .remark = remark});
}

// Counters are for the whole run, so a part of it has only samples to go by, as has an import.
static const tine_sum *source_of(const tine_events_summary *s)
{
    return s->is_filtered || !s->job->result->trace->counters.count ? s->functions->whole : NULL;
}

static double value_of(const tine_events_summary *s, const tine_core_kind *kind, const char *id)
{
    return tine_metric_evaluate(kind, tine_metric_named(id), source_of(s));
}

static const char *explain(tine_events_summary *s, const tine_core_kind *kind,
                           const tine_metric *metric)
{
    const char *why_not = tine_metric_explain(kind, metric, &s->arena).why_not;
    return why_not                                ? why_not
           : tine_metric_is_sampled(kind, metric) ? "too few samples pass the filters"
                                                  : "counted only for the whole run";
}

static bool has_tree(const tine_events_summary *s)
{
    return tine_result_is_of(s->job->result, TINE_EXPLORATION) ||
           tine_result_is_of(s->job->result, TINE_SNAPSHOT);
}

static void add_multiplexing(tine_events_summary *s)
{
    double most = 0;
    TINE_EACH (input, &s->kinds.items->inputs)
        if (input->counter)
            most = TINE_MAX(most, tine_counter_scaling(&input->counter->last));
    if (most)
        ADD(1, "least_time_counted_percent", "Least Time Counted", TINE_PERCENT(100 / most),
            most > 1 ? FORMAT("events took turns, so counts are scaled by up to %.2f", most)
                     : "no event had to take turns");
}

static void add_basics(tine_events_summary *s, const tine_metric_value *cycles)
{
    static const char *const ids[] = {"clockticks", "instructions_retired", "cpi", "ipc",
                                      "frequency"};
    const tine_core_kind *all = s->kinds.items;
    bool is_absent = cycles->why_not && isnan(value_of(s, all, "clockticks"));
    ADD(0, "microarchitecture", "Microarchitecture");
    if (is_absent)
        ADD(1, "unavailable", "Unavailable", TINE_TEXT(cycles->why_not), cycles->remedy);
    const tine_counter *first = all->inputs.count ? all->inputs.items->counter : NULL;
    if (!is_absent && first && first->flags & (TINE_COUNTER_USER_ONLY | TINE_COUNTER_KERNEL_ONLY))
        ADD(1, "counted_in", "Counted In",
            TINE_TEXT(first->flags & TINE_COUNTER_USER_ONLY ? "user code only"
                                                            : "the kernel only"));
    for (size_t i = 0; i < TINE_COUNT(ids); i++) {
        const tine_metric *metric = tine_metric_named(ids[i]);
        double value = value_of(s, all, ids[i]);
        bool is_frequency = i == TINE_COUNT(ids) - 1;
        const char *remark = !isnan(value) ? (is_frequency ? "GHz" : NULL)
                             : is_absent   ? NULL
                                           : explain(s, all, metric);
        ADD(1, metric->id, metric->title, tine_metric_field(metric, value), remark,
            .is_minor = isnan(value) && !has_tree(s));
    }
    add_multiplexing(s);
}

static void add_kind_heading(tine_events_summary *s, const tine_core_kind *kind)
{
    const char *family = kind->family ? kind->family->title : NULL;
    if (!kind->pmu) {
        ADD(0, "top_down", family ? FORMAT("Top-down on %s", family) : "Top-down");
        return;
    }
    ADD(0, FORMAT("top_down_%s", kind->pmu),
        FORMAT("Top-down on %s%s%s", kind->pmu, family ? ", " : "", family ? family : ""));
    double share = value_of(s, kind, "clockticks") / value_of(s, s->kinds.items, "clockticks");
    ADD(1, "clockticks_percent", "Share of Clockticks",
        isfinite(share) ? TINE_PERCENT(100 * share) : TINE_UNMEASURED);
    const tine_metric *cpi = tine_metric_named("cpi");
    ADD(1, cpi->id, cpi->title, tine_metric_field(cpi, value_of(s, kind, cpi->id)));
}

// A CPU without formulas shows the four that all others have, so that their lack is seen.
static bool belongs_in_tree(const tine_events_summary *s, const tine_core_kind *kind,
                            const tine_metric *metric)
{
    if (!kind->family)
        return metric->level == 1 && metric->threshold && metric->kind == TINE_METRIC_OF_SLOTS;
    if (!metric->level || !tine_metric_has_formula(kind, metric))
        return false;
    if (tine_result_is_of(s->job->result, TINE_EXPLORATION))
        return true;
    return !isnan(value_of(s, kind, metric->id)) || (metric->level == 1 && has_tree(s));
}

static void add_tree(tine_events_summary *s, const tine_core_kind *kind, bool has_counters)
{
    bool has_heading = false;
    for (const tine_metric *metric = tine_metrics; metric->id; metric++) {
        if (!belongs_in_tree(s, kind, metric) || (!kind->family && !has_tree(s)))
            continue;
        if (!has_heading)
            add_kind_heading(s, kind);
        has_heading = true;
        unsigned level = 1;
        for (const tine_metric *above = metric; (above = tine_metric_parent(above));)
            level += belongs_in_tree(s, kind, above);
        double value = value_of(s, kind, metric->id);
        const char *remark = tine_metric_whole(metric);
        if (isnan(value))
            remark = has_counters ? explain(s, kind, metric) : "needs hardware counters";
        else if (tine_metric_is_issue(kind, metric, source_of(s)))
            remark = FORMAT("%s; high: above %.0f%%", remark, 100 * metric->threshold);
        ADD(level, metric->id, metric->title, tine_metric_field(metric, value), remark);
    }
}

static void add_counted(tine_events_summary *s, const char *id, bool has_counters)
{
    tine_summary_add_metric(s->outline, s->job->result, 1, id, &s->arena);
    tine_outline_item *item = &s->outline->items[s->outline->count - 1];
    if (!has_counters)
        item->remark = "needs hardware counters";
    else if (s->is_filtered && item->value.kind != TINE_FIELD_UNMEASURED)
        item->remark = "in the whole run";
}

static void add_snapshot(tine_events_summary *s, bool has_counters)
{
    const tine_result *result = s->job->result;
    const char *remark = s->is_filtered ? "in the whole run" : NULL;
    TINE_AUTO_VECTORS vectors = {0};
    tine_error_free(tine_vectors_find(result, &s->job->request->selection, NULL, &vectors));
    bool is_read = vectors.whole.examined;
    ADD(0, "vectors", "Arithmetic");
    ADD(1, "vector_time_percent", "Time in Vector Code",
        is_read ? TINE_PERCENT(tine_vector_percent(&vectors.whole)) : TINE_UNMEASURED,
        is_read ? FORMAT("estimated from the instructions of %.0f%% of the samples",
                         tine_percent(vectors.whole.examined, s->functions->whole->weight))
                : "no sampled instruction can be read");
    add_counted(s, "vectorization", has_counters);
    add_counted(s, "gflops", has_counters);
    ADD(0, "memory", "Memory");
    add_counted(s, "memory_bound", has_counters);
    double faults = tine_result_count(result, "page-faults");
    ADD(1, "page_faults", "Page Faults",
        isnan(faults) ? TINE_UNMEASURED : TINE_INTEGER((uint64_t)TINE_MIN(faults, 0x1p63)),
        isnan(faults) ? "only perf_event counts them" : remark);
}

void tine_summary_add_metrics(tine_events_summary *s)
{
    const tine_result *result = s->job->result;
    s->kinds = tine_core_kinds_find(result, &s->arena);
    tine_metric_value cycles =
        tine_metric_explain(s->kinds.items, tine_metric_named("clockticks"), &s->arena);
    bool is_about_events = tine_result_is_of(result, "hotspots") ||
                           tine_result_is_of(result, "runsa") || !result->trace->counters.count;
    if (!has_tree(s) && !(is_about_events && !isnan(value_of(s, s->kinds.items, "cpi"))))
        return;
    add_basics(s, &cycles);
    for (size_t i = s->kinds.count > 1; i < s->kinds.count; i++)
        add_tree(s, &s->kinds.items[i], !cycles.why_not || s->kinds.items->family);
    if (tine_result_is_of(result, TINE_SNAPSHOT))
        add_snapshot(s, !cycles.why_not);
}

static tine_sheet *new_sheet(tine_events_summary *s)
{
    tine_sheet *sheet = tine_arena_alloc(&s->arena, 1, sizeof *sheet);
    TINE_PUSH(&s->sheets, sheet);
    return sheet;
}

static void add_functions(tine_events_summary *s, const tine_core_kind *kind)
{
    const tine_metric *shown[TINE_MOST_METRICS] = {tine_metric_named("cpi")};
    size_t count = 1;
    for (const tine_metric *metric = tine_metrics; metric->id; metric++)
        if (metric->level == 1 && metric->threshold && tine_metric_is_sampled(kind, metric))
            shown[count++] = metric;
    if (count == 1)
        return;
    tine_sheet *sheet = new_sheet(s);
    tine_sheet_column(sheet, "Function", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL);
    for (size_t i = 0; i < count; i++)
        tine_sheet_column(sheet, shown[i]->title, 0);
    tine_sheet_column(sheet, "Bottleneck", 0);
    size_t limit = s->job->request->limit ? (size_t)s->job->request->limit : TOP_ROWS;
    for (size_t row = 0; row < s->functions->rows.count && sheet->row_count < limit; row++) {
        const tine_sum *sums = tine_table_sums(s->functions, row);
        if (isnan(tine_metric_evaluate(kind, shown[1], sums)))
            continue;
        tine_site site = tine_query_leaf(s->job->query, s->functions->rows.items[row].path);
        tine_field fields[TINE_MOST_METRICS + 2] = {TINE_TEXT(site.function->name)};
        for (size_t i = 0; i < count; i++)
            fields[1 + i] = tine_metric_field(shown[i], tine_metric_evaluate(kind, shown[i], sums));
        const tine_metric *bottleneck = tine_bottleneck_of(kind, sums);
        fields[1 + count] = bottleneck ? TINE_TEXT(bottleneck->title) : TINE_EMPTY;
        tine_sheet_row(sheet, fields);
    }
    ADD(0, kind->pmu ? FORMAT("pipeline_by_function_%s", kind->pmu) : "pipeline_by_function",
        kind->pmu ? FORMAT("Top-down by Function on %s", kind->pmu) : "Top-down by Function",
        .table = sheet, .is_minor = !sheet->row_count);
}

static tine_field count_field(const tine_counter *counter)
{
    double total = tine_counter_total(counter) * counter->scale;
    if (!isfinite(total))
        return TINE_UNMEASURED;
    return counter->scale == 1 ? TINE_INTEGER((uint64_t)TINE_MIN(total + 0.5, 0x1p63))
                               : TINE_NUMBER(total);
}

static const char *note_on(tine_events_summary *s, const tine_counter *counter)
{
    static const struct {
        uint32_t flag;
        const char *text;
    } notes[] = {{TINE_COUNTER_PRECISE, "precise"},
                 {TINE_COUNTER_USER_ONLY, "user code only"},
                 {TINE_COUNTER_KERNEL_ONLY, "kernel only"},
                 {TINE_COUNTER_UNCORE, "all processes in one package"}};
    if (*counter->why_not)
        return counter->why_not;
    const char *text = *counter->unit ? FORMAT("in %s", counter->unit) : "";
    for (size_t i = 0; i < TINE_COUNT(notes); i++)
        if (counter->flags & notes[i].flag)
            text = FORMAT("%s%s%s", text, *text ? ", " : "", notes[i].text);
    return text;
}

static void add_counter(tine_events_summary *s, tine_sheet *sheet, const tine_counter *counter)
{
    const tine_result *result = s->job->result;
    tine_field samples = TINE_EMPTY;
    for (size_t i = 0; counter->event.index && i < result->events.count; i++)
        if (result->events.items[i].index == counter->event.index)
            samples = TINE_INTEGER(s->functions->whole[i].samples);
    // The kinds of core share their samples, which stand in the first row.
    if (counter > result->trace->counters.items && counter[-1].event.index == counter->event.index)
        samples = TINE_EMPTY;
    uint64_t period = result->trace->events.items[counter->event.index].period;
    double scaling = tine_counter_scaling(&counter->last);
    tine_field counted =
        counter->last.enabled ? TINE_PERCENT(scaling ? 100 / scaling : 0) : TINE_EMPTY;
    tine_sheet_row(sheet, (tine_field[]){TINE_TEXT(counter->label), TINE_TEXT(counter->pmu),
                                         count_field(counter), samples,
                                         period ? TINE_INTEGER(period) : TINE_EMPTY, counted,
                                         scaling ? TINE_NUMBER(scaling) : TINE_EMPTY,
                                         TINE_TEXT(note_on(s, counter))});
}

void tine_summary_add_event_tables(tine_events_summary *s)
{
    static const char *const titles[] = {
        "PMU", "Count", "Samples", "Events per Sample", "Time Counted", "Scaled By", "Note"};
    const tine_result *result = s->job->result;
    TINE_EACH (kind, &s->kinds)
        add_functions(s, kind);
    if (!result->trace->counters.count)
        return;
    tine_sheet *sheet = new_sheet(s);
    tine_sheet_column(sheet, "Event", TINE_COLUMN_KEY);
    for (size_t i = 0; i < TINE_COUNT(titles); i++)
        tine_sheet_column(sheet, titles[i], 0);
    TINE_EACH (counter, &result->trace->counters)
        if (*counter->label)
            add_counter(s, sheet, counter);
    ADD(0, "events", s->is_filtered ? "Events (counts are of the whole run)" : "Events",
        .table = sheet, .is_minor = !tine_result_is_of(result, "runsa"));
}

void tine_events_summary_release(tine_events_summary *s)
{
    TINE_EACH (sheet, &s->sheets)
        tine_sheet_release(*sheet);
    TINE_RELEASE(&s->sheets);
    tine_arena_release(&s->arena);
}
