#include "profile/stack_order.h"

#include "profile/query_state.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

tine_stack_order *tine_stack_order_new(tine_query *query)
{
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_query_index(query);
    tine_waits_sum(query, 0, &buckets); // With the index, this makes all the paths.
    uint32_t paths = (uint32_t)query->paths.count;
    tine_paths_callstack(query, (tine_path_id){paths - 1});
    const tine_stack_node *nodes = query->callstacks.nodes.items;
    uint32_t count = (uint32_t)query->callstacks.nodes.count + 1;

    // A caller's id is the lower, so one sweep back gives the sizes and one forward the places.
    TINE_AUTO_FREE uint32_t *below = tine_alloc(count, sizeof *below);
    for (uint32_t id = count - 1; id > 0; id--)
        below[nodes[id - 1].caller.index] += below[id] + 1;
    tine_stack_order *order = TINE_NEW(tine_stack_order);
    TINE_EXTEND(&order->stacks, count);
    tine_ordered_stack *stacks = order->stacks.items;
    TINE_AUTO_FREE uint32_t *places = tine_alloc(count, sizeof *places);
    stacks[0].end = 1;
    for (uint32_t id = 1; id < count; id++) {
        uint32_t caller = places[nodes[id - 1].caller.index];
        uint32_t place = places[id] = stacks[caller].end;
        stacks[caller].end += below[id] + 1;
        stacks[place] = (tine_ordered_stack){caller, place + 1, nodes[id - 1].frame.index, {0}};
    }

    order->query = query;
    order->of_path = tine_alloc(paths, sizeof *order->of_path);
    order->function_of_path = tine_alloc(paths, sizeof *order->function_of_path);
    for (uint32_t path = paths - 1; path > 0; path--) {
        order->function_of_path[path] =
            nodes[query->path_callstacks.items[path].index - 1].frame.index;
        order->of_path[path] = places[query->path_callstacks.items[path].index];
        stacks[order->of_path[path]].path.index = path;
    }
    return order;
}

void tine_stack_order_free(tine_stack_order *order)
{
    if (!order)
        return;
    TINE_RELEASE(&order->stacks);
    free(order->of_path);
    free(order->function_of_path);
    TINE_RELEASE(&order->function_ids);
    TINE_EACH (ids, &order->labels)
        TINE_RELEASE(ids);
    TINE_RELEASE(&order->labels);
    free(order);
}

uint64_t tine_lasting_hash(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

uint64_t tine_function_lasting_id(tine_stack_order *order, tine_path_id path)
{
    const tine_site *site = tine_point_site(order->query, &(tine_point){.path = path});
    TINE_EXTEND(&order->function_ids, order->query->functions.count);
    uint64_t *id = &order->function_ids.items[site->function_index];
    if (!*id) {
        const tine_function *function = site->function;
        const tine_module *module = &order->query->trace->modules.items[function->module.index];
        uint64_t hash = tine_lasting_hash(function->full_name, function->start);
        *id = tine_lasting_hash(function->file, tine_lasting_hash(module->path, hash)) | 1;
    }
    return *id;
}

tine_path_id tine_function_with_id(tine_stack_order *order, uint64_t id)
{
    TINE_EXTEND(&order->function_ids, order->query->functions.count);
    for (size_t i = 1; i < order->stacks.count; i++) {
        const tine_ordered_stack *stack = &order->stacks.items[i];
        uint64_t known = order->function_ids.items[stack->function];
        if ((known ? known : tine_function_lasting_id(order, stack->path)) == id)
            return stack->path;
    }
    return (tine_path_id){0};
}
