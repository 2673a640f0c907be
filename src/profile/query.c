#include "profile/loops.h"
#include "profile/query_state.h"

tine_error *tine_query_open(const tine_result *result, const tine_selection *selection,
                            tine_progress *progress, tine_query **out)
{
    TINE_AUTO(tine_query) query = TINE_NEW(tine_query);
    query->result = result;
    query->trace = result->trace;
    query->selection = *selection;
    query->selection.filters.count = 0;
    for (uint32_t i = 0; i < result->trace->cpus.count; i++)
        tine_map_set(&query->topology, result->trace->cpus.items[i].number, 0, i + 1);
    tine_sites_start(query);
    if (selection->loop_mode != TINE_LOOP_FUNCTION_ONLY)
        query->loops = tine_result_loops_load(result, progress);
    tine_error *err = tine_filters_compile(query, selection, progress);
    if (!err)
        *out = TINE_TAKE(query);
    return err;
}

tine_error *tine_query_select(tine_query *query, const tine_selection *selection,
                              tine_progress *progress)
{
    tine_filters_free(TINE_TAKE(query->filters));
    tine_critical_path_free(TINE_TAKE(query->critical_path));
    query->wants_only_waits = false;
    query->selected.count = 0;
    tine_selection_describe(selection, &query->selected);
    query->selection.begin = selection->begin;
    query->selection.end = selection->end;
    query->selection.allows_unknown_values = selection->allows_unknown_values;
    return tine_filters_compile(query, selection, progress);
}

void tine_query_free(tine_query *query)
{
    if (!query)
        return;
    tine_filters_free(query->filters);
    tine_critical_path_free(query->critical_path);
    tine_result_loops_free(query->loops);
    tine_bins_release(&query->steps);
    tine_sample_index_free(query->index);
    tine_map_release(&query->loop_indexes);
    TINE_EACH (values, &query->code_values) {
        TINE_RELEASE(&values->of_site);
        tine_map_release(&values->numbers);
    }
    TINE_RELEASE(&query->code_values);
    void *const arrays[] = {
        query->sites.items,
        query->paths.items,
        query->functions.items,
        query->frame_sites,
        query->function_indexes,
        query->system_modules,
        query->stack_paths[0],
        query->stack_paths[1],
        query->climbed.items,
        query->path_callstacks.items,
        query->bands,
        query->selected.items,
    };
    for (size_t i = 0; i < TINE_COUNT(arrays); i++)
        free(arrays[i]);
    tine_map_release(&query->distinct_functions);
    tine_map_release(&query->system_paths);
    tine_map_release(&query->topology);
    tine_map_release(&query->pairs);
    tine_stacks_release(&query->callstacks);
    tine_strings_release(&query->strings);
    free(query);
}

const tine_result *tine_query_result(const tine_query *query)
{
    return query->result;
}

tine_site tine_query_site(const tine_query *query, tine_site_id site)
{
    return query->sites.items[site.index];
}

tine_path tine_query_path(const tine_query *query, tine_path_id path)
{
    return query->paths.items[path.index];
}

tine_site tine_query_leaf(const tine_query *query, tine_path_id path)
{
    return tine_query_site(query, tine_query_path(query, path).site);
}

uint32_t tine_tag_value(const tine_query *query, const tine_point *point, enum tine_tag_kind kind)
{
    return point->tag ? query->result->tags.all.items[point->tag].values[kind] : 0;
}

size_t tine_query_site_count(const tine_query *query)
{
    return query->sites.count;
}

size_t tine_query_path_count(const tine_query *query)
{
    return query->paths.count;
}

size_t tine_query_function_count(const tine_query *query)
{
    return query->functions.count;
}

bool tine_query_sample(tine_query *query, size_t index, tine_point *out)
{
    const tine_samples *samples = &query->trace->samples;
    const bool *keeps_cell = tine_filters_kept_cells(query);
    if ((keeps_cell && !keeps_cell[query->index->cell_of[index]]) ||
        !tine_query_passes_context(query, index))
        return false;
    tine_path_id path = tine_paths_of_stack(query, samples->stack[index],
                                            tine_stack_is_truncated(samples->quality[index]));
    if (!tine_filters_pass_path(query, path))
        return false;
    *out = (tine_point){.path = path,
                        .thread = samples->thread[index],
                        .event = {samples->event[index]},
                        .tag = tine_tag_of_sample(&query->result->tags, index),
                        .cpu = samples->cpu[index]};
    return true;
}

bool tine_query_unsampled(tine_query *query, tine_bucket *out)
{
    if (!query->keeps_unsampled)
        return false;
    *out = (tine_bucket){
        .point = {.path = {TINE_MARKER_UNSAMPLED},
                  .event = query->result->main_event,
                  .cpu = TINE_CPU_UNKNOWN,
                  .is_unsampled = true},
        .sum.weight = tine_query_unsampled_time(query),
    };
    return true;
}
