// The one pass over the samples. Its cost is that of cache misses, so it works in batches and asks
// for memory a step before it needs it.
#include "profile/query_state.h"

enum {
    BATCH = 128,
    FIRST_CAPACITY = 1024
};

// What tells one bucket from another.
typedef struct {
    uint64_t place;   // Stack, whether truncated, band, thread.
    uint32_t context; // Event, CPU.
    uint32_t tag, hash;
} label;

// A tally turns into its bucket where it lies.
typedef union {
    struct {
        label label;
        tine_sum sum;
    };
    tine_bucket bucket;
} tally;
_Static_assert(sizeof(tally) == sizeof(tine_bucket), "tallies are handed on as buckets");

typedef struct {
    TINE_VEC(tally) tallies; // In order of first sample, from 1 on.
    uint32_t *slots;         // A hash table of their indexes.
    size_t mask;
} counter;

static void make_room(counter *c)
{
    TINE_RESERVE(&c->tallies, BATCH);
    if (c->slots && (c->tallies.count + BATCH) * 3 <= c->mask)
        return;
    free(c->slots);
    c->mask = c->mask ? c->mask * 2 + 1 : FIRST_CAPACITY - 1;
    c->slots = tine_alloc(c->mask + 1, sizeof *c->slots);
    for (uint32_t index = 1; index < c->tallies.count; index++) {
        size_t slot = c->tallies.items[index].label.hash & c->mask;
        while (c->slots[slot])
            slot = (slot + 1) & c->mask;
        c->slots[slot] = index;
    }
}

static inline label label_of(const tine_query *query, size_t i, unsigned details)
{
    const tine_samples *samples = &query->trace->samples;
    uint64_t place = (uint64_t)samples->stack[i].index << 33 |
                     (uint64_t)tine_stack_is_truncated(samples->quality[i]) << 32 |
                     (details & TINE_BY_BAND ? (uint64_t)tine_query_band(query, i) << 30 : 0) |
                     (details & TINE_BY_THREAD ? samples->thread[i].index : 0);
    uint32_t context = (uint32_t)samples->event[i] << 16 |
                       (details & TINE_BY_CPU ? samples->cpu[i] : TINE_CPU_UNKNOWN);
    uint32_t tag = details & TINE_BY_TAG ? tine_tag_of_sample(&query->result->tags, i) : 0;
    return (label){place, context, tag,
                   (uint32_t)tine_hash_pair(place, context ^ tag * 0x9e3779b1u)};
}

static inline tine_sum *sum_for(counter *c, const label *wanted)
{
    for (size_t slot = wanted->hash & c->mask;; slot = (slot + 1) & c->mask) {
        if (!c->slots[slot]) {
            c->slots[slot] = (uint32_t)c->tallies.count;
            c->tallies.items[c->tallies.count++] = (tally){.label = *wanted};
        }
        tally *found = &c->tallies.items[c->slots[slot]];
        if (found->label.place == wanted->place && found->label.context == wanted->context &&
            found->label.tag == wanted->tag)
            return &found->sum;
    }
}

static void count_batch(counter *c, const tine_query *query, size_t first, unsigned details)
{
    const tine_samples *samples = &query->trace->samples;
    label labels[BATCH];
    uint64_t weights[BATCH];
    size_t count = 0, end = TINE_MIN(first + BATCH, samples->count);
    for (size_t i = first; i < end; i++) {
        if (!tine_query_passes_context(query, i))
            continue;
        labels[count] = label_of(query, i, details);
        __builtin_prefetch(&c->slots[labels[count].hash & c->mask]);
        weights[count++] = samples->weight[i];
    }
    for (size_t i = 0; i < count; i++) {
        const tally *likely = &c->tallies.items[c->slots[labels[i].hash & c->mask]];
        __builtin_prefetch(likely);
        __builtin_prefetch(&likely->sum.variance);
    }
    for (size_t i = 0; i < count; i++) {
        double weight = (double)weights[i];
        tine_sum_add(sum_for(c, &labels[i]), &(tine_sum){weights[i], 1, weight * weight});
    }
}

static void sum_by_hashing(tine_query *query, unsigned details, tine_buckets *out)
{
    counter c = {0};
    TINE_EXTEND(&c.tallies, 1);
    if (details & TINE_BY_BAND)
        tine_query_find_steps(query);
    for (size_t first = 0; first < query->trace->samples.count; first += BATCH) {
        make_room(&c);
        count_batch(&c, query, first, details);
    }
    free(c.slots);

    size_t kept = 0;
    for (size_t i = 1; i < c.tallies.count; i++) {
        label each = c.tallies.items[i].label;
        tine_stack_id stack = {(uint32_t)(each.place >> 33)};
        tine_bucket bucket = {{.path = tine_paths_of_stack(query, stack, each.place >> 32 & 1),
                               .thread = {(uint32_t)each.place & ~(3u << 30)},
                               .event = {each.context >> 16},
                               .tag = each.tag,
                               .cpu = (uint16_t)each.context,
                               .kind = tine_time_kind_of(&query->result->kinds, stack),
                               .band = each.place >> 30 & 3},
                              c.tallies.items[i].sum};
        if (tine_filters_pass_path(query, bucket.point.path))
            c.tallies.items[kept++].bucket = bucket;
    }
    *out = (tine_buckets){&c.tallies.items->bucket, kept, c.tallies.capacity};
}

void tine_query_sum(tine_query *query, unsigned details, tine_buckets *out)
{
    *out = (tine_buckets){0};
    if (!(details & TINE_BY_OBJECT)) {
        if (!tine_sum_indexed(query, details, out))
            sum_by_hashing(query, details, out);
        tine_bucket unsampled;
        if (tine_query_unsampled(query, &unsampled))
            TINE_PUSH(out, unsampled);
    }
    tine_waits_sum(query, details, out);
}
