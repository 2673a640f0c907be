#include "profile/breakdown_state.h"

enum {
    BRANCH_LIMIT = 1 << 23,
    ITEM_LIMIT = 1 << 26, // Strands, and buckets.
    // An id starts with a byte for each of its first ancestors, which guide a search to it.
    TRAIL_LEVELS = 3,
    TRAIL_BITS = 8,
};

tine_error *tine_breakdown_open(tine_stack_order *order, const tine_breakdown_plan *plan,
                                const tine_breakdown *like, tine_breakdown **out)
{
    TINE_AUTO(tine_breakdown) b = TINE_NEW(tine_breakdown);
    b->plan = *plan;
    b->state = TINE_NEW(tine_breakdown_state);
    b->state->order = order;
    b->state->query = order->query;
    b->state->function_buds = tine_alloc(order->query->functions.count, sizeof(uint32_t));
    TINE_EXTEND(&b->branches, 1);
    TINE_EXTEND(&b->state->preceding, 1);
    tine_error *err = tine_breakdown_start(b, like);
    if (!err)
        *out = TINE_TAKE(b);
    return err;
}

void tine_breakdown_free(tine_breakdown *breakdown)
{
    if (!breakdown)
        return;
    tine_breakdown_state *s = breakdown->state;
    tine_measure_index_release(&s->index);
    tine_arena_release(&s->arena);
    void *const arrays[] = {
        s->buckets.items,
        s->stacks.items,
        s->preceding.items,
        s->strands.items,
        s->steps.items,
        s->buds.items,
        s->function_buds,
        s,
        breakdown->measures.items,
        breakdown->branches.items,
    };
    for (size_t i = 0; i < TINE_COUNT(arrays); i++)
        free(arrays[i]);
    free(breakdown);
}

tine_breakdown *tine_breakdown_narrow(const tine_breakdown *breakdown, const uint16_t *cpu)
{
    tine_breakdown *b = TINE_NEW(tine_breakdown);
    b->plan = breakdown->plan;
    b->state = tine_copy_bytes(breakdown->state, sizeof *b->state);
    b->state->arena = (tine_arena){0};
    b->state->index = (tine_measure_index){0};
    b->state->only_cpu = cpu;
    b->plan.grouping.splits_by_cpu = false;
    tine_measures_lay_out(b->state->query, &b->plan.grouping, &b->measures, &b->state->index);
    b->plan.grouping.splits_by_cpu = cpu; // Buckets must still tell it from the others.
    TINE_RESERVE(&b->branches, breakdown->branches.count);
    TINE_EACH (branch, &breakdown->branches) {
        b->branches.items[b->branches.count] = *branch;
        b->branches.items[b->branches.count++].sums = NULL;
    }
    return b;
}

void tine_breakdown_narrow_free(tine_breakdown *narrow)
{
    tine_measure_index_release(&narrow->state->index);
    tine_arena_release(&narrow->state->arena);
    free(narrow->state);
    TINE_RELEASE(&narrow->measures);
    TINE_RELEASE(&narrow->branches);
    free(narrow);
}

static tine_error *too_large(void)
{
    return tine_error_remedy(tine_error_new(TINE_LIMIT, "too much of the tree is open"),
                             "close some rows, or narrow it with a filter");
}

tine_error *tine_breakdown_check(size_t count)
{
    return count > ITEM_LIMIT ? too_large() : NULL;
}

// The keys whose texts, together, tell the values of `key` apart.
static tine_grouping describing_keys(const tine_key *key)
{
    tine_grouping keys = {0};
    for (; key; key = key->leading ? tine_key_named(key->leading) : NULL) {
        keys.keys[keys.count++] = key;
        for (size_t i = 0; i < TINE_COUNT(key->trailing) && key->trailing[i]; i++)
            keys.keys[keys.count++] = tine_key_named(key->trailing[i]);
    }
    return keys;
}

