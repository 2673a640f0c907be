// The levels of a breakdown that are frames. A branch is a set of strands, and its children come
// from moving each strand one frame out or in.
#include "profile/breakdown_state.h"

// Puts the items in a stable order of their upper halves, which are below `limit`.
static void sort_upper_halves(uint64_t *items, size_t count, size_t limit)
{
    enum {
        BITS = 11,
        DIGITS = 1 << BITS
    };
    TINE_AUTO_FREE uint64_t *before = tine_alloc(count, sizeof *before);
    for (unsigned shift = 32; (limit - 1) >> (shift - 32); shift += BITS) {
        memcpy(before, items, count * sizeof *items);
        uint32_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(before[i] >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            items[starts[(before[i] >> shift) % DIGITS]++] = before[i];
    }
}

tine_error *tine_breakdown_seed(tine_breakdown *b, const tine_branch_list *branches)
{
    tine_breakdown_state *s = b->state;
    TINE_AUTO_VEC tine_branch_list parents = {0};
    TINE_EACH (index, branches)
        if (!b->branches.items[*index].strand_count)
            TINE_PUSH(&parents, *index);
    if (!parents.count)
        return NULL;
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_breakdown_fetch(b, &parents, TINE_FETCH_STACKS, &buckets);
    TINE_AUTO_FREE uint32_t *owners = tine_breakdown_assign(b, &parents, &buckets);
    size_t count = buckets.count;
    tine_error *err = tine_breakdown_check(s->buckets.count + count);
    if (err)
        return err;

    TINE_AUTO_FREE uint64_t *order = tine_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint64_t)s->order->of_path[buckets.items[i].point.path.index] << 32 | i;
    sort_upper_halves(order, count, s->order->stacks.count);
    if (parents.count > 1) {
        for (size_t i = 0; i < count; i++)
            order[i] = (uint64_t)owners[(uint32_t)order[i]] << 32 | (uint32_t)order[i];
        sort_upper_halves(order, count, b->branches.count);
    }
    TINE_RESERVE(&s->buckets, count);
    for (size_t i = 0; i < count; i++) {
        const tine_bucket *bucket = &buckets.items[(uint32_t)order[i]];
        tine_branch *owner = &b->branches.items[owners[(uint32_t)order[i]]];
        uint32_t at = (uint32_t)s->buckets.count++;
        if (!owner->strand_count) {
            owner->first_strand = (uint32_t)s->strands.count;
            owner->strand_count = 1;
            TINE_PUSH(&s->strands, (tine_strand){0, at, at, at});
        }
        s->strands.items[owner->first_strand].end++;
        s->buckets.items[at] = *bucket;
        TINE_PUSH(&s->stacks, s->order->of_path[bucket->point.path.index]);
        bool is_lead = bucket->point.event.index == b->plan.lead.index;
        TINE_PUSH(&s->preceding, s->preceding.items[at] + (is_lead ? bucket->sum.weight : 0));
    }
    return NULL;
}

#define COPY(to, from)                                             \
    (TINE_RESERVE(to, (from)->count), (to)->count = (from)->count, \
     memcpy((to)->items, (from)->items, (from)->count * sizeof *(from)->items))

// Without keys, all of a tree's buckets are its root's.
void tine_breakdown_copy_seed(tine_breakdown *b, const tine_breakdown *like)
{
    tine_breakdown_state *s = b->state;
    if (!like->state->buckets.count)
        return;
    COPY(&s->buckets, &like->state->buckets);
    COPY(&s->stacks, &like->state->stacks);
    COPY(&s->preceding, &like->state->preceding);
    TINE_PUSH(&s->strands, like->state->strands.items[0]);
    b->branches.items->strand_count = 1;
}

// The first bucket from `first` to `end` whose stack is `stack` or later. It is mostly near.
static uint32_t first_from(const tine_breakdown_state *s, uint32_t first, uint32_t end,
                           uint32_t stack)
{
    const uint32_t *stacks = s->stacks.items;
    uint32_t reach = 1;
    for (; reach < end - first && stacks[first + reach - 1] < stack; reach *= 2)
        first += reach;
    return (uint32_t)TINE_BISECT(at, first, TINE_MIN(end, first + reach), stacks[at] < stack);
}

// `first` is the first bucket that `stack` can have.
static tine_strand strand_at(const tine_breakdown_state *s, uint32_t stack, uint32_t first,
                             uint32_t end)
{
    uint32_t own_end = first_from(s, first, end, stack + 1);
    return (tine_strand){stack, first, own_end,
                         first_from(s, own_end, end, s->order->stacks.items[stack].end)};
}

static void step_in(tine_breakdown_state *s, tine_strand from)
{
    const tine_ordered_stack *stacks = s->order->stacks.items;
    for (uint32_t first = from.own_end, callee = from.stack + 1; first < from.end;) {
        while (stacks[callee].end <= s->stacks.items[first])
            callee = stacks[callee].end;
        tine_strand next = strand_at(s, callee, first, from.end);
        TINE_PUSH(&s->steps, next);
        first = next.end;
    }
}

