#include "collect/agents/annotator.h"

#include "collect/agents/annotations.h"
#include "trace/tracks.h"

#include <inttypes.h>
#include <math.h>

#define WRITING_INTERVAL (100 * TINE_MILLISECOND)
enum {
    MOST_TEXTS = 1 << 18,
    MOST_OPEN = 1 << 20, // Of slices, and of locks with names.
    MOST_TRACKS = 1 << 20,
    MOST_WAITING = 1 << 14, // Slices that are not written yet.
};

typedef struct {
    tine_slice slice;
    uint32_t depth;
} open_task;

typedef struct {
    TINE_VEC(open_task) tasks;
    uint32_t track; // One above the place of its track of tasks, or 0.
} thread_state;

// What does not nest is known by an id within a scope.
typedef struct {
    tine_slice slice;
    uint64_t id;
    uint32_t scope;
    bool is_event;
} open_slice;

typedef struct {
    tine_listener listener;
    tine_job *job;
    tine_code_taker *take_code;
    tine_tracks tracks;
    uint64_t written, written_at, named_locks;
    uint64_t excess; // Records that a limit left out.

    TINE_VEC(thread_state) threads;
    size_t open_tasks;
    TINE_VEC(open_slice) open;
    tine_map open_places, scopes, lock_names;
    TINE_VEC(double) counters; // By track.
} annotator;

// A record, taken apart.
typedef struct {
    const tine_agent_record *record;
    uint64_t time, number;
    tine_cursor rest;
} annotation;

static tine_string_id get_text(annotator *a, annotation *from)
{
    const char *text = tine_cursor_text(&from->rest);
    if (!*text)
        return (tine_string_id){0};
    size_t size = TINE_MIN(strlen(text), (size_t)TINE_LONGEST_ANNOTATION);
    if (a->tracks.texts.texts.count < MOST_TEXTS)
        return tine_strings_intern_bytes(&a->tracks.texts, text, size);
    tine_string_id known = tine_strings_find(&a->tracks.texts, text, size);
    return known.index ? known : tine_strings_intern(&a->tracks.texts, "[Too many names]");
}

// One without a track yet.
static tine_slice get_slice(annotator *a, annotation *from)
{
    tine_slice slice = {.start = from->time, .end = from->time, .thread = from->record->thread};
    slice.domain = get_text(a, from);
    slice.name = get_text(a, from);
    return slice;
}

static uint32_t thread_track(annotator *a, enum tine_track_kind kind, const annotation *from)
{
    return tine_tracks_find(&a->tracks, (tine_slice_track){kind, from->record->process,
                                                           .thread = from->record->thread});
}

static uint32_t named_track(annotator *a, enum tine_track_kind kind, const annotation *from,
                            tine_string_id name)
{
    return tine_tracks_find(&a->tracks,
                            (tine_slice_track){kind, from->record->process, .name = name});
}

static void keep(annotator *a, const tine_slice *slice)
{
    if (a->written + a->tracks.slices.count >= TINE_MOST_SLICES / 2)
        a->excess++;
    else
        TINE_PUSH(&a->tracks.slices, *slice);
}

// What lies wholly in a pause is left out, but for a counter's value, which outlasts it.
static void write_slices(annotator *a)
{
    size_t kept = 0;
    TINE_EACH (slice, &a->tracks.slices)
        if (a->tracks.list.items[slice->track].kind == TINE_TRACK_COUNTER ||
            !tine_schedule_is_paused_throughout(&a->job->schedule, slice->start, slice->end))
            a->tracks.slices.items[kept++] = *slice;
    a->tracks.slices.count = kept;
    a->written += kept;
    tine_tracks_write(&a->tracks, a->job->writer);
}

static void finish(annotator *a, tine_slice slice, uint64_t time, bool is_unfinished)
{
    slice.end = TINE_MAX(slice.start, time);
    slice.is_unfinished = is_unfinished;
    keep(a, &slice);
}

// Tasks that nest. Their depths show where an end was lost.

static thread_state *drop_tasks_from(annotator *a, const annotation *from, uint64_t depth)
{
    TINE_EXTEND(&a->threads, (size_t)from->record->thread.index + 1);
    thread_state *thread = &a->threads.items[from->record->thread.index];
    for (; thread->tasks.count && thread->tasks.items[thread->tasks.count - 1].depth >= depth;
         thread->tasks.count--)
        a->open_tasks--;
    return thread;
}