// There are no `keys` for a function.
static uint64_t label_of(tine_stack_order *order, const tine_grouping *keys, const tine_bud *bud,
                         tine_buffer *scratch)
{
    if (!keys->count) {
        uint64_t known = order->function_ids.items[bud->identity];
        return known ? known : tine_function_lasting_id(order, bud->point.path);
    }
    // Only the identities of code are small enough to index by. Those of others are few.
    uint64_t unkept = 0, *label = &unkept;
    if (keys->keys[0]->level == TINE_KEY_CODE) {
        size_t place = (size_t)(keys->keys[0] - tine_keys);
        TINE_EXTEND(&order->labels, place + 1);
        TINE_EXTEND(&order->labels.items[place], (size_t)bud->identity + 1);
        label = &order->labels.items[place].items[bud->identity];
    }
    if (*label)
        return *label;
    for (size_t i = 0; i < keys->count; i++)
        *label = tine_lasting_hash(tine_key_text(keys->keys[i], order->query, &bud->point, scratch),
                                   *label);
    return *label;
}

static uint64_t trail_mask(uint32_t depth)
{
    return ~(UINT64_MAX >> TRAIL_BITS * TINE_MIN(depth, (uint32_t)TRAIL_LEVELS));
}

static uint64_t child_id(const tine_branch *parent, uint64_t label)
{
    uint64_t hash = (parent->id * 0x9e3779b97f4a7c15u + label) * 0xd6e8feb86659fd93u;
    uint64_t inherited = trail_mask(parent->depth);
    return (parent->id & inherited) | ((hash ^ hash >> 32) & ~inherited);
}

// By parent, then heaviest first.
static tine_ranked *rank_buds(const tine_breakdown_state *s)
{
    size_t count = s->buds.count;
    tine_ranked *order = tine_alloc(count, sizeof *order);
    bool has_one_parent = true;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (tine_ranked){UINT32_MAX - s->buds.items[i].parent, i};
        has_one_parent &= order[i].weight == order[0].weight;
    }
    if (!has_one_parent)
        tine_rank(order, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (uint64_t parent = order[first].weight; end < count && order[end].weight == parent;
             end++)
            order[end].weight = s->buds.items[order[end].index].weight;
        tine_rank(order + first, end - first);
    }
    return order;
}

tine_error *tine_breakdown_grow(tine_breakdown *b, const tine_key *key)
{
    tine_breakdown_state *s = b->state;
    size_t count = s->buds.count;
    TINE_AUTO_FREE tine_ranked *order = rank_buds(s);
    s->buds.count = 0;
    if (b->branches.count + count > BRANCH_LIMIT)
        return too_large();
    tine_grouping keys = describing_keys(tine_key_is_function(key) ? NULL : key);
    TINE_EXTEND(&s->order->function_ids, s->query->functions.count);
    TINE_AUTO_BUFFER scratch = {0};
    TINE_RESERVE(&b->branches, count);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&s->buds.items[order[TINE_MIN(i + 16, count - 1)].index]);
        __builtin_prefetch(&s->buds.items[order[TINE_MIN(i + 16, count - 1)].index].sums);
        const tine_bud *bud = &s->buds.items[order[i].index];
        tine_branch *parent = &b->branches.items[bud->parent];
        uint32_t index = (uint32_t)b->branches.count++;
        if (!parent->child_count++)
            parent->first_child = index;
        b->branches.items[index] = (tine_branch){
            .id = child_id(parent, label_of(s->order, &keys, bud, &scratch)),
            .point = bud->point,
            .key = key,
            .parent = bud->parent,
            .depth = parent->depth + 1,
            .has_children = bud->has_children,
            .weight = bud->weight,
            .self = bud->self,
            .sums = bud->sums,
            .first_strand = bud->first_strand,
            .strand_count = bud->strand_count,
        };
    }
    return NULL;
}

tine_error *tine_breakdown_split(tine_breakdown *b, const tine_branch_list *branches)
{
    TINE_AUTO_VEC tine_branch_list parents = {0};
    TINE_EACH (index, branches)
        if (b->branches.items[*index].has_children && !b->branches.items[*index].is_split)
            TINE_PUSH(&parents, *index);
    if (!parents.count)
        return NULL;
    size_t depth = b->branches.items[parents.items[0]].depth, keys = b->plan.grouping.count;
    if (depth < keys)
        return tine_breakdown_split_by_key(b, &parents);
    tine_error *err = depth == keys ? tine_breakdown_seed(b, &parents) : NULL;
    for (size_t i = 0; !err && i < parents.count; i++)
        err = tine_breakdown_split_by_frame(b, parents.items[i]);
    return err;
}

