#include "profile/metrics.h"

#include "pmu/formula.h"
#include "pmu/generic.h"

#include <math.h>

#define MODES (TINE_COUNTER_USER_ONLY | TINE_COUNTER_KERNEL_ONLY)
enum {
    MOST_KINDS = 4,
    MOST_INPUTS = 256,
    // A share divides the samples of several events, each of which may be off by one.
    FEWEST_SAMPLES_FOR_THE_TREE = 20,
};

static bool is_on_core(const tine_counter *counter)
{
    const tine_generic_event *generic = tine_generic_event_named(counter->name);
    return *counter->family || (generic && generic->type != TINE_TYPE_SOFTWARE);
}

static size_t measure_of(const tine_result *result, tine_event_id event)
{
    for (size_t i = 0; event.index && i < result->events.count; i++)
        if (result->events.items[i].index == event.index)
            return i + 1;
    return 0;
}

// Of two for the same event, one that works and has samples is the better.
static void add_input(tine_core_kind *to, tine_metric_input input)
{
    TINE_EACH (known, &to->inputs) {
        if (strcmp(known->name, input.name) != 0 || strcmp(known->pmu, input.pmu) != 0)
            continue;
        if (!known->measure && input.counter && !*input.counter->why_not)
            *known = input;
        return;
    }
    if (to->inputs.count < MOST_INPUTS)
        to->inputs.items[to->inputs.count++] = input;
}

// A ratio of events means nothing unless both count the same modes, so the first sets those.
static void add_counters(tine_core_kind *all)
{
    const tine_counter *first = NULL;
    TINE_EACH (counter, &all->result->trace->counters) {
        if (!is_on_core(counter))
            continue;
        first = first || *counter->why_not ? first : counter;
        if (*counter->why_not || (counter->flags & MODES) == (first->flags & MODES))
            add_input(all, (tine_metric_input){counter->name, counter->pmu, counter,
                                               measure_of(all->result, counter->event)});
    }
}

// perf writes them after the last colon or slash: "cycles:upp", "cpu_core/cycles/u".
static unsigned modes_of_label(const char *label)
{
    const char *colon = strrchr(label, ':'), *mark = colon ? colon : strrchr(label, '/');
    unsigned modes = (mark && strchr(mark, 'u') ? TINE_COUNTER_USER_ONLY : 0) |
                     (mark && strchr(mark, 'k') ? TINE_COUNTER_KERNEL_ONLY : 0);
    return modes == MODES ? 0 : modes;
}

static void add_imported(tine_core_kind *all, tine_arena *arena)
{
    const tine_result *result = all->result;
    unsigned modes = 0;
    for (size_t i = 0; i < result->events.count; i++) {
        const char *label = result->trace->events.items[result->events.items[i].index].name;
        const tine_generic_event *generic = tine_generic_event_labelled(label);
        if (!generic || generic->type == TINE_TYPE_SOFTWARE)
            continue;
        modes = all->inputs.count ? modes : modes_of_label(label);
        const char *pmu =
            strchr(label, '/') ? tine_arena_copy_bytes(arena, label, strcspn(label, "/")) : "cpu";
        if (modes == modes_of_label(label))
            add_input(all, (tine_metric_input){generic->name, pmu, NULL, i + 1});
    }
}

static bool shares_samples(const tine_core_kind *all, const tine_metric_input *input)
{
    TINE_EACH (other, &all->inputs)
        if (other != input && other->measure == input->measure)
            return true;
    return false;
}

static tine_core_kind make_kind(const tine_result *result, tine_arena *arena)
{
    return (tine_core_kind){
        result, .inputs.items = tine_arena_alloc(arena, MOST_INPUTS, sizeof(tine_metric_input))};
}

