#include "trace/merge.h"

#include "base/os/file.h"
#include "base/strings.h"
#include "base/text.h"
#include "trace/counters.h"
#include "trace/gpu.h"
#include "trace/job.h"
#include "trace/manifest.h"
#include "trace/memory.h"
#include "trace/ranks.h"
#include "trace/result_dir.h"
#include "trace/tracks.h"

#include <inttypes.h>

enum {
    MOST_NOTES = 16,
    MOST_LISTED = 8
};

// A rank starts or stops recording.
typedef struct {
    uint64_t time;
    int change;
} turn;

// Ranks that share a fault.
typedef struct {
    size_t count;
    tine_buffer text;
} rank_list;

typedef struct {
    tine_writer *writer;
    tine_rank_numbers numbers;
    uint64_t first_start;

    // Each numbers its keys, and the list beside it holds the id for each number.
    tine_strings module_keys, event_keys;
    TINE_VEC(uint32_t) modules, events;
    tine_strings hosts, notes;
    TINE_VEC(tine_cpu) cpus;
    TINE_VEC(turn) turns;
    uint32_t next_process;
    tine_trace *counted; // Holds only the sums of the counters.

    tine_totals totals;
    size_t merged;
    uint64_t samples, records;
    size_t slices, gpu_calls;
    tine_gpu_source_set gpu_sources;
    rank_list absent, damaged, unfinished, crowded;
    bool is_live, has_pauses;
} merger;

// One rank's trace, with the merged id of each of its own.
typedef struct {
    uint32_t number;
    const tine_trace *trace;
    uint64_t offset; // Of its times.
    tine_module_id *modules;
    bool *is_new_module;
    tine_frame_id *frames;
    tine_stack_id *stacks;
    tine_process_id *processes;
    tine_thread_id *threads;
    tine_event_id *events;
    tine_object_id *objects;
    tine_arena arena;
} source;

#define IDS(s, table) \
    ((s)->table = tine_arena_alloc(&(s)->arena, (s)->trace->table.count, sizeof *(s)->table))

static void list_rank(rank_list *list, uint32_t number)
{
    if (list->count < MOST_LISTED)
        tine_buffer_printf(&list->text, "%s%" PRIu32, list->count ? ", " : "", number);
    else if (list->count == MOST_LISTED)
        tine_buffer_puts(&list->text, ", ...");
    list->count++;
}

// 0 for a module that only its own process has. A build staged under another path on each host is
// still one module.
static uint32_t module_key(merger *m, const tine_module *module)
{
    bool has_id = module->build_id.size;
    if (module->kind == TINE_MODULE_DYNAMIC || module->kind == TINE_MODULE_NAMED)
        return 0;
    TINE_AUTO_BUFFER key = {0};
    tine_buffer_printf(&key, "%d %d %" PRIu64 " %" PRIu64 " ", module->kind, module->arch,
                       module->file_size, has_id ? 0 : module->modified);
    tine_text_hex(&key, has_id ? module->build_id : module->image);
    tine_buffer_printf(&key, " %s", has_id ? tine_text_base_name(module->path) : module->path);
    return tine_strings_intern(&m->module_keys, tine_buffer_string(&key)).index;
}

static void copy_code(merger *m, source *s)
{
    const tine_trace *trace = s->trace;
    IDS(s, modules);
    s->is_new_module = tine_arena_alloc(&s->arena, trace->modules.count, sizeof(bool));
    for (size_t i = 1; i < trace->modules.count; i++) {
        uint32_t key = module_key(m, &trace->modules.items[i]);
        TINE_EXTEND(&m->modules, (size_t)key + 1);
        s->is_new_module[i] = !key || !m->modules.items[key];
        if (s->is_new_module[i])
            m->modules.items[key] = tine_writer_module(m->writer, &trace->modules.items[i]).index;
        s->modules[i].index = m->modules.items[key];
    }
    IDS(s, frames);
    for (size_t i = 1; i < trace->frames.count; i++) {
        tine_frame frame = trace->frames.items[i];
        frame.module = s->modules[frame.module.index];
        s->frames[i] = tine_writer_frame(m->writer, frame);
    }
    IDS(s, stacks);
    for (size_t i = 1; i < trace->stacks.count; i++) {
        tine_stack_node node = trace->stacks.items[i];
        s->stacks[i] = tine_writer_callee(m->writer, s->stacks[node.caller.index],
                                          s->frames[node.frame.index]);
    }
    TINE_EACH (given, &trace->names) {
        tine_given_name name = *given;
        name.module = s->modules[given->module.index];
        name.since += name.since ? s->offset : 0;
        if (s->is_new_module[given->module.index])
            tine_writer_name(m->writer, &name);
    }
}

