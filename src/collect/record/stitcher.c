#include "collect/record/stitcher.h"

#include "base/os/clock.h"
#include "collect/record/joints.h"
#include "collect/record/live_stack.h"
#include "collect/trust.h"

#define LONGEST_LAG (100 * TINE_MILLISECOND)
#define LONGEST_WATCH (10 * TINE_MILLISECOND)
#define STEADY_AFTER (700 * TINE_MILLISECOND)
#define BUSY_FOR (250 * TINE_MILLISECOND)
enum {
    MOST_WAITING_NODES = 1 << 19,
    MOST_PLACES = 1 << 14,
    MOST_RECHECKS = 256,
    MOST_ATTEMPTS = 8,
    SETTLED_CHECKS_ONE_IN = 6
};

typedef struct {
    tine_sample sample;   // With the quality of the whole candidate, and its id in `waiting`.
    size_t certain_depth; // Frames that came from the copy.
    uint64_t seam, lag;
    bool has_tail; // That is worth judging.
    bool is_bracketed;
} candidate;

typedef struct {
    tine_walk walk;
    uint32_t tid;
    uint64_t sample_time, seam, lag;
    uint64_t read_time, due;
    uint64_t tail;  // Of the latest read.
    uint64_t delay; // 0 until a second read has differed.
    size_t unread;  // The candidate that still lacks its first read, counted from 1.
    unsigned attempts;
} recheck;

// The last two reads at one place.
typedef struct {
    uint64_t tail, time, earlier_tail, earlier_time;
} read_history;

struct tine_stitcher {
    tine_sites *sites;
    const tine_tasks *tasks;
    uint64_t origin, watch, random, last_taken, last_change;
    bool is_hopeless; // The last sample's seam.
    tine_trust trust;
    tine_joints joints;

    TINE_VEC(candidate) candidates;
    tine_stacks waiting; // Apart from the trace's own, which then gets no rejected tails.
    tine_stack_hint waiting_hint, written_hint;
    TINE_VEC(recheck) rechecks;
    TINE_VEC(read_history) last_reads;
    tine_map last_read_of; // By stack pointer at the seam and thread id, from 1.

