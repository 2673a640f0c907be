#include "collect/record/space.h"

// The first region that ends past `address`.
static size_t first_past(const tine_region_list *regions, uint64_t address)
{
    return TINE_BISECT(at, 0, regions->count, regions->items[at].end <= address);
}

static bool already_holds(const tine_region *old, const tine_region *region)
{
    return old->module == region->module && old->start <= region->start &&
           old->end >= region->end && old->start - old->offset == region->start - region->offset;
}

void tine_space_map(tine_space *space, tine_region region)
{
    tine_region_list *present = &space->present;
    size_t first = first_past(present, region.start), last = first;
    if (region.start >= region.end ||
        (first < present->count && already_holds(&present->items[first], &region)))
        return;
    for (; last < present->count && present->items[last].start < region.end; last++) {
        TINE_PUSH(&space->replaced, present->items[last]);
        space->replaced.items[space->replaced.count - 1].died = region.born;
    }

    tine_region pieces[3];
    size_t count = 0;
    if (first < last && present->items[first].start < region.start) {
        pieces[count] = present->items[first];
        pieces[count++].end = region.start;
    }
    pieces[count++] = region;
    if (first < last && present->items[last - 1].end > region.end) {
        pieces[count] = present->items[last - 1];
        pieces[count].offset += region.end - pieces[count].start;
        pieces[count++].start = region.end;
    }
    TINE_RESERVE(present, count);
    memmove(present->items + first + count, present->items + last,
            (present->count - last) * sizeof region);
    memcpy(present->items + first, pieces, count * sizeof region);
    present->count += count - (last - first);
}

const tine_region *tine_space_find(const tine_space *space, uint64_t address, uint64_t time)
{
    size_t index = first_past(&space->present, address);
    if (index == space->present.count || space->present.items[index].start > address)
        return NULL;
    if (space->present.items[index].born <= time)
        return &space->present.items[index];
    for (size_t i = space->replaced.count; i-- > 0;) {
        const tine_region *old = &space->replaced.items[i];
        if (old->start <= address && address < old->end && old->born <= time && time < old->died)
            return old;
    }
    return NULL;
}

tine_space tine_space_copy(const tine_space *space)
{
    tine_space copy = {0};
    TINE_RESERVE(&copy.present, space->present.count);
    TINE_EACH (region, &space->present)
        TINE_PUSH(&copy.present, *region);
    return copy;
}

void tine_space_forget(tine_space *space, uint64_t before)
{
    size_t kept = 0;
    TINE_EACH (old, &space->replaced)
        if (old->died >= before)
            space->replaced.items[kept++] = *old;
    space->replaced.count = kept;
}

void tine_space_release(tine_space *space)
{
    TINE_RELEASE(&space->present);
    TINE_RELEASE(&space->replaced);
}