static void copy_tasks(merger *m, source *s)
{
    const tine_trace *trace = s->trace;
    IDS(s, processes);
    for (size_t i = 1; i < trace->processes.count; i++) {
        tine_process process = trace->processes.items[i];
        process.parent = s->processes[process.parent.index];
        s->processes[i] = tine_writer_process(m->writer, &process);
    }
    IDS(s, threads);
    for (size_t i = 1; i < trace->threads.count; i++) {
        tine_thread thread = trace->threads.items[i];
        thread.process = s->processes[thread.process.index];
        s->threads[i] = tine_writer_thread(m->writer, &thread);
    }
}

static void copy_events(merger *m, source *s)
{
    IDS(s, events);
    for (size_t i = 1; i < s->trace->events.count; i++) {
        const tine_event *event = &s->trace->events.items[i];
        TINE_AUTO_FREE char *text = tine_format("%d %s", event->unit, event->name);
        uint32_t key = tine_strings_intern(&m->event_keys, text).index;
        TINE_EXTEND(&m->events, (size_t)key + 1);
        if (!m->events.items[key])
            m->events.items[key] = tine_writer_event(m->writer, event).index;
        s->events[i].index = m->events.items[key];
    }
    TINE_EACH (loss, &s->trace->losses)
        tine_writer_loss(m->writer, &(tine_loss){loss->time + s->offset, loss->count,
                                                 s->events[loss->event.index]});
}

// Samples that differ only in time. Their sum has the time of the last.
typedef struct {
    tine_sample sum;
    size_t count;
} fold;

static void write_fold(merger *m, fold *f)
{
    if (f->count)
        tine_writer_sample(m->writer, &f->sum);
    m->records += f->count > 0;
    *f = (fold){0};
}

static void copy_samples(merger *m, const source *s)
{
    const tine_samples *samples = &s->trace->samples;
    size_t share = TINE_MAX(TINE_MERGE_SAMPLES / m->numbers.count, (size_t)1);
    size_t per_record = (samples->count + share - 1) / share;
    TINE_AUTO_MAP places = {0};
    TINE_AUTO_VEC TINE_VEC(fold) folds = {0};
    TINE_RESERVE(&folds, 1);
    const tine_trace_memory *memory = s->trace->memory;
    for (size_t i = 0, next = 0; i < samples->count; i++) {
        tine_sample sample = {.time = samples->time[i] + s->offset,
                              .weight = samples->weight[i],
                              .thread = s->threads[samples->thread[i].index],
                              .stack = s->stacks[samples->stack[i].index],
                              .event = s->events[samples->event[i]],
                              .cpu = samples->cpu[i],
                              .quality = samples->quality[i]};
        // A sum takes its last sample's data, which is a sample of the data of all.
        if (next < memory->accesses.count && memory->accesses.items[next].sample == i) {
            sample.access = memory->accesses.items[next++].access;
            sample.access.module = s->modules[sample.access.module.index];
        }
        uint64_t key = (uint64_t)sample.stack.index << 32 | (uint64_t)sample.thread.index << 8 |
                       sample.quality;
        uint32_t place = per_record == 1
                             ? 1
                             : tine_map_intern(&places, key, sample.event.index << 16 | sample.cpu,
                                               (uint32_t)folds.count + 1);
        TINE_EXTEND(&folds, place);
        fold *f = &folds.items[place - 1];
        sample.weight += f->sum.weight;
        f->sum = sample;
        if (++f->count == per_record)
            write_fold(m, f);
    }
    TINE_EACH (f, &folds)
        write_fold(m, f);
    m->samples += samples->count;
}

static void copy_memory(merger *m, const source *s)
{
    TINE_EACH (each, &s->trace->memory->areas) {
        tine_area area = *each;
        area.time += s->offset;
        area.process = s->processes[area.process.index];
        area.thread = s->threads[area.thread.index];
        area.stack = s->stacks[area.stack.index];
        tine_writer_area(m->writer, &area);
    }
    TINE_EACH (each, &s->trace->memory->heap_counts) {
        tine_heap_count count = *each;
        count.time += s->offset;
        count.peak_time += s->offset;
        count.process = s->processes[count.process.index];
        tine_writer_heap_count(m->writer, &count);
    }
}

