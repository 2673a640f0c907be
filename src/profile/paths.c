// Turns a stack of the trace into the path that reports show for it. Each node is visited once.
#include "profile/query_state.h"

tine_path_id tine_paths_add(tine_query *query, tine_path_id caller, tine_site_id site)
{
    if (query->paths.count >= UINT32_MAX - 1)
        tine_memory_exhausted();
    TINE_PUSH(&query->paths, (tine_path){caller, site});
    return (tine_path_id){(uint32_t)query->paths.count - 1};
}

static bool is_user_code(const tine_query *query, tine_stack_id stack)
{
    const tine_trace *trace = query->trace;
    tine_frame frame = trace->frames.items[trace->stacks.items[stack.index].frame.index];
    return stack.index && !query->system_modules[frame.module.index];
}

// Adds what is shown of the innermost frame of `stack` to the path of its caller.
static tine_path_id extend(tine_query *query, tine_path_id path, tine_stack_id stack)
{
    enum tine_call_stack_mode mode = query->selection.call_stack_mode;
    tine_stack_node node = query->trace->stacks.items[stack.index];
    bool is_folded = mode != TINE_CALL_STACK_ALL && !is_user_code(query, stack);
    if (is_folded && (mode == TINE_CALL_STACK_USER_ONLY || !is_user_code(query, node.caller)))
        return path;
    tine_site_range range = tine_sites_of_frame(query, node.frame);
    for (uint32_t i = 0; i < (is_folded ? TINE_MIN(range.count, 1) : range.count); i++)
        path = tine_paths_add(query, path, (tine_site_id){range.first + i});
    return path;
}

// With no caller left to charge, the time stays with the function that spent it.
static tine_path_id show_alone(tine_query *query, tine_path_id root, tine_stack_id stack)
{
    tine_frame_id frame = query->trace->stacks.items[stack.index].frame;
    uint32_t fresh = (uint32_t)query->paths.count;
    uint32_t path = tine_map_intern(&query->system_paths, frame.index, root.index, fresh);
    if (path == fresh) {
        uint32_t site =
            stack.index ? tine_sites_of_frame(query, frame).first : TINE_MARKER_NO_STACK;
        tine_paths_add(query, root, (tine_site_id){site});
    }
    return (tine_path_id){path};
}

tine_path_id tine_paths_of_stack(tine_query *query, tine_stack_id stack, bool is_truncated)
{
    tine_path_id root = {is_truncated ? TINE_MARKER_TRUNCATED : 0};
    uint32_t *known = query->stack_paths[is_truncated];
    if (!known) {
        known = tine_alloc(query->trace->stacks.count, sizeof *known);
        known[0] = root.index + 1;
        query->stack_paths[is_truncated] = known;
    }
    uint32_t at = stack.index;
    for (; !known[at]; at = query->trace->stacks.items[at].caller.index)
        TINE_PUSH(&query->climbed, at);
    tine_path_id path = {known[at] - 1};
    while (query->climbed.count) {
        at = query->climbed.items[--query->climbed.count];
        path = extend(query, path, (tine_stack_id){at});
        known[at] = path.index + 1;
    }
    return path.index == root.index ? show_alone(query, root, stack) : path;
}

tine_stack_id tine_paths_callstack(tine_query *query, tine_path_id path)
{
    TINE_EXTEND(&query->path_callstacks, 1);
    while (query->path_callstacks.count <= path.index) {
        tine_path next = query->paths.items[query->path_callstacks.count];
        tine_frame_id function = {query->sites.items[next.site.index].function_index};
        tine_stack_id caller = query->path_callstacks.items[next.caller.index];
        TINE_PUSH(&query->path_callstacks,
                  tine_stacks_intern(&query->callstacks, caller, function));
    }
    return query->path_callstacks.items[path.index];
}
