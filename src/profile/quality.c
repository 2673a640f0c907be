#include "profile/quality.h"

#include "profile/query_state.h"

const tine_function *tine_result_function_at(const tine_result *result, tine_frame_id frame)
{
    const tine_symbols *symbols = result->symbols;
    tine_frame_symbols named = symbols->frames.items[frame.index];
    tine_location outermost = symbols->locations.items[named.first + named.count - 1];
    return &symbols->functions.items[outermost.function.index];
}

static void weigh_samples(tine_query *query, tine_quality *quality, uint64_t *stacks)
{
    const tine_samples *samples = &query->trace->samples;
    uint32_t event = query->result->main_event.index;
    bool needs_test = tine_query_is_narrowed(query);
    uint64_t count = 0, exact = 0;
    for (size_t i = 0; i < samples->count; i++) {
        tine_point point;
        __builtin_prefetch(&stacks[samples->stack[TINE_MIN(i + 32, samples->count - 1)].index]);
        if (samples->event[i] != event ||
            (needs_test && !(query->filters ? tine_query_sample(query, i, &point)
                                            : tine_query_passes_context(query, i))))
            continue;
        count++;
        if (samples->quality[i] == TINE_STACK_EXACT)
            exact += samples->weight[i];
        else
            quality->stacks[samples->quality[i]] += samples->weight[i];
        stacks[samples->stack[i].index] += samples->weight[i];
    }
    quality->sample_count = count;
    quality->stacks[TINE_STACK_EXACT] = exact;
}

static void weigh_cells(tine_query *query, tine_quality *quality, uint64_t *stacks)
{
    const tine_sum *sums = tine_sum_cells(query);
    for (size_t i = 0; i < query->index->cells.count; i++) {
        tine_cell cell = query->index->cells.items[i];
        if (cell.event != query->result->main_event.index ||
            !tine_filters_pass_path(query, cell.path))
            continue;
        quality->sample_count += sums[i].samples;
        quality->stacks[cell.quality] += sums[i].weight;
        stacks[cell.stack.index] += sums[i].weight;
    }
}

void tine_query_quality(tine_query *query, tine_quality *out)
{
    const tine_trace *trace = query->trace;
    *out = (tine_quality){.modules = tine_alloc(trace->modules.count, sizeof *out->modules)};
    TINE_AUTO_FREE uint64_t *stacks = tine_alloc(trace->stacks.count, sizeof *stacks);
    (query->index ? weigh_cells : weigh_samples)(query, out, stacks);

    for (enum tine_stack_quality quality = 0; quality < TINE_STACK_QUALITIES; quality++) {
        out->sampled += out->stacks[quality];
        out->truncated += tine_stack_is_truncated(quality) ? out->stacks[quality] : 0;
    }
    for (size_t stack = 0; stack < trace->stacks.count; stack++) {
        if (!stacks[stack])
            continue;
        tine_frame_id frame = trace->stacks.items[stack].frame;
        tine_module_id module = trace->frames.items[frame.index].module;
        enum tine_module_kind kind = trace->modules.items[module.index].kind;
        bool is_named = tine_result_function_at(query->result, frame)->is_named;
        out->modules[module.index] += stacks[stack];
        out->unnamed += is_named ? 0 : stacks[stack];
        out->unnamed_dynamic += !is_named && kind == TINE_MODULE_DYNAMIC ? stacks[stack] : 0;
        out->kernel += kind == TINE_MODULE_KERNEL ? stacks[stack] : 0;
    }
    TINE_EACH (loss, &trace->losses)
        if (!loss->event.index || loss->event.index == query->result->main_event.index)
            out->lost_count += loss->count;
}

void tine_quality_release(tine_quality *quality)
{
    free(quality->modules);
}
