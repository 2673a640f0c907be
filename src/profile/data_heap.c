// Turns the sampled blocks into measures, scaled so that they add up to what the agent counted.
#include "profile/data_parts.h"

#include <math.h>

enum {
    HEAP_MEASURES = TINE_DATA_ALLOCATIONS + 1
};
#define LARGEST_WEIGHT 0x1p56
// More than this is no error of sampling: the rest was in blocks that no sample stands for.
#define LARGEST_SCALE 2

// One measure of one process.
typedef struct {
    double exact, sampled; // From the blocks that stand for themselves, and from the others.
    double counted;
    bool is_counted;
    double owed; // What rounding has left out so far.
} tally;

typedef struct {
    const tine_heap_count *last;
    uint64_t level, peak; // Scratch, for the sweep.
    uint64_t replaced_at; // Older blocks went with an exec.
    bool is_sampled;
    tine_thread_id thread;
    tally tallies[HEAP_MEASURES];
} process;

typedef struct {
    uint64_t time, level;
    uint32_t process, order;
} change;
typedef TINE_VEC(change) changes;

static int in_order(const void *left, const void *right)
{
    const change *a = left, *b = right;
    return a->time != b->time ? TINE_ORDER(a->time, b->time) : TINE_ORDER(a->order, b->order);
}

static void list_changes(const tine_trace *trace, process *processes, changes *to)
{
    TINE_EACH (count, &trace->memory->heap_counts) {
        uint32_t id = count->process.index;
        if (count->peak > processes[id].peak)
            TINE_PUSH(to, (change){count->peak_time, count->peak, id, (uint32_t)to->count});
        TINE_PUSH(to, (change){count->time, count->live, id, (uint32_t)to->count});
        if (count->state != TINE_HEAP_RUNNING)
            TINE_PUSH(to, (change){count->time, 0, id, (uint32_t)to->count});
        processes[id].peak = TINE_MAX(processes[id].peak, count->peak);
        if (count->state == TINE_HEAP_REPLACED)
            processes[id] = (process){.replaced_at = count->time};
        processes[id].last = count;
    }
    TINE_SORT(to, in_order);
}

// Leaves each process with its level at the peak of their sum.
static void find_peak(tine_data_surveyor *s, process *processes)
{
    tine_heap *heap = &s->data->heap;
    TINE_AUTO_VEC changes list = {0};
    list_changes(s->trace, processes, &list);
    uint64_t sum = 0, peak = 0;
    size_t before_peak = 0;
    for (size_t i = 0; i < list.count; i++) {
        process *owner = &processes[list.items[i].process];
        sum += list.items[i].level - owner->level;
        owner->level = list.items[i].level;
        TINE_PUSH(&heap->in_use, (tine_step){list.items[i].time, (double)sum});
        if (sum > peak) {
            peak = sum;
            heap->peak_time = list.items[i].time;
            before_peak = i + 1;
        }
    }
    TINE_EACH (each, &list)
        processes[each->process].level = 0;
    for (size_t i = 0; i < before_peak; i++)
        processes[list.items[i].process].level = list.items[i].level;
}

static void take_counts(process *p)
{
    const tine_heap_count *last = p->last;
    // A block whose free went unrecorded looks leaked, and must not count as freed as well.
    uint64_t unfreed =
        TINE_MAX(last->live, (uint64_t)fmin(p->tallies[TINE_DATA_LEAKED].exact, 0x1p63));
    const uint64_t counted[HEAP_MEASURES] = {
        [TINE_DATA_ALLOCATED] = last->allocated,
        [TINE_DATA_FREED] = last->allocated - TINE_MIN(unfreed, last->allocated),
        [TINE_DATA_AT_PEAK] = p->level,
        [TINE_DATA_LEAKED] = last->state == TINE_HEAP_REPLACED ? 0 : last->live,
        [TINE_DATA_ALLOCATIONS] = last->allocations,
    };
    for (size_t i = 0; i < HEAP_MEASURES; i++) {
        p->tallies[i].counted = (double)counted[i];
        p->tallies[i].is_counted =
            last->state == TINE_HEAP_COUNTED || i == TINE_DATA_AT_PEAK || i == TINE_DATA_LEAKED;
    }
}

// What the block stands for in `measure`, before scaling, and when.
static double weigh(const tine_heap *heap, const process *p, const tine_extent_life *block,
                    enum tine_data_measure measure, uint64_t *time)
{
    double count = block->area->count, bytes = count * (double)block->area->size;
    bool is_freed = block->died != UINT64_MAX;
    bool is_replaced = block->born < p->replaced_at;
    uint64_t end = is_replaced                                      ? p->replaced_at
                   : p->last && p->last->state != TINE_HEAP_RUNNING ? p->last->time
                                                                    : UINT64_MAX;
    *time = measure == TINE_DATA_FREED ? block->died : block->born;
    switch (measure) {
    case TINE_DATA_FREED:
        return is_freed ? bytes : 0;
    case TINE_DATA_AT_PEAK:
        return block->born <= heap->peak_time && heap->peak_time < block->died &&
                       heap->peak_time <= end
                   ? bytes
                   : 0;
    case TINE_DATA_LEAKED:
        return is_freed || is_replaced ? 0 : bytes;
    case TINE_DATA_ALLOCATIONS:
        return count;
    default:
        return bytes;
    }
}