static void add_to_its_kind(tine_core_kinds *kinds, const tine_metric_input *input,
                            tine_arena *arena)
{
    size_t place = 1;
    while (place < kinds->count && strcmp(kinds->items[place].pmu, input->pmu) != 0)
        place++;
    if (place > MOST_KINDS || !*input->pmu)
        return;
    tine_core_kind *kind = &kinds->items[place];
    if (place == kinds->count) {
        kinds->items[kinds->count++] = make_kind(kinds->items->result, arena);
        kind->pmu = input->pmu;
        kind->family = input->counter ? tine_pmu_family_named(input->counter->family) : NULL;
    }
    tine_metric_input own = *input;
    own.measure = shares_samples(kinds->items, input) ? 0 : own.measure;
    add_input(kind, own);
}

tine_core_kinds tine_core_kinds_find(const tine_result *result, tine_arena *arena)
{
    tine_core_kinds kinds = {tine_arena_alloc(arena, MOST_KINDS + 1, sizeof(tine_core_kind)), 1};
    tine_core_kind *all = kinds.items;
    *all = make_kind(result, arena);
    if (result->trace->counters.count)
        add_counters(all);
    else
        add_imported(all, arena);
    TINE_EACH (input, &all->inputs)
        add_to_its_kind(&kinds, input, arena);
    if (kinds.count == 2)
        all->family = kinds.items[--kinds.count].family;
    return kinds;
}

typedef struct {
    const tine_core_kind *kind;
    const tine_sum *sums;
    const tine_counter *failure; // The first that had no count.
} evaluation;

static double seconds(const evaluation *e, bool is_elapsed)
{
    const tine_totals *totals = &e->kind->result->trace->totals;
    const tine_counter *first = e->kind->inputs.count ? e->kind->inputs.items->counter : NULL;
    if (e->sums || !first)
        return NAN;
    if (is_elapsed)
        return (double)(totals->elapsed - TINE_MIN(totals->paused, totals->elapsed)) / 1e9;
    if (e->kind->pmu || !(totals->flags & TINE_TOTALS_HAS_CPU))
        return NAN;
    return ((first->flags & TINE_COUNTER_KERNEL_ONLY ? 0 : (double)totals->user_cpu) +
            (first->flags & TINE_COUNTER_USER_ONLY ? 0 : (double)totals->system_cpu)) /
           1e9;
}

static double count(void *context, const char *name)
{
    evaluation *e = context;
    if (strcmp(name, "cpu_seconds") == 0 || strcmp(name, "elapsed_seconds") == 0)
        return seconds(e, *name == 'e');
    double total = 0;
    size_t found = 0, last_measure = 0;
    TINE_EACH (input, &e->kind->inputs) {
        if (strcmp(input->name, name) != 0)
            continue;
        found++;
        double own = input->counter ? tine_counter_total(input->counter) : e->sums ? 0 : NAN;
        if (isnan(own) || (e->sums && !input->measure)) {
            e->failure = e->failure || !isnan(own) ? e->failure : input->counter;
            return NAN;
        }
        if (!e->sums) {
            total += own;
        } else if (input->measure != last_measure) {
            last_measure = input->measure;
            total += (double)e->sums[last_measure - 1].weight;
        }
    }
    return found ? total : NAN;
}

static bool has_enough_samples(const evaluation *e)
{
    TINE_EACH (input, &e->kind->inputs)
        if (input->measure && e->sums[input->measure - 1].samples >= FEWEST_SAMPLES_FOR_THE_TREE)
            return true;
    return false;
}

static double evaluate(evaluation *e, const tine_metric *metric)
{
    if (e->sums && metric->level && !has_enough_samples(e))
        return NAN;
    double value = tine_formula_evaluate(e->kind->family, metric->id, count, e);
    if (isnan(value) || metric->kind == TINE_METRIC_COUNT)
        return value;
    // A CPI of 0 says only that no sample of cycles fell there.
    if (metric->kind == TINE_METRIC_NUMBER)
        return value == 0 && !metric->level && e->sums ? NAN : TINE_MAX(value, 0.0);
    // Events that took turns saw different moments, so a difference can leave its range.
    return TINE_MIN(TINE_MAX(value, 0.0), 1.0);
}

