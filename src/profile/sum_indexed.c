// The pass over the samples for a query that has an index. A sample's sum is found by arithmetic
// where sum.c needs a hash table, and whole blocks of samples are passed over by their times.
#include "profile/query_state.h"

enum {
    DENSE_LIMIT = 1 << 20, // Places.
    SPARE_COUNTS = 16,
};
#define LEFT_OUT (UINT64_C(1) << 62)

// Numbers the threads, or the CPUs, that the buckets tell apart.
typedef struct {
    uint64_t *offsets; // What each adds to a place, or LEFT_OUT. NULL if all are one.
    TINE_VEC(uint32_t) members;
} axis;

// A place stands for a class, a thread and a CPU.
typedef struct {
    tine_query *query;
    TINE_VEC(tine_point) classes; // Cells that share their buckets. The first is left out.
    uint32_t *class_of;           // By cell.
    axis threads, cpus;
    bool is_by_cell; // With neither axis, a cell is its own place, which saves a lookup.

    // By place. A timer's samples all weigh the same, and their counts stay in the cache where
    // sums would not.
    uint32_t *counts;
    tine_sum *sums; // Of the other samples; NULL while there are none.
    size_t size;    // 0 if there are too many places for those two, and so:
    tine_map sparse;
    TINE_VEC(tine_sum) sparse_sums;
    TINE_VEC(uint64_t) sparse_places;
} counter;

static void counter_release(counter *c)
{
    void *const arrays[] = {
        c->classes.items,         c->class_of,           c->threads.offsets, c->cpus.offsets,
        c->threads.members.items, c->cpus.members.items, c->counts,          c->sums,
        c->sparse_sums.items,     c->sparse_places.items};
    for (size_t i = 0; i < TINE_COUNT(arrays); i++)
        free(arrays[i]);
    tine_map_release(&c->sparse);
}
#define AUTO_COUNTER __attribute__((cleanup(counter_release))) counter

static void classify_cells(counter *c, bool by_band)
{
    tine_query *query = c->query;
    const tine_sample_index *index = query->index;
    c->class_of = tine_alloc(index->cells.count, sizeof *c->class_of);
    TINE_RESERVE(&c->classes, index->cells.count + 1);
    TINE_EXTEND(&c->classes, 1);
    // The classes of one path are chained.
    TINE_AUTO_FREE uint32_t *last = tine_alloc(query->paths.count, sizeof *last);
    TINE_AUTO_FREE uint32_t *earlier = tine_alloc(index->cells.count + 1, sizeof *earlier);
    const bool *keeps_cell = tine_filters_kept_cells(query);
    for (size_t i = 0; i < index->cells.count; i++) {
        tine_cell cell = index->cells.items[i];
        if ((keeps_cell && !keeps_cell[i]) ||
            (query->scope && !(cell.path = query->scope->stand_in(query->scope, cell.path)).index))
            continue;
        tine_point point = {.path = cell.path,
                            .event = {cell.event},
                            .kind = tine_time_kind_of(&query->result->kinds, cell.stack),
                            .band = by_band ? cell.band : 0};
        uint32_t found = last[point.path.index];
        // Only the latest few are tried, since two classes that are alike do no harm.
        for (unsigned tries = 4 * TINE_BANDS; found; found = --tries ? earlier[found] : 0) {
            const tine_point *known = &c->classes.items[found];
            if (known->event.index == point.event.index && known->kind == point.kind &&
                known->band == point.band)
                break;
        }
        if (!found) {
            found = (uint32_t)c->classes.count;
            earlier[found] = last[point.path.index];
            last[point.path.index] = found;
            TINE_PUSH(&c->classes, point);
        }
        c->class_of[i] = found;
    }
}

static void add_member(axis *a, uint32_t member, const bool *is_wanted, uint64_t stride)
{
    a->offsets[member] = is_wanted && !is_wanted[member] ? LEFT_OUT : a->members.count * stride;
    if (a->offsets[member] != LEFT_OUT)
        TINE_PUSH(&a->members, member);
}

