// The one pass over the samples. Its cost is that of cache misses, so it works in batches and asks
// for memory a step before it needs it.
#include "profile/query_state.h"

enum {
    BATCH = 256,
    FIRST_CAPACITY = 1024,
    // Classes.
    UNSEEN = 0,
    LEFT_OUT,
    FIRST_CLASS
};

// Stacks whose samples can share their buckets.
typedef struct {
    tine_path_id path;
    uint32_t kind;
} stack_class;

// What tells one bucket from another.
typedef struct {
    uint64_t place;   // Class, band, thread.
    uint64_t context; // Tag, event, CPU.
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
    tine_query *query;
    unsigned details;
    uint32_t *class_of[2]; // By stack: when it is whole, and when it is truncated.
    TINE_VEC(stack_class) classes;
    TINE_VEC(uint32_t) shared; // With a scope: the last class of each path that stands in.

    TINE_VEC(tally) tallies; // In order of first sample, from 1 on.
    uint32_t *slots;         // A hash table of their indexes.
    size_t mask;
} counter;

static uint32_t classify(counter *c, tine_stack_id stack, bool is_truncated)
{
    tine_query *query = c->query;
    stack_class found = {tine_paths_of_stack(query, stack, is_truncated),
                         tine_time_kind_of(&query->result->kinds, stack)};
    if (!tine_filters_pass_path(query, found.path) ||
        (query->scope && !(found.path = query->scope->stand_in(query->scope, found.path)).index))
        return LEFT_OUT;
    if (query->scope) {
        size_t place = (size_t)found.path.index * TINE_TIME_KINDS + found.kind;
        TINE_EXTEND(&c->shared, place + 1);
        if (c->shared.items[place])
            return c->shared.items[place];
        c->shared.items[place] = (uint32_t)c->classes.count;
    }
    TINE_PUSH(&c->classes, found);
    return (uint32_t)c->classes.count - 1;
}

static inline size_t slot_of(const counter *c, label wanted)
{
    uint64_t context = (uint32_t)(wanted.context ^ (wanted.context >> 32) * 0x9e3779b1u);
    return tine_hash_pair(wanted.place, (uint32_t)context) & c->mask;
}

static void make_room(counter *c)
{
    // A small table is kept sparse: each collision is a mispredicted branch.
    enum {
        SMALL = 1 << 18
    };
    TINE_RESERVE(&c->tallies, BATCH);
    if (c->slots && (c->tallies.count + BATCH) * (c->mask < SMALL ? 12 : 3) <= c->mask)
        return;
    free(c->slots);
    c->mask = c->mask ? c->mask * 2 + 1 : FIRST_CAPACITY - 1;
    c->slots = tine_alloc(c->mask + 1, sizeof *c->slots);
    for (uint32_t index = 1; index < c->tallies.count; index++) {
        size_t slot = slot_of(c, c->tallies.items[index].label);
        while (c->slots[slot])
            slot = (slot + 1) & c->mask;
        c->slots[slot] = index;
    }
}

static inline uint32_t tally_for(counter *c, label wanted, size_t slot)
{
    for (;; slot = (slot + 1) & c->mask) {
        if (!c->slots[slot]) {
            c->slots[slot] = (uint32_t)c->tallies.count;
            c->tallies.items[c->tallies.count++] = (tally){.label = wanted};
        }
        label found = c->tallies.items[c->slots[slot]].label;
        if (found.place == wanted.place && found.context == wanted.context)
            return c->slots[slot];
    }
}

// Lists the selected samples from `first` on, and their classes. Returns how many there are.
static size_t select_batch(counter *c, size_t first, uint32_t *restrict picks,
                           uint32_t *restrict classes)
{
    const tine_query *query = c->query;
    const tine_samples samples = query->trace->samples;
    bool needs_test = tine_query_is_narrowed(query);
    size_t count = 0, end = TINE_MIN(first + BATCH, samples.count);
    for (size_t i = first; i < end; i++) {
        picks[count] = (uint32_t)i;
        classes[count] =
            c->class_of[tine_stack_is_truncated(samples.quality[i])][samples.stack[i].index];
        count += !needs_test || tine_query_passes_context(query, i);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t found = classes[i];
        if (found == UNSEEN) {
            tine_stack_id stack = samples.stack[picks[i]];
            bool is_truncated = tine_stack_is_truncated(samples.quality[picks[i]]);
            uint32_t *known = &c->class_of[is_truncated][stack.index];
            found = *known = *known ? *known : classify(c, stack, is_truncated);
        }
        picks[kept] = picks[i];
        classes[kept] = found;
        kept += found != LEFT_OUT;
    }
    return kept;
}