    tine_buffer memory;
    tine_site_list tail;
    struct {
        const tine_site *seam;
        uint32_t tid;
        uint64_t sp, time, digest;
        enum tine_walk_status status;
    } reading; // That gave `tail`.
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
    tine_joints_release(&stitcher->joints);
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

// Fills `stitcher->tail` from a read begun after `no_earlier`, which may be the last one again.
// TINE_WALK_BAD_FRAME means that the thread has since used the memory for
// other calls, which says nothing about the sample's own callers.
static enum tine_walk_status read_tail(tine_stitcher *stitcher, const recheck *check,
                                       uint64_t no_earlier, uint64_t *digest)
{
    tine_walk walk = check->walk;
    const tine_site *seam = walk.site;
    uint64_t sp = walk.registers.value[walk.isa->sp];
    __typeof__(stitcher->reading) *last = &stitcher->reading;
    if (last->time <= no_earlier || last->seam != seam || last->tid != check->tid ||
        last->sp != sp) {
        *last = (__typeof__(*last)){seam, check->tid, sp, .time = tine_clock_now()};
        stitcher->tail.count = 0;
        last->status =
            tine_live_stack_walk(&walk, stitcher->sites, &stitcher->memory, &stitcher->tail);
        uint64_t sum = seam->frame.index ^ (uint64_t)last->status << 32;
        TINE_EACH (caller, &stitcher->tail)
            sum = (sum ^ (*caller)->frame.index) * 0x9e3779b97f4a7c15u;
        last->digest = sum;
        if (!tine_joints_hold(&stitcher->joints, seam, &stitcher->tail))
            last->status = TINE_WALK_BAD_FRAME;
    }
    *digest = last->digest;
    return last->status;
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

// Notes the latest read, and weighs it against the one before it at that place.
static void compare_with_earlier(tine_stitcher *stitcher, candidate *taken)
{
    enum {
        MOST_RISK_PERCENT = 15
    };
    uint32_t position =
        tine_map_intern(&stitcher->last_read_of, stitcher->reading.sp, taken->sample.thread.index,
                        (uint32_t)stitcher->last_reads.count + 1);
    TINE_EXTEND(&stitcher->last_reads, position);
    read_history *reads = &stitcher->last_reads.items[position - 1];
    if (reads->time != stitcher->reading.time)
        *reads = (read_history){stitcher->reading.digest, stitcher->reading.time, reads->tail,
                                reads->time};
    uint64_t gap = reads->time - reads->earlier_time,
             lag = reads->time - (stitcher->origin + taken->sample.time);
    bool has_changed = reads->earlier_time && reads->earlier_tail != reads->tail;
    if (has_changed)
        stitcher->last_change = reads->time;
    taken->is_bracketed = !has_changed && lag < gap && gap < stitcher->watch * 3 / 2 + 2 * lag;
    // The change came at any moment between the reads, and so perhaps after the sample.
    taken->has_tail = !has_changed || lag * 100 < gap * MOST_RISK_PERCENT;
}

// Appends the frames of `stack`, leaf first, until there are `most`.
static void gather_frames(tine_stitcher *stitcher, tine_stack_id stack, size_t most)
{
    while (stack.index && stitcher->frames.count < most) {
        tine_stack_node node = tine_stacks_get(&stitcher->waiting, stack);
        TINE_PUSH(&stitcher->frames, node.frame);
        stack = node.caller;
    }
}

// Puts the tail that was just read behind `stitcher->frames`, and has `check` verify it.
static void attach_tail(tine_stitcher *stitcher, candidate *taken, enum tine_walk_status status,
                        recheck *check)
{
    uint64_t now = tine_clock_now();
    TINE_RESERVE(&stitcher->frames, stitcher->tail.count);
    TINE_EACH (site, &stitcher->tail)
        stitcher->frames.items[stitcher->frames.count++] = (*site)->frame;
    taken->sample.stack = tine_stacks_add(&stitcher->waiting, stitcher->frames.items,
                                          stitcher->frames.count, &stitcher->waiting_hint);
    taken->sample.quality =
        status == TINE_WALK_AT_ENTRY ? TINE_STACK_STITCHED : tine_quality_of_walk(status);

    taken->lag = check->lag = now - (stitcher->origin + taken->sample.time);
    compare_with_earlier(stitcher, taken);
    check->unread = 0;
    check->read_time = now;
    check->due = now + check->lag + random_delay(stitcher);
}

bool tine_stitcher_take(tine_stitcher *stitcher, const tine_cut_sample *cut,
                        enum tine_stack_quality *quality)
{
    uint64_t now = tine_clock_now();
    if (now - (stitcher->origin + cut->sample.time) > LONGEST_LAG)
        return false;
    recheck check = {*cut->walk, stitcher->sites->thread->life.number, cut->sample.time,
                     .seam = seam_of(cut)};
    enum tine_walk_status status =
        read_tail(stitcher, &check, stitcher->origin + cut->sample.time, &check.tail);
    if (status != TINE_WALK_BAD_FRAME && (!is_a_reading(status) || !stitcher->tail.count)) {
        *quality = tine_quality_of_walk(status);
        return false;
    }
    if (tine_stitcher_urgency(stitcher, now) == TINE_URGENCY_NONE)
        stitcher->last_change = now; // Nothing is known yet.
    stitcher->last_taken = now;
    if (stitcher->waiting.nodes.count > MOST_WAITING_NODES)
        tine_stitcher_settle(stitcher);

    candidate taken = {cut->sample, cut->depth, .seam = check.seam};
    if (is_a_reading(status)) {
        stitcher->frames.count = 0;
        TINE_RESERVE(&stitcher->frames, cut->depth);
        memcpy(stitcher->frames.items, cut->frames, cut->depth * sizeof *cut->frames);
        stitcher->frames.count = cut->depth;
        attach_tail(stitcher, &taken, status, &check);
    } else { // The thread may well come back to the same place.
        taken.sample.stack = tine_stacks_add(&stitcher->waiting, cut->frames, cut->depth, NULL);
        check.unread = stitcher->candidates.count + 1;
        check.due = now + random_delay(stitcher) / 4;
    }
    TINE_PUSH(&stitcher->candidates, taken);
    stitcher->is_hopeless = tine_trust_is_hopeless(&stitcher->trust, taken.seam);
    bool is_spared =
        taken.has_tail &&
        (stitcher->is_hopeless || tine_trust_is_settled(&stitcher->trust, taken.seam)) &&
        tine_hash_pair(++stitcher->random, 0) % SETTLED_CHECKS_ONE_IN;
    if (!is_spared && stitcher->rechecks.count < MOST_RECHECKS)
        TINE_PUSH(&stitcher->rechecks, check);
    return true;
}

// False if it needs another read.
static bool retry_first_read(tine_stitcher *stitcher, recheck *check)
{
    enum tine_walk_status status = read_tail(stitcher, check, check->due, &check->tail);
    if (!is_a_reading(status)) {
        check->due = tine_clock_now() + random_delay(stitcher) * ++check->attempts;
        return check->attempts == MOST_ATTEMPTS;
    }
    candidate *taken = &stitcher->candidates.items[check->unread - 1];
    stitcher->frames.count = 0;
    gather_frames(stitcher, taken->sample.stack, SIZE_MAX);
    attach_tail(stitcher, taken, status, check);
    return false;
}

// False if it needs another read.
static bool run_recheck(tine_stitcher *stitcher, recheck *check)
{
    const tine_task_thread *thread =
        tine_tasks_thread(stitcher->tasks, check->tid, check->sample_time);
    if (!thread)
        return true;
    tine_sites_focus(stitcher->sites, thread, check->walk.isa, check->sample_time);
    if (check->unread)
        return retry_first_read(stitcher, check);
    uint64_t tail;
    bool was_read = is_a_reading(read_tail(stitcher, check, check->due, &tail));
    uint64_t now = tine_clock_now();
    if (check->delay && !was_read && ++check->attempts < MOST_ATTEMPTS) {
        check->due = now + random_delay(stitcher);
        return false;
    }
    if (check->delay) {
        enum tine_recheck outcome =
            was_read && tail == check->tail ? TINE_RECHECK_CHANGED : TINE_RECHECK_FLICKERED;
        tine_trust_observe(&stitcher->trust, check->seam, outcome, check->lag, check->delay);
    } else if (was_read && tail == check->tail) {
        tine_trust_observe(&stitcher->trust, check->seam, TINE_RECHECK_SAME, check->lag,
                           now - check->read_time);
    } else if (was_read) {
        check->tail = tail;
        stitcher->last_change = now;
        check->delay = now - check->read_time;
        check->due = now + stitcher->watch + check->lag + random_delay(stitcher);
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

enum tine_urgency tine_stitcher_urgency(const tine_stitcher *stitcher, uint64_t now)
{
    if (!stitcher->last_taken || now >= stitcher->last_taken + BUSY_FOR)
        return TINE_URGENCY_NONE;
    return !stitcher->is_hopeless && now < stitcher->last_change + STEADY_AFTER
               ? TINE_URGENCY_AT_ONCE
               : TINE_URGENCY_STEADY;
}

static void write_candidate(tine_stitcher *stitcher, const candidate *waiting)
{
    tine_sample sample = waiting->sample;
    bool is_trusted = waiting->has_tail && tine_trust_accepts(&stitcher->trust, waiting->seam,
                                                              waiting->lag, waiting->is_bracketed);
    stitcher->frames.count = 0;
    gather_frames(stitcher, sample.stack, is_trusted ? SIZE_MAX : waiting->certain_depth);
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
    for (size_t i = stitcher->rechecks.count; i-- > 0;)
        if (stitcher->rechecks.items[i].unread)
            stitcher->rechecks.items[i] = stitcher->rechecks.items[--stitcher->rechecks.count];
    stitcher->candidates.count = stitcher->waiting_hint.count = 0;
    tine_stacks_release(&stitcher->waiting);
    if (stitcher->last_reads.count > MOST_PLACES) {
        stitcher->last_reads.count = 0;
        tine_map_release(&stitcher->last_read_of);
    }
}

void tine_stitcher_forget_sites(tine_stitcher *stitcher)
{
    stitcher->rechecks.count = 0;
    stitcher->reading.seam = NULL;
}
