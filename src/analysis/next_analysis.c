// The snapshot's recommendations.
#include "analysis/bottlenecks.h"
#include "base/os/clock.h"
#include "profile/vectors.h"

#define FORMAT(...) tine_arena_format(&to->arena, __VA_ARGS__)
#define SHORTEST_JUDGED (50 * TINE_MILLISECOND)
// A fault that needs no disk takes about a microsecond, so this many are a twentieth of the time.
#define MANY_FAULTS_A_SECOND 50000
#define MUCH_SCALAR_TIME 0.3

static void recommend(const tine_result *result, const char *analysis, const char *reason,
                      const char *purpose, tine_findings *to)
{
    const char *id = FORMAT("run-%s", analysis);
    TINE_EACH (earlier, &to->list)
        if (strcmp(earlier->id, id) == 0)
            return;
    TINE_PUSH(&to->list,
              (tine_finding){.id = id,
                             .text = reason,
                             .remedy = FORMAT("To see %s, run:", purpose),
                             .command = tine_findings_collect_command(result, analysis, to),
                             .comes_first = true});
}

static void recommend_for_pipeline(const tine_result *result, tine_findings *to)
{
    tine_core_kinds kinds = tine_core_kinds_find(result, &to->arena);
    const char *busiest = tine_result_metric(result, "backend_bound", &to->arena).pmu;
    const tine_core_kind *kind = kinds.items;
    TINE_EACH (each, &kinds)
        kind = each->pmu == busiest ? each : kind;
    const tine_metric *issue = tine_bottleneck_of(kind, NULL);
    if (!issue || issue == tine_metric_named("retiring"))
        return;
    const char *reason =
        FORMAT("%s is %.0f%% %s.", issue->title, 100 * tine_metric_evaluate(kind, issue, NULL),
               tine_metric_whole(issue));
    if (issue == tine_metric_named("memory_bound"))
        recommend(result, "memory-access", reason, "which data the core waits for", to);
    recommend(result, TINE_EXPLORATION, reason, "what stalls the core, and in which functions", to);
}

static void recommend_for_vectors(const tine_result *result, tine_findings *to)
{
    TINE_AUTO_VECTORS vectors = {0};
    tine_error_free(tine_vectors_find(result, &(tine_selection){0}, NULL, &vectors));
    double scalar = 0;
    TINE_EACH (use, &vectors.list)
        scalar += use->is_loop ? use->scalar_float / (double)result->sampled : 0;
    if (scalar > MUCH_SCALAR_TIME)
        recommend(result, "hpc-performance",
                  FORMAT("%.0f%% of the CPU time is in loops of scalar floating-point arithmetic.",
                         100 * scalar),
                  "which loops are not vectorized", to);
}

void tine_findings_of_snapshot(const tine_result *result, const tine_findings *causes,
                               tine_findings *to)
{
    const tine_totals *totals = &result->trace->totals;
    uint64_t active = totals->elapsed - TINE_MIN(totals->paused, totals->elapsed);
    double cpu = (double)(result->sampled + result->unsampled) / 1e9, wall = (double)active / 1e9;
    if (active < SHORTEST_JUDGED)
        return;
    bool is_waiting = cpu < wall / 2;
    if (causes->list.count || is_waiting)
        recommend(result, "threading",
                  causes->list.count
                      ? causes->list.items->text
                      : FORMAT("The program mostly waited: it used %.3fs of CPU time in %.3fs.",
                               cpu, wall),
                  "who waits, on what, and for how long", to);
    if (cpu < (double)SHORTEST_JUDGED / 1e9)
        return;
    recommend_for_pipeline(result, to);
    double faults = tine_result_count(result, "page-faults");
    if (faults > MANY_FAULTS_A_SECOND * cpu)
        recommend(result, "memory-access",
                  FORMAT("The program took %.0f page faults in each second of CPU time: it keeps "
                         "touching memory that is new to it.",
                         faults / cpu),
                  "which code and which data", to);
    recommend_for_vectors(result, to);
    if (!is_waiting)
        recommend(result, "hotspots",
                  FORMAT("The program kept %.1f CPUs busy, so less work would make it faster.",
                         cpu / wall),
                  "which calls and lines take the time", to);
}
