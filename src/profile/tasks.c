#include "profile/tasks.h"

#include "base/os/clock.h"
#include "profile/ranks.h"
#include "trace/tracks.h"

enum {
    DEEPEST_PATH = 256 // Tasks that overlap without end would otherwise make one of any length.
};

// A slice, with the thread or process whose time it divides.
typedef struct {
    uint64_t start, end;
    uint32_t owner, slice;
} claim;
typedef TINE_VEC(claim) claim_list;

// The value that holds from `time` until the owner's next step.
typedef struct {
    uint64_t time;
    uint32_t value;
} step;

typedef struct {
    TINE_VEC(step) steps;
    size_t *first_steps; // Of each owner, and one past the last.
} staircase;

typedef struct {
    const tine_trace *trace;
    const tine_tracks *tracks;
    tine_task_places *places;
    tine_map labels, paths;
    TINE_VEC(uint16_t) depths; // Of each path.
    uint32_t *own_values;      // Of each slice that is a task or a frame.
    staircase tasks, frames;
    // For each thread and process, the first with its number: a collector that hears of one from
    // the program before it sees it describes it twice.
    uint32_t *thread_owners, *process_owners;
} finder;

static int in_order(const void *left, const void *right)
{
    const claim *a = left, *b = right;
    if (a->owner != b->owner)
        return TINE_ORDER(a->owner, b->owner);
    return a->start != b->start ? TINE_ORDER(a->start, b->start) : TINE_ORDER(b->end, a->end);
}

// An exec keeps both numbers, but what the old program left open is not the new one's.
static void find_owners(finder *f)
{
    const tine_trace *trace = f->trace;
    f->thread_owners = tine_alloc(trace->threads.count, sizeof *f->thread_owners);
    f->process_owners = tine_alloc(trace->processes.count, sizeof *f->process_owners);
    TINE_AUTO_MAP processes = {0};
    TINE_AUTO_MAP threads = {0};
    for (uint32_t id = 1; id < trace->threads.count; id++) {
        const tine_thread *thread = &trace->threads.items[id];
        const tine_job_rank *rank = tine_rank_of_thread(trace, (tine_thread_id){id});
        const tine_process *process = &trace->processes.items[thread->process.index];
        uint32_t *owner = &f->process_owners[thread->process.index];
        bool is_exec = process->parent.index &&
                       trace->processes.items[process->parent.index].pid == process->pid;
        if (!*owner && thread->process.index)
            *owner = is_exec ? thread->process.index
                             : tine_map_intern(&processes, process->pid, rank ? rank->number : 0,
                                               thread->process.index);
        f->thread_owners[id] = tine_map_intern(&threads, thread->tid, *owner, id);
    }
}

static void list_claims(const finder *f, bool of_frames, claim_list *to)
{
    for (uint32_t i = 0; i < f->tracks->slices.count; i++) {
        const tine_slice *slice = &f->tracks->slices.items[i];
        const tine_slice_track *track = &f->tracks->list.items[slice->track];
        bool is_task = track->kind == TINE_TRACK_TASKS || track->kind == TINE_TRACK_OVERLAPPED;
        if (of_frames ? track->kind == TINE_TRACK_FRAMES : is_task)
            TINE_PUSH(to, (claim){slice->start, slice->end,
                                  of_frames ? f->process_owners[track->process.index]
                                            : f->thread_owners[slice->thread.index],
                                  i});
    }
    size_t sorted = 1;
    while (sorted < to->count && in_order(&to->items[sorted - 1], &to->items[sorted]) <= 0)
        sorted++;
    if (sorted < to->count)
        TINE_SORT(to, in_order);
}

static uint32_t path_of(finder *f, const tine_slice *slice, uint32_t outer)
{
    if (f->depths.items[outer] == DEEPEST_PATH)
        outer = f->places->paths.items[outer].outer;
    uint32_t label = tine_map_intern(&f->labels, slice->name.index, slice->domain.index,
                                     (uint32_t)f->labels.count + 1);
    uint32_t fresh = (uint32_t)f->places->paths.count;
    uint32_t path = tine_map_intern(&f->paths, outer, label, fresh);
    if (path == fresh) {
        TINE_PUSH(&f->places->paths, (tine_task_path){outer, slice->name, slice->domain});
        TINE_PUSH(&f->depths, (uint16_t)(f->depths.items[outer] + 1));
    }
    return path;
}

// Gives the value that holds at `time`.
static uint32_t close_until(const finder *f, uint64_t time, claim_list *open, staircase *to)
{
    while (open->count && open->items[open->count - 1].end <= time) {
        uint64_t end = open->items[open->count - 1].end;
        while (open->count && open->items[open->count - 1].end <= end)
            open->count--;
        TINE_PUSH(&to->steps,
                  (step){end, open->count ? f->own_values[open->items[open->count - 1].slice] : 0});
    }
    return open->count ? f->own_values[open->items[open->count - 1].slice] : 0;
}