tine_error *tine_breakdown_find(tine_breakdown *b, uint32_t depth, uint64_t id, uint32_t *out)
{
    for (*out = (uint32_t)b->branches.count - 1; *out; --*out)
        if (b->branches.items[*out].id == id && b->branches.items[*out].depth == depth)
            return NULL;
    TINE_AUTO_VEC tine_branch_list level = {0};
    TINE_PUSH(&level, 0);
    for (uint32_t reached = 1; reached <= depth && level.count; reached++) {
        tine_error *err = tine_breakdown_split(b, &level);
        if (err)
            return err;
        TINE_AUTO_VEC tine_branch_list above = level;
        level = (tine_branch_list){0};
        uint64_t known = reached == depth ? UINT64_MAX : trail_mask(reached);
        TINE_EACH (index, &above) {
            const tine_branch *parent = &b->branches.items[*index];
            for (uint32_t i = 0; i < parent->child_count; i++)
                if (!((b->branches.items[parent->first_child + i].id ^ id) & known))
                    TINE_PUSH(&level, parent->first_child + i);
        }
    }
    *out = level.count ? level.items[0] : 0;
    return NULL;
}

static void add_buckets(const tine_breakdown *b, uint32_t first, uint32_t end, tine_sum *to)
{
    const tine_breakdown_state *s = b->state;
    for (uint32_t at = first; at < end; at++)
        if (tine_breakdown_has_cpu(b, s->buckets.items[at].point.cpu))
            tine_measures_add(&s->index, &s->buckets.items[at], to);
}

const tine_sum *tine_breakdown_sums(tine_breakdown *b, uint32_t index)
{
    tine_breakdown_state *s = b->state;
    tine_branch *branch = &b->branches.items[index];
    if (!branch->sums) // One row is never over the limit.
        tine_error_free(tine_breakdown_prepare(b, &index, 1));
    if (branch->sums)
        return branch->sums;
    branch->sums = tine_arena_alloc(&s->arena, 2 * s->index.count, sizeof(tine_sum));
    for (uint32_t i = 0, covered = 0; i < branch->strand_count; i++) {
        tine_strand strand = s->strands.items[branch->first_strand + i];
        add_buckets(b, strand.first, strand.own_end, branch->sums);
        add_buckets(b, TINE_MAX(covered, strand.first), strand.end, branch->sums + s->index.count);
        covered = TINE_MAX(covered, strand.end);
    }
    return branch->sums;
}

tine_error *tine_breakdown_stacks(tine_breakdown *b, uint32_t index, tine_branch_stacks *to)
{
    tine_breakdown_state *s = b->state;
    tine_error *err = tine_breakdown_seed(b, &(tine_branch_list){&index, 1, 1});
    if (err)
        return err;
    const tine_branch *branch = &b->branches.items[index];
    uint64_t most = 0; // Of the buckets of one stack, whose lines may differ.
    for (uint32_t i = 0, at = 0; i < branch->strand_count; i++) {
        tine_strand strand = s->strands.items[branch->first_strand + i];
        for (at = TINE_MAX(at, strand.first); at < strand.end; at++) {
            uint64_t weight = s->preceding.items[at + 1] - s->preceding.items[at];
            if (!weight)
                continue;
            if (!to->count || to->items[to->count - 1].stack != s->stacks.items[at]) {
                TINE_PUSH(to, (tine_branch_stack){.stack = s->stacks.items[at]});
                most = 0;
            }
            tine_branch_stack *stack = &to->items[to->count - 1];
            stack->weight += weight;
            if (weight > most)
                stack->path = s->buckets.items[at].point.path;
            most = TINE_MAX(most, weight);
        }
    }
    return NULL;
}
