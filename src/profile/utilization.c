#include "profile/utilization.h"

#include "profile/query_state.h"

#include <math.h>

enum {
    MOST_STEPS = 1 << 17,
    USUAL_PERIOD = 1000000,
    // A sample's time may have been cut into slices, so shorter steps would count threads that
    // took turns as running at once.
    PERIODS_IN_A_STEP = 2,
};

enum tine_band tine_band_of(size_t busy, size_t cpus)
{
    if (!busy)
        return TINE_BAND_IDLE;
    if (busy * 100 <= cpus * 50)
        return TINE_BAND_POOR;
    return busy * 100 <= cpus * 85 ? TINE_BAND_OK : TINE_BAND_IDEAL;
}

const char *tine_band_name(enum tine_band band)
{
    static const char *const names[TINE_BANDS] = {"Idle", "Poor", "Ok", "Ideal"};
    return names[band];
}

bool tine_result_has_utilization(const tine_result *result)
{
    return result->has_times && result->trace->cpus.count && result->kinds.of_stack &&
           tine_result_is_cpu_time(result, result->main_event);
}

static size_t busy_cpus(const tine_query *query, size_t step)
{
    const tine_bins *steps = &query->steps;
    uint64_t begin = step * steps->bin_width;
    uint64_t width = begin < steps->end ? TINE_MIN(steps->bin_width, steps->end - begin) : 1;
    double busy = (double)steps->bins[step].of[TINE_TIME_EFFECTIVE] / (double)width;
    return (size_t)fmin(round(busy), (double)query->trace->cpus.count);
}

void tine_query_find_steps(tine_query *query)
{
    if (query->bands)
        return;
    uint64_t period = query->trace->events.items[query->result->main_event.index].period;
    uint64_t count =
        query->trace->totals.elapsed / (period ? period : USUAL_PERIOD) / PERIODS_IN_A_STEP;
    tine_bins_request request = {.bin_count = (size_t)TINE_MIN(count + 1, MOST_STEPS)};
    // With no filter, binning asks the query for nothing but its result.
    tine_query everything = {.result = query->result, .trace = query->trace};
    if (tine_query_bins(&everything, &request, &query->steps))
        abort(); // The result has times, and there is one lane.
    query->bands = tine_alloc(request.bin_count, 1);
    for (size_t step = 0; step < request.bin_count; step++)
        query->bands[step] = tine_band_of(busy_cpus(query, step), query->trace->cpus.count);
}

enum tine_band tine_query_band(const tine_query *query, size_t sample)
{
    const tine_samples *samples = &query->trace->samples;
    uint64_t time = samples->time[sample];
    uint64_t middle = time - TINE_MIN(samples->weight[sample] / 2, time);
    return query->bands[TINE_MIN(middle, query->steps.end - 1) / query->steps.bin_width];
}

static void add_range(tine_query *query, uint64_t begin, uint64_t end, tine_utilization *to)
{
    const tine_bins *steps = &query->steps;
    begin = TINE_MAX(begin, query->selection.begin);
    end = TINE_MIN(end, steps->end);
    end = query->selection.end ? TINE_MIN(end, query->selection.end) : end;
    while (begin < end) {
        size_t step = (size_t)(begin / steps->bin_width);
        uint64_t length = TINE_MIN(steps->bin_width - begin % steps->bin_width, end - begin);
        uint64_t width = TINE_MIN(steps->bin_width, steps->end - step * steps->bin_width);
        to->times.items[busy_cpus(query, step)] += length;
        to->bands[query->bands[step]] += length;
        to->elapsed += length;
        to->effective +=
            (double)steps->bins[step].of[TINE_TIME_EFFECTIVE] * (double)length / (double)width;
        begin += length;
    }
}

void tine_query_utilization(tine_query *query, tine_utilization *out)
{
    tine_query_find_steps(query);
    *out = (tine_utilization){0};
    TINE_EXTEND(&out->times, query->trace->cpus.count + 1);
    TINE_EACH (range, &query->result->active)
        add_range(query, range->begin, range->end, out);
}
