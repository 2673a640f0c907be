#include "profile/placement.h"

#include "profile/query_state.h"

bool tine_result_has_every_migration(const tine_result *result)
{
    return result->waits.is_recorded && !result->waits.is_sampled && !result->waits.lost_switches;
}

// `last` is one above the CPU that the thread was on, or 0.
static bool moves(uint32_t *last, uint16_t cpu)
{
    if (cpu == TINE_CPU_UNKNOWN)
        return false;
    bool has_moved = *last && *last != cpu + 1u;
    *last = cpu + 1u;
    return has_moved;
}

uint64_t *tine_query_migrations(tine_query *query)
{
    const tine_trace *trace = query->trace;
    uint64_t *counts = tine_alloc(trace->threads.count, sizeof *counts);
    TINE_AUTO_FREE uint32_t *last = tine_alloc(trace->threads.count, sizeof *last);
    if (query->result->waits.is_recorded && !query->result->waits.is_sampled) {
        for (size_t i = 0; i < trace->intervals.count; i++) {
            const tine_thread_interval *each = &trace->intervals.items[i];
            tine_interval_part part;
            if (each->state == TINE_STATE_RUNNING && moves(&last[each->thread.index], each->cpu))
                counts[each->thread.index] +=
                    tine_query_interval(query, i, &part) && part.start == each->start;
        }
        return counts;
    }

    const tine_samples *samples = &trace->samples;
    TINE_AUTO_FREE tine_ranked *order = tine_alloc(samples->count, sizeof *order);
    for (uint32_t i = 0; i < samples->count; i++)
        order[i] = (tine_ranked){UINT64_MAX - samples->time[i], i};
    tine_rank(order, samples->count);
    for (size_t i = 0; i < samples->count; i++) {
        size_t sample = order[i].index, thread = samples->thread[sample].index;
        if (moves(&last[thread], samples->cpu[sample]))
            counts[thread] += tine_query_passes_context(query, sample);
    }
    return counts;
}