static void begin_task(annotator *a, annotation *from)
{
    thread_state *thread = drop_tasks_from(a, from, from->number);
    open_task task = {get_slice(a, from), (uint32_t)from->number};
    if (from->number >= TINE_DEEPEST_TASK || a->open_tasks >= MOST_OPEN) {
        a->excess++;
        return;
    }
    if (!thread->track)
        thread->track = thread_track(a, TINE_TRACK_TASKS, from) + 1;
    task.slice.track = thread->track - 1;
    TINE_PUSH(&thread->tasks, task);
    a->open_tasks++;
}

static void end_task(annotator *a, annotation *from)
{
    thread_state *thread = drop_tasks_from(a, from, (uint64_t)(uint32_t)from->number + 1);
    if (!thread->tasks.count || thread->tasks.items[thread->tasks.count - 1].depth != from->number)
        return;
    finish(a, thread->tasks.items[--thread->tasks.count].slice, from->time, false);
    a->open_tasks--;
}

// The rest of what begins and ends.

static uint32_t scope_of(annotator *a, enum tine_annotation beginning, uint32_t owner,
                         tine_string_id domain)
{
    return tine_map_intern(&a->scopes, (uint64_t)owner << 32 | domain.index, beginning,
                           (uint32_t)a->scopes.count + 1);
}

static bool take_open(annotator *a, uint64_t id, uint32_t scope, tine_slice *out)
{
    uint32_t place = tine_map_get(&a->open_places, id, scope);
    if (!place)
        return false;
    *out = a->open.items[place - 1].slice;
    open_slice last = a->open.items[place - 1] = a->open.items[--a->open.count];
    tine_map_set(&a->open_places, last.id, last.scope, place);
    tine_map_remove(&a->open_places, id, scope);
    return true;
}

static void end_open(annotator *a, uint64_t id, uint32_t scope, uint64_t time)
{
    tine_slice slice;
    if (take_open(a, id, scope, &slice))
        finish(a, slice, time, false);
}

// One that is open under the same id ends here; an event then had no length.
static void begin_open(annotator *a, open_slice fresh)
{
    end_open(a, fresh.id, fresh.scope, fresh.is_event ? 0 : fresh.slice.start);
    if (a->open.count >= MOST_OPEN) {
        a->excess++;
        return;
    }
    TINE_PUSH(&a->open, fresh);
    tine_map_set(&a->open_places, fresh.id, fresh.scope, (uint32_t)a->open.count);
}

static void take_overlapped(annotator *a, annotation *from, enum tine_annotation beginning,
                            bool begins)
{
    const tine_agent_record *record = from->record;
    open_slice it = {get_slice(a, from), from->number,
                     .is_event = beginning == TINE_ANNOTATION_EVENT_BEGIN};
    it.id = it.is_event ? it.slice.name.index : it.id;
    it.scope = scope_of(a, beginning, it.is_event ? record->thread.index : record->process.index,
                        it.slice.domain);
    if (!begins) {
        end_open(a, it.id, it.scope, from->time);
        return;
    }
    it.slice.track = beginning == TINE_ANNOTATION_FRAME_BEGIN
                         ? named_track(a, TINE_TRACK_FRAMES, from, it.slice.domain)
                         : thread_track(a, TINE_TRACK_OVERLAPPED, from);
    begin_open(a, it);
}

static uint64_t trace_time(const annotator *a, uint64_t monotonic, const tine_agent_record *record)
{
    return TINE_MIN(monotonic - TINE_MIN(monotonic, a->job->origin), record->time);
}

static void take_whole(annotator *a, annotation *from, bool is_frame)
{
    tine_slice slice = get_slice(a, from);
    slice.start = is_frame ? trace_time(a, from->number, from->record) : slice.start;
    slice.track = is_frame ? named_track(a, TINE_TRACK_FRAMES, from, slice.domain)
                           : thread_track(a, TINE_TRACK_OVERLAPPED, from);
    finish(a, slice, from->time, false);
}

