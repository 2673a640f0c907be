// The columns of sums that tables, trees and graphs share.
#include "profile/query_state.h"

enum {
    SUM_LIMIT = 1 << 26 // 1.5 GB of them.
};

// Returns the index of the first.
static uint32_t add_parts(tine_measures *measures, enum tine_measure_part part, unsigned count)
{
    for (unsigned which = 0; which < count; which++)
        TINE_PUSH(measures, (tine_measure){measures->items->event, .part = part, .which = which});
    return (uint32_t)measures->count - count;
}

unsigned tine_measures_details(const tine_query *query, const tine_grouping *grouping)
{
    unsigned details = grouping->splits_by_cpu ? TINE_BY_CPU : 0;
    for (size_t i = 0; i < grouping->count; i++)
        details |= grouping->keys[i]->details;
    bool has_bands = grouping->splits_by_band && tine_result_has_utilization(query->result);
    return details | (has_bands ? TINE_BY_BAND : 0);
}

void tine_measures_sum(tine_query *query, const tine_grouping *grouping, tine_buckets *buckets,
                       tine_measures *measures, tine_measure_index *index)
{
    tine_query_sum(query, tine_measures_details(query, grouping), buckets);
    tine_measures_lay_out(query, grouping, measures, index);
}

void tine_measures_lay_out(const tine_query *query, const tine_grouping *grouping,
                           tine_measures *measures, tine_measure_index *index)
{
    const tine_result *result = query->result;
    unsigned details = tine_measures_details(query, grouping);
    index->lead = result->main_event;
    bool is_about_waits = details & TINE_BY_OBJECT || query->wants_only_waits;
    if (is_about_waits && result->waits.events[TINE_WAIT_TIME].index)
        index->lead = result->waits.events[TINE_WAIT_TIME];
    TINE_EACH (event, &result->events)
        if (!tine_filters_pass_event(query->filters, index->lead))
            index->lead = *event;

    index->of_event = tine_alloc(query->trace->events.count, sizeof *index->of_event);
    TINE_EACH (event, &result->events) {
        index->of_event[event->index] = (uint32_t)measures->count;
        TINE_PUSH(measures, (tine_measure){.event = *event});
    }
    if (grouping->splits_by_cpu) {
        index->of_cpu = tine_alloc(TINE_CPU_UNKNOWN + 1, sizeof *index->of_cpu);
        TINE_AUTO_FREE bool *is_used = tine_alloc(TINE_CPU_UNKNOWN + 1, sizeof *is_used);
        TINE_EACH (cpu, &result->cpus)
            is_used[*cpu] = true;
        is_used[TINE_CPU_UNKNOWN] |= query->keeps_unsampled;
        for (uint32_t cpu = 0; cpu <= TINE_CPU_UNKNOWN; cpu++) {
            index->of_cpu[cpu] = (uint32_t)measures->count;
            if (is_used[cpu])
                TINE_PUSH(measures, (tine_measure){result->main_event, true, .cpu = (uint16_t)cpu});
        }
    }
    if (grouping->splits_by_kind && result->kinds.of_stack &&
        tine_result_is_cpu_time(result, result->main_event))
        index->first_kind = add_parts(
            measures, TINE_PART_KIND,
            grouping->omits_absent_kinds && !result->kinds.is_mixed ? 1 : TINE_TIME_KINDS);
    if (details & TINE_BY_BAND)
        index->first_band = add_parts(measures, TINE_PART_BAND, TINE_BANDS);
    index->count = measures->count;
}

void tine_measures_add(const tine_measure_index *index, const tine_bucket *bucket, tine_sum *row)
{
    uint32_t measure = index->of_event[bucket->point.event.index];
    tine_sum_add(&row[measure], &bucket->sum);
    if (index->of_cpu && measure == 0)
        tine_sum_add(&row[index->of_cpu[bucket->point.cpu]], &bucket->sum);
    if (measure || bucket->point.is_unsampled)
        return;
    if (index->first_kind)
        tine_sum_add(&row[index->first_kind + bucket->point.kind], &bucket->sum);
    if (index->first_band && bucket->point.kind == TINE_TIME_EFFECTIVE)
        tine_sum_add(&row[index->first_band + bucket->point.band], &bucket->sum);
}

void tine_measure_index_release(tine_measure_index *index)
{
    free(index->of_event);
    free(index->of_cpu);
}

tine_error *tine_measures_check(size_t rows, size_t measures)
{
    if (rows <= SUM_LIMIT / measures)
        return NULL;
    tine_error *err = tine_error_new(
        TINE_LIMIT, "the report has %zu rows of %zu sums, over the limit of %d sums in all", rows,
        measures, SUM_LIMIT);
    return tine_error_remedy(err, "narrow it with -filter or -time-filter, or group by fewer keys");
}
