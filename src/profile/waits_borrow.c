// Estimates the stacks that were not seen.
//
// A look at a blocked thread catches a wait with a chance that grows with its length. So among the
// waits of one length, those that were caught are a fair sample of the rest, and can stand for
// them. Lengths and counts stay as they were measured.
#include "base/os/clock.h"
#include "profile/waits_parts.h"

#define LONGEST_SHORT_WAIT (4 * TINE_MILLISECOND)
enum {
    NEIGHBOURS = 3, // On each side in time, of which one lends.
    FURTHEST_LANDMARK = 4
};

// What two waits must share, from the most telling to the least.
enum level {
    SAME_BEFORE, // Their length, and the last wait that was seen, as many waits back.
    SAME_AFTER,
    SAME_WORK, // Their length closely, and that of the run before.
    SAME_LENGTH,
    SIMILAR_LENGTH,
    LEVELS
};

typedef struct {
    uint64_t likeness;
    uint32_t index;
} lender;
typedef TINE_VEC(lender) lenders;

// The logarithm to base 2, with `bits` bits after the point.
static uint32_t magnitude(const tine_thread_interval *interval, unsigned bits)
{
    uint64_t length = TINE_MAX(interval->end - interval->start, UINT64_C(1024));
    unsigned top = 63 - (unsigned)__builtin_clzll(length);
    return top << bits | (uint32_t)(length >> (top - bits) & ((1u << bits) - 1));
}

static bool is_unseen(const tine_thread_interval *interval)
{
    return interval->state == TINE_STATE_BLOCKED && !interval->stack.index &&
           !interval->object.index;
}

static bool was_seen(const tine_thread_interval *interval)
{
    return interval->state == TINE_STATE_BLOCKED && !is_unseen(interval) &&
           !(interval->flags & TINE_INTERVAL_BORROWED);
}

// The nearest wait that was seen in one direction, and how far it is; 0 if none is near.
static uint64_t find_landmark(tine_thread_life life, size_t index, ptrdiff_t step)
{
    unsigned distance = 0;
    for (size_t looks = 0; looks < 8 * FURTHEST_LANDMARK && distance < FURTHEST_LANDMARK; looks++) {
        index += (size_t)step;
        if (index >= life.count)
            break;
        const tine_thread_interval *other = &life.items[index];
        distance += other->state == TINE_STATE_BLOCKED;
        if (was_seen(other))
            return (uint64_t)other->stack.index << 8 | distance;
    }
    return 0;
}

// Waits are alike if this is equal and not 0.
static uint64_t likeness(tine_thread_life life, size_t index, enum level level)
{
    const tine_thread_interval *wait = &life.items[index];
    // A sampled piece that was not seen is a sum of short waits.
    if (wait->flags & TINE_INTERVAL_SAMPLED)
        return level == SIMILAR_LENGTH &&
               (!wait->stack.index || wait->end - wait->start <= LONGEST_SHORT_WAIT);
    uint64_t landmark =
        level > SAME_AFTER ? 0 : find_landmark(life, index, level == SAME_AFTER ? 1 : -1);
    switch (level) {
    case SAME_BEFORE:
    case SAME_AFTER:
        return landmark ? landmark << 8 | magnitude(wait, 0) : 0;
    case SAME_WORK:
        return magnitude(wait, 1) << 8 | (index ? magnitude(wait - 1, 0) : 0);
    case SAME_LENGTH:
        return magnitude(wait, 0);
    default:
        return magnitude(wait, 0) / 3;
    }
}

static int by_likeness(const void *left, const void *right)
{
    const lender *a = left, *b = right;
    return a->likeness != b->likeness ? TINE_ORDER(a->likeness, b->likeness)
                                      : TINE_ORDER(a->index, b->index);
}

// NULL if too few are alike.
static const lender *choose(const lenders *all, lender wanted, size_t least)
{
    size_t first = TINE_BISECT(at, 0, all->count, by_likeness(&all->items[at], &wanted) < 0);
    size_t end = first;
    for (size_t i = 0; i < NEIGHBOURS; i++) {
        end += end < all->count && all->items[end].likeness == wanted.likeness;
        first -= first && all->items[first - 1].likeness == wanted.likeness;
    }
    // Not the seeded hash: a result must report the same every time.
    uint64_t chance = wanted.index * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return end - first >= least ? &all->items[first + (chance * (end - first) >> 32)] : NULL;
}

static void lend(tine_thread_interval *to, const tine_thread_interval *from)
{
    to->stack = from->stack;
    to->quality = from->quality;
    to->object = from->object;
    to->flags |= TINE_INTERVAL_BORROWED;
}

static void borrow_within_thread(tine_thread_interval *life, size_t count, lenders *all)
{
    size_t unseen = 0;
    for (size_t i = 0; i < count; i++)
        unseen += is_unseen(&life[i]);
    tine_thread_life view = {life, count};
    for (enum level level = 0; level < LEVELS && unseen; level++) {
        all->count = 0;
        for (uint32_t i = 0; i < count; i++) {
            lender offered = {was_seen(&life[i]) ? likeness(view, i, level) : 0, i};
            if (offered.likeness)
                TINE_PUSH(all, offered);
        }
        TINE_SORT(all, by_likeness);
        for (uint32_t i = 0; i < count && all->count; i++) {
            lender wanted = {is_unseen(&life[i]) ? likeness(view, i, level) : 0, i};
            const lender *chosen =
                wanted.likeness ? choose(all, wanted, level < SAME_LENGTH ? 2 : 1) : NULL;
            if (chosen)
                lend(&life[i], &life[chosen->index]);
            unseen -= chosen != NULL;
        }
    }
}

