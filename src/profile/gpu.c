#include "profile/gpu.h"

#include "profile/filter_parts.h"
#include "profile/slices.h"

#include <math.h>

void tine_query_gpu_calls(tine_query *query, unsigned kinds, tine_gpu_calls *to)
{
    const tine_selection *selection = &query->selection;
    TINE_EACH (call, &tine_trace_gpu(query->trace)->calls)
        if ((kinds & TINE_GPU_OF(call->kind)) && call->queued >= selection->begin &&
            (!selection->end || call->queued < selection->end) &&
            tine_filters_pass_thread(query->filters, call->thread))
            TINE_PUSH(to, call);
}

tine_path_id tine_query_gpu_path(tine_query *query, const tine_gpu_call *call)
{
    return tine_query_slice_path(query,
                                 &(tine_slice){.stack = call->stack, .quality = call->quality});
}

tine_site tine_query_gpu_caller(tine_query *query, const tine_gpu_call *call)
{
    for (tine_path_id path = tine_query_gpu_path(query, call); path.index;
         path = tine_query_path(query, path).caller) {
        tine_site site = tine_query_leaf(query, path);
        const tine_module *module = &query->trace->modules.items[site.function->module.index];
        if (!strstr(tine_module_name(module), "libOpenCL"))
            return site;
    }
    return (tine_site){.kind = TINE_SITE_MARKER, .file = ""};
}

