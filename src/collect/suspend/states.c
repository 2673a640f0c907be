#include "collect/suspend/states.h"

#include "collect/waits/look.h"

// The books of a thread on a CPU lag by up to a tick, so a stretch without a look at it blocked is
// long enough for that not to matter.
#define LONGEST_TICK (10 * TINE_MILLISECOND)
#define BUSY_STRETCH (20 * TINE_MILLISECOND)
#define LONGEST_ABSENCE (100 * TINE_MILLISECOND)
#define WAIT_PIECE (TINE_FLUSH_INTERVAL / 4)
enum {
    PATIENCE = 64 // A thread is left alone for this part of the time that it has been blocked.
};

typedef struct {
    uint64_t time;
    tine_thread_books books;
    bool is_blocked;
    tine_thread_interval wait; // Has where, if it is blocked.
} sighting;

// A stretch runs from `first` to `last`, and at any looks in between the thread was awake.
typedef struct {
    uint32_t tid;
    tine_thread_id id;
    uint16_t cpu;
    sighting first, last;
    uint64_t second_time, last_but_one_time;
    uint64_t blocked_since, due;
    uint64_t running, ready; // How much of its books the intervals so far account for.
    uint64_t waits, preemptions, stops;
    bool has_ended;
} watch;

struct tine_states {
    tine_roster *roster;
    tine_snapshots *snapshots;
    tine_objects objects;
    uint64_t interval, turn;
    TINE_VEC(watch) watches;
    tine_map places; // By tid, from 1.
    size_t next;
    tine_interval_list pieces;
};

tine_states *tine_states_create(tine_roster *roster, tine_snapshots *snapshots, uint64_t interval)
{
    tine_states *states = TINE_NEW(tine_states);
    const tine_job *job = roster->job;
    *states = (tine_states){
        .roster = roster,
        .snapshots = snapshots,
        .objects = {.writer = job->writer, .modules = job->modules, .tasks = roster->tasks},
        .interval = interval};
    return states;
}

static uint64_t time_now(const tine_states *s)
{
    return tine_job_time(s->roster->job, tine_clock_now());
}

static uint64_t excess(uint64_t of, uint64_t over)
{
    return of > over ? of - over : 0;
}

typedef struct {
    uint64_t waits, preemptions;
} switch_counts;

// Since the last call. Each stop for a sample counts with the kernel as a wait.
static switch_counts count_switches(watch *w, const tine_watched *thread)
{
    TINE_AUTO_FREE char *text = tine_proc_text("/proc/%u/task/%u/status", thread->pid, thread->tid);
    static const char label[] = "voluntary_ctxt_switches:";
    const char *waits = text ? strstr(text, label) : NULL;
    const char *preemptions = waits ? strstr(waits + 1, label) : NULL;
    if (!preemptions)
        return (switch_counts){0};
    switch_counts now = {strtoull(waits + strlen(label), NULL, 10),
                         strtoull(preemptions + strlen(label), NULL, 10)};
    switch_counts more = {excess(now.waits, w->waits + (thread->stops - w->stops)),
                          excess(now.preemptions, w->preemptions)};
    w->waits = now.waits;
    w->preemptions = now.preemptions;
    w->stops = thread->stops;
    return more;
}

static void add_piece(tine_states *s, const watch *w, tine_thread_interval piece, uint64_t length,
                      uint64_t count)
{
    if (!length)
        return;
    piece.start = s->pieces.count ? s->pieces.items[s->pieces.count - 1].end : w->first.time;
    piece.end = piece.start + length;
    piece.thread = w->id;
    piece.cpu = w->cpu;
    piece.count = (uint32_t)TINE_MIN(count, (uint64_t)INT32_MAX);
    piece.flags = TINE_INTERVAL_SAMPLED;
    TINE_PUSH(&s->pieces, piece);
}

static tine_thread_interval nowhere(enum tine_thread_state state)
{
    return (tine_thread_interval){.state = (uint8_t)state, .quality = TINE_STACK_NOT_COLLECTED};
}

