// Matches frames to the names that the trace itself gives.
#include "profile/symbols_table.h"

typedef struct {
    uint32_t module, frame;
    uint64_t offset;
    size_t next; // Its own index until it has a name, then that of a later site.
} site;

static int by_place(const void *left, const void *right)
{
    const site *a = left, *b = right;
    return a->module != b->module ? TINE_ORDER(a->module, b->module)
                                  : TINE_ORDER(a->offset, b->offset);
}

static size_t first_at(const site *sites, size_t count, const site *key)
{
    return TINE_BISECT(at, 0, count, by_place(&sites[at], key) < 0);
}

// Shortens the paths that it follows, so names that overlap cost no more than others.
static size_t next_unnamed(site *sites, size_t index)
{
    while (sites[index].next != index)
        index = sites[index].next = sites[sites[index].next].next;
    return index;
}

uint32_t *tine_match_given_names(const tine_trace *trace)
{
    size_t count = trace->frames.count;
    uint32_t *matches = tine_alloc(count, sizeof *matches);
    if (!trace->names.count)
        return matches;
    TINE_AUTO_FREE site *sites = tine_alloc(count + 1, sizeof *sites);
    for (uint32_t i = 0; i < count; i++) {
        const tine_frame *frame = &trace->frames.items[i];
        sites[i] = (site){frame->module.index, i, tine_frame_site(frame), 0};
    }
    qsort(sites, count, sizeof *sites, by_place);
    for (size_t i = 0; i <= count; i++)
        sites[i].next = i;

    for (size_t number = trace->names.count; number > 0; number--) {
        const tine_given_name *name = &trace->names.items[number - 1];
        site key = {.module = name->module.index, .offset = name->offset};
        for (size_t i = next_unnamed(sites, first_at(sites, count, &key));
             *name->name && i < count && sites[i].module == key.module &&
             sites[i].offset - key.offset < TINE_MAX(name->size, 1);
             i = next_unnamed(sites, i)) {
            matches[sites[i].frame] = (uint32_t)number;
            sites[i].next = i + 1;
        }
    }
    for (size_t i = 0; trace->frame_names && i < count; i++)
        matches[i] = trace->frame_names[i] ? trace->frame_names[i] : matches[i];
    return matches;
}