static int by_work(const tine_gpu_call *a, const tine_gpu_call *b)
{
    const uint64_t pairs[][2] = {
        {a->kind, b->kind},
        {a->name.index, b->name.index},
        {a->device.index, b->device.index},
        {a->global.index, b->global.index},
        {a->local.index, b->local.index},
        {a->local_memory, b->local_memory},
        {a->private_memory, b->private_memory},
    };
    for (size_t i = 0; i < TINE_COUNT(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return TINE_ORDER(pairs[i][0], pairs[i][1]);
    return 0;
}

typedef struct {
    const tine_gpu_call *call;
    uint32_t stack;  // 0 unless groups are split by it.
    uint64_t length; // UINT64_MAX unless it was timed.
} member;

static int by_group(const member *a, const member *b)
{
    return a->stack != b->stack ? TINE_ORDER(a->stack, b->stack) : by_work(a->call, b->call);
}

static int by_group_and_length(const void *left, const void *right)
{
    const member *a = left, *b = right;
    int order = by_group(a, b);
    return order ? order : TINE_ORDER(a->length, b->length);
}

static uint64_t add_bytes(uint64_t sum, uint64_t more)
{
    return __builtin_add_overflow(sum, more, &sum) ? TINE_GPU_UNKNOWN : sum;
}

// The timed members come first, shortest first.
static tine_gpu_group sum_up(const member *members, size_t count)
{
    tine_gpu_group group = {.example = members->call, .count = count};
    for (const member *each = members; each < members + count; each++) {
        if (each->call->outcome == TINE_GPU_TIMED || each->call->outcome == TINE_GPU_UNTIMED)
            group.bytes = add_bytes(group.bytes, each->call->bytes);
        if (each->length == UINT64_MAX)
            continue;
        group.timed++;
        group.timed_bytes = group.bytes;
        group.total += group.most = each->length;
        group.delay += each->call->started - each->call->queued;
    }
    if (!group.timed)
        return group;
    group.least = members->length;
    group.median = members[(group.timed - 1) / 2].length;
    double mean = (double)group.total / (double)group.timed, squares = 0;
    for (size_t i = 0; i < group.timed; i++)
        squares += pow((double)members[i].length - mean, 2);
    group.deviation = sqrt(squares / (double)group.timed);
    return group;
}

static int longest_first(const void *left, const void *right)
{
    const tine_gpu_group *a = left, *b = right;
    return a->total != b->total ? TINE_ORDER(b->total, a->total)
                                : TINE_ORDER(a->example, b->example);
}

void tine_query_gpu_groups(tine_query *query, unsigned kinds, bool splits_by_stack,
                           tine_gpu_groups *to)
{
    TINE_AUTO_VEC tine_gpu_calls calls = {0};
    TINE_AUTO_VEC TINE_VEC(member) members = {0};
    tine_query_gpu_calls(query, kinds, &calls);
    TINE_EACH (call, &calls)
        TINE_PUSH(&members,
                  (member){*call, splits_by_stack ? (*call)->stack.index : 0,
                           (*call)->outcome == TINE_GPU_TIMED ? (*call)->ended - (*call)->started
                                                              : UINT64_MAX});
    TINE_SORT(&members, by_group_and_length);
    for (size_t first = 0, end = 0; first < members.count; first = end) {
        while (end < members.count && by_group(&members.items[first], &members.items[end]) == 0)
            end++;
        TINE_PUSH(to, sum_up(members.items + first, end - first));
    }
    TINE_SORT(to, longest_first);
}

static int by_start(const void *left, const void *right)
{
    const tine_gpu_call *const *a = left, *const *b = right;
    return TINE_ORDER((*a)->started, (*b)->started);
}

static int by_device_and_start(const void *left, const void *right)
{
    const tine_gpu_call *const *a = left, *const *b = right;
    uint32_t first = (*a)->device.index, second = (*b)->device.index;
    return first != second ? TINE_ORDER(first, second) : by_start(a, b);
}

// What `call` adds to time that is covered up to *reach.
static uint64_t cover(const tine_gpu_call *call, uint64_t *reach)
{
    uint64_t start = TINE_MAX(call->started, *reach);
    *reach = TINE_MAX(call->ended, start);
    return *reach - start;
}

// Of timed commands, in the order in which they started.
static tine_gpu_use measure_use(const tine_result *result, const tine_gpu_call *const *commands,
                                size_t count)
{
    tine_gpu_use use = {0};
    uint64_t first = UINT64_MAX, reach = 0, kernels_reach = 0, busy = 0;
    for (const tine_gpu_call *const *each = commands; each < commands + count; each++) {
        first = TINE_MIN(first, (*each)->queued);
        busy += cover(*each, &reach);
        if ((*each)->kind == TINE_GPU_KERNEL)
            use.kernels += cover(*each, &kernels_reach);
    }
    use.transfers = busy - use.kernels;
    if (count) // Commands in a pause are unknown, so its time is no idle time.
        use.span = TINE_MAX(busy, tine_result_active_until(result, reach) -
                                      tine_result_active_until(result, first));
    return use;
}

static void survey_devices(const tine_result *result, tine_gpu_calls *timed, tine_gpu_survey *out)
{
    TINE_SORT(timed, by_start);
    out->whole = measure_use(result, timed->items, timed->count);
    TINE_SORT(timed, by_device_and_start);
    for (size_t first = 0, end = 0; first < timed->count; first = end) {
        tine_string_id device = timed->items[first]->device;
        while (end < timed->count && timed->items[end]->device.index == device.index)
            end++;
        tine_gpu_use use = measure_use(result, timed->items + first, end - first);
        use.device = device;
        TINE_PUSH(&out->devices, use);
    }
}

// What a thread has done since its last wait.
enum progress {
    NOTHING,
    GAVE_WORK,
    FETCHED,
    WAITED_FOR_WORK, // That wait fetched nothing.
};

static void follow(uint8_t *progress, enum tine_gpu_kind kind, tine_gpu_survey *out)
{
    if (kind == TINE_GPU_WAIT) {
        out->waits++;
        *progress = *progress == GAVE_WORK ? WAITED_FOR_WORK : NOTHING;
    } else if (kind == TINE_GPU_KERNEL || kind == TINE_GPU_ON_DEVICE) {
        out->empty_waits += *progress == WAITED_FOR_WORK;
        *progress = *progress == FETCHED ? FETCHED : GAVE_WORK;
    } else if (tine_gpu_is_command(kind)) { // The host's memory is in use until it ends.
        *progress = FETCHED;
    }
}

void tine_query_gpu_survey(tine_query *query, tine_gpu_survey *out)
{
    TINE_AUTO_VEC tine_gpu_calls calls = {0};
    TINE_AUTO_VEC tine_gpu_calls timed = {0};
    TINE_AUTO_FREE uint8_t *progress = tine_alloc(query->trace->threads.count, 1);
    tine_query_gpu_calls(query, TINE_GPU_COMMANDS | TINE_GPU_HOST_TIME, &calls);
    TINE_EACH (each, &calls) {
        const tine_gpu_call *call = *each;
        follow(&progress[call->thread.index], call->kind, out);
        if (call->kind == TINE_GPU_BUILD)
            out->building += call->ended - call->started;
        else if (!tine_gpu_is_command(call->kind))
            out->blocked += call->ended - call->started;
        else
            out->outcomes[call->outcome]++;
        if (tine_gpu_is_command(call->kind) && call->outcome == TINE_GPU_TIMED)
            TINE_PUSH(&timed, call);
    }
    survey_devices(query->result, &timed, out);
}