// A wait that was seen lasted, on average, half of the way to the next look.
static void share_out(tine_states *s, const watch *w, const uint64_t lengths[TINE_STATES],
                      switch_counts counts)
{
    uint64_t blocked = lengths[TINE_STATE_BLOCKED];
    uint64_t before = w->first.is_blocked ? w->second_time - w->first.time : 0;
    uint64_t after = w->last.is_blocked ? w->last.time - w->last_but_one_time : 0;
    uint64_t unseen = 0;
    if (blocked > before + after && counts.waits > w->last.is_blocked) {
        before /= 2;
        after /= 2;
        unseen = blocked - before - after;
    } else if (before + after) {
        before = (uint64_t)((double)blocked * (double)before / (double)(before + after));
        after = blocked - TINE_MIN(before, blocked);
        before = blocked - after;
    }
    // The wait that has just begun must be there to be counted, and so that the next piece joins
    // it.
    uint64_t last_count = unseen ? w->last.is_blocked : after ? counts.waits : 0;
    add_piece(s, w, w->first.wait, before, unseen || after ? 0 : counts.waits);
    add_piece(s, w, nowhere(TINE_STATE_READY), lengths[TINE_STATE_READY], counts.preemptions);
    add_piece(s, w, nowhere(TINE_STATE_RUNNING), lengths[TINE_STATE_RUNNING],
              counts.waits + counts.preemptions);
    add_piece(s, w, nowhere(TINE_STATE_BLOCKED), unseen, counts.waits - last_count);
    add_piece(s, w, w->last.wait, after, last_count);
}

// `thread` is NULL if it has gone.
static void end_stretch(tine_states *s, watch *w, const tine_watched *thread)
{
    uint64_t span = w->last.time - w->first.time, lengths[TINE_STATES] = {0};
    if (!span)
        return;
    bool has_run = !w->first.is_blocked || w->last.books.arrivals != w->first.books.arrivals;
    switch_counts counts = has_run && thread ? count_switches(w, thread) : (switch_counts){0};
    counts.waits = TINE_MAX(counts.waits, (uint64_t)(has_run && w->last.is_blocked));
    uint64_t running = TINE_MIN(excess(w->last.books.running, w->running), span);
    uint64_t queued = TINE_MIN(excess(w->last.books.ready, w->ready), span - running);
    uint64_t rest = span - running - queued, wake_ups = counts.waits + w->first.is_blocked;
    if (!wake_ups) {
        // The books have yet to say, and what is entered here is taken from what they say next.
        uint64_t advance = excess(w->running + running + rest, w->last.books.running);
        running += advance <= LONGEST_TICK ? rest : 0;
        queued = span - running;
    }
    w->running += running;
    w->ready += queued;
    // Time in the queue after a wake-up belongs to the wait.
    wake_ups -= w->last.is_blocked;
    lengths[TINE_STATE_RUNNING] = running;
    lengths[TINE_STATE_READY] =
        wake_ups ? queued * counts.preemptions / (counts.preemptions + wake_ups) : queued;
    lengths[TINE_STATE_BLOCKED] = span - running - lengths[TINE_STATE_READY];
    s->pieces.count = 0;
    share_out(s, w, lengths, counts);
    tine_job_write_intervals(s->roster->job, &s->pieces);
    w->first = w->last;
}

static bool see_wait(tine_states *s, tine_watched *thread, const tine_proc_stat *stat,
                     sighting *seen)
{
    tine_snapshots_prepare(s->snapshots, thread, stat->name, seen->time);
    TINE_AUTO_FREE char *text =
        tine_proc_text("/proc/%u/task/%u/syscall", thread->pid, thread->tid);
    seen->wait = nowhere(TINE_STATE_BLOCKED);
    tine_look look;
    if (!text || !tine_look_parse(text, &look))
        return !text || *text != 'r'; // "running"
    const tine_task_thread *task = tine_tasks_thread(s->roster->tasks, thread->tid, seen->time);
    if (!task)
        return true;
    tine_capture capture = tine_look_capture(&look, task, seen->time);
    capture.skips_stack = s->roster->job->plan->skip_stacks;
    uint8_t quality = tine_snapshots_take(s->snapshots, thread, &capture, seen->time);
    tine_thread_books books;
    if (!tine_roster_read_books(s->roster, thread, &books) ||
        books.arrivals != seen->books.arrivals)
        return false;
    seen->wait.quality = quality;
    seen->wait.stack = tine_recorder_stack(&s->snapshots->recorder);
    seen->wait.object =
        tine_objects_find(&s->objects, s->snapshots->recorder.sites.thread, &look.call);
    return true;
}

// False if it has ended.
static bool sight(tine_states *s, watch *w, tine_watched *thread, sighting *seen)
{
    *seen = (sighting){.time = time_now(s)};
    if (!tine_roster_read_books(s->roster, thread, &seen->books))
        return false;
    if (w->last.is_blocked && seen->books.arrivals == w->last.books.arrivals) {
        seen->is_blocked = true;
        seen->wait = w->last.wait;
        return true;
    }
    tine_proc_stat stat;
    if (!tine_roster_read_stat(s->roster, thread, &stat) || stat.state == 'Z' || stat.state == 'X')
        return false;
    seen->is_blocked = stat.state != 'R' && see_wait(s, thread, &stat, seen);
    w->blocked_since = seen->time;
    const tine_task_thread *task = tine_tasks_thread(s->roster->tasks, thread->tid, seen->time);
    w->id = task ? task->id : w->id;
    return true;
}