static double scale_of(const tally *t)
{
    return t->is_counted && t->sampled > 0
               ? fmin(fmax(t->counted - t->exact, 0) / t->sampled, LARGEST_SCALE)
               : 1;
}

static uint64_t round_off(tally *t, double weight)
{
    t->owed += fmin(weight, LARGEST_WEIGHT);
    double whole = fmax(round(t->owed), 0);
    t->owed -= whole;
    return (uint64_t)whole;
}

static void add_up(tine_data_surveyor *s, process *processes)
{
    TINE_EACH (block, &s->blocks) {
        process *p = &processes[block->area->process.index];
        bool stands_for_others = block->area->count > 1;
        p->is_sampled |= stands_for_others;
        p->thread = p->thread.index ? p->thread : block->area->thread;
        for (unsigned i = 0; i < HEAP_MEASURES && block->born >= p->replaced_at; i++) {
            uint64_t time;
            *(stands_for_others ? &p->tallies[i].sampled : &p->tallies[i].exact) +=
                weigh(&s->data->heap, p, block, i, &time);
        }
    }
}

// Bytes allocated are those freed and those leaked. Scaled on their own, they could be fewer.
static void reconcile(uint64_t *weights)
{
    weights[TINE_DATA_ALLOCATED] = weights[TINE_DATA_FREED] + weights[TINE_DATA_LEAKED];
}

static void add_blocks(tine_data_surveyor *s, process *processes)
{
    TINE_AUTO_FREE uint32_t *objects = tine_data_name_blocks(s, NULL);
    for (size_t at = 0; at < s->blocks.count; at++) {
        const tine_area *area = s->blocks.items[at].area;
        process *p = &processes[area->process.index];
        tine_sample sample = {.thread = area->thread,
                              .stack = tine_data_caller_of_allocator(s, area->stack),
                              .cpu = TINE_CPU_UNKNOWN,
                              .quality = area->quality};
        bool is_replaced = s->blocks.items[at].born < p->replaced_at; // The counts leave it out.
        uint64_t weights[HEAP_MEASURES], times[HEAP_MEASURES];
        for (unsigned i = 0; i < HEAP_MEASURES; i++) {
            double weight = weigh(&s->data->heap, p, &s->blocks.items[at], i, &times[i]);
            weights[i] = area->count > 1 && weight > 0 && !is_replaced
                             ? round_off(&p->tallies[i], weight * scale_of(&p->tallies[i]))
                             : (uint64_t)fmin(weight, LARGEST_WEIGHT);
        }
        if (!is_replaced)
            reconcile(weights);
        for (unsigned i = 0; i < HEAP_MEASURES; i++) {
            sample.time = times[i];
            sample.weight = weights[i];
            tine_data_add_sample(s, i, sample, objects[at], 0);
        }
    }
}

static void add_remainders(tine_data_surveyor *s, process *p)
{
    uint64_t weights[HEAP_MEASURES] = {0};
    for (unsigned i = 0; i < HEAP_MEASURES; i++) {
        tally *t = &p->tallies[i];
        if (t->is_counted)
            weights[i] = round_off(t, t->counted - t->exact - t->sampled * scale_of(t));
    }
    reconcile(weights);
    for (unsigned i = 0; i < HEAP_MEASURES && p->last; i++)
        tine_data_add_sample(s, i,
                             (tine_sample){.time = p->last->time,
                                           .weight = weights[i],
                                           .thread = p->thread,
                                           .cpu = TINE_CPU_UNKNOWN,
                                           .quality = TINE_STACK_NOT_COLLECTED},
                             TINE_DATA_UNKNOWN, 0);
}

void tine_data_measure_heap(tine_data_surveyor *s)
{
    const tine_trace *trace = s->trace;
    tine_heap *heap = &s->data->heap;
    if (!(heap->is_recorded = trace->memory->heap_counts.count))
        return;
    for (unsigned i = 0; i < HEAP_MEASURES; i++)
        tine_data_add_event(s, i);
    TINE_AUTO_FREE process *processes = tine_alloc(trace->processes.count, sizeof *processes);
    find_peak(s, processes);
    add_up(s, processes);
    heap->is_counted = true;
    for (process *p = processes; p < processes + trace->processes.count; p++) {
        // The agent counts through pauses, whose blocks are left out.
        if (p->last && p->is_sampled && !trace->totals.paused)
            take_counts(p);
        heap->is_sampled |= p->is_sampled;
        heap->is_counted &= !p->is_sampled || p->tallies[TINE_DATA_ALLOCATED].is_counted;
        heap->is_open |= p->last && p->last->state == TINE_HEAP_RUNNING &&
                         trace->totals.ending != TINE_ENDING_EXITED;
    }
    add_blocks(s, processes);
    for (process *p = processes; p < processes + trace->processes.count; p++)
        add_remainders(s, p);
}
