// The levels of a breakdown that are keys.
#include "profile/breakdown_state.h"
#include "profile/numbering.h"

enum {
    EAGER_SUM_LIMIT = 1 << 24
};

// The commonest case, and the one with the most branches.
static void assign_to_functions(tine_breakdown *b, const tine_branch_list *branches,
                                tine_buckets *buckets, uint32_t *owners)
{
    const uint32_t *function_of = b->state->order->function_of_path;
    TINE_AUTO_FREE uint32_t *owner_of =
        tine_alloc(b->state->query->functions.count, sizeof *owner_of);
    TINE_EACH (index, branches)
        owner_of[function_of[b->branches.items[*index].point.path.index]] = *index;
    size_t kept = 0;
    TINE_EACH (bucket, buckets)
        if ((owners[kept] = owner_of[function_of[bucket->point.path.index]]))
            buckets->items[kept++] = *bucket;
    buckets->count = kept;
}

uint32_t *tine_breakdown_assign(tine_breakdown *b, const tine_branch_list *branches,
                                tine_buckets *buckets)
{
    tine_query *query = b->state->query;
    const tine_branch *all = b->branches.items;
    uint32_t depth = all[branches->items[0]].depth;
    uint32_t *owners = tine_alloc(buckets->count, sizeof *owners);
    if (!depth)
        return owners;
    if (depth == 1 && tine_key_is_function(b->plan.grouping.keys[0])) {
        assign_to_functions(b, branches, buckets, owners);
        return owners;
    }
    TINE_AUTO_MAP children = {0}; // That lead to the branches, by identity and parent.
    TINE_EACH (index, branches)
        for (uint32_t at = *index; at; at = all[at].parent)
            tine_map_set(&children, tine_key_identity(all[at].key, query, &all[at].point),
                         all[at].parent, at);
    size_t kept = 0;
    TINE_EACH (bucket, buckets) {
        uint32_t at = 0;
        for (uint32_t level = 0; level < depth && (at || !level); level++)
            at = tine_map_get(
                &children, tine_key_identity(b->plan.grouping.keys[level], query, &bucket->point),
                at);
        if (at) {
            owners[kept] = at;
            buckets->items[kept++] = *bucket;
        }
    }
    buckets->count = kept;
    return owners;
}

// In a tree of callees nothing is spent in a key's branch itself.
static void add_bucket(const tine_breakdown *b, const tine_bucket *bucket, tine_sum *sums)
{
    const tine_measure_index *index = &b->state->index;
    if (b->plan.kind == TINE_BREAKDOWN_BOTTOM_UP)
        tine_measures_add(index, bucket, sums);
    tine_measures_add(index, bucket, sums + index->count);
}

tine_error *tine_breakdown_prepare(tine_breakdown *b, const uint32_t *branches, size_t count)
{
    tine_breakdown_state *s = b->state;
    size_t width = 2 * s->index.count;
    tine_error *err = tine_measures_check(count, width);
    for (size_t depth = 0; !err && b->plan.grouping.count && depth <= b->plan.grouping.count;
         depth++) {
        TINE_AUTO_VEC tine_branch_list level = {0};
        for (size_t i = 0; i < count; i++) {
            tine_branch *branch = &b->branches.items[branches[i]];
            if (branch->depth == depth && !branch->sums) {
                branch->sums = tine_arena_alloc(&s->arena, width, sizeof(tine_sum));
                TINE_PUSH(&level, branches[i]);
            }
        }
        if (!level.count)
            continue;
        TINE_AUTO_VEC tine_buckets buckets = {0};
        tine_breakdown_fetch(b, &level, TINE_FETCH_SUMS, &buckets);
        TINE_AUTO_FREE uint32_t *owners = tine_breakdown_assign(b, &level, &buckets);
        for (size_t i = 0; i < buckets.count; i++)
            add_bucket(b, &buckets.items[i], b->branches.items[owners[i]].sums);
    }
    if (!err && tine_breakdown_puts_off_cpus(b))
        tine_breakdown_sum_frames(b, branches, count);
    return err;
}

tine_error *tine_breakdown_split_by_key(tine_breakdown *b, const tine_branch_list *parents)
{
    tine_breakdown_state *s = b->state;
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_breakdown_fetch(b, parents, TINE_FETCH_CHILDREN, &buckets);
    TINE_AUTO_FREE uint32_t *owners = tine_breakdown_assign(b, parents, &buckets);
    size_t depth = b->branches.items[parents->items[0]].depth, width = 2 * s->index.count;
    const tine_key *key = b->plan.grouping.keys[depth];
    bool ends_at_leaves =
        b->plan.kind == TINE_BREAKDOWN_BOTTOM_UP && depth + 1 == b->plan.grouping.count;
    // Sums for every CPU wait until a row is shown.
    bool has_sums = !b->plan.grouping.splits_by_cpu && buckets.count <= EAGER_SUM_LIMIT / width;
    tine_branch *root = depth ? NULL : b->branches.items;
    if (root && has_sums)
        root->sums = tine_arena_alloc(&s->arena, width, sizeof(tine_sum));
    bool is_function = tine_key_is_function(key);
    TINE_AUTO_NUMBERING buds = tine_numbering_make(s->query->sites.count + 1);
    for (size_t i = 0; i < buckets.count; i++) {
        const tine_bucket *bucket = &buckets.items[i];
        uint64_t identity = is_function ? s->order->function_of_path[bucket->point.path.index]
                                        : tine_key_identity(key, s->query, &bucket->point);
        uint32_t found = tine_numbering_get(&buds, identity, owners[i]);
        if (found > s->buds.count)
            TINE_PUSH(&s->buds, (tine_bud){owners[i], bucket->point, identity,
                                           .sums = has_sums ? tine_arena_alloc(&s->arena, width,
                                                                               sizeof(tine_sum))
                                                            : NULL});
        tine_bud *bud = &s->buds.items[found - 1];
        bud->weight += bucket->point.event.index == b->plan.lead.index ? bucket->sum.weight : 0;
        bud->has_children = bud->has_children || !ends_at_leaves ||
                            s->query->paths.items[bucket->point.path.index].caller.index;
        if (has_sums)
            add_bucket(b, bucket, bud->sums);
        if (has_sums && root)
            add_bucket(b, bucket, root->sums);
    }
    tine_error *err = tine_breakdown_grow(b, key);
    TINE_EACH (parent, parents)
        b->branches.items[*parent].is_split = !err;
    return err;
}

tine_error *tine_breakdown_start(tine_breakdown *b, const tine_breakdown *like)
{
    tine_breakdown_state *s = b->state;
    tine_measures_lay_out(s->query, &b->plan.grouping, &b->measures, &s->index);
    if (!b->plan.lead.index)
        b->plan.lead = s->index.lead;
    tine_branch_list top = {&(uint32_t){0}, 1, 1};
    if (like && !b->plan.grouping.count)
        tine_breakdown_copy_seed(b, like);
    tine_error *err = b->plan.grouping.count ? tine_breakdown_split_by_key(b, &top)
                                             : tine_breakdown_seed(b, &top);
    tine_branch *root = b->branches.items;
    root->has_children = root->child_count || root->strand_count;
    root->weight = s->preceding.items[s->buckets.count];
    for (size_t i = 1; i < b->branches.count; i++)
        root->weight += b->branches.items[i].weight;
    return err;
}