static void take_counter(annotator *a, annotation *from, bool adds)
{
    tine_slice slice = get_slice(a, from);
    tine_string_id title = slice.name;
    if (slice.domain.index) {
        char both[2 * TINE_LONGEST_ANNOTATION + 2];
        snprintf(both, sizeof both, "%s/%s", tine_tracks_text(&a->tracks, slice.domain),
                 tine_tracks_text(&a->tracks, slice.name));
        title = tine_strings_intern(&a->tracks.texts, both);
    }
    slice.track = named_track(a, TINE_TRACK_COUNTER, from, title);
    TINE_EXTEND(&a->counters, (size_t)slice.track + 1);
    memcpy(&slice.value, &from->number, sizeof slice.value);
    slice.value += adds ? a->counters.items[slice.track] : 0;
    if (!isfinite(slice.value))
        return;
    a->counters.items[slice.track] = slice.value;
    keep(a, &slice);
}

static void name_thread(annotator *a, annotation *from)
{
    const char *name = tine_tracks_text(&a->tracks, get_slice(a, from).name);
    const tine_agent_record *record = from->record;
    if (*name)
        tine_writer_update_thread(a->job->writer, record->thread,
                                  &(tine_thread){record->tid, record->process, name});
}

static void name_lock(annotator *a, annotation *from)
{
    tine_slice texts = get_slice(a, from);
    tine_lock_name lock = {from->record->process, from->number,
                           texts.name.index ? texts.name : texts.domain};
    if (!lock.name.index || a->lock_names.count >= MOST_OPEN ||
        tine_map_get(&a->lock_names, lock.address, lock.process.index) == lock.name.index)
        return;
    tine_map_set(&a->lock_names, lock.address, lock.process.index, lock.name.index);
    if (a->named_locks++ < MOST_OPEN)
        TINE_PUSH(&a->tracks.lock_names, lock);
}

static void take_wait(annotator *a, annotation *from, enum tine_annotation type)
{
    const tine_agent_record *record = from->record;
    open_slice it = {.id = from->number,
                     .scope = scope_of(a, TINE_ANNOTATION_WAIT_BEGIN, record->thread.index,
                                       (tine_string_id){0})};
    // One that never ended was given up.
    if (take_open(a, it.id, it.scope, &it.slice) && type == TINE_ANNOTATION_WAIT_END)
        finish(a, it.slice, from->time, false);
    if (type != TINE_ANNOTATION_WAIT_BEGIN)
        return;
    it.slice = (tine_slice){.start = from->time,
                            .track = thread_track(a, TINE_TRACK_WAITS, from),
                            .name = {tine_map_get(&a->lock_names, it.id, record->process.index)},
                            .thread = record->thread};
    begin_open(a, it);
}

static void take_code(annotator *a, annotation *from)
{
    tine_given_name name = {.offset = from->number, .since = from->time};
    name.file = tine_cursor_text(&from->rest);
    name.name = tine_cursor_text(&from->rest);
    name.size = tine_cursor_le32(&from->rest);
    if (from->rest.failed || !a->take_code || name.offset + name.size < name.offset)
        return;
    TINE_AUTO_BUFFER lines = {0};
    uint32_t place = 0, start = 0;
    while (tine_cursor_left(&from->rest) >= 2 * sizeof(uint32_t)) {
        uint32_t end = tine_cursor_le32(&from->rest), line = tine_cursor_le32(&from->rest);
        if (end <= start)
            continue;
        tine_buffer_varint(&lines, start - place);
        tine_buffer_varint(&lines, line);
        name.line = name.line ? name.line : line;
        place = start;
        start = end;
    }
    if (lines.count) {
        tine_buffer_varint(&lines, start - place);
        tine_buffer_varint(&lines, 0);
    }
    name.lines = tine_buffer_bytes(&lines);
    a->take_code(a->job, from->record->pid, &name);
}

