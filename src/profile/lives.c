#include "profile/lives.h"

#include "profile/query_state.h"

static void add_interval(tine_life_sum *sum, const tine_thread_interval *interval,
                         const tine_interval_part *part)
{
    uint64_t length = part->end - part->start;
    uint64_t count = part->start == interval->start ? interval->count : 0;
    sum->start = TINE_MIN(sum->start, part->start);
    sum->end = TINE_MAX(sum->end, part->end);
    sum->states[interval->state] += length;
    // The time before a new thread first runs is no preemption.
    if (interval->state == TINE_STATE_READY && !interval->waker.index)
        sum->preemptions += count;
    if (interval->state != TINE_STATE_BLOCKED)
        return;
    sum->waits += count;
    sum->idle += part->point.is_idle ? length : 0;
    sum->wake_delay += tine_interval_wake_delay(interval, part);
}

static int by_start(const void *left, const void *right)
{
    const tine_life_sum *a = left, *b = right;
    return a->start != b->start ? TINE_ORDER(a->start, b->start)
                                : TINE_ORDER(a->point.thread.index, b->point.thread.index);
}

void tine_query_lives(tine_query *query, tine_life_sums *out)
{
    const tine_trace *trace = query->trace;
    const tine_key *key = tine_key_named("thread");
    TINE_AUTO_MAP rows = {0};
    TINE_AUTO_FREE uint32_t *row_of = tine_alloc(trace->threads.count, sizeof *row_of); // From 1.
    for (size_t i = 0; i < trace->intervals.count; i++) {
        tine_interval_part part;
        if (!tine_query_interval(query, i, &part))
            continue;
        uint32_t *row = &row_of[part.point.thread.index];
        if (!*row)
            *row = tine_map_intern(&rows, tine_key_identity(key, query, &part.point), 0,
                                   (uint32_t)out->count + 1);
        if (*row > out->count)
            TINE_PUSH(out, (tine_life_sum){
                               .point = {.path = part.point.path, .thread = part.point.thread},
                               .start = UINT64_MAX});
        add_interval(&out->items[*row - 1], &trace->intervals.items[i], &part);
    }
    const tine_selection *selection = &query->selection;
    TINE_EACH (each, &trace->wake_delays)
        if (row_of[each->thread.index] && each->time >= selection->begin &&
            (!selection->end || each->time < selection->end))
            out->items[row_of[each->thread.index] - 1].wake_delay += each->delay;
    TINE_SORT(out, by_start);
}

static int longest_first(const void *left, const void *right)
{
    const tine_wakeup_sum *a = left, *b = right;
    return a->wait_time != b->wait_time ? TINE_ORDER(b->wait_time, a->wait_time)
                                        : TINE_ORDER(a->woken.path.index, b->woken.path.index);
}

static uint32_t number_side(tine_query *query, const tine_point *point)
{
    return tine_query_pair(query, tine_paths_callstack(query, point->path).index,
                           point->thread.index);
}

void tine_query_wakeups(tine_query *query, tine_wakeup_sums *out)
{
    const tine_trace *trace = query->trace;
    TINE_AUTO_MAP rows = {0};
    for (size_t i = 0; i < trace->intervals.count; i++) {
        const tine_thread_interval *wait = &trace->intervals.items[i];
        tine_interval_part part;
        if (wait->state != TINE_STATE_BLOCKED || !wait->woken ||
            !tine_query_interval(query, i, &part))
            continue;
        tine_wakeup_sum fresh = {.woken = part.point,
                                 .is_interrupt = wait->flags & TINE_INTERVAL_BY_INTERRUPT};
        tine_thread_life waker = tine_trace_life(trace, wait->waker);
        fresh.is_exit = tine_query_waker(query, i, &fresh.waker) && waker.count &&
                        waker.items[waker.count - 1].end <= wait->woken;
        uint64_t sides =
            (uint64_t)number_side(query, &fresh.waker) << 32 | number_side(query, &fresh.woken);
        uint32_t object = tine_query_pair(
            query, (uintptr_t)query->result->waits.objects.items[wait->object.index].name,
            fresh.is_interrupt);
        uint32_t row = tine_map_intern(&rows, sides, object, (uint32_t)out->count + 1);
        if (row > out->count)
            TINE_PUSH(out, fresh);
        tine_wakeup_sum *sum = &out->items[row - 1];
        sum->wait_time += part.end - part.start;
        sum->count += part.start == wait->start ? wait->count : 0;
        sum->wake_delay += tine_interval_wake_delay(wait, &part);
    }
    TINE_SORT(out, longest_first);
}

tine_path_id tine_query_program_path(const tine_query *query, tine_path_id path)
{
    for (tine_path_id at = path; at.index; at = query->paths.items[at.index].caller) {
        const tine_site *site = &query->sites.items[query->paths.items[at.index].site.index];
        if (tine_site_is_program(query, site) && !tine_function_is_of_language(site->function))
            return at;
    }
    return path;
}
