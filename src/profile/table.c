#include "profile/numbering.h"
#include "profile/query_state.h"

// Gives each bucket the number of its group, from 0 up. Returns how many groups there are.
static size_t number_groups(tine_query *query, const tine_grouping *grouping,
                            const tine_buckets *buckets, uint32_t *groups)
{
    size_t count = buckets->count > 0;
    for (size_t k = 0; k < grouping->count; k++) {
        TINE_AUTO_NUMBERING split = tine_numbering_make(query->paths.count);
        for (size_t i = 0; i < buckets->count; i++) {
            uint64_t identity =
                tine_key_identity(grouping->keys[k], query, &buckets->items[i].point);
            groups[i] = tine_numbering_get(&split, identity, groups[i]) - 1;
        }
        count = split.count;
    }
    return count;
}

// Returns the row of each group, for the caller to free. Rows with none of `lead` go by `second`.
static uint32_t *rank_groups(tine_event_id lead, tine_event_id second, const tine_buckets *buckets,
                             const uint32_t *groups, size_t count)
{
    TINE_AUTO_FREE tine_ranked *ranked = tine_alloc(count, sizeof *ranked);
    for (size_t i = 0; i < buckets->count; i++) {
        ranked[groups[i]].index = groups[i];
        if (buckets->items[i].point.event.index == lead.index)
            ranked[groups[i]].weight += buckets->items[i].sum.weight;
    }
    tine_rank(ranked, count);
    size_t led = count;
    while (second.index && led && !ranked[led - 1].weight)
        led--;
    if (led < count) {
        TINE_AUTO_FREE uint64_t *weights = tine_alloc(count, sizeof *weights);
        for (size_t i = 0; i < buckets->count; i++)
            if (buckets->items[i].point.event.index == second.index)
                weights[groups[i]] += buckets->items[i].sum.weight;
        for (size_t row = led; row < count; row++)
            ranked[row].weight = weights[ranked[row].index];
        tine_rank(ranked + led, count - led);
    }
    uint32_t *rows = tine_alloc(count, sizeof *rows);
    for (uint32_t row = 0; row < count; row++)
        rows[ranked[row].index] = row;
    return rows;
}

// Only a key of whole stacks can tell apart the paths that end in one site.
typedef struct {
    tine_scope scope; // First, so that it leads back here.
    const tine_query *query;
    bool has_code;
    TINE_VEC(tine_path_id) of_site;
} site_scope;

static tine_path_id first_path_of_site(tine_scope *scope, tine_path_id path)
{
    site_scope *s = (site_scope *)scope;
    size_t site = s->has_code ? s->query->paths.items[path.index].site.index : 0;
    TINE_EXTEND(&s->of_site, site + 1);
    return s->of_site.items[site].index ? s->of_site.items[site] : (s->of_site.items[site] = path);
}

static void sum_for_table(tine_query *query, const tine_grouping *grouping, tine_buckets *out)
{
    site_scope s = {{.stand_in = first_path_of_site}, .query = query};
    query->scope = &s.scope;
    for (size_t i = 0; i < grouping->count; i++) {
        s.has_code |= grouping->keys[i]->level == TINE_KEY_CODE;
        query->scope = grouping->keys[i]->level == TINE_KEY_STACK ? NULL : query->scope;
    }
    tine_query_sum(query, tine_measures_details(query, grouping), out);
    query->scope = NULL;
    TINE_RELEASE(&s.of_site);
}

tine_error *tine_query_table(tine_query *query, const tine_grouping *grouping, tine_table **out)
{
    TINE_AUTO(tine_table) table = TINE_NEW(tine_table);
    TINE_AUTO_VEC tine_buckets buckets = {0};
    TINE_AUTO_MEASURE_INDEX index = {0};
    sum_for_table(query, grouping, &buckets);
    tine_measures_lay_out(query, grouping, &table->measures, &index);

    TINE_AUTO_FREE uint32_t *groups = tine_alloc(buckets.count, sizeof *groups);
    size_t count = number_groups(query, grouping, &buckets, groups);
    tine_error *err = tine_measures_check(count, index.count);
    if (err)
        return err;
    TINE_AUTO_FREE uint32_t *rows = rank_groups(
        index.lead, query->result->waits.events[TINE_WAIT_TIME], &buckets, groups, count);

    TINE_EXTEND(&table->rows, count);
    TINE_EXTEND(&table->sums, count * index.count);
    table->whole = tine_alloc(index.count, sizeof *table->whole);
    for (size_t i = 0; i < buckets.count; i++) {
        uint32_t row = rows[groups[i]];
        table->rows.items[row] = buckets.items[i].point;
        tine_measures_add(&index, &buckets.items[i], table->sums.items + row * index.count);
        tine_measures_add(&index, &buckets.items[i], table->whole);
    }
    *out = TINE_TAKE(table);
    return NULL;
}

uint32_t tine_group_number(tine_query *query, const tine_grouping *grouping,
                           const tine_point *point, tine_map *numbers)
{
    uint32_t number = 0;
    for (size_t i = 0; i < grouping->count; i++)
        number = tine_map_intern(numbers, tine_key_identity(grouping->keys[i], query, point),
                                 number, (uint32_t)numbers->count + 1);
    return number;
}

double *tine_table_steady_variances(tine_query *query, const tine_grouping *grouping,
                                    const tine_table *table)
{
    // In these two, a row is one above its index.
    TINE_AUTO_MAP rows = {0};
    TINE_AUTO_FREE uint32_t *last = tine_alloc(query->trace->threads.count, sizeof *last);
    TINE_AUTO_MAP numbers = {0};
    for (uint32_t row = 0; row < table->rows.count; row++)
        tine_map_set(&rows, tine_group_number(query, grouping, &table->rows.items[row], &numbers),
                     0, row + 1);

    const tine_samples *samples = &query->trace->samples;
    double *variances = tine_alloc(table->rows.count, sizeof *variances);
    // Where the stack alone decides the row: one above that row, twice for each stack.
    TINE_AUTO_FREE uint32_t *of_stack = NULL;
    if (!tine_measures_details(query, grouping))
        of_stack = tine_alloc(query->trace->stacks.count, 2 * sizeof *of_stack);
    for (size_t i = 0; i < samples->count; i++) {
        if (samples->event[i] != query->result->main_event.index)
            continue;
        tine_point point;
        uint32_t row = 0, *previous = &last[samples->thread[i].index], unknown = 0;
        size_t place =
            2 * (size_t)samples->stack[i].index + tine_stack_is_truncated(samples->quality[i]);
        uint32_t *known = of_stack ? &of_stack[place] : &unknown;
        if (tine_query_passes_context(query, i)) {
            if (!*known && tine_query_sample(query, i, &point))
                row = tine_map_get(&rows, tine_group_number(query, grouping, &point, &numbers), 0);
            *known = *known ? *known : row + 1;
            row = *known - 1;
        }
        double half = (double)samples->weight[i] * (double)samples->weight[i] / 2;
        if (row != *previous && row)
            variances[row - 1] += half;
        if (row != *previous && *previous)
            variances[*previous - 1] += half;
        *previous = row;
    }
    return variances;
}

void tine_table_free(tine_table *table)
{
    if (!table)
        return;
    TINE_RELEASE(&table->measures);
    TINE_RELEASE(&table->rows);
    TINE_RELEASE(&table->sums);
    free(table->whole);
    free(table);
}
