#include "report/comparison.h"

#include "profile/comparison.h"
#include "report/grid.h"

#include <math.h>

typedef struct {
    const tine_report_request *request;
    const tine_comparison *comparison;
    tine_grouping keys;
    bool shows_module;
    const tine_gate *gate;
    tine_text_list *regressions;
    tine_change whole;
    tine_sheet *sheet;
} view;

static tine_change measure(const view *v, const tine_sum *sums, const double *steady_variances)
{
    const tine_comparison *c = v->comparison;
    return tine_change_measure(&(tine_runs){sums, c->wholes, c->before, c->after, steady_variances},
                               v->gate ? v->gate->assumed_noise : 0);
}

static void add_columns(view *v)
{
    const tine_comparison *c = v->comparison;
    tine_sheet *sheet = v->sheet;
    for (size_t i = 0; i < v->keys.count; i++)
        tine_sheet_column(sheet, v->keys.keys[i]->title,
                          tine_grid_key_flags(v->keys.keys[i], false));
    const char *metric =
        tine_grid_title(c->event.name, c->is_cpu_time, c->is_hardware, &sheet->arena);
    static const char *const parts[] = {"Before", "After", "Difference"};
    for (size_t i = 0; i < TINE_COUNT(parts); i++)
        tine_sheet_column(sheet, tine_arena_format(&sheet->arena, "%s:%s", metric, parts[i]),
                          TINE_COLUMN_BRIEF | (i == 2 ? TINE_COLUMN_SIGNED : 0));
    tine_sheet_column(sheet, "Change", TINE_COLUMN_SIGNED);
    tine_sheet_column(sheet, "Sampling Error",
                      v->gate ? TINE_COLUMN_OPTIONAL : TINE_COLUMN_EXPENDABLE);
    tine_sheet_column(sheet, "Exceeds Sampling Error", v->gate ? TINE_COLUMN_OPTIONAL : 0);
    if (v->gate) {
        tine_sheet_column(sheet, "Noise", 0);
        tine_sheet_column(sheet, "Verdict", 0);
    }
    if (v->shows_module)
        tine_sheet_column(sheet, "Module", TINE_COLUMN_EXPENDABLE);
}

static tine_field weight_field(const view *v, double weight)
{
    return v->comparison->event.unit == TINE_UNIT_NANOSECONDS ? TINE_SECONDS(weight)
                                                              : TINE_NUMBER(weight);
}

static double mean_samples(const tine_sum *sums, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)sums[i].samples;
    return total / (double)count;
}

// Before, after and the difference.
static void fill_values(const view *v, const tine_sum *sums, tine_change change, tine_field *out)
{
    const tine_comparison *c = v->comparison;
    out[0] = weight_field(v, change.before);
    out[1] = weight_field(v, change.after);
    if (v->request->show_as == TINE_SHOW_SAMPLES) {
        out[0] = TINE_NUMBER(mean_samples(sums, c->before));
        out[1] = TINE_NUMBER(mean_samples(sums + c->before, c->after));
    } else if (v->request->show_as == TINE_SHOW_PERCENT) {
        out[0] = TINE_PERCENT(100 * change.before / fmax(v->whole.before, 1));
        out[1] = TINE_PERCENT(100 * change.after / fmax(v->whole.after, 1));
    }
    out[2] = (tine_field){.kind = out[0].kind, .number = out[1].number - out[0].number};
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
    return rise > 0 ? "slower" : "faster";
}

// A row without texts is the total. One that is not shown is still judged.
static void add_row(view *v, const tine_compared *row, tine_change change, bool is_shown)
{
    enum {
        MOST_BESIDE_KEYS = 9
    };
    tine_field fields[TINE_KEY_CHAIN_LIMIT + MOST_BESIDE_KEYS], *at = fields;
    for (size_t i = 0; i < v->keys.count; i++)
        *at++ = row->texts ? tine_grid_key_value(v->keys.keys[i], row->texts[i])
                           : TINE_TEXT(i ? "" : "[Total]");
    fill_values(v, row->sums, change, at);
    at += 3;
    *at++ = change.before > 0 ? TINE_PERCENT(100 * (change.after / change.before - 1)) : TINE_EMPTY;
    bool exceeds = fabs(change.after - change.before) > change.sampling_error;
    *at++ = row->is_unsampled ? TINE_EMPTY : weight_field(v, change.sampling_error);
    *at++ = row->is_unsampled ? TINE_EMPTY : TINE_TEXT(exceeds ? "yes" : "no");
    if (v->gate) {
        *at++ = row->is_unsampled ? TINE_EMPTY : weight_field(v, change.noise);
        *at++ = TINE_TEXT(judge(v, row, change));
    }
    *at = TINE_TEXT(row->module);
    if (is_shown)
        tine_sheet_row(v->sheet, fields);
}

// The largest differences come first.
static void add_rows(view *v)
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
        add_row(v, &(tine_compared){.module = "", .sums = c->wholes}, v->whole, true);
    for (size_t i = 0; i < c->rows.count; i++) {
        add_row(v, &c->rows.items[order[i].index], changes[order[i].index],
                !tine_threshold_is_reached(v->request, covered, all));
        covered += order[i].weight;
    }
}

tine_error *tine_comparison_write(const tine_report_job *job, size_t before, const tine_gate *gate,
                                  tine_text_list *regressions)
{
    const tine_report_request *request = job->request;
    if (request->splits_by_cpu || request->source_object)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "a comparison takes neither -per-cpu nor -source-object"),
            "use -group-by cpu, or -filter function=NAME -group-by source-line");
    tine_grouping grouping = job->grouping, details;
    if (!grouping.count)
        grouping.keys[grouping.count++] = tine_key_named("function");
    TINE_AUTO_SHEET sheet = {0};
    view v = {.request = request, .gate = gate, .regressions = regressions, .sheet = &sheet};
    tine_grid_expand(&grouping, &v.keys, &details);
    v.shows_module = tine_grouping_has(&details, "module");

    TINE_AUTO(tine_comparison) comparison = NULL;
    tine_comparison_request runs = {request->dirs.items, before,  request->dirs.count - before,
                                    &request->selection, &v.keys, request->progress};
    tine_error *err = tine_compare(&runs, &comparison);
    if (err)
        return err;
    v.comparison = comparison;
    v.whole = measure(&v, comparison->wholes, NULL);
    add_columns(&v);
    add_rows(&v);
    return tine_sheet_write(&sheet, job);
}
