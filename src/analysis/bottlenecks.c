#include "analysis/bottlenecks.h"

#include "base/os/clock.h"

#include <math.h>

#define FORMAT(...) tine_arena_format(&to->arena, __VA_ARGS__)
// The kernel gives the counters to other events every few milliseconds.
#define ENOUGH_TURNS (40 * TINE_MILLISECOND)

const char *tine_metric_whole(const tine_metric *metric)
{
    return metric->kind == TINE_METRIC_OF_SLOTS    ? "of pipeline slots"
           : metric->kind == TINE_METRIC_OF_CYCLES ? "of clockticks"
                                                   : NULL;
}

static const tine_metric *largest_issue_under(const tine_core_kind *kind, const tine_sum *sums,
                                              const tine_metric *parent)
{
    const tine_metric *largest = NULL;
    double most = 0;
    for (const tine_metric *metric = tine_metrics; metric->id; metric++) {
        if (!metric->threshold || tine_metric_parent(metric) != parent)
            continue;
        double value = tine_metric_evaluate(kind, metric, sums);
        if (value > metric->threshold && value > most) {
            largest = metric;
            most = value;
        }
    }
    return largest;
}

const tine_metric *tine_bottleneck_of(const tine_core_kind *kind, const tine_sum *sums)
{
    const tine_metric *found = NULL;
    for (const tine_metric *deeper; (deeper = largest_issue_under(kind, sums, found));)
        found = deeper;
    return found;
}

static void find_issues(const tine_core_kind *kind, tine_findings *to)
{
    const tine_metric *bottleneck = tine_bottleneck_of(kind, NULL);
    size_t first = to->list.count;
    for (const tine_metric *metric = tine_metrics; metric->id; metric++) {
        if (!tine_metric_is_issue(kind, metric, NULL))
            continue;
        // The cure belongs to the most exact diagnosis.
        bool has_deeper = largest_issue_under(kind, NULL, metric);
        TINE_PUSH(&to->list,
                  (tine_finding){.id = metric->id,
                                 .text = FORMAT("%s is %.0f%% %s%s%s. %s", metric->title,
                                                100 * tine_metric_evaluate(kind, metric, NULL),
                                                tine_metric_whole(metric), kind->pmu ? " on " : "",
                                                kind->pmu ? kind->pmu : "", metric->meaning),
                                 .remedy = has_deeper ? "" : metric->cure,
                                 .command = ""});
        if (metric != bottleneck)
            continue;
        tine_finding lead = to->list.items[to->list.count - 1];
        memmove(to->list.items + first + 1, to->list.items + first,
                (to->list.count - 1 - first) * sizeof lead);
        to->list.items[first] = lead;
    }
}

static void find_doubts(const tine_result *result, tine_findings *to)
{
    const tine_counter *idle = NULL, *briefest = NULL;
    TINE_EACH (counter, &result->trace->counters) {
        const tine_counter_reading *last = &counter->last;
        if (!idle && last->enabled && !last->running)
            idle = counter;
        if (tine_counter_scaling(last) > 1 && (!briefest || last->running < briefest->last.running))
            briefest = counter;
    }
    if (idle)
        TINE_PUSH(&to->list,
                  (tine_finding){
                      .id = "never-counted",
                      .text = FORMAT("%s never got a counter, so it has no count.", idle->label),
                      .remedy = "Run for longer, name fewer events, or make its group "
                                "smaller. The kernel's watchdog holds one counter.",
                      .command = ""});
    if (briefest && briefest->last.running < ENOUGH_TURNS)
        TINE_PUSH(
            &to->list,
            (tine_finding){.id = "brief-multiplexing",
                           .text = FORMAT("The events took turns on the counters, and %s had "
                                          "one for only %.1f ms, so its count is rough.",
                                          briefest->label, (double)briefest->last.running / 1e6),
                           .remedy = "Give the target more work.",
                           .command = ""});
}

void tine_findings_of_counters(const tine_result *result, tine_findings *to)
{
    if (tine_result_is_of(result, TINE_EXPLORATION) || tine_result_is_of(result, TINE_SNAPSHOT) ||
        tine_result_is_of(result, "runsa")) {
        tine_core_kinds kinds = tine_core_kinds_find(result, &to->arena);
        TINE_EACH (kind, &kinds)
            find_issues(kind, to);
    }
    find_doubts(result, to);
}

double tine_result_count(const tine_result *result, const char *name)
{
    TINE_EACH (counter, &result->trace->counters)
        if (strcmp(counter->name, name) == 0)
            return tine_counter_total(counter);
    return NAN;
}
