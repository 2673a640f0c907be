#include "collect/record/data.h"

#include "base/os/clock.h"
#include "trace/memory.h"

// An address outside every mapping may be a wrong estimate, which no reading will cure.
#define SOONEST_READING (10 * TINE_MILLISECOND)
#define LATEST_READING (250 * TINE_MILLISECOND)

enum {
    RED_ZONE = 128 // Below the stack pointer, where a leaf function keeps its variables.
};

typedef struct {
    uint64_t start, end, name; // A hash of the name.
} extent;

struct tine_data_map {
    TINE_VEC(extent) extents; // In order.
    uint64_t read_at;
};

void tine_data_map_free(tine_data_map *map)
{
    if (map)
        TINE_RELEASE(&map->extents);
    free(map);
}

void tine_data_map_one(tine_writer *writer, const tine_task_process *process, uint64_t time,
                       const tine_mapping *mapping)
{
    if (process && process->follows_data && mapping->start < mapping->end)
        tine_writer_area(writer, &(tine_area){.kind = TINE_AREA_MAPPING,
                                              .time = time,
                                              .start = mapping->start,
                                              .size = mapping->end - mapping->start,
                                              .process = process->id,
                                              .name = mapping->path});
}

static int by_extent(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const extent *each = item;
    return address < each->start ? -1 : address >= each->end;
}

static const extent *find_extent(const tine_data_map *map, uint64_t address)
{
    return map && map->extents.count ? bsearch(&address, map->extents.items, map->extents.count,
                                               sizeof(extent), by_extent)
                                     : NULL;
}

void tine_data_map_all(tine_writer *writer, tine_task_process *process, uint64_t time,
                       const char *maps)
{
    if (!process || !process->follows_data || !maps)
        return;
    tine_data_map *map = TINE_NEW(tine_data_map);
    map->read_at = time;
    TINE_AUTO_FREE char *text = tine_copy(maps);
    char *rest = text;
    for (tine_mapping mapping; tine_proc_next_any_mapping(&rest, &mapping);) {
        extent each = {mapping.start, mapping.end, 0};
        for (const char *at = mapping.path; *at; at++)
            each.name = tine_hash_pair(each.name, (uint8_t)*at);
        const extent *known = find_extent(process->data, each.start);
        if (!known || memcmp(known, &each, sizeof each) != 0)
            tine_data_map_one(writer, process, time, &mapping);
        TINE_PUSH(&map->extents, each);
    }
    tine_data_map_free(process->data);
    process->data = map;
}

bool tine_data_map_is_stale(const tine_task_process *process, const tine_access *access,
                            uint64_t time)
{
    if (!access->address || access->module.index || access->is_on_stack)
        return false;
    const tine_data_map *map = process->data;
    return !map || time > map->read_at + (find_extent(map, access->address) ? LATEST_READING
                                                                            : SOONEST_READING);
}

static bool place_in(const tine_sites *sites, const tine_region *region, tine_access *access)
{
    tine_code_module *module = region->module;
    uint64_t link_address;
    if (!module->elf || module->record.kind != TINE_MODULE_FILE || region->born > sites->time ||
        !tine_elf_code_any_address(module->elf, region->offset, access->address - region->start,
                                   &link_address))
        return false;
    tine_modules_use(sites->modules, module, sites->isa ? sites->isa->arch : TINE_ARCH_UNKNOWN);
    access->module = module->id;
    access->module_base = access->address - link_address;
    return true;
}

// A module's data lies next to its code: most of it above, and some constants below.
void tine_data_find_module(const tine_sites *sites, tine_access *access)
{
    const tine_region_list *regions = &sites->thread->process->space.present;
    size_t above = TINE_BISECT(at, 0, regions->count, regions->items[at].start <= access->address);
    if (!access->address || (above && place_in(sites, &regions->items[above - 1], access)))
        return;
    if (above < regions->count)
        place_in(sites, &regions->items[above], access);
}

static tine_access estimate(tine_recorder *recorder, const tine_capture *capture)
{
    if (capture->kernel_depth)
        return (tine_access){.kind = TINE_ACCESS_KERNEL};
    const tine_known_site *leaf =
        recorder->found.count ? (const tine_known_site *)recorder->found.items[0] : NULL;
    tine_fde fde;
    if (!leaf || !leaf->address || !tine_code_function(leaf->module->code, leaf->address, &fde))
        return (tine_access){.kind = TINE_ACCESS_UNPLACED};
    tine_window text = tine_code_segment(leaf->module->code, leaf->address);
    const uint8_t *bytes = tine_window_at(&text, fde.start, fde.end - fde.start);
    tine_access_code code = {
        .isa = capture->isa,
        .function = {fde.start, {bytes, bytes ? fde.end - fde.start : 0}},
        .module = leaf->module->number,
        .bias = capture->registers.value[capture->isa->pc] - leaf->address,
    };
    return tine_access_estimate(&recorder->estimator, &code, &capture->registers);
}

void tine_data_find(tine_recorder *recorder, const tine_capture *capture, tine_access *access)
{
    if (!recorder->sites.thread->process->follows_data)
        return;
    if (access->kind == TINE_ACCESS_NONE)
        *access = estimate(recorder, capture);
    if (!access->address)
        return;
    uint64_t sp = capture->isa ? capture->registers.value[capture->isa->sp] : 0;
    access->is_on_stack = sp && access->address >= sp - RED_ZONE &&
                          access->address < TINE_MAX(sp, recorder->stack_top);
    if (!access->is_on_stack)
        tine_data_find_module(&recorder->sites, access);
}
