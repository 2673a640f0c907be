#include "collect/record/stitcher.h"

#include "base/os/clock.h"
#include "collect/record/live_stack.h"
#include "collect/trust.h"

#define LONGEST_LAG (100 * TINE_MILLISECOND)
#define LONGEST_WATCH (10 * TINE_MILLISECOND)
#define BUSY_FOR (250 * TINE_MILLISECOND)
enum {
    MOST_WAITING_NODES = 1 << 19,
    MOST_RECHECKS = 256
};

typedef struct {
    tine_sample sample;   // With the quality of the whole candidate, and its id in `waiting`.
    size_t certain_depth; // Frames that came from the copy.
    uint64_t seam, lag;
    bool is_bracketed;
} candidate;

typedef struct {
    tine_walk walk;
    uint32_t tid;
    uint64_t sample_time, seam, lag;
    uint64_t read_time, due;
    uint64_t tail;  // Of the latest read.
    uint64_t delay; // 0 until a second read has differed.
} recheck;

typedef struct {
    uint64_t tail, time;
} last_read;

struct tine_stitcher {
    tine_sites *sites;
    const tine_tasks *tasks;
    uint64_t origin, watch, random, last_taken;
    tine_trust trust;

    TINE_VEC(candidate) candidates;
    tine_stacks waiting; // Apart from the trace's own, which then gets no rejected tails.
    tine_stack_hint waiting_hint, written_hint;
    TINE_VEC(recheck) rechecks;
    TINE_VEC(last_read) last_reads;
    tine_map last_read_of; // By thread id, from 1.

    tine_buffer memory;
    tine_site_list tail;
    TINE_VEC(tine_frame_id) frames;
};

tine_stitcher *tine_stitcher_create(tine_sites *sites, const tine_tasks *tasks, uint64_t origin,
                                    uint64_t interval)
{
    tine_stitcher *stitcher = TINE_NEW(tine_stitcher);
    *stitcher = (tine_stitcher){.sites = sites,
                                .tasks = tasks,
                                .origin = origin,
                                .watch = TINE_MIN(interval, LONGEST_WATCH)};
    return stitcher;
}

void tine_stitcher_free(tine_stitcher *stitcher)
{
    if (!stitcher)
        return;
    tine_trust_release(&stitcher->trust);
    tine_stacks_release(&stitcher->waiting);
    tine_map_release(&stitcher->last_read_of);
    void *const arrays[] = {stitcher->candidates.items,   stitcher->waiting_hint.items,
                            stitcher->written_hint.items, stitcher->rechecks.items,
                            stitcher->last_reads.items,   stitcher->memory.items,
                            stitcher->tail.items,         stitcher->frames.items};
    for (size_t i = 0; i < TINE_COUNT(arrays); i++)
        free(arrays[i]);
    free(stitcher);
}

// Random, so that no rhythm of the target's can hide between the reads.
static uint64_t random_delay(tine_stitcher *stitcher)
{
    return tine_hash_pair(++stitcher->random, 0) % stitcher->watch;
}

// Fills `stitcher->tail`. TINE_WALK_BAD_FRAME means that the thread has since used the memory for
// other calls, which says nothing about the sample's own callers.
static enum tine_walk_status read_tail(tine_stitcher *stitcher, const tine_walk *seam,
                                       uint64_t *digest)
{
    tine_walk walk = *seam;
    stitcher->tail.count = 0;
    enum tine_walk_status status =
        tine_live_stack_walk(&walk, stitcher->sites, &stitcher->memory, &stitcher->tail);
    const tine_site *callee = seam->site, *checked = NULL;
    *digest = seam->registers.value[seam->isa->sp] ^ status;
    TINE_EACH (caller, &stitcher->tail) {
        if (*caller != checked || callee != checked) {
            if (!tine_sites_may_call(stitcher->sites, *caller, callee))
                return TINE_WALK_BAD_FRAME;
            checked = *caller == callee ? callee : NULL;
        }
        *digest = (*digest ^ (*caller)->frame.index) * 0x9e3779b97f4a7c15u;
        callee = *caller;
    }
    return status;
}

static bool is_a_reading(enum tine_walk_status status)
{
    return status != TINE_WALK_BAD_FRAME && status != TINE_WALK_NEEDS_MEMORY;
}

static uint64_t seam_of(const tine_cut_sample *cut)
{
    // All of Go's work on the system stack shares one last frame; what it called tells them apart.
    bool is_shared = cut->walk->site->rule->kind == TINE_RULE_GO && cut->callee;
    return (is_shared ? ((const tine_known_site *)cut->callee)->function << 32 : 0) ^
           cut->walk->site->frame.index;
}

// Notes this read, and says whether the thread's one before it came just before the sample and
// agrees.
static bool brackets(tine_stitcher *stitcher, const tine_sample *sample, last_read now)
{
    uint32_t position = tine_map_intern(&stitcher->last_read_of, sample->thread.index, 0,
                                        (uint32_t)stitcher->last_reads.count + 1);
    TINE_EXTEND(&stitcher->last_reads, position);
    last_read before = stitcher->last_reads.items[position - 1];
    stitcher->last_reads.items[position - 1] = now;
    return before.tail == now.tail && before.time < stitcher->origin + sample->time &&
           now.time - before.time < stitcher->watch * 3 / 2;
}

