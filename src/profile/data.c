#include "base/text.h"
#include "profile/data_parts.h"

#include <inttypes.h>

uint32_t tine_data_add_object(tine_data_surveyor *s, tine_data_object object)
{
    tine_data *data = s->data;
    tine_string_id name = tine_strings_intern(&data->names, object.name);
    uint32_t id = tine_map_intern(&s->named, name.index, 0, (uint32_t)data->objects.count + 1) - 1;
    object.name = tine_strings_get(&data->names, name);
    if (id == data->objects.count)
        TINE_PUSH(&data->objects, object);
    data->objects.items[id].size = TINE_MAX(data->objects.items[id].size, object.size);
    return id;
}

void tine_data_add_event(tine_data_surveyor *s, enum tine_data_measure measure)
{
    static const tine_event events[TINE_DATA_MEASURES] = {
        [TINE_DATA_ALLOCATED] = {"Allocation Size", TINE_UNIT_BYTES, 0},
        [TINE_DATA_FREED] = {"Deallocation Size", TINE_UNIT_BYTES, 0},
        [TINE_DATA_AT_PEAK] = {"Live at Peak", TINE_UNIT_BYTES, 0},
        [TINE_DATA_LEAKED] = {"Leaked", TINE_UNIT_BYTES, 0},
        [TINE_DATA_ALLOCATIONS] = {"Allocations", TINE_UNIT_EVENTS, 0},
        [TINE_DATA_LOADS] = {"Load Samples", TINE_UNIT_EVENTS, 0},
        [TINE_DATA_STORES] = {"Store Samples", TINE_UNIT_EVENTS, 0},
        [TINE_DATA_LATENCY] = {"Load Latency", TINE_UNIT_EVENTS, 0},
        [TINE_DATA_LLC_MISSES] = {"LLC Miss Samples", TINE_UNIT_EVENTS, 0},
        [TINE_DATA_REMOTE] = {"Remote Samples", TINE_UNIT_EVENTS, 0},
        [TINE_DATA_CONTENDED] = {"Contended Samples", TINE_UNIT_EVENTS, 0},
    };
    if (s->trace->events.count >= UINT16_MAX) // A sample has 16 bits for its event.
        return;
    s->data->events[measure].index = (uint32_t)s->trace->events.count;
    TINE_PUSH(&s->trace->events, events[measure]);
}

void tine_data_add_sample(tine_data_surveyor *s, enum tine_data_measure measure, tine_sample sample,
                          uint32_t object, uint32_t source)
{
    sample.event = s->data->events[measure];
    if (!sample.weight || !sample.event.index)
        return;
    tine_trace_add_sample(s->trace, &sample);
    TINE_PUSH(&s->objects, object);
    TINE_PUSH(&s->sources, source);
}

tine_data *tine_data_survey(tine_result *result)
{
    static const char *const non_objects[] = {"[unknown]", "[no memory access]", "[kernel]"};
    tine_data_surveyor s = {result->trace, result->symbols, .data = TINE_NEW(tine_data)};
    for (enum tine_data_kind kind = 0; kind < TINE_COUNT(non_objects); kind++)
        tine_data_add_object(&s, (tine_data_object){kind, .name = non_objects[kind]});
    const tine_trace_memory *memory = s.trace->memory;
    if (memory && (memory->accesses.count || memory->heap_counts.count)) {
        TINE_EXTEND(&s.objects, s.trace->samples.count);
        TINE_EXTEND(&s.sources, s.trace->samples.count);
        TINE_EXTEND(&s.offsets, s.trace->samples.count);
        tine_extents_of_blocks(s.trace, &s.blocks);
        tine_data_place_accesses(&s);
        tine_data_measure_accesses(&s);
        tine_data_measure_heap(&s);
        tine_tags_add(&result->tags, s.trace, TINE_TAG_DATA_OBJECT, s.objects.items, NULL);
        tine_tags_add(&result->tags, s.trace, TINE_TAG_DATA_SOURCE, s.sources.items, NULL);
    }
    TINE_RELEASE(&s.blocks);
    TINE_RELEASE(&s.objects);
    TINE_RELEASE(&s.sources);
    TINE_RELEASE(&s.offsets);
    tine_map_release(&s.named);
    return s.data;
}

void tine_data_free(tine_data *data)
{
    if (!data)
        return;
    TINE_RELEASE(&data->objects);
    TINE_RELEASE(&data->lines);
    TINE_RELEASE(&data->heap.in_use);
    tine_strings_release(&data->names);
    free(data);
}

static size_t measure_of(const tine_data *data, tine_event_id event)
{
    for (size_t i = 0; event.index && i < TINE_DATA_MEASURES; i++)
        if (data->events[i].index == event.index)
            return i;
    return TINE_DATA_MEASURES;
}

bool tine_data_has_event(const tine_data *data, tine_event_id event)
{
    return measure_of(data, event) < TINE_DATA_MEASURES;
}

bool tine_data_is_heap_event(const tine_data *data, tine_event_id event)
{
    return measure_of(data, event) <= TINE_DATA_ALLOCATIONS;
}

void tine_data_caveats(const tine_data *data, tine_text_list *to)
{
    if (data->has_estimates)
        TINE_PUSH(to, tine_copy("CPU time by memory object is an estimate: each sample is charged "
                                "to the data of the instruction just before it"));
    if (data->heap.is_sampled)
        TINE_PUSH(to, tine_format("the figures of stacks that allocate thousands of times are "
                                  "estimated from a sample%s",
                                  data->heap.is_counted ? "; the totals are counted"
                                                        : ", and so are the totals"));
}

const tine_data_object *tine_data_object_at(const tine_query *query, const tine_point *point)
{
    return &tine_query_result(query)
                ->data->objects.items[tine_tag_value(query, point, TINE_TAG_DATA_OBJECT)];
}

uint64_t tine_data_weight(const tine_table *table, const tine_sum *sums, tine_event_id event)
{
    for (size_t i = 0; event.index && i < table->measures.count; i++)
        if (table->measures.items[i].event.index == event.index)
            return sums[i].weight;
    return 0;
}

size_t tine_data_top_row(const tine_query *query, const tine_table *table, tine_event_id event)
{
    size_t top = SIZE_MAX;
    uint64_t most = 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        uint64_t weight = tine_data_weight(table, tine_table_sums(table, row), event);
        if (weight > most &&
            tine_data_object_at(query, &table->rows.items[row])->kind > TINE_DATA_KERNEL) {
            most = weight;
            top = row;
        }
    }
    return top;
}

tine_event_id tine_data_page_faults(const tine_result *result)
{
    TINE_EACH (event, &result->events)
        if (tine_text_starts_with(result->trace->events.items[event->index].name, "page-faults"))
            return *event;
    return (tine_event_id){0};
}

const char *tine_data_kind_name(enum tine_data_kind kind)
{
    static const char *const names[TINE_DATA_KINDS] = {"",      "",     "",       "Global",
                                                       "Stack", "Heap", "Mapping"};
    return names[kind];
}

tine_size_text tine_size_for_people(uint64_t bytes)
{
    static const char units[] = "KMGTPE";
    tine_size_text size;
    size_t unit = 0;
    double value = (double)bytes / 1000;
    for (; value >= 999.95; unit++)
        value /= 1000;
    if (bytes < 1000)
        snprintf(size.text, sizeof size.text, "%" PRIu64 " B", bytes);
    else
        snprintf(size.text, sizeof size.text, "%.1f %cB", value, units[unit]);
    return size;
}
