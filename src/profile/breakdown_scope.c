// Sums no more than one level of a breakdown needs. By thread and by stack at once, there could be
// nearly as many buckets as samples.
#include "profile/breakdown_state.h"
#include "profile/numbering.h"

typedef struct {
    tine_scope scope; // First, so that it leads back here.
    tine_breakdown *tree;
    size_t depth, keys;
    bool keeps_stacks, has_code;
    const uint32_t *stack_stand_ins; // May be NULL.
    bool wants_all;
    tine_map wanted; // The identities of the branches and their ancestors, each with its level.

    // Sites that the keys cannot tell apart have one number; 0 until needed.
    uint32_t *site_numbers;
    tine_numbering numbers;
    TINE_VEC(tine_path_id) stand_ins; // Two for each number: without a caller, and with one.
} level_scope;

enum {
    UNWANTED = UINT32_MAX
};

static bool is_wanted(const level_scope *s, size_t level, const tine_point *point)
{
    const tine_key *key = s->tree->plan.grouping.keys[level];
    return level >= s->depth || s->wants_all ||
           tine_map_get(&s->wanted, tine_key_identity(key, s->tree->state->query, point),
                        (uint32_t)level);
}

static uint32_t number_site(level_scope *s, tine_path_id path)
{
    tine_query *query = s->tree->state->query;
    tine_point point = {.path = path};
    uint32_t number = 0;
    for (size_t level = 0; level < s->keys; level++) {
        const tine_key *key = s->tree->plan.grouping.keys[level];
        if (key->level != TINE_KEY_CODE)
            continue;
        if (!is_wanted(s, level, &point))
            return UNWANTED;
        number = tine_numbering_get(&s->numbers, tine_key_identity(key, query, &point), number);
    }
    return number;
}

static tine_path_id stand_in(tine_scope *scope, tine_path_id id)
{
    level_scope *s = (level_scope *)scope;
    const tine_stack_order *order = s->tree->state->order;
    if (s->stack_stand_ins)
        return order->stacks.items[s->stack_stand_ins[order->of_path[id.index]]].path;
    if (s->keeps_stacks && !s->depth)
        return id;
    tine_path path = s->tree->state->query->paths.items[id.index];
    uint32_t *number = &s->site_numbers[s->has_code ? path.site.index : 0];
    if (s->has_code && !*number)
        *number = number_site(s, id);
    if (*number == UNWANTED)
        return (tine_path_id){0};
    if (s->keeps_stacks)
        return id;
    TINE_EXTEND(&s->stand_ins, 2 * (size_t)*number + 2);
    tine_path_id *first = &s->stand_ins.items[2 * *number + (path.caller.index != 0)];
    return first->index ? *first : (*first = id);
}

// For each thread, or each CPU, whether it can be in one of the branches. The caller frees it.
static bool *find_members(const level_scope *s, enum tine_detail detail)
{
    const tine_result *result = s->tree->state->query->result;
    bool by_cpu = detail == TINE_BY_CPU;
    size_t count = by_cpu ? result->cpus.count : result->trace->threads.count;
    bool *members = tine_alloc(by_cpu ? TINE_CPU_UNKNOWN + 1 : count, sizeof *members);
    for (uint32_t i = 0; i < count; i++) {
        tine_point point = {.thread = {by_cpu ? 0 : i}, .cpu = by_cpu ? result->cpus.items[i] : 0};
        bool passes = true;
        for (size_t level = 0; passes && level < s->depth; level++)
            passes = s->tree->plan.grouping.keys[level]->details != detail ||
                     is_wanted(s, level, &point);
        members[by_cpu ? point.cpu : i] = passes;
    }
    return members;
}

static void list_wanted(level_scope *s, const tine_branch_list *branches)
{
    const tine_branch *all = s->tree->branches.items;
    s->wants_all = s->depth == 1 && branches->count == all->child_count;
    if (s->wants_all)
        return;
    TINE_EACH (index, branches)
        for (const tine_branch *at = &all[*index]; at->depth; at = &all[at->parent])
            tine_map_set(&s->wanted, tine_key_identity(at->key, s->tree->state->query, &at->point),
                         at->depth - 1, 1);
}

void tine_breakdown_fetch(tine_breakdown *b, const tine_branch_list *branches,
                          enum tine_fetch purpose, tine_buckets *out)
{
    tine_query *query = b->state->query;
    size_t depth = b->branches.items[branches->items[0]].depth;
    level_scope s = {{.stand_in = stand_in},
                     b,
                     depth,
                     .keys = depth + (purpose == TINE_FETCH_CHILDREN),
                     .keeps_stacks = purpose == TINE_FETCH_STACKS,
                     .stack_stand_ins = purpose == TINE_FETCH_RUNS ? b->state->stand_ins : NULL};
    tine_grouping grouping = b->plan.grouping;
    grouping.splits_by_cpu &= purpose != TINE_FETCH_CHILDREN &&
                              (purpose != TINE_FETCH_STACKS || !tine_breakdown_puts_off_cpus(b));
    grouping.count = s.keys;
    for (size_t i = 0; i < b->plan.grouping.count; i++) {
        const tine_key *key = b->plan.grouping.keys[i];
        s.has_code |= i < s.keys && key->level == TINE_KEY_CODE;
        // One that only waits have leaves all else out, at every level.
        if (i >= s.keys && key->details & TINE_BY_OBJECT)
            grouping.keys[grouping.count++] = key;
    }
    // At the top, one key of code makes no more buckets than there are stacks.
    s.keeps_stacks |= s.has_code && !depth;
    list_wanted(&s, branches);
    TINE_AUTO_FREE bool *threads = find_members(&s, TINE_BY_THREAD);
    TINE_AUTO_FREE bool *cpus = find_members(&s, TINE_BY_CPU);
    TINE_EACH (cpu, &query->result->cpus)
        cpus[*cpu] &= tine_breakdown_has_cpu(b, *cpu);
    s.scope.threads = threads;
    s.scope.cpus = cpus;
    s.site_numbers = tine_alloc(query->sites.count, sizeof *s.site_numbers);
    s.numbers = tine_numbering_make(s.has_code ? query->sites.count + 1 : 0);

    query->scope = &s.scope;
    tine_query_sum(query, tine_measures_details(query, &grouping), out);
    query->scope = NULL;
    if (b->state->only_cpu) {
        size_t kept = 0;
        TINE_EACH (bucket, out)
            if (tine_breakdown_has_cpu(b, bucket->point.cpu))
                out->items[kept++] = *bucket;
        out->count = kept;
    }
    free(s.site_numbers);
    tine_map_release(&s.wanted);
    tine_numbering_release(&s.numbers);
    TINE_RELEASE(&s.stand_ins);
}