bool tine_stitcher_take(tine_stitcher *stitcher, const tine_cut_sample *cut,
                        enum tine_stack_quality *quality)
{
    uint64_t sampled = stitcher->origin + cut->sample.time, tail = 0;
    enum tine_walk_status status = TINE_WALK_NEEDS_MEMORY;
    if (tine_clock_now() - sampled < LONGEST_LAG) {
        status = read_tail(stitcher, cut->walk, &tail);
        if (status == TINE_WALK_BAD_FRAME) // A brief call between two deep ones is soon over.
            status = read_tail(stitcher, cut->walk, &tail);
    }
    uint64_t now = tine_clock_now(), lag = now - sampled;
    *quality = status == TINE_WALK_BAD_FRAME ? TINE_STACK_UNSTABLE : tine_quality_of_walk(status);
    if (status == TINE_WALK_BAD_FRAME || stitcher->tail.count)
        stitcher->last_taken = now;
    if (!is_a_reading(status) || !stitcher->tail.count)
        return false;

    stitcher->frames.count = 0;
    TINE_RESERVE(&stitcher->frames, cut->depth + stitcher->tail.count);
    tine_frame_id *frames = stitcher->frames.items;
    memcpy(frames, cut->frames, cut->depth * sizeof *frames);
    for (size_t i = 0; i < stitcher->tail.count; i++)
        frames[cut->depth + i] = stitcher->tail.items[i]->frame;
    candidate taken = {cut->sample, cut->depth, seam_of(cut), lag,
                       brackets(stitcher, &cut->sample, (last_read){tail, now})};
    taken.sample.quality = status == TINE_WALK_AT_ENTRY ? TINE_STACK_STITCHED : *quality;
    taken.sample.stack = tine_stacks_add(
        &stitcher->waiting, frames, cut->depth + stitcher->tail.count, &stitcher->waiting_hint);
    TINE_PUSH(&stitcher->candidates, taken);
    if (stitcher->rechecks.count < MOST_RECHECKS)
        TINE_PUSH(&stitcher->rechecks,
                  (recheck){*cut->walk, stitcher->sites->thread->life.number, cut->sample.time,
                            taken.seam, lag, now, now + lag + random_delay(stitcher), tail, 0});
    if (stitcher->waiting.nodes.count > MOST_WAITING_NODES)
        tine_stitcher_settle(stitcher);
    return true;
}

// False if it needs another read.
static bool run_recheck(tine_stitcher *stitcher, recheck *check)
{
    const tine_task_thread *thread =
        tine_tasks_thread(stitcher->tasks, check->tid, check->sample_time);
    if (!thread)
        return true;
    tine_sites_focus(stitcher->sites, thread, check->walk.isa, check->sample_time);
    uint64_t tail;
    bool was_read = is_a_reading(read_tail(stitcher, &check->walk, &tail));
    uint64_t now = tine_clock_now();
    if (check->delay) {
        enum tine_recheck outcome =
            was_read && tail == check->tail ? TINE_RECHECK_CHANGED : TINE_RECHECK_FLICKERED;
        tine_trust_observe(&stitcher->trust, check->seam, outcome, check->lag, check->delay);
    } else if (was_read && tail == check->tail) {
        tine_trust_observe(&stitcher->trust, check->seam, TINE_RECHECK_SAME, check->lag,
                           now - check->read_time);
    } else if (was_read) {
        check->tail = tail;
        check->delay = now - check->read_time;
        check->due = now + stitcher->watch + random_delay(stitcher);
        return false;
    }
    return true;
}

uint64_t tine_stitcher_recheck(tine_stitcher *stitcher)
{
    uint64_t next = UINT64_MAX, now = stitcher->rechecks.count ? tine_clock_now() : 0;
    for (size_t i = stitcher->rechecks.count; i-- > 0;) {
        recheck *check = &stitcher->rechecks.items[i];
        if (check->due <= now && run_recheck(stitcher, check))
            *check = stitcher->rechecks.items[--stitcher->rechecks.count];
        else
            next = TINE_MIN(next, check->due);
    }
    return next;
}

bool tine_stitcher_is_busy(const tine_stitcher *stitcher, uint64_t now)
{
    return stitcher->last_taken && now < stitcher->last_taken + BUSY_FOR;
}

static void write_candidate(tine_stitcher *stitcher, const candidate *waiting)
{
    tine_sample sample = waiting->sample;
    bool is_trusted =
        tine_trust_accepts(&stitcher->trust, waiting->seam, waiting->lag, waiting->is_bracketed);
    size_t most = is_trusted ? SIZE_MAX : waiting->certain_depth;
    stitcher->frames.count = 0;
    for (tine_stack_id stack = sample.stack; stack.index && stitcher->frames.count < most;) {
        tine_stack_node node = tine_stacks_get(&stitcher->waiting, stack);
        TINE_PUSH(&stitcher->frames, node.frame);
        stack = node.caller;
    }
    tine_writer *writer = stitcher->sites->writer;
    sample.stack = tine_writer_stack(writer, stitcher->frames.items, stitcher->frames.count,
                                     &stitcher->written_hint);
    sample.quality = is_trusted ? sample.quality : TINE_STACK_UNSTABLE;
    tine_writer_sample(writer, &sample);
}

void tine_stitcher_settle(tine_stitcher *stitcher)
{
    if (!stitcher->candidates.count)
        return;
    tine_trust_review(&stitcher->trust);
    TINE_EACH (waiting, &stitcher->candidates)
        write_candidate(stitcher, waiting);
    tine_trust_age(&stitcher->trust);
    stitcher->candidates.count = stitcher->waiting_hint.count = stitcher->last_reads.count = 0;
    tine_stacks_release(&stitcher->waiting);
    tine_map_release(&stitcher->last_read_of);
}