double tine_metric_evaluate(const tine_core_kind *kind, const tine_metric *metric,
                            const tine_sum *sums)
{
    return evaluate(&(evaluation){.kind = kind, .sums = sums}, metric);
}

bool tine_metric_has_formula(const tine_core_kind *kind, const tine_metric *metric)
{
    return tine_formula_exists(kind->family, metric->id);
}

static double one_if_sampled(void *context, const char *name)
{
    const tine_core_kind *const *kind = context;
    TINE_EACH (input, &(*kind)->inputs)
        if (input->measure && strcmp(input->name, name) == 0)
            return 1;
    return NAN;
}

bool tine_metric_is_sampled(const tine_core_kind *kind, const tine_metric *metric)
{
    return tine_formula_has_counts(kind->family, metric->id, one_if_sampled, &kind);
}

bool tine_metric_is_issue(const tine_core_kind *kind, const tine_metric *metric,
                          const tine_sum *sums)
{
    for (; metric; metric = tine_metric_parent(metric))
        if (!metric->threshold || !(tine_metric_evaluate(kind, metric, sums) > metric->threshold))
            return false;
    return true;
}

static const char *explain_absence(const tine_result *result, const char **remedy)
{
    const char *collector = result->manifest->collector;
    if (strcmp(collector, "perf") == 0 || strcmp(collector, "import") == 0)
        return "its events were not counted";
    if (strcmp(collector, "ptrace") != 0) {
        *remedy = "collect on Linux, on a machine with a PMU";
        return "Windows lets no ordinary program read the hardware counters";
    }
    *remedy = "allow perf_event: its line in tine self-check has the command";
    return "the ptrace collector reads no hardware counters";
}

tine_metric_value tine_metric_explain(const tine_core_kind *kind, const tine_metric *metric,
                                      tine_arena *arena)
{
    evaluation e = {.kind = kind};
    tine_metric_value out = {.value = evaluate(&e, metric), .pmu = kind->pmu};
    if (!isnan(out.value))
        return out;
    bool has_formula = tine_metric_has_formula(kind, metric), has_pmu = false;
    TINE_EACH (input, &kind->inputs)
        has_pmu |= *input->pmu && input->counter && !*input->counter->why_not;
    const tine_counter *failure =
        !has_pmu && kind->inputs.count ? kind->inputs.items->counter : e.failure;
    if (failure && *failure->why_not) {
        out.why_not = has_pmu ? tine_arena_format(arena, "%s: %s", failure->label, failure->why_not)
                              : failure->why_not;
        out.remedy = *failure->remedy ? failure->remedy : NULL;
    } else if (failure) {
        out.why_not = tine_arena_format(arena, "%s never got a counter", failure->label);
        out.remedy = "run for longer, or stop whatever else is using the counters";
    } else if (has_pmu && !has_formula) {
        out.why_not =
            tine_arena_format(arena, "tine has no formula for it on %s",
                              (kind->family ? kind->family : &tine_family_generic)->title);
    } else if (has_pmu && tine_formula_has_counts(kind->family, metric->id, count, &e)) {
        out.why_not = "none of the events that it is a share of happened";
    } else {
        out.why_not = explain_absence(kind->result, &out.remedy);
    }
    return out;
}

tine_metric_value tine_result_metric(const tine_result *result, const char *id, tine_arena *arena)
{
    tine_core_kinds kinds = tine_core_kinds_find(result, arena);
    const tine_core_kind *chosen = kinds.items;
    const tine_metric *metric = tine_metric_named(id), *cycles = tine_metric_named("clockticks");
    double most = -1;
    bool is_by_kind = isnan(tine_metric_evaluate(chosen, metric, NULL));
    for (size_t i = 1; is_by_kind && i < kinds.count; i++) {
        double own = tine_metric_evaluate(&kinds.items[i], cycles, NULL);
        if (own > most) {
            most = own;
            chosen = &kinds.items[i];
        }
    }
    return tine_metric_explain(chosen, metric, arena);
}
