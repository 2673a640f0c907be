#include "collect/record/live_stack.h"

// Reads start small, as most stacks end soon, and grow.
enum {
    FIRST_READ = 16 << 10,
    LARGEST_READ = 128 << 10,
    REACH_BACK = 512
};

static bool holds_last_frame(const tine_walk *walk, const tine_window *window)
{
    uint64_t held;
    return !tine_window_word(window, walk->return_slot, walk->isa->word_size, &held) ||
           (held & walk->isa->address_mask) == walk->registers.value[walk->isa->pc];
}

// One step reads several slots, all of which have to be in one window.
static uint64_t start_of_read(const tine_walk *walk)
{
    uint64_t lowest = walk->return_slot ? walk->return_slot : walk->registers.value[walk->isa->sp];
    if (walk->wanted - lowest < FIRST_READ / 2)
        return lowest;
    return walk->wanted > lowest && walk->site->rule->kind == TINE_RULE_TABLE
               ? walk->wanted - REACH_BACK
               : walk->wanted;
}

enum tine_walk_status tine_live_stack_walk(tine_walk *walk, tine_sites *sites, tine_buffer *buffer,
                                           tine_site_list *found)
{
    enum {
        MOST_IDLE_READS = 3
    };
    enum tine_walk_status status = TINE_WALK_NEEDS_MEMORY;
    TINE_RESERVE(buffer, LARGEST_READ);
    size_t size = FIRST_READ;
    for (size_t idle = 0; status == TINE_WALK_NEEDS_MEMORY && idle < MOST_IDLE_READS;
         size = TINE_MIN(size * 4, (size_t)LARGEST_READ)) {
        tine_window window = {start_of_read(walk), {buffer->items, 0}};
        window.bytes.size =
            tine_proc_read_memory(sites->thread->life.number, window.address, buffer->items, size);
        if (!window.bytes.size)
            break;
        if (!holds_last_frame(walk, &window))
            return TINE_WALK_BAD_FRAME;
        size_t before = found->count;
        status = tine_walk_run(walk, &window, &sites->source, found);
        idle = found->count == before ? idle + 1 : 0;
    }
    // A frame pointer that leads nowhere was no frame pointer.
    return status == TINE_WALK_NEEDS_MEMORY && walk->site->rule->kind == TINE_RULE_FRAME_POINTER
               ? TINE_WALK_NO_RULE
               : status;
}

enum tine_stack_quality tine_quality_of_walk(enum tine_walk_status status)
{
    switch (status) {
    case TINE_WALK_AT_ENTRY:
        return TINE_STACK_EXACT;
    case TINE_WALK_NEEDS_MEMORY:
        return TINE_STACK_TOO_LARGE;
    case TINE_WALK_NO_RULE:
        return TINE_STACK_NO_RULE;
    case TINE_WALK_TOO_DEEP:
        return TINE_STACK_TOO_DEEP;
    default:
        return TINE_STACK_BAD_FRAME;
    }
}
