// What the processor's samples of loads and stores say: levels, latency and contended lines.
#include "profile/data_parts.h"
#include "profile/table.h"

#include <inttypes.h>

enum {
    LINE_SIZE = 64,
    MOST_LINES = 1 << 16, // The least contended of any more go without a name.
};

static bool has_source(const tine_data_surveyor *s, const tine_sample_access *each)
{
    uint64_t source = each->access.source;
    return each->sample < s->offsets.count &&
           (tine_data_source_is_load(source) || tine_data_source_is_store(source));
}

static uint32_t process_of(const tine_data_surveyor *s, const tine_sample_access *each)
{
    return s->trace->threads.items[s->trace->samples.thread[each->sample].index].process.index;
}

static const char *name_line(tine_data_surveyor *s, const tine_sample_access *each)
{
    const tine_data_object *object = &s->data->objects.items[s->objects.items[each->sample]];
    uint64_t within = each->access.address % LINE_SIZE, offset = s->offsets.items[each->sample];
    TINE_AUTO_BUFFER name = {0};
    tine_buffer_printf(&name, "0x%" PRIx64, each->access.address - within);
    if (object->kind > TINE_DATA_KERNEL)
        tine_buffer_printf(&name, " in %s", object->name);
    if (object->size && offset > within)
        tine_buffer_printf(&name, "+0x%" PRIx64, offset - within);
    tine_strings *names = &s->data->names;
    return tine_strings_get(names, tine_strings_intern(names, tine_buffer_string(&name)));
}

// Fills `numbers`: by line and process, one above the place in the data's `lines`.
static void find_lines(tine_data_surveyor *s, tine_map *numbers)
{
    const tine_sample_access *accesses = s->trace->memory->accesses.items;
    TINE_AUTO_MAP places = {0};
    TINE_AUTO_VEC TINE_VEC(tine_ranked) found = {0};
    for (uint32_t i = 0; i < s->trace->memory->accesses.count; i++) {
        const tine_sample_access *each = &accesses[i];
        if (!has_source(s, each) || !each->access.address ||
            !tine_data_source_is_contended(each->access.source))
            continue;
        uint32_t place = tine_map_intern(&places, each->access.address / LINE_SIZE,
                                         process_of(s, each), (uint32_t)found.count + 1);
        TINE_RESERVE(&found, 1);
        if (place > found.count)
            found.items[found.count++] = (tine_ranked){0, i};
        found.items[place - 1].weight++;
    }
    tine_rank(found.items, found.count);
    for (uint32_t i = 0; i < TINE_MIN(found.count, (size_t)MOST_LINES); i++) {
        const tine_sample_access *first = &accesses[found.items[i].index];
        TINE_PUSH(&s->data->lines,
                  (tine_cache_line){name_line(s, first), .contended = found.items[i].weight});
        tine_map_set(numbers, first->access.address / LINE_SIZE, process_of(s, first), i + 1);
    }
}

// `users` has, by line and thread, that they met; `owners`, by address and line, its first thread.
static void add_to_line(tine_data_surveyor *s, const tine_sample_access *each, uint32_t number,
                        tine_map *users, tine_map *owners)
{
    tine_cache_line *line = &s->data->lines.items[number - 1];
    uint32_t thread = s->trace->samples.thread[each->sample].index + 1;
    bool is_load = tine_data_source_is_load(each->access.source);
    line->loads += is_load;
    line->stores += tine_data_source_is_store(each->access.source);
    line->latency += is_load ? each->access.latency : 0;
    line->threads += !tine_map_get(users, number, thread);
    tine_map_set(users, number, thread, 1);
    line->is_truly_shared |=
        tine_map_intern(owners, each->access.address, number, thread) != thread;
}

static void add_measures(tine_data_surveyor *s, const tine_sample_access *each, uint32_t line)
{
    const tine_samples *samples = &s->trace->samples;
    uint32_t i = each->sample;
    uint64_t source = each->access.source;
    enum tine_data_source level = tine_data_source_of(source);
    bool is_load = tine_data_source_is_load(source);
    const uint64_t weights[TINE_DATA_MEASURES] = {
        [TINE_DATA_LOADS] = is_load,
        [TINE_DATA_STORES] = tine_data_source_is_store(source),
        [TINE_DATA_LATENCY] = is_load ? each->access.latency : 0,
        [TINE_DATA_LLC_MISSES] = level >= TINE_SOURCE_PAST_L3,
        [TINE_DATA_REMOTE] = level >= TINE_SOURCE_REMOTE_CACHE,
        [TINE_DATA_CONTENDED] = tine_data_source_is_contended(source),
    };
    tine_sample sample = {.time = samples->time[i],
                          .thread = samples->thread[i],
                          .stack = samples->stack[i],
                          .cpu = samples->cpu[i],
                          .quality = samples->quality[i]};
    s->sources.items[i] = level + TINE_SOURCES * line;
    for (enum tine_data_measure measure = TINE_DATA_LOADS; measure < TINE_DATA_MEASURES;
         measure++) {
        sample.weight = weights[measure];
        tine_data_add_sample(s, measure, sample, s->objects.items[i], s->sources.items[i]);
    }
}

void tine_data_measure_accesses(tine_data_surveyor *s)
{
    bool has_loads = false, has_stores = false, has_latency = false;
    TINE_EACH (each, &s->trace->memory->accesses) {
        if (!has_source(s, each))
            continue;
        has_loads |= tine_data_source_is_load(each->access.source);
        has_stores |= tine_data_source_is_store(each->access.source);
        has_latency |= tine_data_source_is_load(each->access.source) && each->access.latency;
    }
    if (!(s->data->has_sources = has_loads || has_stores))
        return;
    // A store does not say which level had the line.
    for (enum tine_data_measure measure = TINE_DATA_LOADS; measure < TINE_DATA_MEASURES; measure++)
        if (measure == TINE_DATA_STORES    ? has_stores
            : measure == TINE_DATA_LATENCY ? has_latency
                                           : has_loads)
            tine_data_add_event(s, measure);

    TINE_AUTO_MAP numbers = {0};
    TINE_AUTO_MAP users = {0};
    TINE_AUTO_MAP owners = {0};
    find_lines(s, &numbers);
    TINE_EACH (each, &s->trace->memory->accesses) {
        if (!has_source(s, each))
            continue;
        uint32_t line =
            tine_map_get(&numbers, each->access.address / LINE_SIZE, process_of(s, each));
        if (line)
            add_to_line(s, each, line, &users, &owners);
        add_measures(s, each, line);
    }
}
