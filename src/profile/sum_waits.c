// The query's pass over the intervals.
#include "profile/query_state.h"

static bool is_off_cpu(const tine_thread_interval *interval)
{
    return interval->state == TINE_STATE_BLOCKED || interval->state == TINE_STATE_READY;
}

// All but the path, and whatever the filters of code and of events say.
static bool select_part(const tine_query *query, const tine_thread_interval *interval,
                        tine_interval_part *out)
{
    const tine_selection *selection = &query->selection;
    bool is_wait = interval->state == TINE_STATE_BLOCKED;
    bool is_idle = interval->flags & TINE_INTERVAL_IDLE;
    size_t index = (size_t)(interval - query->trace->intervals.items);
    *out = (tine_interval_part){TINE_MAX(interval->start, selection->begin),
                                selection->end ? TINE_MIN(interval->end, selection->end)
                                               : interval->end,
                                {.thread = interval->thread,
                                 .object = interval->object,
                                 .tag = tine_tag_of_interval(&query->result->tags, index),
                                 .cpu = interval->cpu,
                                 .is_idle = is_idle}};
    const tine_critical_path *path = query->critical_path;
    if (path) {
        uint32_t place = tine_map_get(&path->places, index, 0);
        if (!place)
            return false;
        out->start = TINE_MAX(out->start, path->steps.items[place - 1].start);
        out->end = TINE_MIN(out->end, path->steps.items[place - 1].end);
    }
    return out->start < out->end &&
           tine_filters_pass_place(query->filters, interval->thread, interval->cpu,
                                   out->point.tag) &&
           (is_wait ? tine_filters_pass_object(query->filters, interval->object, is_idle)
                    : !query->wants_only_waits);
}

// Of an interval that is off the CPU.
static void weigh(const tine_thread_interval *interval, const tine_interval_part *part,
                  tine_sum sums[TINE_WAIT_MEASURES])
{
    bool is_wait = interval->state == TINE_STATE_BLOCKED;
    // Counted where it starts, so that the counts of adjoining ranges add up.
    uint32_t count = part->start == interval->start ? interval->count : 0;
    tine_sum_add(&sums[is_wait ? TINE_WAIT_TIME : TINE_INACTIVE_TIME],
                 &(tine_sum){part->end - part->start, count, 0});
    if (!is_wait)
        return;
    tine_sum_add(&sums[TINE_WAIT_COUNT], &(tine_sum){count, count, 0});
    uint64_t delay = tine_interval_wake_delay(interval, part);
    tine_sum_add(&sums[TINE_WAKE_DELAY], &(tine_sum){delay, delay ? count : 0, 0});
}

uint64_t tine_query_interval_weight(tine_query *query, size_t index, tine_event_id event,
                                    tine_interval_part *out)
{
    const tine_thread_interval *interval = &query->trace->intervals.items[index];
    tine_sum sums[TINE_WAIT_MEASURES] = {0};
    if (!is_off_cpu(interval) || !tine_filters_pass_event(query->filters, event) ||
        !select_part(query, interval, out))
        return 0;
    out->point.event = event;
    out->point.path =
        tine_paths_of_stack(query, interval->stack, tine_stack_is_truncated(interval->quality));
    if (tine_filters_pass_path(query, out->point.path))
        weigh(interval, out, sums);
    return sums[event.index - query->result->waits.events[TINE_WAIT_TIME].index].weight;
}

bool tine_query_interval(tine_query *query, size_t index, tine_interval_part *out)
{
    const tine_thread_interval *interval = &query->trace->intervals.items[index];
    const tine_event_id *events = query->result->waits.events;
    tine_interval_part part;
    if (!select_part(query, interval, &part))
        return false;
    part.point.path =
        tine_paths_of_stack(query, interval->stack, tine_stack_is_truncated(interval->quality));
    if (is_off_cpu(interval)) {
        part.point.event =
            events[interval->state == TINE_STATE_BLOCKED ? TINE_WAIT_TIME : TINE_INACTIVE_TIME];
        if (!tine_filters_pass_event(query->filters, part.point.event) ||
            !tine_filters_pass_path(query, part.point.path))
            return false;
    }
    *out = part;
    return true;
}

bool tine_query_waker(tine_query *query, size_t index, tine_point *out)
{
    const tine_thread_interval *interval = &query->trace->intervals.items[index];
    if (!interval->waker.index)
        return false;
    *out =
        (tine_point){.path = tine_paths_of_stack(query, interval->waker_stack,
                                                 interval->flags & TINE_INTERVAL_WAKER_TRUNCATED),
                     .thread = interval->waker,
                     .object = interval->object,
                     .cpu = TINE_CPU_UNKNOWN};
    return true;
}

typedef struct {
    tine_point point;
    tine_sum sums[TINE_WAIT_MEASURES];
} tally;

typedef struct {
    tine_query *query;
    unsigned details;
    TINE_VEC(tally) tallies;
    tine_map contexts, places; // From 1.
} counter;

static tine_sum *sums_for(counter *c, const tine_thread_interval *interval, tine_point point)
{
    bool by_object = c->details & TINE_BY_OBJECT;
    point = (tine_point){
        .path = tine_paths_of_stack(c->query, interval->stack,
                                    tine_stack_is_truncated(interval->quality)),
        .thread = {c->details & TINE_BY_THREAD ? point.thread.index : 0},
        .object = {by_object ? point.object.index : 0},
        .tag = c->details & TINE_BY_TAG ? point.tag : 0,
        .cpu = c->details & TINE_BY_CPU ? point.cpu : TINE_CPU_UNKNOWN,
        .is_idle = by_object && point.is_idle,
    };
    uint32_t context =
        tine_map_intern(&c->contexts, (uint64_t)point.thread.index << 32 | point.object.index,
                        (uint32_t)point.cpu << 1 | point.is_idle, (uint32_t)c->contexts.count + 1);
    uint32_t place = tine_map_intern(&c->places, (uint64_t)point.tag << 32 | point.path.index,
                                     context, (uint32_t)c->tallies.count + 1);
    if (place > c->tallies.count)
        TINE_PUSH(&c->tallies, (tally){.point = point});
    return c->tallies.items[place - 1].sums;
}

void tine_waits_sum(tine_query *query, unsigned details, tine_buckets *to)
{
    counter c = {.query = query, .details = details};
    TINE_EACH (interval, &query->trace->intervals) {
        bool is_wait = interval->state == TINE_STATE_BLOCKED;
        tine_interval_part part;
        if (!(details & TINE_BY_OBJECT ? is_wait : is_off_cpu(interval)) ||
            !select_part(query, interval, &part))
            continue;
        weigh(interval, &part, sums_for(&c, interval, part.point));
    }
    TINE_EACH (each, &c.tallies) {
        if (!tine_filters_pass_path(query, each->point.path))
            continue;
        for (enum tine_wait_measure measure = 0; measure < TINE_WAIT_MEASURES; measure++) {
            each->point.event = query->result->waits.events[measure];
            if (each->sums[measure].weight &&
                tine_filters_pass_event(query->filters, each->point.event))
                TINE_PUSH(to, (tine_bucket){each->point, each->sums[measure]});
        }
    }
    TINE_RELEASE(&c.tallies);
    tine_map_release(&c.contexts);
    tine_map_release(&c.places);
}
