#include "trace/lives.h"

// Stable, and in place: the intervals may be most of the memory in use.
static void group_by_thread(tine_trace *trace)
{
    tine_thread_interval *items = trace->intervals.items;
    size_t count = trace->intervals.count;
    TINE_AUTO_FREE uint32_t *next = tine_alloc(trace->threads.count + 1, sizeof *next);
    TINE_AUTO_FREE uint32_t *sources = tine_alloc(count, sizeof *sources);
    for (size_t i = 0; i < count; i++)
        next[items[i].thread.index + 1]++;
    for (size_t thread = 1; thread < trace->threads.count; thread++)
        next[thread] += next[thread - 1];
    for (uint32_t i = 0; i < count; i++)
        sources[next[items[i].thread.index]++] = i;
    for (uint32_t first = 0; first < count; first++) {
        tine_thread_interval displaced = items[first];
        for (uint32_t at = first, from; (from = sources[at]) != at; at = from) {
            items[at] = from == first ? displaced : items[from];
            sources[at] = at;
        }
    }
}

// A stack may have been found for only some pieces of a wait. Sampled pieces each have their own.
static bool continues(const tine_thread_interval *before, const tine_thread_interval *next)
{
    bool has_own_stack = next->flags & TINE_INTERVAL_SAMPLED;
    return !next->count && next->start == before->end && next->state == before->state &&
           next->cpu == before->cpu &&
           (!has_own_stack || (next->stack.index == before->stack.index &&
                               next->object.index == before->object.index));
}

static void join(tine_thread_interval *before, const tine_thread_interval *next)
{
    before->end = next->end;
    before->flags |= next->flags;
    if (next->stack.index) {
        before->stack = next->stack;
        before->quality = next->quality;
    }
    if (next->object.index)
        before->object = next->object;
    if (next->woken && !before->woken) {
        before->woken = next->woken;
        before->waker = next->waker;
        before->waker_stack = next->waker_stack;
    }
}

void tine_trace_arrange_lives(tine_trace *trace)
{
    if (!trace->intervals.count)
        return;
    group_by_thread(trace);
    size_t *first = tine_alloc(trace->threads.count + 1, sizeof *first), kept = 0;
    TINE_EACH (next, &trace->intervals) {
        size_t *own = &first[next->thread.index + 1];
        tine_thread_interval *before = *own ? &trace->intervals.items[kept - 1] : NULL;
        if (before && continues(before, next)) {
            join(before, next);
        } else if (!before || next->start >= before->end) {
            trace->intervals.items[kept++] = *next;
            ++*own;
        }
    }
    for (size_t thread = 1; thread <= trace->threads.count; thread++)
        first[thread] += first[thread - 1];
    trace->intervals.count = kept;
    trace->first_intervals = first;
}