static void copy_waits(merger *m, source *s)
{
    const tine_trace *trace = s->trace;
    IDS(s, objects);
    for (size_t i = 1; i < trace->objects.count; i++) {
        tine_wait_object object = trace->objects.items[i];
        object.process = s->processes[object.process.index];
        object.module = s->modules[object.module.index];
        s->objects[i] = tine_writer_object(m->writer, &object);
    }
    TINE_EACH (each, &trace->intervals) {
        tine_thread_interval interval = *each;
        interval.start += s->offset;
        interval.end += s->offset;
        interval.woken += each->woken ? s->offset : 0;
        interval.thread = s->threads[each->thread.index];
        interval.stack = s->stacks[each->stack.index];
        interval.object = s->objects[each->object.index];
        interval.waker = s->threads[each->waker.index];
        interval.waker_stack = s->stacks[each->waker_stack.index];
        tine_writer_intervals(m->writer, &interval, 1);
    }
    TINE_EACH (delay, &trace->wake_delays)
        tine_writer_wake_delay(m->writer, &(tine_wake_delay){delay->time + s->offset, delay->delay,
                                                             s->threads[delay->thread.index]});
    TINE_EACH (each, &trace->regions) {
        tine_timed_region region = *each;
        region.module = s->modules[each->module.index];
        tine_writer_region(m->writer, &region);
    }
}

static void copy_tracks(merger *m, const source *s)
{
    const tine_tracks *tracks = tine_trace_tracks(s->trace);
    const tine_gpu *gpu = tine_trace_gpu(s->trace);
    tine_renumbering ids = {s->processes, s->threads, s->stacks, s->offset};
    TINE_AUTO_FREE char *prefix = tine_format("rank %u: ", (unsigned)s->number);
    size_t slices = tine_tracks_copy(tracks, &ids, TINE_MOST_SLICES - m->slices, m->writer);
    size_t calls = tine_gpu_copy(gpu, &ids, prefix, TINE_MOST_GPU_CALLS - m->gpu_calls, m->writer);
    m->slices += slices;
    m->gpu_calls += calls;
    bool has_room = true;
    TINE_EACH (each, &gpu->sources)
        has_room &= tine_gpu_write_source(&m->gpu_sources, each->hash,
                                          tine_buffer_bytes(&each->text), m->writer);
    if (!has_room || slices < tracks->slices.count || calls < gpu->calls.count)
        list_rank(&m->crowded, s->number);
}

static void copy_remarks(merger *m, const source *s)
{
    bool is_paused = false;
    TINE_PUSH(&m->turns, (turn){s->offset, 1});
    TINE_EACH (mark, &s->trace->marks) {
        if (mark->kind == TINE_MARK_USER) {
            TINE_AUTO_FREE char *label =
                tine_format("rank %" PRIu32 ": %s", s->number, mark->label);
            tine_writer_mark(m->writer, &(tine_mark){mark->time + s->offset, mark->kind, label});
        } else if (is_paused != (mark->kind == TINE_MARK_PAUSE)) {
            is_paused = !is_paused;
            m->has_pauses = true;
            TINE_PUSH(&m->turns, (turn){mark->time + s->offset, is_paused ? -1 : 1});
        }
    }
    if (!is_paused)
        TINE_PUSH(&m->turns, (turn){s->offset + s->trace->totals.elapsed, -1});
    TINE_EACH (note, &s->trace->notes) {
        size_t known = m->notes.texts.count;
        if (known == MOST_NOTES || tine_strings_intern(&m->notes, note->text).index <= known)
            continue;
        TINE_AUTO_FREE char *text = tine_format("rank %" PRIu32 ": %s", s->number, note->text);
        tine_writer_note(m->writer, &(tine_note){text, note->remedy});
    }
}

static void add_totals(merger *m, const source *s)
{
    const tine_totals *own = &s->trace->totals;
    tine_totals *all = &m->totals;
    bool has_failed = all->ending == TINE_ENDING_SIGNALED || all->status;
    all->elapsed = TINE_MAX(all->elapsed, s->offset + own->elapsed);
    all->user_cpu += own->user_cpu;
    all->system_cpu += own->system_cpu;
    all->collector_cpu += own->collector_cpu;
    all->flags = m->merged ? all->flags & own->flags : own->flags;
    if (!has_failed) {
        all->ending = own->ending;
        all->status = own->status;
    }
    if (own->ending == TINE_ENDING_NONE)
        list_rank(&m->unfinished, s->number);
    if (s->trace->damaged_bytes)
        list_rank(&m->damaged, s->number);
    m->is_live |= s->trace->is_live;
    if (!m->merged++)
        TINE_EACH (cpu, &s->trace->cpus)
            TINE_PUSH(&m->cpus, *cpu);
}

