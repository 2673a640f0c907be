// Questions about a few branches of a tree whose keys are not of code. The stacks that those
// branches cannot tell apart lie in runs in the stack order, and a run needs only one bucket.
#include "profile/breakdown_state.h"

// The strand's stacks: those of self time up to `own_end`, and all up to `end`.
static tine_strand span_of(const tine_breakdown_state *s, tine_strand strand)
{
    const uint32_t *stacks = s->stacks.items;
    uint32_t first = stacks[strand.first];
    return (tine_strand){strand.stack, first,
                         strand.own_end > strand.first ? stacks[strand.own_end - 1] + 1 : first,
                         stacks[strand.end - 1] + 1};
}

// Returns for each stack the first of its run, or 0 outside all strands, for the caller to free.
static uint32_t *find_runs(const tine_breakdown *b, const tine_branch_list *branches)
{
    const tine_breakdown_state *s = b->state;
    size_t count = s->order->stacks.count;
    TINE_AUTO_FREE int32_t *opened = tine_alloc(count + 1, sizeof *opened);
    uint32_t *runs = tine_alloc(count + 1, sizeof *runs);
    TINE_EACH (index, branches) {
        const tine_branch *branch = &b->branches.items[*index];
        for (uint32_t i = 0; i < branch->strand_count; i++) {
            tine_strand strand = s->strands.items[branch->first_strand + i];
            if (strand.first == strand.end)
                continue;
            tine_strand span = span_of(s, strand);
            runs[span.first] = runs[span.own_end] = runs[span.end] = true;
            opened[span.first]++;
            opened[span.end]--;
        }
    }
    int32_t open = 0;
    for (uint32_t stack = 1; stack < count; stack++) {
        open += opened[stack];
        runs[stack] = !open ? 0 : runs[stack] ? stack : runs[stack - 1];
    }
    return runs;
}

static uint32_t owner_of(const tine_breakdown *b, uint32_t index)
{
    while (b->branches.items[index].depth > b->plan.grouping.count)
        index = b->branches.items[index].parent;
    return index;
}

// Buckets in order of their place: their owner, then their stack.
typedef struct {
    const tine_buckets *buckets;
    tine_ranked *order; // A weight is the complement of a place.
} placed;

static size_t first_at(placed all, uint32_t owner, uint32_t stack)
{
    return TINE_BISECT(at, 0, all.buckets->count,
                       ~all.order[at].weight < ((uint64_t)owner << 32 | stack));
}

static void add_span(const tine_breakdown *b, placed all, uint32_t owner, uint32_t first,
                     uint32_t end, tine_sum *to)
{
    for (size_t at = first_at(all, owner, first), last = first_at(all, owner, end); at < last; at++)
        tine_measures_add(&b->state->index, &all.buckets->items[all.order[at].index], to);
}

static void sum_branch(tine_breakdown *b, placed all, uint32_t index)
{
    const tine_breakdown_state *s = b->state;
    const tine_branch *branch = &b->branches.items[index];
    uint32_t owner = owner_of(b, index);
    for (uint32_t i = 0, covered = 0; i < branch->strand_count; i++) {
        tine_strand strand = s->strands.items[branch->first_strand + i];
        if (strand.first == strand.end)
            continue;
        tine_strand span = span_of(s, strand);
        add_span(b, all, owner, span.first, span.own_end, branch->sums);
        add_span(b, all, owner, TINE_MAX(covered, span.first), span.end,
                 branch->sums + s->index.count);
        covered = TINE_MAX(covered, span.end);
    }
}

// Returns the owner of each bucket, for the caller to free.
static uint32_t *fetch_runs(tine_breakdown *b, const tine_branch_list *owners,
                            const uint32_t *stand_ins, tine_buckets *out)
{
    b->state->stand_ins = stand_ins;
    tine_breakdown_fetch(b, owners, TINE_FETCH_RUNS, out);
    b->state->stand_ins = NULL;
    return tine_breakdown_assign(b, owners, out);
}

void tine_breakdown_sum_frames(tine_breakdown *b, const uint32_t *branches, size_t count)
{
    tine_breakdown_state *s = b->state;
    TINE_AUTO_VEC tine_branch_list wanted = {0};
    TINE_AUTO_VEC tine_branch_list owners = {0};
    for (size_t i = 0; i < count; i++) {
        tine_branch *branch = &b->branches.items[branches[i]];
        if (branch->sums || !branch->strand_count)
            continue;
        branch->sums = tine_arena_alloc(&s->arena, 2 * s->index.count, sizeof(tine_sum));
        TINE_PUSH(&wanted, branches[i]);
        TINE_PUSH(&owners, owner_of(b, branches[i]));
    }
    if (!wanted.count)
        return;
    TINE_AUTO_FREE uint32_t *runs = find_runs(b, &wanted);
    TINE_AUTO_VEC tine_buckets buckets = {0};
    TINE_AUTO_FREE uint32_t *assigned = fetch_runs(b, &owners, runs, &buckets);
    // Waits are summed without regard to the scope, so a bucket's stack may be any in its run.
    TINE_AUTO_FREE tine_ranked *order = tine_alloc(buckets.count, sizeof *order);
    for (uint32_t i = 0; i < buckets.count; i++) {
        uint32_t stack = s->order->of_path[buckets.items[i].point.path.index];
        order[i] = (tine_ranked){~((uint64_t)assigned[i] << 32 | stack), i};
    }
    tine_rank(order, buckets.count);
    TINE_EACH (index, &wanted)
        sum_branch(b, (placed){&buckets, order}, *index);
}

static void find_groups(tine_breakdown *b, const tine_branch_list *branches, const bool *is_marked,
                        bool *leads)
{
    const tine_stack_order *order = b->state->order;
    TINE_AUTO_FREE uint32_t *stand_ins = tine_alloc(order->stacks.count, sizeof *stand_ins);
    for (uint32_t stack = 1, first = 0; stack < order->stacks.count; stack++)
        if (is_marked[stack])
            stand_ins[stack] = first = first ? first : stack;
    TINE_AUTO_VEC tine_buckets buckets = {0};
    TINE_AUTO_FREE uint32_t *owners = fetch_runs(b, branches, stand_ins, &buckets);
    TINE_AUTO_FREE bool *has_any = tine_alloc(b->branches.count, sizeof *has_any);
    for (size_t i = 0; i < buckets.count; i++)
        has_any[owners[i]] |= is_marked[order->of_path[buckets.items[i].point.path.index]];
    for (size_t i = 0; i < branches->count; i++)
        leads[i] = has_any[branches->items[i]];
}

bool *tine_breakdown_lead_to(tine_breakdown *b, const tine_branch_list *branches,
                             const bool *is_marked)
{
    const tine_breakdown_state *s = b->state;
    bool *leads = tine_alloc(branches->count, sizeof *leads);
    if (b->branches.items[branches->items[0]].key) {
        find_groups(b, branches, is_marked, leads);
        return leads;
    }
    for (size_t i = 0; i < branches->count; i++) {
        const tine_branch *branch = &b->branches.items[branches->items[i]];
        const tine_strand *strands = s->strands.items + branch->first_strand;
        for (uint32_t strand = 0; strand < branch->strand_count; strand++)
            for (uint32_t at = strands[strand].first; !leads[i] && at < strands[strand].end; at++)
                leads[i] = is_marked[s->stacks.items[at]];
    }
    return leads;
}