static void dispatch(annotator *a, annotation *from, enum tine_annotation type)
{
    switch (type) {
    case TINE_ANNOTATION_TASK_BEGIN:
        begin_task(a, from);
        break;
    case TINE_ANNOTATION_TASK_END:
        end_task(a, from);
        break;
    case TINE_ANNOTATION_OVERLAPPED_BEGIN:
    case TINE_ANNOTATION_EVENT_BEGIN:
    case TINE_ANNOTATION_FRAME_BEGIN:
        take_overlapped(a, from, type, true);
        break;
    case TINE_ANNOTATION_OVERLAPPED_END:
    case TINE_ANNOTATION_EVENT_END:
    case TINE_ANNOTATION_FRAME_END:
        take_overlapped(a, from, type - 1, false);
        break;
    case TINE_ANNOTATION_INSTANT:
    case TINE_ANNOTATION_FRAME:
        take_whole(a, from, type == TINE_ANNOTATION_FRAME);
        break;
    case TINE_ANNOTATION_COUNTER_SET:
    case TINE_ANNOTATION_COUNTER_ADD:
        take_counter(a, from, type == TINE_ANNOTATION_COUNTER_ADD);
        break;
    case TINE_ANNOTATION_THREAD_NAME:
        name_thread(a, from);
        break;
    case TINE_ANNOTATION_LOCK_NAME:
        name_lock(a, from);
        break;
    case TINE_ANNOTATION_LOCK_GONE:
        tine_map_remove(&a->lock_names, from->number, from->record->process.index);
        break;
    case TINE_ANNOTATION_WAIT_BEGIN:
    case TINE_ANNOTATION_WAIT_END:
    case TINE_ANNOTATION_WAIT_CANCEL:
        take_wait(a, from, type);
        break;
    case TINE_ANNOTATION_CODE:
        take_code(a, from);
        break;
    default: // A later library's.
        break;
    }
}

static void take(tine_listener *listener, const tine_agent_record *record)
{
    annotator *a = (annotator *)listener;
    annotation it = {record, record->time, .rest = tine_cursor_over(record->payload)};
    if (record->type & TINE_ANNOTATION_DATED)
        it.time = trace_time(a, tine_cursor_le64(&it.rest), record);
    it.number = tine_cursor_le64(&it.rest);
    if (a->tracks.list.count >= MOST_TRACKS || a->scopes.count >= MOST_TRACKS)
        a->excess++;
    else if (!it.rest.failed)
        dispatch(a, &it, record->type & ~TINE_ANNOTATION_DATED);
}

// Compressing waits until here, when the sampler is not held up by it.
static void tend(tine_listener *listener, uint64_t time, uint64_t lost)
{
    (void)lost;
    annotator *a = (annotator *)listener;
    if (time < a->written_at + WRITING_INTERVAL && a->tracks.slices.count < MOST_WAITING)
        return;
    write_slices(a);
    a->written_at = time;
}

static void note_count(const annotator *a, uint64_t count, const char *fate, const char *remedy)
{
    TINE_AUTO_FREE char *text =
        tine_format("%" PRIu64 " of the program's annotations %s, so the counts and times of its "
                    "tasks, frames and counters are incomplete",
                    count, fate);
    if (count)
        tine_job_note(a->job, text, remedy);
}

static void close_annotator(tine_listener *listener, uint64_t time, uint64_t lost)
{
    annotator *a = (annotator *)listener;
    TINE_EACH (thread, &a->threads) {
        TINE_EACH (task, &thread->tasks)
            finish(a, task->slice, time, true);
        TINE_RELEASE(&thread->tasks);
    }
    TINE_EACH (it, &a->open)
        finish(a, it->slice, it->is_event ? 0 : time, !it->is_event);
    write_slices(a);
    note_count(a, lost, "were lost", "mark longer stretches, or leave a CPU free for tine");
    note_count(a, a->excess, "were past a limit", "mark fewer, or collect for a shorter time");
    tine_tracks_release(&a->tracks);
    tine_map_release(&a->open_places);
    tine_map_release(&a->scopes);
    tine_map_release(&a->lock_names);
    TINE_RELEASE(&a->threads);
    TINE_RELEASE(&a->open);
    TINE_RELEASE(&a->counters);
    free(a);
}

tine_listener *tine_annotator_create(tine_job *job, tine_code_taker *code_taker)
{
    annotator *a = TINE_NEW(annotator);
    *a = (annotator){.listener = {.take = take, .tend = tend, .close = close_annotator},
                     .job = job,
                     .take_code = code_taker};
    return &a->listener;
}