static void step_out(tine_breakdown_state *s, tine_strand from)
{
    from.stack = s->order->stacks.items[from.stack].caller;
    if (from.stack)
        TINE_PUSH(&s->steps, from);
}

// The strands of the first level of frames, from one that has all the buckets.
static void enter(const tine_breakdown *b, tine_strand all)
{
    tine_breakdown_state *s = b->state;
    enum tine_breakdown_kind kind = b->plan.kind;
    if (kind == TINE_BREAKDOWN_TOP_DOWN) {
        step_in(s, all);
    } else if (kind == TINE_BREAKDOWN_BOTTOM_UP) {
        for (uint32_t first = all.first, end; first < all.end; first = end) {
            end = first_from(s, first, all.end, s->stacks.items[first] + 1);
            step_out(s, (tine_strand){s->stacks.items[first], first, end, end});
        }
    } else {
        const tine_ordered_stack *stacks = s->order->stacks.items;
        for (uint32_t stack = 1, first = all.first; first < all.end; stack++) {
            if (stacks[stack].end <= s->stacks.items[first]) {
                stack = stacks[stack].end - 1;
                continue;
            }
            if (kind == TINE_BREAKDOWN_TOTALS || stacks[stack].function == b->plan.function)
                TINE_PUSH(&s->steps, strand_at(s, stack, first, all.end));
            first = first_from(s, first, all.end, stack + 1);
        }
    }
}

static int by_stack(const void *left, const void *right)
{
    return TINE_ORDER(((const tine_strand *)left)->stack, ((const tine_strand *)right)->stack);
}

static bool goes_in(const tine_breakdown *b)
{
    return b->plan.kind == TINE_BREAKDOWN_TOP_DOWN || b->plan.kind == TINE_BREAKDOWN_CALLEES;
}

static void take_steps(const tine_breakdown *b, const tine_branch *parent)
{
    tine_breakdown_state *s = b->state;
    s->steps.count = 0;
    for (uint32_t i = 0; i < parent->strand_count; i++) {
        tine_strand strand = s->strands.items[parent->first_strand + i];
        if (!strand.stack)
            enter(b, strand);
        else
            (goes_in(b) ? step_in : step_out)(s, strand);
    }
    // In a recursion, the callees of an inner strand lie among those of an outer one.
    if (goes_in(b) && parent->strand_count > 1)
        TINE_SORT(&s->steps, by_stack);
}

static void weigh(const tine_breakdown *b, tine_bud *bud)
{
    const tine_breakdown_state *s = b->state;
    const uint64_t *preceding = s->preceding.items;
    for (uint32_t i = 0, covered = 0; i < bud->strand_count; i++) {
        tine_strand strand = s->strands.items[bud->first_strand + i];
        bud->self += preceding[strand.own_end] - preceding[strand.first];
        if (strand.first >= covered) // Else it lies inside an earlier one.
            bud->weight += preceding[strand.end] - preceding[strand.first];
        covered = TINE_MAX(covered, strand.end);
        bud->has_children =
            bud->has_children || (goes_in(b) ? strand.own_end < strand.end
                                             : s->order->stacks.items[strand.stack].caller);
    }
    if (b->plan.kind == TINE_BREAKDOWN_TOTALS)
        bud->weight = bud->self;
}

tine_error *tine_breakdown_split_by_frame(tine_breakdown *b, uint32_t parent)
{
    tine_breakdown_state *s = b->state;
    const tine_ordered_stack *stacks = s->order->stacks.items;
    take_steps(b, &b->branches.items[parent]);
    tine_error *err = tine_breakdown_check(s->strands.count + s->steps.count);
    if (err)
        return err;
    // Buds are too large to stay in the cache, so a function's strands are counted beside them.
    TINE_EACH (step, &s->steps) {
        const tine_ordered_stack *stack = &stacks[step->stack];
        if (!s->function_buds[stack->function]++)
            TINE_PUSH(&s->buds,
                      (tine_bud){parent,
                                 {.path = stack->path,
                                  .is_unsampled = stack->function == TINE_MARKER_UNSAMPLED},
                                 .identity = stack->function});
    }
    TINE_RESERVE(&s->strands, s->steps.count);
    TINE_EACH (bud, &s->buds) {
        bud->strand_count = s->function_buds[bud->identity];
        bud->first_strand = s->function_buds[bud->identity] = (uint32_t)s->strands.count;
        s->strands.count += bud->strand_count;
    }
    TINE_EACH (step, &s->steps)
        s->strands.items[s->function_buds[stacks[step->stack].function]++] = *step;
    TINE_EACH (bud, &s->buds) {
        s->function_buds[bud->identity] = 0;
        weigh(b, bud);
    }
    err = tine_breakdown_grow(b, NULL);
    b->branches.items[parent].is_split = !err;
    return err;
}
