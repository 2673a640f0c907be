#include "profile/extents.h"

#include "base/map.h"
#include "base/os/clock.h"

enum {
    MOST_GENERATIONS = 4
};

static tine_extent_life extent_of(const tine_area *area)
{
    return (tine_extent_life){area->start, area->start + area->size, area->time, UINT64_MAX, area};
}

void tine_extents_of_blocks(const tine_trace *trace, tine_extent_lives *to)
{
    TINE_AUTO_MAP live = {0};
    TINE_EACH (area, &trace->memory->areas) {
        if (area->kind != TINE_AREA_BLOCK && area->kind != TINE_AREA_FREED)
            continue;
        uint32_t old = tine_map_get(&live, area->start, area->process.index);
        if (old)
            to->items[old - 1].died = TINE_MAX(area->time, to->items[old - 1].born);
        if (area->kind == TINE_AREA_BLOCK) {
            TINE_PUSH(to, extent_of(area));
            tine_map_set(&live, area->start, area->process.index, (uint32_t)to->count);
        } else if (old) {
            tine_map_remove(&live, area->start, area->process.index);
        }
    }
}

// The kernel joins a new anonymous mapping to its neighbours, and reports the whole. Only the part
// that is new is a new object.
void tine_extents_of_mappings(const tine_trace *trace, tine_extent_lives *to)
{
    TINE_AUTO_MAP by_start = {0};
    TINE_AUTO_MAP by_end = {0};
    const tine_area *areas = trace->memory->areas.items;
    for (uint32_t i = 0; i < trace->memory->areas.count; i++) {
        if (areas[i].kind != TINE_AREA_MAPPING)
            continue;
        tine_extent_life extent = extent_of(&areas[i]);
        uint32_t process = areas[i].process.index;
        uint32_t below = tine_map_get(&by_start, extent.start, process),
                 above = tine_map_get(&by_end, extent.end, process);
        tine_map_set(&by_start, extent.start, process, i + 1);
        tine_map_set(&by_end, extent.end, process, i + 1);
        if (strcmp(areas[i].name, "//anon") == 0) {
            if (above && strcmp(areas[above - 1].name, "//anon") == 0)
                extent.end = areas[above - 1].start;
            if (below && strcmp(areas[below - 1].name, "//anon") == 0)
                extent.start = areas[below - 1].start + areas[below - 1].size;
        }
        if (extent.start < extent.end)
            TINE_PUSH(to, extent);
    }
}

// A probe or an extent, to be put in order.
typedef struct {
    uint64_t key;
    uint32_t process, index;
} entry;
typedef TINE_VEC(entry) entries;

static int by_place(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->process != b->process ? TINE_ORDER(a->process, b->process)
                                    : TINE_ORDER(a->key, b->key);
}

static int by_time(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->key != b->key ? TINE_ORDER(a->key, b->key) : TINE_ORDER(a->index, b->index);
}

static size_t first_from(const entries *places, uint32_t process, uint64_t address)
{
    return TINE_BISECT(at, 0, places->count,
                       by_place(&places->items[at], &(entry){address, process, 0}) < 0);
}

// `tree` is a segment tree over `places`. Each node has the turn of the last extent that covered
// it.
static void cover(uint32_t *tree, const entries *places, const tine_extent_life *extent,
                  uint32_t turn)
{
    uint32_t process = extent->area->process.index;
    for (size_t low = places->count + first_from(places, process, extent->start),
                high = places->count + first_from(places, process, extent->end);
         low < high; low /= 2, high /= 2) {
        if (low % 2)
            tree[low++] = turn;
        if (high % 2)
            tree[--high] = turn;
    }
}

// A sample's time is cut to the microsecond, so the extents' are too.
static void sweep(const tine_extent_lives *extents, const entries *births, tine_probe *probes,
                  entries *asked)
{
    TINE_AUTO_VEC entries places = {0};
    TINE_EACH (each, asked)
        TINE_PUSH(&places, (entry){probes[each->index].address, each->process, each->index});
    TINE_SORT(&places, by_place);
    TINE_SORT(asked, by_time);
    TINE_AUTO_FREE uint32_t *tree = tine_alloc(2 * places.count, sizeof *tree);
    uint32_t turns = 0;
    TINE_EACH (each, asked) {
        for (; turns < births->count &&
               births->items[turns].key / TINE_MICROSECOND <= each->key / TINE_MICROSECOND;
             turns++)
            cover(tree, &places, &extents->items[births->items[turns].index], turns + 1);
        tine_probe *probe = &probes[each->index];
        uint32_t last = 0;
        for (size_t node = places.count + first_from(&places, each->process, probe->address); node;
             node /= 2)
            last = TINE_MAX(last, tree[node]);
        if (last && extents->items[births->items[last - 1].index].died >= each->key)
            probe->found = births->items[last - 1].index + 1;
    }
}

void tine_extents_locate(const tine_trace *trace, const tine_extent_lives *extents,
                         tine_probe *probes, size_t count)
{
    TINE_AUTO_VEC entries births = {0};
    TINE_AUTO_VEC entries asked = {0};
    for (uint32_t i = 0; i < extents->count; i++)
        TINE_PUSH(&births, (entry){extents->items[i].born, 0, i});
    TINE_SORT(&births, by_time);
    for (uint32_t i = 0; i < count; i++) {
        probes[i].found = 0;
        TINE_PUSH(&asked, (entry){probes[i].time, probes[i].process.index, i});
    }
    TINE_AUTO_FREE uint64_t *forks = tine_alloc(trace->processes.count, sizeof *forks);
    TINE_EACH (area, &trace->memory->areas)
        if (area->kind == TINE_AREA_INHERITED)
            forks[area->process.index] = area->time + 1;

    for (size_t round = 0; round < MOST_GENERATIONS && asked.count && births.count; round++) {
        sweep(extents, &births, probes, &asked);
        size_t kept = 0;
        TINE_EACH (each, &asked)
            if (!probes[each->index].found && forks[each->process])
                asked.items[kept++] =
                    (entry){forks[each->process] - 1,
                            trace->processes.items[each->process].parent.index, each->index};
        asked.count = kept;
    }
}