// Leaves *out NULL for a rank that has written nothing that can be used.
static tine_error *read_rank(const char *folder, enum tine_trace_part part, tine_trace **out)
{
    if (tine_ranks_are_in(folder))
        return tine_error_new(TINE_CORRUPT, "%s holds ranks of its own", folder);
    TINE_AUTO(tine_error) err = tine_trace_read(folder, part, out);
    return err && err->code != TINE_NOT_FOUND ? TINE_TAKE(err) : NULL;
}

static tine_error *find_first_start(merger *m, const char *dir, tine_progress *progress)
{
    TINE_EACH (number, &m->numbers) {
        TINE_AUTO_FREE char *folder = tine_ranks_folder(dir, *number);
        TINE_AUTO(tine_trace) trace = NULL;
        tine_error *err = tine_progress_step(progress, "Merging ranks", 0, m->numbers.count);
        if (err || (err = read_rank(folder, TINE_TRACE_WITHOUT_SAMPLES, &trace)))
            return err;
        if (trace && trace->wall_start && (!m->first_start || trace->wall_start < m->first_start))
            m->first_start = trace->wall_start;
    }
    return NULL;
}

static tine_error *merge_rank(merger *m, const char *dir, uint32_t number)
{
    TINE_AUTO_FREE char *folder = tine_ranks_folder(dir, number);
    TINE_AUTO(tine_trace) trace = NULL;
    tine_error *err = read_rank(folder, TINE_TRACE_WHOLE, &trace);
    if (!trace) {
        list_rank(&m->absent, number);
        return err;
    }
    TINE_AUTO(tine_manifest) manifest = NULL;
    tine_error_free(tine_manifest_read(folder, &manifest));
    const char *host = manifest ? manifest->host : "";
    tine_strings_intern(&m->hosts, host);

    source s = {.number = number,
                .trace = trace,
                .offset = trace->wall_start - TINE_MIN(m->first_start, trace->wall_start)};
    copy_code(m, &s);
    copy_tasks(m, &s);
    copy_events(m, &s);
    tine_counters_add(m->counted, trace, s.events);
    copy_samples(m, &s);
    copy_memory(m, &s);
    copy_waits(m, &s);
    copy_tracks(m, &s);
    copy_remarks(m, &s);
    add_totals(m, &s);
    uint32_t processes = (uint32_t)trace->processes.count - 1;
    tine_writer_rank(m->writer, &(tine_job_rank){.number = number,
                                                 .host = host,
                                                 .first_process = {m->next_process},
                                                 .processes = processes,
                                                 .start = s.offset,
                                                 .totals = trace->totals});
    m->next_process += processes;
    tine_arena_release(&s.arena);
    return NULL;
}

static int by_time(const void *left, const void *right)
{
    return TINE_ORDER(((const turn *)left)->time, ((const turn *)right)->time);
}

// The job is paused while none of its ranks records.
static void write_pauses(merger *m)
{
    TINE_SORT(&m->turns, by_time);
    TINE_PUSH(&m->turns, (turn){m->totals.elapsed, 0});
    int64_t recording = 0;
    bool is_paused = false;
    uint64_t now = 0;
    TINE_EACH (next, &m->turns) {
        uint64_t time = TINE_MIN(next->time, m->totals.elapsed);
        if (time > now && is_paused != !recording) {
            is_paused = !is_paused;
            tine_writer_mark(m->writer,
                             &(tine_mark){now, is_paused ? TINE_MARK_PAUSE : TINE_MARK_RESUME, ""});
        }
        m->totals.paused += is_paused ? time - now : 0;
        now = time;
        recording += next->change;
    }
}

static void note_ranks(merger *m, rank_list *list, const char *fault, const char *remedy)
{
    TINE_AUTO_FREE char *text =
        tine_format("%zu of the ranks %s: %s", list->count, fault, tine_buffer_string(&list->text));
    if (list->count)
        tine_writer_note(m->writer, &(tine_note){text, remedy});
}