static void begin_watch(tine_states *s, watch *w, const tine_watched *thread, const sighting *seen)
{
    w->cpu = thread->cpu;
    w->first = w->last = *seen;
    w->running = seen->books.running;
    w->ready = seen->books.ready;
    count_switches(w, thread);
    // Its state just before is the best guess at its state since it was found.
    const tine_task_thread *task = tine_tasks_thread(s->roster->tasks, thread->tid, seen->time);
    w->first.time = task ? TINE_MIN(task->life.born, excess(seen->time, 1)) : seen->time;
    s->pieces.count = 0;
    add_piece(s, w, seen->is_blocked ? seen->wait : nowhere(TINE_STATE_RUNNING),
              seen->time - w->first.time, 1);
    tine_job_write_intervals(s->roster->job, &s->pieces);
    w->first.time = seen->time;
}

static void look_at(tine_states *s, watch *w, tine_watched *thread)
{
    sighting seen;
    if (!sight(s, w, thread, &seen)) {
        w->has_ended = true;
        end_stretch(s, w, NULL);
        return;
    }
    // An exec may give this id to another thread, with books of its own.
    if (!w->last.time || seen.books.arrivals < w->last.books.arrivals) {
        end_stretch(s, w, NULL);
        begin_watch(s, w, thread, &seen);
        return;
    }
    bool goes_on = w->last.is_blocked && seen.books.arrivals == w->last.books.arrivals;
    // The time since the last look at a long wait is all that can be in doubt.
    if (!goes_on && w->last.is_blocked && w->last.time > w->first.time)
        end_stretch(s, w, thread);
    if (w->last.time == w->first.time || goes_on)
        w->second_time = seen.time;
    w->last_but_one_time = goes_on ? w->first.time : w->last.time;
    w->last = seen;
    uint64_t span = seen.time - w->first.time;
    if (goes_on ? span >= WAIT_PIECE : seen.is_blocked || span >= BUSY_STRETCH) {
        w->cpu = thread->cpu;
        end_stretch(s, w, thread);
    }
    w->due = goes_on
                 ? seen.time + TINE_MIN((seen.time - w->blocked_since) / PATIENCE, LONGEST_ABSENCE)
                 : 0;
}

static void drop_the_gone(tine_states *s)
{
    for (size_t i = s->watches.count; i-- > 0;) {
        watch *w = &s->watches.items[i];
        if (tine_map_get(&s->roster->listed, w->tid, 0))
            continue;
        end_stretch(s, w, NULL);
        uint32_t tid = w->tid;
        *w = s->watches.items[--s->watches.count];
        tine_map_set(&s->places, w->tid, 0, (uint32_t)i + 1);
        tine_map_remove(&s->places, tid, 0);
    }
}

static watch *watch_of(tine_states *s, uint32_t tid)
{
    uint32_t place = tine_map_intern(&s->places, tid, 0, (uint32_t)s->watches.count + 1);
    if (place > s->watches.count)
        TINE_PUSH(&s->watches, (watch){.tid = tid});
    return &s->watches.items[place - 1];
}

uint64_t tine_states_look(tine_states *s)
{
    tine_roster *roster = s->roster;
    uint64_t start = time_now(s);
    bool is_paused = tine_schedule_is_paused(&roster->job->schedule, start);
    tine_roster_catch_up(roster, start);
    tine_objects_forget_descriptors(&s->objects);
    drop_the_gone(s);
    for (size_t left = roster->threads.count; left; left--) {
        tine_watched *thread = &roster->threads.items[s->next++ % roster->threads.count];
        watch *w = watch_of(s, thread->tid);
        if (thread->is_awaited || w->has_ended || w->due > start)
            continue;
        look_at(s, w, thread);
        if (time_now(s) > start + s->interval / 4)
            break;
    }
    // Uneven steps keep time with no loop of the target's. A pause needs only the books kept.
    uint64_t step = is_paused ? LONGEST_TICK : s->interval;
    return time_now(s) + step / 2 + tine_hash_pair(++s->turn, 1) % step;
}

void tine_states_finish(tine_states *s)
{
    if (!s)
        return;
    uint64_t end = atomic_load(&s->roster->job->end);
    TINE_EACH (thread, &s->roster->threads) {
        watch *w = watch_of(s, thread->tid);
        if (!w->has_ended && w->last.is_blocked && w->last.time < end) {
            end_stretch(s, w, thread);
            w->second_time = w->last.time = end;
            w->last_but_one_time = w->first.time;
        }
    }
    TINE_EACH (w, &s->watches)
        end_stretch(s, w, NULL);
    tine_objects_release(&s->objects);
    tine_map_release(&s->places);
    TINE_RELEASE(&s->watches);
    TINE_RELEASE(&s->pieces);
    free(s);
}
