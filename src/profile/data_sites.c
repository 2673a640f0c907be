// Names blocks by the program's calls that allocated them: the innermost, and as many of its
// callers as it takes to tell it from other blocks. So a wrapper of malloc does not make all of
// them one.
#include "base/text.h"
#include "profile/data_parts.h"
#include "profile/query.h"

#include <inttypes.h>

enum {
    LONGEST_CHAIN = 4,
    DEEPEST_SEARCH = 64, // Frames.
};

// The chains form a tree, from the innermost call outward. Item 0 is the empty one.
typedef struct {
    uint32_t inner;
    const tine_location *location;
    uint32_t uses;  // Chains that allocated, and are this one or go on from it.
    uint32_t twins; // Distinct calls whose chain is this one.
} chain;

// Two calls on one line have one chain.
typedef struct {
    uint32_t chain, twin;
    uint32_t object; // 0 until it is named.
} site;

typedef struct {
    tine_data_surveyor *s;
    TINE_VEC(chain) chains;
    TINE_VEC(site) sites;
    tine_map places, links, calls;
    uint32_t *site_of_stack; // One above.
} namer;

static const tine_function *function_of(const tine_data_surveyor *s, const tine_location *location)
{
    return &s->symbols->functions.items[location->function.index];
}

tine_stack_id tine_data_caller_of_allocator(const tine_data_surveyor *s, tine_stack_id stack)
{
    enum {
        MOST_LAYERS = 4
    };
    for (size_t i = 0; i < MOST_LAYERS; i++) {
        tine_stack_node node = s->trace->stacks.items[stack.index];
        tine_frame_symbols frame = s->symbols->frames.items[node.frame.index];
        const tine_location *outer = &s->symbols->locations.items[frame.first + frame.count - 1];
        if (!node.caller.index ||
            !tine_text_starts_with(function_of(s, outer)->name, "operator new"))
            break;
        stack = node.caller;
    }
    return stack;
}

static uint32_t extend(namer *n, uint32_t inner, const tine_location *location)
{
    uint32_t place = tine_map_intern(&n->places, location->function.index, location->line,
                                     (uint32_t)n->places.count + 1);
    uint32_t id = tine_map_intern(&n->links, inner, place, (uint32_t)n->chains.count);
    if (id == n->chains.count)
        TINE_PUSH(&n->chains, (chain){inner, .location = location});
    return id;
}

static uint32_t find_site(namer *n, tine_stack_id stack, bool tells_twins)
{
    const tine_trace *trace = n->s->trace;
    const tine_symbols *symbols = n->s->symbols;
    uint32_t id = 0, last_frame = 0, length = 0;
    tine_stack_id at = stack;
    for (size_t i = 0; at.index && i < DEEPEST_SEARCH && length < LONGEST_CHAIN; i++) {
        tine_stack_node node = trace->stacks.items[at.index];
        tine_frame_symbols frame = symbols->frames.items[node.frame.index];
        tine_module_id module = trace->frames.items[node.frame.index].module;
        at = node.caller;
        // The outermost frame is the entry point, which is nobody's choice.
        if (!at.index || tine_module_is_system(&trace->modules.items[module.index]))
            continue;
        for (uint32_t j = 0; j < frame.count && length < LONGEST_CHAIN; j++) {
            const tine_location *location = &symbols->locations.items[frame.first + j];
            if (tine_function_is_of_language(function_of(n->s, location)))
                continue;
            id = extend(n, id, location);
            last_frame = node.frame.index;
            length++;
        }
    }
    if (!id) {
        tine_frame_id leaf = trace->stacks.items[stack.index].frame;
        id = extend(n, 0, &symbols->locations.items[symbols->frames.items[leaf.index].first]);
    }
    uint32_t found =
        tine_map_intern(&n->calls, id, tells_twins ? last_frame : 0, (uint32_t)n->sites.count + 1);
    if (found <= n->sites.count)
        return found;
    TINE_PUSH(&n->sites, (site){id, .twin = n->chains.items[id].twins++});
    for (uint32_t link = n->chains.items[id].twins == 1 ? id : 0; link;
         link = n->chains.items[link].inner)
        n->chains.items[link].uses++;
    return found;
}

static void put_chain(const namer *n, uint32_t id, tine_buffer *to)
{
    const chain *links[LONGEST_CHAIN];
    size_t count = 0;
    for (; id; id = n->chains.items[id].inner)
        links[count++] = &n->chains.items[id];
    while (count-- > 0) {
        const tine_location *location = links[count]->location;
        tine_buffer_puts(to, to->count ? " < " : "");
        if (location->line)
            tine_buffer_printf(to, "%s:%" PRIu32, tine_text_base_name(location->file),
                               location->line);
        else
            tine_buffer_printf(to, "%s()", function_of(n->s, location)->name);
        if (links[count]->uses == 1)
            break;
    }
}

static uint32_t name_site(namer *n, site *each, uint64_t size)
{
    tine_data_object *objects = n->s->data->objects.items;
    if (each->object) {
        objects[each->object].size = TINE_MAX(objects[each->object].size, size);
        return each->object;
    }
    TINE_AUTO_BUFFER name = {0};
    put_chain(n, each->chain, &name);
    if (n->chains.items[each->chain].twins > 1)
        tine_buffer_printf(&name, " #%" PRIu32, each->twin + 1);
    const chain *innermost = &n->chains.items[each->chain];
    while (innermost->inner)
        innermost = &n->chains.items[innermost->inner];
    tine_data_object object = {TINE_DATA_HEAP, tine_buffer_string(&name), size,
                               .function = function_of(n->s, innermost->location)->name};
    return each->object = tine_data_add_object(n->s, object);
}

uint32_t *tine_data_name_blocks(tine_data_surveyor *s, const bool *is_wanted)
{
    namer n = {s, .site_of_stack = tine_alloc(s->trace->stacks.count, sizeof *n.site_of_stack)};
    TINE_EXTEND(&n.chains, 1);
    // Arrays that are allocated on one line are used apart, but a loop that was unrolled is one.
    bool tells_twins = is_wanted;
    TINE_EACH (block, &s->blocks) {
        uint32_t *known = &n.site_of_stack[block->area->stack.index];
        if (!*known && block->area->stack.index)
            *known = find_site(&n, block->area->stack, tells_twins);
    }
    uint32_t *objects = tine_alloc(s->blocks.count, sizeof *objects);
    for (size_t i = 0; i < s->blocks.count; i++) {
        const tine_area *area = s->blocks.items[i].area;
        uint32_t known = n.site_of_stack[area->stack.index];
        if (known && (!is_wanted || is_wanted[i]))
            objects[i] = name_site(&n, &n.sites.items[known - 1], area->size);
    }
    TINE_RELEASE(&n.chains);
    TINE_RELEASE(&n.sites);
    tine_map_release(&n.places);
    tine_map_release(&n.links);
    tine_map_release(&n.calls);
    free(n.site_of_stack);
    return objects;
}
