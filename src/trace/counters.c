#include "trace/counters.h"

#include "trace/layout.h"

#include <math.h>

#define TEXTS(counter)                                                            \
    {                                                                             \
        &(counter)->label, &(counter)->name, &(counter)->pmu, &(counter)->family, \
            &(counter)->unit, &(counter)->why_not, &(counter)->remedy             \
    }

enum {
    MOST_KINDS_OF_CORE = 4
};

double tine_counter_total(const tine_counter *counter)
{
    if (*counter->why_not || (counter->last.enabled && !counter->last.running))
        return NAN;
    return (double)counter->last.value * tine_counter_scaling(&counter->last);
}

void tine_writer_counter(tine_writer *writer, uint32_t number, const tine_counter *counter)
{
    TINE_AUTO_BUFFER body = {0};
    const char *const *texts[] = TEXTS(counter);
    uint64_t scale;
    memcpy(&scale, &counter->scale, sizeof scale);
    tine_buffer_varint(&body, number);
    for (size_t i = 0; i < TINE_COUNT(texts); i++)
        tine_buffer_text(&body, *texts[i]);
    tine_buffer_varint(&body, counter->event.index);
    tine_buffer_varint(&body, counter->flags);
    tine_buffer_blob(&body, counter->cpus);
    tine_buffer_varint(&body, scale);
    tine_writer_block(writer, TINE_BLOCK_COUNTER, tine_buffer_bytes(&body));
}

static void keep(tine_trace *trace, tine_counter counter)
{
    const char **texts[] = TEXTS(&counter);
    for (size_t i = 0; i < TINE_COUNT(texts); i++)
        *texts[i] = *texts[i] ? tine_arena_copy(&trace->arena, *texts[i]) : "";
    if (counter.cpus.size)
        counter.cpus.data = (const uint8_t *)tine_arena_copy_bytes(&trace->arena, counter.cpus.data,
                                                                   counter.cpus.size);
    TINE_PUSH(&trace->counters, counter);
}

void tine_counters_get(tine_cursor *c, tine_trace *trace)
{
    tine_counter counter = {0};
    const char **texts[] = TEXTS(&counter);
    size_t number = (size_t)tine_cursor_below(c, TINE_MOST_COUNTERS);
    for (size_t i = 0; i < TINE_COUNT(texts); i++)
        *texts[i] = tine_cursor_text(c);
    counter.event.index = (uint32_t)tine_cursor_below(c, trace->events.count);
    counter.flags = (uint32_t)tine_cursor_varint(c);
    counter.cpus = tine_cursor_blob(c);
    uint64_t scale = tine_cursor_varint(c);
    memcpy(&counter.scale, &scale, sizeof scale);
    c->failed |= !isfinite(counter.scale) || counter.scale <= 0 || number < trace->counters.count;
    if (c->failed)
        return;
    while (trace->counters.count < number)
        keep(trace, (tine_counter){.scale = 1});
    keep(trace, counter);
}

void tine_writer_reading(tine_writer *writer, const tine_counter_reading *reading)
{
    TINE_AUTO_BUFFER body = {0};
    const uint64_t fields[] = {reading->counter, reading->time, reading->value, reading->enabled,
                               reading->running};
    for (size_t i = 0; i < TINE_COUNT(fields); i++)
        tine_buffer_varint(&body, fields[i]);
    tine_writer_block(writer, TINE_BLOCK_READING, tine_buffer_bytes(&body));
}

void tine_counters_get_reading(tine_cursor *c, tine_trace *trace)
{
    tine_counter_reading reading;
    reading.counter = (uint32_t)tine_cursor_below(c, TINE_MOST_COUNTERS);
    reading.time = tine_cursor_varint(c);
    reading.value = tine_cursor_varint(c);
    reading.enabled = tine_cursor_varint(c);
    reading.running = tine_cursor_varint(c);
    if (c->failed || reading.counter >= trace->counters.count)
        return;
    tine_counter *counter = &trace->counters.items[reading.counter];
    if (!*counter->label || reading.time < counter->last.time)
        return;
    counter->last = reading;
    TINE_PUSH(&trace->readings, reading);
}

void tine_counters_scale_samples(tine_trace *trace)
{
    typedef struct {
        const tine_counter *items[MOST_KINDS_OF_CORE];
        size_t count;
    } counter_list;
    TINE_AUTO_FREE counter_list *of_event = NULL;
    TINE_EACH (counter, &trace->counters) {
        if (!counter->event.index || counter->flags & TINE_COUNTER_SCALED ||
            tine_counter_scaling(&counter->last) <= 1)
            continue;
        of_event = of_event ? of_event : tine_alloc(trace->events.count, sizeof *of_event);
        counter_list *list = &of_event[counter->event.index];
        if (list->count < MOST_KINDS_OF_CORE)
            list->items[list->count++] = counter;
    }
    tine_samples *samples = &trace->samples;
    for (size_t i = 0; of_event && i < samples->count; i++) {
        const counter_list *list = &of_event[samples->event[i]];
        for (size_t j = 0; j < list->count; j++) {
            if (!tine_counter_covers(list->items[j], samples->cpu[i]))
                continue;
            double weight =
                (double)samples->weight[i] * tine_counter_scaling(&list->items[j]->last);
            samples->weight[i] = (uint64_t)TINE_MIN(weight + 0.5, 0x1p62);
            break;
        }
    }
}

static bool is_like(const tine_counter *a, const tine_counter *b)
{
    return a->event.index == b->event.index && a->flags == b->flags &&
           strcmp(a->label, b->label) == 0 && strcmp(a->pmu, b->pmu) == 0 &&
           strcmp(a->family, b->family) == 0 && !*a->why_not == !*b->why_not;
}

void tine_counters_add(tine_trace *sum, const tine_trace *from, const tine_event_id *events)
{
    TINE_EACH (own, &from->counters) {
        tine_counter counter = *own;
        counter.event = events[own->event.index];
        counter.flags |= TINE_COUNTER_SCALED;
        counter.last = (tine_counter_reading){0};
        size_t place = 0;
        while (place < sum->counters.count && !is_like(&sum->counters.items[place], &counter))
            place++;
        // The ranks on one machine all count the same uncore.
        if (place == TINE_MOST_COUNTERS || own->flags & TINE_COUNTER_UNCORE)
            continue;
        if (place == sum->counters.count)
            keep(sum, counter);
        tine_counter_reading *last = &sum->counters.items[place].last;
        *last = (tine_counter_reading){
            TINE_MAX(last->time, own->last.time), last->value + own->last.value,
            last->enabled + own->last.enabled, last->running + own->last.running, (uint32_t)place};
    }
}

void tine_counters_write(const tine_trace *sum, tine_writer *writer)
{
    TINE_EACH (counter, &sum->counters) {
        tine_writer_counter(writer, counter->last.counter, counter);
        tine_writer_reading(writer, &counter->last);
    }
}