static inline label label_of(const counter *c, size_t i, uint32_t id, unsigned details)
{
    const tine_query *query = c->query;
    const tine_samples *samples = &query->trace->samples;
    uint64_t tag = details & TINE_BY_TAG ? tine_tag_of_sample(&query->result->tags, i) : 0;
    return (label){id * (UINT64_C(1) << 32) |
                       (details & TINE_BY_BAND ? (uint64_t)tine_query_band(query, i) << 30 : 0) |
                       (details & TINE_BY_THREAD ? samples->thread[i].index : 0),
                   tag << 32 | (uint32_t)samples->event[i] << 16 |
                       (details & TINE_BY_CPU ? samples->cpu[i] : TINE_CPU_UNKNOWN)};
}

static inline void add_weight(tine_sum *to, uint64_t weight)
{
    tine_sum_add(to, &(tine_sum){weight, 1, (double)weight * (double)weight});
}

static void count_batch(counter *c, const uint32_t *picks, const uint32_t *classes, size_t count)
{
    const uint64_t *weights = c->query->trace->samples.weight;
    label labels[BATCH];
    size_t slots[BATCH];
    for (size_t i = 0; i < count; i++) {
        labels[i] = label_of(c, picks[i], classes[i], c->details);
        slots[i] = slot_of(c, labels[i]);
        __builtin_prefetch(&c->slots[slots[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        const tally *likely = &c->tallies.items[c->slots[slots[i]]];
        __builtin_prefetch(likely);
        __builtin_prefetch(&likely->sum.variance);
    }
    for (size_t i = 0; i < count; i++)
        add_weight(&c->tallies.items[tally_for(c, labels[i], slots[i])].sum, weights[picks[i]]);
}

static void count_samples(counter *c)
{
    for (size_t first = 0; first < c->query->trace->samples.count; first += BATCH) {
        uint32_t picks[BATCH], classes[BATCH];
        size_t count = select_batch(c, first, picks, classes);
        make_room(c);
        count_batch(c, picks, classes, count);
    }
}

// What one thread makes of its part of the samples. A place is twice a stack, plus 1 if it is cut.
typedef struct {
    const tine_query *query;
    // By place: 0 if it has no sample, or else one above how many have the usual weight. A timer's
    // samples all do, and counts stay in the cache where sums would not.
    uint32_t *counts;
    tine_sum *sums;            // Of the other samples; NULL while there are none.
    TINE_VEC(uint32_t) places; // In order of first sample.
} plain_part;

static void count_plain_part(void *context, tine_part part)
{
    plain_part *to = (plain_part *)context + part.number;
    const tine_query *query = to->query;
    const tine_samples samples = query->trace->samples;
    size_t size = 2 * query->trace->stacks.count;
    uint32_t *counts = to->counts = tine_alloc(size, sizeof *counts);
    uint64_t usual = tine_usual_weight(&samples);
    bool needs_test = tine_query_is_narrowed(query);
    for (size_t i = part.first; i < part.end; i++) {
        __builtin_prefetch(
            &counts[2 * (size_t)samples.stack[TINE_MIN(i + 32, part.end - 1)].index]);
        if (needs_test && !tine_query_passes_context(query, i))
            continue;
        uint32_t place = 2 * samples.stack[i].index + tine_stack_is_truncated(samples.quality[i]);
        if (!counts[place]) {
            TINE_PUSH(&to->places, place);
            counts[place] = 1;
        }
        if (samples.weight[i] == usual) {
            counts[place]++;
            continue;
        }
        if (!to->sums)
            to->sums = tine_alloc(size, sizeof *to->sums);
        add_weight(&to->sums[place], samples.weight[i]);
    }
}

static void add_plain_part(counter *c, const plain_part *part)
{
    uint64_t usual = tine_usual_weight(&c->query->trace->samples);
    TINE_EACH (place, &part->places) {
        uint32_t *class = &c->class_of[*place % 2][*place / 2];
        if (*class == UNSEEN)
            *class = classify(c, (tine_stack_id){*place / 2}, *place % 2);
        if (*class == LEFT_OUT)
            continue;
        for (uint32_t id = (uint32_t)c->tallies.count; id < c->classes.count; id++)
            TINE_PUSH(&c->tallies, (tally){.label = label_of(c, 0, id, 0)});
        tine_sum even = tine_even_sum(part->counts[*place] - 1, usual);
        tine_sum_add(&c->tallies.items[*class].sum, &even);
        if (part->sums)
            tine_sum_add(&c->tallies.items[*class].sum, &part->sums[*place]);
    }
}

// With no details and one event a class is its own tally, and counting needs nothing that threads
// would have to share.
static void count_plain_samples(counter *c)
{
    const tine_trace *trace = c->query->trace;
    plain_part parts[TINE_PART_LIMIT];
    size_t count = tine_counting_parts(&trace->samples, 2 * trace->stacks.count);
    for (size_t i = 0; i < count; i++)
        parts[i] = (plain_part){.query = c->query};
    tine_parallel_run(trace->samples.count, count, count_plain_part, parts);
    for (size_t i = 0; i < count; i++) {
        add_plain_part(c, &parts[i]);
        free(parts[i].counts);
        free(parts[i].sums);
        TINE_RELEASE(&parts[i].places);
    }
}

static void sum_by_stack(tine_query *query, unsigned details, tine_buckets *out)
{
    counter c = {query, .details = details};
    for (size_t i = 0; i < TINE_COUNT(c.class_of); i++)
        c.class_of[i] = tine_alloc(query->trace->stacks.count, sizeof(uint32_t));
    TINE_EXTEND(&c.classes, FIRST_CLASS);
    if (details & TINE_BY_BAND)
        tine_query_find_steps(query);
    // Room that is never touched costs nothing, and growing would copy.
    TINE_RESERVE(&c.tallies, TINE_MIN(query->trace->stacks.count, query->trace->samples.count));
    TINE_EXTEND(&c.tallies, 1);
    if (!details && tine_result_has_one_sampled_event(query->result))
        count_plain_samples(&c);
    else
        count_samples(&c);

    size_t kept = 0;
    for (size_t i = 1; i < c.tallies.count; i++) {
        tally each = c.tallies.items[i];
        stack_class shared = c.classes.items[each.label.place >> 32];
        c.tallies.items[kept].bucket =
            (tine_bucket){{.path = shared.path,
                           .thread = {(uint32_t)each.label.place & ~(3u << 30)},
                           .event = {(uint32_t)each.label.context >> 16},
                           .tag = (uint32_t)(each.label.context >> 32),
                           .cpu = (uint16_t)each.label.context,
                           .kind = shared.kind,
                           .band = each.label.place >> 30 & 3},
                          each.sum};
        kept += each.sum.samples > 0;
    }
    *out = (tine_buckets){&c.tallies.items->bucket, kept, c.tallies.capacity};
    void *const arrays[] = {c.class_of[0], c.class_of[1], c.classes.items, c.shared.items, c.slots};
    for (size_t i = 0; i < TINE_COUNT(arrays); i++)
        free(arrays[i]);
}

void tine_query_sum(tine_query *query, unsigned details, tine_buckets *out)
{
    *out = (tine_buckets){0};
    if (!(details & TINE_BY_OBJECT)) {
        if (!tine_sum_indexed(query, details, out))
            sum_by_stack(query, details, out);
        tine_bucket unsampled;
        if (tine_query_unsampled(query, &unsampled))
            TINE_PUSH(out, unsampled);
    }
    tine_waits_sum(query, details, out);
}