static void conclude(merger *m, uint32_t count)
{
    for (uint32_t number = 0, i = 0; number < count; number++) {
        bool is_there = i < m->numbers.count && m->numbers.items[i] == number;
        i += is_there;
        if (!is_there)
            list_rank(&m->absent, number);
    }
    note_ranks(m, &m->absent, "left no data here",
               "put -r on a file system that all hosts share, or copy each host's ranks folder "
               "into this one");
    note_ranks(m, &m->damaged, "have a damaged trace, and lack the samples in that part", NULL);
    note_ranks(m, &m->crowded,
               "have tasks, frames or GPU calls past the most that a result can hold",
               "open ranks/NUMBER in this result");
    if (!m->is_live)
        note_ranks(m, &m->unfinished, "did not end properly, and lack their last samples", NULL);
    bool is_folded = m->records < m->samples;
    TINE_AUTO_FREE char *text =
        tine_format("the ranks' %" PRIu64 " samples are folded into %" PRIu64
                    ": times add up exactly, but counts of samples are of the folded ones, and "
                    "timelines and time filters are rough",
                    m->samples, m->records);
    if (is_folded)
        tine_writer_note(m->writer,
                         &(tine_note){text, "for every sample of one rank, open ranks/NUMBER in "
                                            "this result"});
    // Utilization needs one machine's CPUs, and samples at their own times.
    if (!is_folded && m->hosts.texts.count <= 1)
        TINE_EACH (cpu, &m->cpus)
            tine_writer_cpu(m->writer, cpu);
    if (m->has_pauses)
        write_pauses(m);
    if (m->unfinished.count)
        m->totals.ending = TINE_ENDING_NONE;
    tine_counters_write(m->counted, m->writer);
    tine_writer_wall_start(m->writer, m->first_start);
    tine_writer_totals(m->writer, &m->totals);
}

static void merger_release(merger *m)
{
    tine_writer_free(m->writer);
    tine_trace_free(m->counted);
    tine_strings_release(&m->module_keys);
    tine_strings_release(&m->event_keys);
    tine_strings_release(&m->hosts);
    tine_strings_release(&m->notes);
    tine_map_release(&m->gpu_sources.hashes);
    void *const arrays[] = {m->numbers.items,      m->modules.items,         m->events.items,
                            m->cpus.items,         m->turns.items,           m->absent.text.items,
                            m->damaged.text.items, m->unfinished.text.items, m->crowded.text.items};
    for (size_t i = 0; i < TINE_COUNT(arrays); i++)
        free(arrays[i]);
}

static tine_error *merge(const char *dir, tine_progress *progress, tine_buffer *to, bool *is_live)
{
    __attribute__((cleanup(merger_release)))
    merger m = {.writer = tine_writer_over(to), .next_process = 1, .counted = TINE_NEW(tine_trace)};
    uint32_t count = tine_ranks_list(dir, &m.numbers);
    tine_error *err = find_first_start(&m, dir, progress);
    for (size_t i = 0; !err && i < m.numbers.count; i++)
        if (!(err = tine_progress_step(progress, "Merging ranks", i, m.numbers.count)))
            err = merge_rank(&m, dir, m.numbers.items[i]);
    if (err)
        return err;
    conclude(&m, count);
    *is_live = m.is_live;
    return tine_writer_flush(m.writer);
}

bool tine_merge_is_due(const char *dir)
{
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_TRACE_FILE);
    return tine_file_examine(path).kind == TINE_FILE_MISSING && tine_ranks_are_in(dir);
}

tine_error *tine_merge_read(const char *dir, enum tine_trace_part part, tine_trace **out)
{
    TINE_AUTO_BUFFER bytes = {0};
    bool is_live = false;
    tine_error *err = merge(dir, NULL, &bytes, &is_live);
    if (!err && !(err = tine_trace_parse(tine_buffer_bytes(&bytes), part, out)))
        (*out)->is_live = is_live;
    return err;
}

// Only then are the paths in the merged trace known to be honest.
static bool are_ranks_local(const char *dir)
{
    TINE_AUTO_VEC tine_rank_numbers numbers = {0};
    tine_ranks_list(dir, &numbers);
    TINE_EACH (number, &numbers) {
        TINE_AUTO_FREE char *folder = tine_ranks_folder(dir, *number);
        if (!tine_result_dir_is_local(folder))
            return false;
    }
    return true;
}

tine_error *tine_merge_store(const char *dir, tine_progress *progress)
{
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_TRACE_FILE);
    TINE_AUTO_FREE char *symbols = tine_path_join(dir, TINE_SYMBOLS_FILE);
    TINE_AUTO_BUFFER bytes = {0};
    bool is_live = false;
    tine_error *err = merge(dir, progress, &bytes, &is_live);
    if (!err && is_live)
        err = tine_error_remedy(
            tine_error_new(TINE_FAILED, "some ranks of %s are still being collected", dir),
            "the last of them finalizes the result; reports work meanwhile");
    if (err || (err = tine_file_replace(path, tine_buffer_bytes(&bytes))))
        return err;
    tine_error_free(tine_file_remove(symbols)); // They were for another trace.
    if (are_ranks_local(dir))
        tine_result_dir_claim(dir);
    return NULL;
}
