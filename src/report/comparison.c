#include "report/comparison.h"

#include "profile/comparison.h"
#include "report/grid.h"

#include <math.h>

enum column {
    BEFORE,
    AFTER,
    DIFFERENCE,
    CHANGE,
    SAMPLING_ERROR,
    EXCEEDS,
    NOISE,
    VERDICT,
    MODULE,
    KEY
};

typedef struct {
    enum column what;
    size_t which; // Of a key, its place. Of a value: 0, or one above the place of a CPU.
} source;

typedef struct {
    const tine_compared *row; // One without texts is the total.
    tine_change change;
    const char *verdict;
} line;

typedef struct {
    const tine_report_request *request;
    const tine_comparison *comparison;
    tine_grouping keys;
    bool shows_module;
    const tine_gate *gate;
    tine_text_list *regressions;
    tine_change whole;
    tine_sheet sheet;
    TINE_VEC(source) sources; // By column.
    TINE_VEC(line) lines;
    tine_compared total;
} view;

static void view_release(view *v)
{
    tine_sheet_release(&v->sheet);
    TINE_RELEASE(&v->sources);
    TINE_RELEASE(&v->lines);
}

static tine_change measure(const view *v, const tine_sum *sums, const double *steady_variances)
{
    const tine_comparison *c = v->comparison;
    tine_runs runs = {sums, c->wholes, c->before, c->after, steady_variances};
    return v->gate ? tine_change_measure(&runs, v->gate->assumed_noise)
                   : tine_change_of_means(&runs);
}

static void add_column(view *v, const char *title, unsigned flags, enum column what, size_t which)
{
    tine_sheet_column(&v->sheet, title, flags);
    TINE_PUSH(&v->sources, (source){what, which});
}

static void add_values(view *v, const char *metric, size_t which)
{
    static const char *const parts[] = {"Before", "After", "Difference"};
    for (enum column part = BEFORE; part <= DIFFERENCE; part++) {
        unsigned flags = part == DIFFERENCE ? TINE_COLUMN_SIGNED : which ? TINE_COLUMN_OPTIONAL : 0;
        add_column(v, tine_arena_format(&v->sheet.arena, "%s:%s", metric, parts[part]),
                   flags | (which ? 0 : TINE_COLUMN_BRIEF), part, which);
    }
}

static void add_columns(view *v)
{
    const tine_comparison *c = v->comparison;
    tine_arena *arena = &v->sheet.arena;
    for (size_t i = 0; i < v->keys.count; i++)
        add_column(v, v->keys.keys[i]->title, tine_grid_key_flags(v->keys.keys[i], false), KEY, i);
    const char *metric = tine_grid_title(c->event.name, c->is_cpu_time, c->is_hardware, arena);
    add_values(v, metric, 0);
    add_column(v, "Change", TINE_COLUMN_SIGNED, CHANGE, 0);
    if (!c->is_timed) {
        add_column(v, "Sampling Error", v->gate ? TINE_COLUMN_OPTIONAL : TINE_COLUMN_EXPENDABLE,
                   SAMPLING_ERROR, 0);
        add_column(v, "Exceeds Sampling Error", v->gate ? TINE_COLUMN_OPTIONAL : 0, EXCEEDS, 0);
    }
    if (v->gate) {
        add_column(v, "Noise", 0, NOISE, 0);
        add_column(v, "Verdict", 0, VERDICT, 0);
    }
    for (size_t i = 0; i < c->cpus.count; i++) {
        const char *cpu = tine_grid_cpu_title(c->cpus.items[i], arena);
        add_values(v, tine_arena_format(arena, "%s:%s", metric, cpu), i + 1);
    }
    if (v->shows_module)
        add_column(v, "Module", TINE_COLUMN_EXPENDABLE, MODULE, 0);
}

static tine_field weight_field(const view *v, double weight)
{
    return v->comparison->event.unit == TINE_UNIT_NANOSECONDS ? TINE_SECONDS(weight)
                                                              : TINE_NUMBER(weight);
}

// The mean of one side's runs. `sums` has one for each run of both.
static tine_field mean_of(const view *v, const tine_sum *sums, bool is_after)
{
    const tine_comparison *c = v->comparison;
    size_t first = is_after ? c->before : 0, count = is_after ? c->after : c->before;
    double weight = 0, samples = 0;
    for (size_t i = first; i < first + count; i++) {
        weight += (double)sums[i].weight / (double)count;
        samples += (double)sums[i].samples;
    }
    if (v->request->show_as == TINE_SHOW_SAMPLES)
        return TINE_NUMBER(samples / (double)count);
    if (v->request->show_as == TINE_SHOW_PERCENT)
        return TINE_PERCENT(100 * weight / fmax(is_after ? v->whole.after : v->whole.before, 1));
    return weight_field(v, weight);
}

static void note_regression(const view *v, const tine_compared *row, tine_change change)
{
    tine_buffer text = {0};
    for (size_t i = 0; i < (row->texts ? v->keys.count : 1); i++)
        tine_buffer_printf(&text, "%s%s", i ? " / " : "", row->texts ? row->texts[i] : "the total");
    double scale = v->comparison->event.unit == TINE_UNIT_NANOSECONDS ? 1e9 : 1;
    const char *unit = scale > 1 ? "s" : "";
    int decimals = scale > 1 ? 3 : 0;
    tine_buffer_printf(&text, " went from %.*f%s to %.*f%s", decimals, change.before / scale, unit,
                       decimals, change.after / scale, unit);
    tine_buffer_printf(&text, " (+%.1f%%)", 100 * (change.after / change.before - 1));
    TINE_PUSH(v->regressions, tine_buffer_finish(&text));
}