static void lay_out_axes(counter *c, unsigned details)
{
    const tine_query *query = c->query;
    if (details & TINE_BY_CPU) {
        c->cpus.offsets = tine_alloc(TINE_CPU_UNKNOWN + 1, sizeof(uint64_t));
        TINE_EACH (cpu, &query->result->cpus)
            add_member(&c->cpus, *cpu, query->scope ? query->scope->cpus : NULL, 1);
    } else {
        TINE_PUSH(&c->cpus.members, TINE_CPU_UNKNOWN);
    }
    if (details & TINE_BY_THREAD) {
        c->threads.offsets = tine_alloc(query->trace->threads.count, sizeof(uint64_t));
        for (uint32_t thread = 0; thread < query->trace->threads.count; thread++)
            add_member(&c->threads, thread, query->scope ? query->scope->threads : NULL,
                       c->cpus.members.count);
    } else {
        TINE_PUSH(&c->threads.members, 0);
    }
}

static tine_sum *sparse_sum(counter *c, uint64_t place)
{
    uint32_t fresh = (uint32_t)c->sparse_sums.count + 1;
    uint32_t found = tine_map_intern(&c->sparse, place, 0, fresh);
    if (found == fresh) {
        TINE_PUSH(&c->sparse_sums, (tine_sum){0});
        TINE_PUSH(&c->sparse_places, place);
    }
    return &c->sparse_sums.items[found - 1];
}

// One simple loop for each column: together they would wait on each other.
static void find_places(const counter *c, size_t first, size_t count, uint64_t *restrict places)
{
    const tine_samples *samples = &c->query->trace->samples;
    const uint32_t *cell_of = c->query->index->cell_of + first, *class_of = c->class_of;
    const uint64_t *thread_offsets = c->threads.offsets, *cpu_offsets = c->cpus.offsets;
    const tine_thread_id *threads = samples->thread + first;
    const uint16_t *cpus = samples->cpu + first;
    uint64_t stride = c->threads.members.count * c->cpus.members.count;
    for (size_t i = 0; c->is_by_cell && i < count; i++)
        places[i] = cell_of[i];
    for (size_t i = 0; !c->is_by_cell && i < count; i++)
        places[i] = class_of[cell_of[i]] * stride;
    for (size_t i = 0; thread_offsets && i < count; i++)
        places[i] += thread_offsets[threads[i].index];
    for (size_t i = 0; cpu_offsets && i < count; i++)
        places[i] += cpu_offsets[cpus[i]];
}

static void count_block(counter *c, size_t first, bool needs_test, bool is_even)
{
    const tine_samples *samples = &c->query->trace->samples;
    size_t count = TINE_MIN(samples->count - first, (size_t)TINE_INDEX_BLOCK);
    uint64_t places[TINE_INDEX_BLOCK];
    find_places(c, first, count, places);
    for (size_t i = 0; needs_test && i < count; i++)
        places[i] |= tine_query_passes_context(c->query, first + i) ? 0 : LEFT_OUT;
    uint64_t lowest = c->is_by_cell ? 0 : c->threads.members.count * c->cpus.members.count;
    if (c->size && is_even) {
        uint32_t *counts = c->counts;
        // What is left out goes to spare counts, several so that none waits for the one before.
        for (size_t i = 0, size = c->size; i < count; i++)
            counts[places[i] - lowest < size - lowest ? places[i] : size + i % SPARE_COUNTS]++;
        return;
    }
    if (!c->sums)
        c->sums = tine_alloc(c->size, sizeof *c->sums);
    for (size_t i = 0; c->size && i < count; i++)
        __builtin_prefetch(&c->sums[TINE_MIN(places[i], c->size - 1)]);
    for (size_t i = 0; i < count; i++) {
        uint64_t weight = samples->weight[first + i];
        if (places[i] >= lowest && places[i] < LEFT_OUT)
            tine_sum_add(c->size ? &c->sums[places[i]] : sparse_sum(c, places[i]),
                         &(tine_sum){weight, 1, (double)weight * (double)weight});
    }
}

static void count_part(void *context, tine_part part)
{
    counter *c = (counter *)context + part.number;
    const tine_query *query = c->query;
    uint64_t begin = query->selection.begin;
    uint64_t end = query->selection.end ? query->selection.end : UINT64_MAX;
    c->counts = tine_alloc(c->size + SPARE_COUNTS, sizeof *c->counts);
    for (size_t i = part.first; i < part.end; i++) {
        tine_index_block block = query->index->blocks[i];
        if (block.latest >= begin && block.earliest <= end)
            count_block(c, i * TINE_INDEX_BLOCK,
                        query->filters || block.earliest < begin || block.latest >= end,
                        block.is_even);
    }
}

