#include "session/known_counts.h"

#include "analysis/bottlenecks.h"
#include "session/workload.h"

// The workload is a chain of multiplications, which no core runs outside this range.
#define LEAST_CPI 0.2
#define MOST_CPI 10

bool tine_known_counts_judge(const tine_result *result, tine_arena *arena, tine_offer *verdict)
{
    bool is_snapshot = tine_result_is_of(result, TINE_SNAPSHOT),
         is_exploration = tine_result_is_of(result, TINE_EXPLORATION);
    if (!is_snapshot && !is_exploration && !tine_result_is_of(result, "runsa"))
        return false;
    const tine_totals *totals = &result->trace->totals;
    tine_metric_value cpi = tine_result_metric(result, "cpi", arena),
                      tree = tine_result_metric(result, "backend_bound", arena);
    if (tree.why_not && !tine_result_metric(result, "backend_stalled", arena).why_not)
        tree = (tine_metric_value){0};
    const tine_metric_value *gap = cpi.why_not                                       ? &cpi
                                   : tree.why_not && (is_snapshot || is_exploration) ? &tree
                                                                                     : NULL;
    const char *measured =
        cpi.why_not ? tine_arena_format(arena, "%.3f s of CPU time where %.3f s is right",
                                        (double)(totals->user_cpu + totals->system_cpu) / 1e9,
                                        (double)TINE_WORKLOAD_BRIEF / 1e9)
                    : tine_arena_format(arena, "a CPI of %.2f", cpi.value);
    verdict->detail = tine_arena_format(arena, "collector %s measured %s%s%s",
                                        result->manifest->collector, measured,
                                        !gap          ? ""
                                        : gap == &cpi ? ", and no hardware events: "
                                                      : ", and no top-down tree: ",
                                        gap ? gap->why_not : "");
    if (!result->sampled || cpi.value < LEAST_CPI || cpi.value > MOST_CPI) {
        verdict->readiness = TINE_BROKEN;
        verdict->remedy = "send the log with a bug report";
    } else if (gap) {
        verdict->readiness = is_exploration ? TINE_UNAVAILABLE : TINE_LIMITED;
        verdict->remedy =
            gap->remedy ? tine_arena_copy(arena, gap->remedy) : "name events yourself: tine events";
    } else {
        verdict->readiness = TINE_READY;
    }
    return true;
}