static bool build_staircase(finder *f, bool of_frames, size_t owners, staircase *to)
{
    TINE_AUTO_VEC claim_list claims = {0};
    TINE_AUTO_VEC claim_list open = {0};
    list_claims(f, of_frames, &claims);
    to->first_steps = tine_alloc(owners + 1, sizeof *to->first_steps);
    for (size_t owner = 0, i = 0; owner < owners; owner++) {
        for (; i < claims.count && claims.items[i].owner == owner; i++) {
            claim next = claims.items[i];
            uint32_t outer = close_until(f, next.start, &open, to);
            f->own_values[next.slice] =
                of_frames ? next.slice + 1
                          : path_of(f, &f->tracks->slices.items[next.slice], outer);
            TINE_PUSH(&to->steps, (step){next.start, f->own_values[next.slice]});
            TINE_PUSH(&open, next);
        }
        close_until(f, UINT64_MAX, &open, to);
        to->first_steps[owner + 1] = to->steps.count;
    }
    return claims.count;
}

static uint32_t value_at(const staircase *stairs, uint32_t owner, uint64_t time)
{
    size_t first = stairs->first_steps[owner];
    size_t low = TINE_BISECT(at, first, stairs->first_steps[owner + 1],
                             stairs->steps.items[at].time <= time);
    return low > first ? stairs->steps.items[low - 1].value : 0;
}

static uint32_t value_of(const finder *f, enum tine_tag_kind kind, tine_thread_id thread,
                         uint64_t time)
{
    return kind == TINE_TAG_TASK
               ? value_at(&f->tasks, f->thread_owners[thread.index], time)
               : value_at(&f->frames,
                          f->process_owners[f->trace->threads.items[thread.index].process.index],
                          time);
}

static void add_tags(const finder *f, enum tine_tag_kind kind, tine_tags *to)
{
    const tine_trace *trace = f->trace;
    TINE_AUTO_FREE uint32_t *of_sample = tine_alloc(trace->samples.count, sizeof *of_sample);
    TINE_AUTO_FREE uint32_t *of_interval = tine_alloc(trace->intervals.count, sizeof *of_interval);
    for (size_t i = 0; i < trace->samples.count; i++) // Their times were rounded down.
        of_sample[i] = value_of(f, kind, trace->samples.thread[i],
                                trace->samples.time[i] + TINE_MICROSECOND / 2);
    for (size_t i = 0; i < trace->intervals.count; i++)
        of_interval[i] =
            value_of(f, kind, trace->intervals.items[i].thread, trace->intervals.items[i].start);
    tine_tags_add(to, trace, kind, of_sample, of_interval);
}

// With these a filter knows of a task that no sample fell in.
static void tag_slices(const finder *f, tine_tags *to)
{
    TINE_AUTO_MAP made = {0};
    TINE_EXTEND(&to->all, 1);
    for (size_t i = 0; i < f->tracks->slices.count; i++) {
        const tine_slice *slice = &f->tracks->slices.items[i];
        bool is_frame = f->tracks->list.items[slice->track].kind == TINE_TRACK_FRAMES;
        uint32_t own = f->own_values[i], fresh = (uint32_t)to->all.count;
        uint32_t task = is_frame ? 0
                        : own    ? own
                                 : value_of(f, TINE_TAG_TASK, slice->thread, slice->start);
        uint32_t frame = is_frame ? own : value_of(f, TINE_TAG_FRAME, slice->thread, slice->start);
        f->places->slice_tags[i] = task || frame ? tine_map_intern(&made, task, frame, fresh) : 0;
        if (f->places->slice_tags[i] == fresh)
            TINE_PUSH(&to->all, (tine_tag){{[TINE_TAG_TASK] = task, [TINE_TAG_FRAME] = frame}});
    }
}

void tine_task_places_find(const tine_trace *trace, tine_tags *tags, tine_task_places *out)
{
    *out = (tine_task_places){0};
    finder f = {trace, tine_trace_tracks(trace), .places = out};
    if (!f.tracks->slices.count)
        return;
    find_owners(&f);
    TINE_EXTEND(&out->paths, 1);
    TINE_EXTEND(&f.depths, 1);
    f.own_values = tine_alloc(f.tracks->slices.count, sizeof *f.own_values);
    out->slice_tags = tine_alloc(f.tracks->slices.count, sizeof *out->slice_tags);
    out->has_tasks = build_staircase(&f, false, trace->threads.count, &f.tasks);
    out->has_frames = build_staircase(&f, true, trace->processes.count, &f.frames);
    if (out->has_tasks)
        add_tags(&f, TINE_TAG_TASK, tags);
    if (out->has_frames)
        add_tags(&f, TINE_TAG_FRAME, tags);
    tag_slices(&f, tags);
    tine_map_release(&f.labels);
    tine_map_release(&f.paths);
    void *const arrays[] = {f.depths.items,      f.own_values,         f.tasks.steps.items,
                            f.tasks.first_steps, f.frames.steps.items, f.frames.first_steps,
                            f.thread_owners,     f.process_owners};
    for (size_t i = 0; i < TINE_COUNT(arrays); i++)
        free(arrays[i]);
}

void tine_task_places_release(tine_task_places *places)
{
    TINE_RELEASE(&places->paths);
    free(TINE_TAKE(places->slice_tags));
}
