#include "profile/cores.h"

#include "base/map.h"

typedef struct {
    uint64_t start, end;
    uint32_t core;
} stay;

static int by_core_and_time(const void *left, const void *right)
{
    const stay *a = left, *b = right;
    return a->core != b->core ? TINE_ORDER(a->core, b->core) : TINE_ORDER(a->start, b->start);
}

static double busy_time(const tine_trace *trace, const tine_map *core_of_cpu)
{
    TINE_AUTO_VEC TINE_VEC(stay) stays = {0};
    TINE_EACH (each, &trace->intervals)
        if (each->state == TINE_STATE_RUNNING)
            TINE_PUSH(&stays,
                      (stay){each->start, each->end, tine_map_get(core_of_cpu, each->cpu, 0)});
    TINE_SORT(&stays, by_core_and_time);
    double busy = 0;
    stay last = {0};
    TINE_EACH (each, &stays) {
        uint64_t start = each->core == last.core ? TINE_MAX(each->start, last.end) : each->start;
        if (each->end <= start)
            continue;
        busy += (double)(each->end - start);
        last = *each;
    }
    return busy;
}

tine_core_use tine_result_core_use(const tine_result *result)
{
    const tine_trace *trace = result->trace;
    TINE_AUTO_MAP cores = {0};
    TINE_AUTO_MAP core_of_cpu = {0};
    TINE_EACH (cpu, &trace->cpus)
        tine_map_set(&core_of_cpu, cpu->number, 0,
                     tine_map_intern(&cores, cpu->core, cpu->package, (uint32_t)cores.count + 1));
    tine_core_use use = {.count = cores.count};
    double elapsed = (double)trace->totals.elapsed - (double)trace->totals.paused;
    if (!use.count || elapsed <= 0)
        use.why_not = "the result does not list its CPUs, or has no length";
    else if (cores.count == core_of_cpu.count)
        use.busy = (double)(result->sampled + result->unsampled) / elapsed;
    else if (!result->waits.is_recorded || result->waits.is_sampled)
        use.why_not = "this collector does not see which threads share a core";
    else
        use.busy = busy_time(trace, &core_of_cpu) / elapsed;
    return use;
}
