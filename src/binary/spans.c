#include "binary/spans.h"

void tine_spans_add(tine_spans *spans, uint64_t start, uint64_t end, uint64_t value)
{
    if (start < end)
        TINE_PUSH(spans, (tine_span){.start = start, .end = end, .value = value});
}

static int outer_first(const void *left, const void *right)
{
    const tine_span *a = left, *b = right;
    if (a->start != b->start)
        return TINE_ORDER(a->start, b->start);
    return a->end != b->end ? TINE_ORDER(b->end, a->end) : TINE_ORDER(a->value, b->value);
}

void tine_spans_index(tine_spans *spans)
{
    TINE_SORT(spans, outer_first);
    size_t kept = 0;
    TINE_EACH (span, spans) {
        if (kept && spans->items[kept - 1].start == span->start &&
            spans->items[kept - 1].end == span->end)
            continue;
        size_t outer = kept;
        while (outer && spans->items[outer - 1].end <= span->end)
            outer = spans->items[outer - 1].outer;
        spans->items[kept++] = (tine_span){span->start, span->end, span->value, outer};
    }
    spans->count = kept;
}

const tine_span *tine_spans_before(const tine_spans *spans, uint64_t address)
{
    size_t low = TINE_BISECT(at, 0, spans->count, spans->items[at].start <= address);
    return low ? &spans->items[low - 1] : NULL;
}

const tine_span *tine_spans_find(const tine_spans *spans, uint64_t address)
{
    const tine_span *span = tine_spans_before(spans, address);
    while (span && span->end <= address)
        span = span->outer ? &spans->items[span->outer - 1] : NULL;
    return span;
}