static const char *judge(const view *v, const tine_compared *row, tine_change change)
{
    if (row->is_unsampled)
        return "not tested";
    if (v->regressions && tine_gate_fails(v->gate, &change, v->whole.before)) {
        note_regression(v, row, change);
        return "regression";
    }
    double rise = change.after - change.before;
    if (fabs(rise) <= change.noise)
        return "within noise";
    if (change.before == 0 || change.after == 0)
        return rise > 0 ? "new" : "gone";
    if (v->comparison->event.unit != TINE_UNIT_NANOSECONDS)
        return rise > 0 ? "more" : "less";
    return rise > 0 ? "slower" : "faster";
}

static tine_field get(const tine_sheet *sheet, size_t index, size_t column, tine_buffer *scratch)
{
    (void)scratch;
    const view *v = sheet->source;
    const tine_compared *row = v->lines.items[index].row;
    tine_change change = v->lines.items[index].change;
    source from = v->sources.items[column];
    if (from.what == KEY)
        return row->texts ? tine_grid_key_value(v->keys.keys[from.which], row->texts[from.which])
                          : TINE_TEXT(from.which ? "" : "[Total]");
    if (row->is_unsampled && from.what >= SAMPLING_ERROR && from.what <= NOISE)
        return TINE_EMPTY;
    const tine_sum *sums = row->sums + from.which * (v->comparison->before + v->comparison->after);
    switch (from.what) {
    case BEFORE:
    case AFTER:
        return mean_of(v, sums, from.what == AFTER);
    case DIFFERENCE: {
        tine_field difference = mean_of(v, sums, true);
        difference.number -= mean_of(v, sums, false).number;
        return difference;
    }
    case CHANGE:
        return change.before > 0 ? TINE_PERCENT(100 * (change.after / change.before - 1))
                                 : TINE_EMPTY;
    case SAMPLING_ERROR:
        return weight_field(v, change.sampling_error);
    case EXCEEDS:
        return TINE_TEXT(fabs(change.after - change.before) > change.sampling_error ? "yes" : "no");
    case NOISE:
        return weight_field(v, change.noise);
    case VERDICT:
        return TINE_TEXT(v->lines.items[index].verdict);
    default:
        return TINE_TEXT(row->module);
    }
}

// A row that is not shown is still judged.
static void add_line(view *v, const tine_compared *row, tine_change change, bool is_shown)
{
    line each = {row, change, v->gate ? judge(v, row, change) : NULL};
    if (is_shown)
        TINE_PUSH(&v->lines, each);
}

static void add_total(view *v)
{
    const tine_comparison *c = v->comparison;
    size_t width = (c->before + c->after) * (1 + c->cpus.count);
    v->total = (tine_compared){.module = "",
                               .sums = tine_arena_alloc(&v->sheet.arena, width, sizeof(tine_sum))};
    TINE_EACH (row, &c->rows)
        tine_sums_add(v->total.sums, row->sums, width);
    add_line(v, &v->total, v->whole, true);
}

// The largest differences come first.
static void add_lines(view *v)
{
    const tine_comparison *c = v->comparison;
    TINE_AUTO_FREE tine_change *changes = tine_alloc(c->rows.count, sizeof *changes);
    TINE_AUTO_FREE tine_ranked *order = tine_alloc(c->rows.count, sizeof *order);
    uint64_t all = 0, covered = 0;
    for (uint32_t i = 0; i < c->rows.count; i++) {
        changes[i] = measure(v, c->rows.items[i].sums, c->rows.items[i].steady_variances);
        order[i] =
            (tine_ranked){(uint64_t)fmin(fabs(changes[i].after - changes[i].before), 1e19), i};
        all += order[i].weight;
    }
    tine_rank(order, c->rows.count);
    if (v->gate)
        add_total(v);
    for (size_t i = 0; i < c->rows.count; i++) {
        add_line(v, &c->rows.items[order[i].index], changes[order[i].index],
                 !tine_threshold_is_reached(v->request, covered, all));
        covered += order[i].weight;
    }
    v->sheet.row_count = v->lines.count;
}

tine_error *tine_comparison_write(const tine_report_job *job, size_t before, const tine_gate *gate,
                                  tine_text_list *regressions)
{
    const tine_report_request *request = job->request;
    if (request->source_object)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "a comparison does not take -source-object"),
            "use -filter function=NAME -group-by source-line");
    tine_grouping grouping = job->grouping, details;
    if (!grouping.count)
        grouping.keys[grouping.count++] = tine_key_named("function");
    __attribute__((cleanup(view_release))) view v = {
        request, .gate = gate, .regressions = regressions, .sheet = {.get = get, .source = &v}};
    tine_grid_expand(&grouping, &v.keys, &details);
    v.keys.splits_by_cpu = request->splits_by_cpu;
    v.shows_module = tine_grouping_has(&details, "module");

    TINE_AUTO(tine_comparison) comparison = NULL;
    tine_comparison_request runs = {.dirs = request->dirs.items,
                                    .before = before,
                                    .after = request->dirs.count - before,
                                    .queries = request->compared,
                                    .event = request->compared_event,
                                    .wants_steady_variances = gate,
                                    .selection = &request->selection,
                                    .grouping = &v.keys,
                                    .progress = request->progress};
    tine_error *err = tine_compare(&runs, &comparison);
    if (err)
        return err;
    v.comparison = comparison;
    v.whole = measure(&v, comparison->wholes, NULL);
    add_columns(&v);
    add_lines(&v);
    return tine_sheet_write(&v.sheet, job);
}
