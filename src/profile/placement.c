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

// Samples are nearly in order of time, so they are sorted a few blocks at once, within the cache.
static void count_sampled_moves(tine_query *query, uint32_t *last, uint64_t *counts)
{
    enum {
        BLOCK = 1 << 14
    };
    const tine_samples *samples = &query->trace->samples;
    size_t blocks = (samples->count + BLOCK - 1) / BLOCK;
    // The highest rank, which is the earliest time, in each block and all after it.
    TINE_AUTO_FREE uint64_t *to_come = tine_alloc(blocks + 1, sizeof *to_come);
    uint64_t highest = 0;
    for (size_t i = samples->count; i-- > 0;)
        to_come[i / BLOCK] = highest = TINE_MAX(highest, ~samples->time[i]);

    TINE_AUTO_VEC TINE_VEC(tine_ranked) waiting = {0};
    size_t unripe = 0; // What the last sort left. The next waits for several times as many.
    for (size_t block = 0; block < blocks; block++) {
        for (size_t i = block * BLOCK; i < TINE_MIN((block + 1) * BLOCK, samples->count); i++)
            TINE_PUSH(&waiting, (tine_ranked){~samples->time[i], (uint32_t)i});
        bool is_at_cut = to_come[block + 1] != to_come[block] && waiting.count >= 4 * unripe;
        if (!is_at_cut && block + 1 < blocks)
            continue;
        tine_rank(waiting.items, waiting.count);
        size_t done = 0;
        for (; done < waiting.count && waiting.items[done].weight >= to_come[block + 1]; done++) {
            size_t sample = waiting.items[done].index, thread = samples->thread[sample].index;
            if (moves(&last[thread], samples->cpu[sample]))
                counts[thread] += tine_query_passes_context(query, sample);
        }
        unripe = waiting.count -= done;
        memmove(waiting.items, waiting.items + done, unripe * sizeof *waiting.items);
    }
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

    count_sampled_moves(query, last, counts);
    return counts;
}
