#include "profile/hottest.h"

#include "profile/query_state.h"

void tine_query_hottest(tine_query *query, bool (*keeps)(const void *context, size_t sample),
                        const void *context, tine_hot_functions *to)
{
    const tine_samples *samples = &query->trace->samples;
    TINE_AUTO_VEC TINE_VEC(tine_ranked) ranked = {0};
    TINE_EXTEND(&ranked, TINE_MARKERS_END);
    for (size_t i = 0; i < samples->count; i++) {
        tine_point point;
        if (samples->event[i] != query->result->main_event.index || !keeps(context, i) ||
            !tine_query_sample(query, i, &point))
            continue;
        uint32_t index = tine_point_site(query, &point)->function_index;
        TINE_EXTEND(&ranked, index + 1);
        ranked.items[index].index = index;
        ranked.items[index].weight += samples->weight[i];
    }
    tine_rank(ranked.items, ranked.count);
    TINE_EACH (each, &ranked)
        if (each->weight)
            TINE_PUSH(to, (tine_hot_function){query->functions.items[each->index], each->weight});
}
