// The levels of a breakdown that are keys.
#include "profile/breakdown_state.h"

// The buckets that can tell the first `keys` keys apart.
static void fetch(tine_breakdown *b, size_t keys, tine_buckets *out)
{
    tine_grouping grouping = b->plan.grouping;
    grouping.count = keys;
    // One that only waits have leaves all else out, at every level.
    for (size_t i = keys; i < b->plan.grouping.count; i++)
        if (b->plan.grouping.keys[i]->details & TINE_BY_OBJECT)
            grouping.keys[grouping.count++] = b->plan.grouping.keys[i];
    TINE_AUTO_VEC tine_measures measures = {0};
    TINE_AUTO_MEASURE_INDEX index = {0};
    bool is_first = !b->measures.count;
    tine_measures_sum(b->state->query, &grouping, out, is_first ? &b->measures : &measures,
                      is_first ? &b->state->index : &index);
}

// Keeps the buckets that belong to one of `parents`, and returns which for each.
static uint32_t *assign(tine_breakdown *b, const tine_branch_list *parents, tine_buckets *buckets)
{
    tine_breakdown_state *s = b->state;
    TINE_AUTO_FREE bool *is_parent = tine_alloc(b->branches.count, sizeof *is_parent);
    TINE_EACH (parent, parents)
        is_parent[*parent] = true;
    uint32_t depth = b->branches.items[parents->items[0]].depth;
    uint32_t *owners = tine_alloc(buckets->count, sizeof *owners);
    if (!depth)
        return owners;
    size_t kept = 0;
    TINE_EACH (bucket, buckets) {
        uint32_t at = 0;
        for (uint32_t level = 0; level < depth && (at || !level); level++)
            at = tine_map_get(
                &s->children,
                tine_key_identity(b->plan.grouping.keys[level], s->query, &bucket->point), at);
        if (is_parent[at]) {
            owners[kept] = at;
            buckets->items[kept++] = *bucket;
        }
    }
    buckets->count = kept;
    return owners;
}

void tine_breakdown_gather(tine_breakdown *b, const tine_branch_list *parents,
                           tine_buckets *buckets, uint32_t **owners)
{
    fetch(b, b->branches.items[parents->items[0]].depth, buckets);
    *owners = assign(b, parents, buckets);
}

// In a tree of callees nothing is spent in a key's branch itself.
static void add_bucket(const tine_breakdown *b, const tine_bucket *bucket, tine_sum *sums,
                       uint64_t *weight)
{
    const tine_measure_index *index = &b->state->index;
    if (b->plan.kind == TINE_BREAKDOWN_BOTTOM_UP)
        tine_measures_add(index, bucket, sums);
    tine_measures_add(index, bucket, sums + index->count);
    if (bucket->point.event.index == b->plan.lead.index)
        *weight += bucket->sum.weight;
}

static tine_error *sprout(tine_breakdown *b, const tine_branch_list *parents, tine_buckets *buckets)
{
    tine_breakdown_state *s = b->state;
    TINE_AUTO_FREE uint32_t *owners = assign(b, parents, buckets);
    size_t depth = b->branches.items[parents->items[0]].depth, width = 2 * s->index.count;
    const tine_key *key = b->plan.grouping.keys[depth];
    bool ends_at_leaves =
        b->plan.kind == TINE_BREAKDOWN_BOTTOM_UP && depth + 1 == b->plan.grouping.count;
    TINE_AUTO_MAP buds = {0};
    for (size_t i = 0; i < buckets->count; i++) {
        const tine_bucket *bucket = &buckets->items[i];
        uint64_t identity = tine_key_identity(key, s->query, &bucket->point);
        uint32_t fresh = (uint32_t)s->buds.count + 1;
        uint32_t found = tine_map_intern(&buds, identity, owners[i], fresh);
        if (found == fresh) {
            tine_error *err = tine_measures_check(b->branches.count + fresh, width);
            if (err) {
                s->buds.count = 0;
                return err;
            }
            TINE_PUSH(&s->buds,
                      (tine_bud){owners[i], bucket->point, identity,
                                 .sums = tine_arena_alloc(&s->arena, width, sizeof(tine_sum))});
        }
        tine_bud *bud = &s->buds.items[found - 1];
        add_bucket(b, bucket, bud->sums, &bud->weight);
        bud->has_children = bud->has_children || !ends_at_leaves ||
                            s->query->paths.items[bucket->point.path.index].caller.index;
    }
    tine_error *err = tine_breakdown_grow(b, key);
    TINE_EACH (parent, parents)
        b->branches.items[*parent].is_split = !err;
    return err;
}

tine_error *tine_breakdown_split_by_key(tine_breakdown *b, const tine_branch_list *parents)
{
    TINE_AUTO_VEC tine_buckets buckets = {0};
    fetch(b, b->branches.items[parents->items[0]].depth + 1, &buckets);
    return sprout(b, parents, &buckets);
}

tine_error *tine_breakdown_start(tine_breakdown *b)
{
    tine_breakdown_state *s = b->state;
    TINE_AUTO_VEC tine_buckets buckets = {0};
    fetch(b, b->plan.grouping.count > 0, &buckets);
    if (!b->plan.lead.index)
        b->plan.lead = s->index.lead;
    tine_branch *root = b->branches.items;
    root->sums = tine_arena_alloc(&s->arena, 2 * s->index.count, sizeof(tine_sum));
    root->has_children = buckets.count > 0;
    TINE_EACH (bucket, &buckets)
        add_bucket(b, bucket, root->sums, &root->weight);
    if (!b->plan.grouping.count)
        return NULL;
    return sprout(b, &(tine_branch_list){&(uint32_t){0}, 1, 1}, &buckets);
}
