#include "collect/record/go_switch.h"

#include "collect/record/live_stack.h"
#include "unwind/calls.h"

// Before Go 1.21 the function that switches has no frame, so the chain skips its caller. That is
// the function which the next address in the chain called. A goroutine's first function was never
// called, but it stays where it is, so the live stack shows it.
static const tine_site *find_skipped_caller(const tine_walk *walk, tine_sites *sites, uint64_t next,
                                            tine_buffer *buffer)
{
    const tine_known_site *switcher = (const tine_known_site *)walk->site;
    const tine_site *outer = sites->source.find(&sites->source, next, true);
    if (!outer || ((const tine_known_site *)outer)->module != switcher->module)
        return NULL;
    uint64_t bias = walk->registers.value[walk->isa->pc] - switcher->address;
    uint64_t site =
        tine_calls_find_between(switcher->module->code, next - bias, switcher->function);
    if (site)
        return sites->source.find(&sites->source, site + bias, true);

    tine_walk live = *walk;
    TINE_AUTO_VEC tine_site_list tail = {0};
    if (sites->is_live)
        tine_live_stack_walk(&live, sites, buffer, &tail);
    return tail.count >= 2 && tail.items[1] == outer ? tail.items[0] : NULL;
}

bool tine_go_switch_cross(const tine_walk *walk, tine_sites *sites, const uint64_t *chain,
                          size_t depth, tine_buffer *buffer, tine_site_list *found)
{
    size_t next = 0, before = found->count;
    while (next < depth && chain[next++] != walk->registers.value[walk->isa->pc])
        continue;
    // A frame that recurs could be any of its places in the chain.
    for (size_t i = 0; i + 1 < before; i++)
        if (found->items[i] == walk->site)
            return false;
    if (walk->site->rule->kind != TINE_RULE_GO || !walk->is_return || next == depth)
        return false;

    const tine_site *site = walk->site;
    if (site->rule->cfa_offset == walk->isa->word_size &&
        (site = find_skipped_caller(walk, sites, chain[next], buffer)))
        TINE_PUSH(found, site);
    while (site && site->rule->kind != TINE_RULE_ENTRY && next < depth &&
           (site = sites->source.find(&sites->source, chain[next++], true)))
        TINE_PUSH(found, site);
    if (site && site->rule->kind == TINE_RULE_ENTRY)
        return true;
    found->count = before;
    return false;
}