// Each thread has a copy of the counter, with counts and sums of its own.
static void count_samples(counter *c)
{
    const tine_samples *samples = &c->query->trace->samples;
    size_t count = c->size ? tine_counting_parts(samples, c->size) : 1;
    counter parts[TINE_PART_LIMIT] = {*c};
    for (size_t i = 1; i < count; i++)
        parts[i] = *c;
    tine_parallel_run((samples->count + TINE_INDEX_BLOCK - 1) / TINE_INDEX_BLOCK, count, count_part,
                      parts);
    *c = parts[0];
    for (counter *part = parts + 1; part < parts + count; part++) {
        for (size_t place = 0; place < c->size; place++)
            c->counts[place] += part->counts[place];
        if (!c->sums)
            c->sums = TINE_TAKE(part->sums);
        if (part->sums)
            tine_sums_add(c->sums, part->sums, c->size);
        free(part->counts);
        free(part->sums);
    }
}

static tine_sum sum_at(const counter *c, size_t place)
{
    tine_sum sum = tine_even_sum(c->counts[place], c->query->index->usual_weight);
    if (c->sums)
        tine_sum_add(&sum, &c->sums[place]);
    return sum;
}

const tine_sum *tine_sum_cells(tine_query *query)
{
    tine_sample_index *index = query->index;
    const char *selected = tine_buffer_string(&query->selected);
    if (index->sums && strcmp(index->summed, selected) == 0)
        return index->sums;
    AUTO_COUNTER c = {query, .is_by_cell = true, .size = index->cells.count};
    count_samples(&c);
    index->sums = tine_resize(index->sums, c.size, sizeof *index->sums);
    for (size_t cell = 0; cell < c.size; cell++)
        index->sums[cell] = sum_at(&c, cell);
    free(index->summed);
    index->summed = tine_copy(selected);
    return index->sums;
}

static void add_bucket(const counter *c, uint64_t place, tine_sum sum, tine_buckets *to)
{
    if (!sum.samples)
        return;
    uint64_t threads = c->threads.members.count, cpus = c->cpus.members.count;
    tine_bucket bucket = {c->classes.items[place / cpus / threads], sum};
    bucket.point.thread.index = c->threads.members.items[place / cpus % threads];
    bucket.point.cpu = (uint16_t)c->cpus.members.items[place % cpus];
    TINE_PUSH(to, bucket);
}

static void sum_by_class(const counter *c, tine_buckets *to)
{
    const tine_sum *sums = tine_sum_cells(c->query);
    size_t classes = c->classes.count;
    TINE_RESERVE(to, classes + 1);
    for (size_t class = 0; class < classes; class ++) {
        to->items[class] = (tine_bucket){.point = c->classes.items[class]};
        to->items[class].point.cpu = TINE_CPU_UNKNOWN;
    }
    for (size_t cell = 0; cell < c->query->index->cells.count; cell++)
        tine_sum_add(&to->items[c->class_of[cell]].sum, &sums[cell]);
    for (size_t class = 1; class < classes; class ++)
        if (to->items[class].sum.samples)
            to->items[to->count++] = to->items[class];
}

bool tine_sum_indexed(tine_query *query, unsigned details, tine_buckets *to)
{
    const unsigned axes = TINE_BY_THREAD | TINE_BY_CPU;
    if (!query->index || details & ~(axes | (query->index->has_bands ? TINE_BY_BAND : 0)))
        return false;
    AUTO_COUNTER c = {.query = query};
    classify_cells(&c, details & TINE_BY_BAND);
    if (!(details & axes)) {
        sum_by_class(&c, to);
        return true;
    }
    lay_out_axes(&c, details);
    uint64_t size;
    if (__builtin_mul_overflow(c.classes.count, c.threads.members.count * c.cpus.members.count,
                               &size) ||
        size >= LEFT_OUT)
        return false;
    c.size = size <= TINE_MIN(query->trace->samples.count, (size_t)DENSE_LIMIT) ? (size_t)size : 0;
    count_samples(&c);
    for (size_t place = 0; place < c.size; place++)
        add_bucket(&c, place, sum_at(&c, place), to);
    for (size_t i = 0; i < c.sparse_sums.count; i++)
        add_bucket(&c, c.sparse_places.items[i], c.sparse_sums.items[i], to);
    return true;
}
