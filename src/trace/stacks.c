#include "trace/stacks.h"

static uint32_t *probe(const tine_stacks *stacks, tine_stack_node node)
{
    size_t mask = stacks->capacity - 1;
    for (size_t i = tine_hash_pair(node.caller.index, node.frame.index) & mask;;
         i = (i + 1) & mask) {
        uint32_t *slot = &stacks->slots[i];
        if (!*slot || memcmp(&stacks->nodes.items[*slot - 1], &node, sizeof node) == 0)
            return slot;
    }
}

static void grow(tine_stacks *stacks)
{
    free(stacks->slots);
    stacks->capacity = stacks->capacity ? stacks->capacity * 2 : 1024;
    stacks->slots = tine_alloc(stacks->capacity, sizeof *stacks->slots);
    size_t mask = stacks->capacity - 1;
    for (size_t i = 0; i < stacks->nodes.count; i++) {
        tine_stack_node node = stacks->nodes.items[i];
        if (node.caller.index == stacks->forgotten + i)
            continue;
        size_t slot = tine_hash_pair(node.caller.index, node.frame.index) & mask;
        while (stacks->slots[slot])
            slot = (slot + 1) & mask;
        stacks->slots[slot] = (uint32_t)i + 1;
    }
}

tine_stack_id tine_stacks_intern(tine_stacks *stacks, tine_stack_id caller, tine_frame_id frame)
{
    tine_stack_node node = {caller, frame};
    uint32_t next = caller.index - stacks->forgotten; // Far past the end for a forgotten caller.
    if (next == stacks->nodes.count)
        TINE_PUSH(&stacks->nodes, node);
    if (next < stacks->nodes.count && memcmp(&stacks->nodes.items[next], &node, sizeof node) == 0)
        return (tine_stack_id){caller.index + 1};
    if (stacks->hashed * 3 >= stacks->capacity)
        grow(stacks);
    uint32_t *slot = probe(stacks, node);
    if (!*slot) {
        TINE_PUSH(&stacks->nodes, node);
        *slot = (uint32_t)stacks->nodes.count;
        stacks->hashed++;
    }
    return (tine_stack_id){stacks->forgotten + *slot};
}

tine_stack_id tine_stacks_add(tine_stacks *stacks, const tine_frame_id *leaf_first, size_t depth,
                              tine_stack_hint *hint)
{
    tine_stack_id stack = {0};
    if (hint) {
        size_t shared = 0;
        if (hint->count && hint->items[0].index <= stacks->forgotten)
            hint->count = 0;
        while (shared < hint->count && depth > 0 &&
               tine_stacks_get(stacks, hint->items[shared]).frame.index ==
                   leaf_first[depth - 1].index) {
            stack = hint->items[shared++];
            depth--;
        }
        hint->count = shared;
    }
    while (depth > 0) {
        stack = tine_stacks_intern(stacks, stack, leaf_first[--depth]);
        if (hint)
            TINE_PUSH(hint, stack);
    }
    return stack;
}

void tine_stacks_forget(tine_stacks *stacks)
{
    uint32_t forgotten = stacks->forgotten + (uint32_t)stacks->nodes.count;
    tine_stacks_release(stacks);
    stacks->forgotten = forgotten;
}

void tine_stacks_release(tine_stacks *stacks)
{
    TINE_RELEASE(&stacks->nodes);
    free(stacks->slots);
    *stacks = (tine_stacks){0};
}
