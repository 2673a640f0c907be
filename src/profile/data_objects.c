// Says which object each sample's address was in: a variable, a stack, a block or a mapping.
#include "base/text.h"
#include "profile/data_parts.h"
#include "profile/variables.h"

#include <inttypes.h>

typedef struct {
    tine_data_surveyor *s;
    tine_map variables; // By start and module's name: the object.
    tine_arena arena;
    // The accesses that only the trace's areas can place, and their samples.
    TINE_VEC(tine_probe) probes;
    TINE_VEC(uint32_t) samples;
} placer;

#define FORMAT(...) tine_arena_format(&p->arena, __VA_ARGS__)

static uint32_t add_stack(const placer *p)
{
    return tine_data_add_object(p->s, (tine_data_object){TINE_DATA_STACK, .name = "[stack]"});
}

static uint32_t place_in_module(placer *p, const tine_access *access, uint64_t *offset)
{
    tine_data_surveyor *s = p->s;
    uint64_t address = access->address - access->module_base;
    const tine_variable *variable = tine_symbols_variable(s->symbols, access->module, address);
    const char *module = tine_module_name(&s->trace->modules.items[access->module.index]);
    uint32_t home = tine_strings_intern(&s->data->names, module).index;
    uint64_t start = variable ? variable->start : UINT64_MAX;
    *offset = variable ? address - start : address;
    uint32_t known = tine_map_get(&p->variables, start, home);
    if (known)
        return known;
    tine_data_object object = {TINE_DATA_GLOBAL, .size = variable ? variable->size : 0};
    object.name = variable ? variable->name : FORMAT("[data of %s]", module);
    // Two files may each have a static variable of one name.
    if (tine_map_get(&s->named, tine_strings_intern(&s->data->names, object.name).index, 0))
        object.name = FORMAT("%s (%s 0x%" PRIx64 ")", object.name, module, start);
    known = tine_data_add_object(s, object);
    tine_map_set(&p->variables, start, home, known);
    return known;
}

static void place(placer *p, const tine_access *access, uint32_t sample)
{
    tine_data_surveyor *s = p->s;
    uint32_t *object = &s->objects.items[sample];
    bool is_other_operation = access->source && !tine_data_source_is_load(access->source) &&
                              !tine_data_source_is_store(access->source);
    s->data->has_accesses = true;
    s->data->has_estimates |= access->kind != TINE_ACCESS_MEASURED;
    s->offsets.items[sample] = access->address;
    if (access->kind == TINE_ACCESS_NO_MEMORY || (!access->address && is_other_operation)) {
        *object = TINE_DATA_NONE;
    } else if (access->kind == TINE_ACCESS_KERNEL ||
               (access->kind == TINE_ACCESS_MEASURED && access->address >> 63)) {
        *object = TINE_DATA_KERNEL;
    } else if (access->is_on_stack) {
        *object = add_stack(p);
    } else if (access->module.index) {
        *object = place_in_module(p, access, &s->offsets.items[sample]);
    } else if (access->address) {
        const tine_samples *samples = &s->trace->samples;
        tine_process_id process = s->trace->threads.items[samples->thread[sample].index].process;
        TINE_PUSH(&p->probes, (tine_probe){access->address, samples->time[sample], process, 0});
        TINE_PUSH(&p->samples, sample);
    }
}

static uint32_t add_mapping(placer *p, const tine_extent_life *extent)
{
    const char *path = extent->area->name;
    if (strcmp(path, "[stack]") == 0)
        return add_stack(p);
    bool is_anonymous = !*path || strcmp(path, "//anon") == 0;
    tine_data_object object = {TINE_DATA_MAPPING, .size = extent->end - extent->start,
                               .may_be_heap = is_anonymous || strcmp(path, "[heap]") == 0};
    object.name =
        is_anonymous ? FORMAT("anonymous 0x%" PRIx64, extent->start) : tine_text_base_name(path);
    return tine_data_add_object(p->s, object);
}

static void place_in_mappings(placer *p)
{
    TINE_AUTO_VEC tine_extent_lives mappings = {0};
    tine_extents_of_mappings(p->s->trace, &mappings);
    tine_extents_locate(p->s->trace, &mappings, p->probes.items, p->probes.count);
    TINE_AUTO_FREE uint32_t *objects = tine_alloc(mappings.count, sizeof *objects);
    for (size_t i = 0; i < p->probes.count; i++) {
        uint32_t found = p->probes.items[i].found, sample = p->samples.items[i];
        if (!found--)
            continue;
        if (!objects[found])
            objects[found] = add_mapping(p, &mappings.items[found]);
        p->s->objects.items[sample] = objects[found];
        p->s->offsets.items[sample] -= mappings.items[found].start;
    }
}

// Leaves the probes that are in no block.
static void place_in_blocks(placer *p)
{
    tine_data_surveyor *s = p->s;
    tine_extents_locate(s->trace, &s->blocks, p->probes.items, p->probes.count);
    TINE_AUTO_FREE bool *is_touched = tine_alloc(s->blocks.count + 1, sizeof *is_touched);
    TINE_EACH (probe, &p->probes)
        is_touched[probe->found] = true;
    TINE_AUTO_FREE uint32_t *objects = tine_data_name_blocks(s, is_touched + 1);
    size_t kept = 0;
    for (size_t i = 0; i < p->probes.count; i++) {
        uint32_t found = p->probes.items[i].found, sample = p->samples.items[i];
        if (found && objects[found - 1]) {
            s->objects.items[sample] = objects[found - 1];
            s->offsets.items[sample] -= s->blocks.items[found - 1].start;
        } else {
            p->probes.items[kept] = p->probes.items[i];
            p->samples.items[kept++] = sample;
        }
    }
    p->probes.count = p->samples.count = kept;
}

void tine_data_place_accesses(tine_data_surveyor *s)
{
    placer p = {.s = s};
    TINE_EACH (each, &s->trace->memory->accesses)
        if (each->sample < s->offsets.count)
            place(&p, &each->access, each->sample);
    if (p.probes.count) {
        place_in_blocks(&p);
        place_in_mappings(&p);
    }
    tine_map_release(&p.variables);
    tine_arena_release(&p.arena);
    TINE_RELEASE(&p.probes);
    TINE_RELEASE(&p.samples);
}