// With privilege, the first waits at a place may end before a look has told which call it makes.
static void borrow_objects_by_stack(tine_trace *trace)
{
    TINE_AUTO_FREE tine_object_id *next = tine_alloc(trace->stacks.count, sizeof *next);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = trace->intervals.count; i-- > 0;) {
            tine_thread_interval *each = &trace->intervals.items[i];
            if (each->state != TINE_STATE_BLOCKED || !each->stack.index)
                continue;
            if (each->object.index) {
                next[each->stack.index] = each->object;
            } else if (next[each->stack.index].index) {
                each->object = next[each->stack.index];
                each->flags |= TINE_INTERVAL_BORROWED;
            }
        }
    }
}

// After a stop, the kernel goes on with a timed wait through a call of its own.
static void resume_restarted(tine_trace *trace)
{
    const tine_thread_interval *before = NULL;
    TINE_EACH (each, &trace->intervals) {
        if (each->state != TINE_STATE_BLOCKED || !each->object.index)
            continue;
        const tine_wait_object *object = &trace->objects.items[each->object.index];
        if (object->kind == TINE_OBJECT_CALL && before &&
            before->thread.index == each->thread.index &&
            before->stack.index == each->stack.index &&
            strcmp(object->name, "restart_syscall") == 0)
            each->object = before->object;
        before = each;
    }
}

static bool ends_alike(const tine_trace *trace, tine_stack_id cut, tine_stack_id whole)
{
    const tine_stack_node *nodes = trace->stacks.items;
    for (; cut.index && nodes[cut.index].frame.index == nodes[whole.index].frame.index;
         cut = nodes[cut.index].caller)
        whole = nodes[whole.index].caller;
    return !cut.index && whole.index;
}

// A stack that outgrew its copy is finished only if a look catches the wait. The others take the
// outer frames of the thread's last such wait, if all the frames that they have are the same.
static void borrow_outer_frames(tine_trace *trace)
{
    enum {
        UNLIKE = 1,
        ALIKE
    };
    TINE_AUTO_MAP verdicts = {0};
    TINE_AUTO_MAP lasts = {0}; // By thread, innermost frame and object.
    TINE_EACH (each, &trace->intervals) {
        if (each->state != TINE_STATE_BLOCKED || !each->stack.index)
            continue;
        uint64_t place = (uint64_t)each->thread.index << 32 | each->object.index;
        uint32_t leaf = trace->stacks.items[each->stack.index].frame.index;
        if (each->quality == TINE_STACK_EXACT)
            tine_map_set(&lasts, place, leaf, each->stack.index);
        tine_stack_id whole = {
            each->quality == TINE_STACK_TOO_LARGE ? tine_map_get(&lasts, place, leaf) : 0};
        if (!whole.index)
            continue;
        uint32_t verdict = tine_map_get(&verdicts, each->stack.index, whole.index);
        if (!verdict) {
            verdict = ends_alike(trace, each->stack, whole) ? ALIKE : UNLIKE;
            tine_map_set(&verdicts, each->stack.index, whole.index, verdict);
        }
        if (verdict == ALIKE)
            lend(each, &(tine_thread_interval){.stack = whole, .object = each->object});
    }
}

static bool wants_sample(const tine_thread_interval *interval)
{
    return interval->state == TINE_STATE_READY &&
           (!interval->stack.index || interval->flags & TINE_INTERVAL_BORROWED);
}

// A preempted thread cannot be looked at. It was about where its last sample was.
static void borrow_from_samples(tine_trace *trace)
{
    const tine_samples *samples = &trace->samples;
    for (size_t i = 0; i < samples->count; i++) {
        size_t count;
        tine_thread_interval *life = tine_waits_life(trace, samples->thread[i].index, &count);
        size_t next = TINE_BISECT(at, 0, count, life[at].start <= samples->time[i]);
        if (next < count && wants_sample(&life[next]))
            lend(&life[next], &(tine_thread_interval){.stack = samples->stack[i],
                                                      .quality = samples->quality[i]});
    }
    const tine_thread_interval *last = NULL;
    TINE_EACH (each, &trace->intervals) {
        if (each->state == TINE_STATE_READY && each->stack.index)
            last = each;
        else if (wants_sample(each) && last && last->thread.index == each->thread.index)
            lend(each, last);
    }
}

void tine_waits_borrow(tine_trace *trace)
{
    resume_restarted(trace);
    borrow_objects_by_stack(trace);
    borrow_outer_frames(trace);
    TINE_AUTO_VEC lenders all = {0};
    for (size_t thread = 0; thread < trace->threads.count; thread++) {
        size_t count;
        tine_thread_interval *life = tine_waits_life(trace, thread, &count);
        borrow_within_thread(life, count, &all);
    }
    borrow_from_samples(trace);
}
