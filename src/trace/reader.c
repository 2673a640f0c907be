#include "base/os/file.h"
#include "trace/chunk.h"
#include "trace/columns.h"
#include "trace/counters.h"
#include "trace/generated.h"
#include "trace/gpu.h"
#include "trace/job.h"
#include "trace/layout.h"
#include "trace/lives.h"
#include "trace/memory.h"
#include "trace/merge.h"
#include "trace/result_dir.h"
#include "trace/trace.h"
#include "trace/tracks.h"

#include <inttypes.h>

static const char *get_text(tine_cursor *c, tine_trace *trace)
{
    return tine_arena_copy(&trace->arena, tine_cursor_text(c));
}

static tine_bytes get_bytes(tine_cursor *c, tine_trace *trace)
{
    tine_bytes bytes = tine_cursor_blob(c);
    return (tine_bytes){tine_arena_copy_bytes(&trace->arena, bytes.data, bytes.size), bytes.size};
}

static uint32_t get_u32(tine_cursor *c)
{
    return (uint32_t)tine_cursor_below(c, (uint64_t)UINT32_MAX + 1);
}

// A value that a later version added reads as `fallback`.
static unsigned get_enum(tine_cursor *c, unsigned last, unsigned fallback)
{
    uint64_t value = tine_cursor_varint(c);
    return value <= last ? (unsigned)value : fallback;
}

// Gives each table `counts` items, so that the ids after a lost chunk keep their meaning.
static void fill_tables(tine_trace *trace, const uint32_t counts[TINE_ID_TABLES])
{
    while (trace->modules.count < counts[TINE_IDS_MODULES])
        TINE_PUSH(&trace->modules, (tine_module){.path = ""});
    TINE_EXTEND(&trace->frames, counts[TINE_IDS_FRAMES]);
    TINE_EXTEND(&trace->stacks, counts[TINE_IDS_STACKS]);
    while (trace->processes.count < counts[TINE_IDS_PROCESSES])
        TINE_PUSH(&trace->processes, (tine_process){.name = "", .container = ""});
    while (trace->threads.count < counts[TINE_IDS_THREADS])
        TINE_PUSH(&trace->threads, (tine_thread){.name = ""});
    while (trace->events.count < counts[TINE_IDS_EVENTS])
        TINE_PUSH(&trace->events, (tine_event){.name = ""});
    while (trace->objects.count < counts[TINE_IDS_OBJECTS])
        TINE_PUSH(&trace->objects, (tine_wait_object){.name = ""});
}

static void count_tables(const tine_trace *trace, uint64_t counts[TINE_TABLES])
{
    counts[TINE_IDS_MODULES] = trace->modules.count;
    counts[TINE_IDS_FRAMES] = trace->frames.count;
    counts[TINE_IDS_STACKS] = trace->stacks.count;
    counts[TINE_IDS_PROCESSES] = trace->processes.count;
    counts[TINE_IDS_THREADS] = trace->threads.count;
    counts[TINE_IDS_EVENTS] = trace->events.count;
    counts[TINE_IDS_OBJECTS] = trace->objects.count;
    counts[TINE_TABLE_SAMPLES] = trace->samples.count;
    counts[TINE_TABLE_INTERVALS] = trace->intervals.count;
    counts[TINE_TABLE_SLICES] = tine_trace_tracks(trace)->slices.count;
    counts[TINE_TABLE_GPU_CALLS] = tine_trace_gpu(trace)->calls.count;
}

static void read_first_ids(tine_cursor *c, tine_trace *trace)
{
    // No damaged stretch can have held more ids than this, so a few bytes cannot claim gigabytes.
    enum {
        IDS_IN_A_BYTE = 256
    };
    uint64_t known[TINE_TABLES];
    uint32_t first[TINE_ID_TABLES];
    count_tables(trace, known);
    for (size_t table = 0; table < TINE_ID_TABLES; table++) {
        bool is_absent = table == TINE_IDS_OBJECTS && !tine_cursor_left(c);
        first[table] = is_absent ? 1 : (uint32_t)tine_cursor_below(c, tine_layout_limit(table) + 1);
        c->failed |= first[table] < known[table];
        c->failed |= first[table] > known[table] && first[table] / IDS_IN_A_BYTE > trace->size;
        c->failed |= first[table] > known[table] && !trace->damaged_bytes;
    }
    if (!c->failed)
        fill_tables(trace, first);
}

static void read_module(tine_cursor *c, tine_trace *trace)
{
    tine_module module;
    module.kind = get_enum(c, TINE_MODULE_NAMED, TINE_MODULE_UNKNOWN);
    module.arch = get_enum(c, TINE_ARCH_AARCH64, TINE_ARCH_UNKNOWN);
    module.path = get_text(c, trace);
    module.build_id = get_bytes(c, trace);
    module.file_size = tine_cursor_varint(c);
    module.modified = tine_cursor_varint(c);
    module.image = get_bytes(c, trace);
    if (!c->failed)
        TINE_PUSH(&trace->modules, module);
}

static void read_process(tine_cursor *c, tine_trace *trace)
{
    size_t replaced = (size_t)tine_cursor_below(c, trace->processes.count);
    tine_process process;
    process.pid = get_u32(c);
    process.parent.index =
        (uint32_t)tine_cursor_below(c, replaced ? replaced : trace->processes.count);
    process.name = get_text(c, trace);
    process.container = get_text(c, trace);
    if (!c->failed && replaced)
        trace->processes.items[replaced] = process;
    else if (!c->failed)
        TINE_PUSH(&trace->processes, process);
}

static void read_thread(tine_cursor *c, tine_trace *trace)
{
    size_t replaced = (size_t)tine_cursor_below(c, trace->threads.count);
    tine_thread thread;
    thread.tid = get_u32(c);
    thread.process.index = (uint32_t)tine_cursor_below(c, trace->processes.count);
    thread.name = get_text(c, trace);
    if (!c->failed && replaced)
        trace->threads.items[replaced] = thread;
    else if (!c->failed)
        TINE_PUSH(&trace->threads, thread);
}

static void read_event(tine_cursor *c, tine_trace *trace)
{
    tine_event event;
    event.name = get_text(c, trace);
    event.unit = get_enum(c, TINE_UNIT_BYTES, TINE_UNIT_EVENTS);
    event.period = tine_cursor_varint(c);
    if (!c->failed)
        TINE_PUSH(&trace->events, event);
}

static void read_object(tine_cursor *c, tine_trace *trace)
{
    tine_wait_object object;
    object.kind = get_enum(c, TINE_OBJECT_KINDS - 1, TINE_OBJECT_UNKNOWN);
    object.process.index = (uint32_t)tine_cursor_below(c, trace->processes.count);
    object.address = tine_cursor_varint(c);
    object.module.index = (uint32_t)tine_cursor_below(c, trace->modules.count);
    object.link_address = tine_cursor_varint(c);
    object.name = get_text(c, trace);
    if (!c->failed)
        TINE_PUSH(&trace->objects, object);
}

static void read_wake_delay(tine_cursor *c, tine_trace *trace)
{
    tine_wake_delay delay;
    delay.time = tine_cursor_varint(c);
    delay.delay = tine_cursor_varint(c);
    delay.thread.index = (uint32_t)tine_cursor_below(c, trace->threads.count);
    if (!c->failed)
        TINE_PUSH(&trace->wake_delays, delay);
}

static void read_loss(tine_cursor *c, tine_trace *trace)
{
    tine_loss loss;
    loss.time = tine_cursor_varint(c);
    loss.count = tine_cursor_varint(c);
    loss.event.index = (uint32_t)tine_cursor_below(c, trace->events.count);
    if (!c->failed)
        TINE_PUSH(&trace->losses, loss);
}

static void read_totals(tine_cursor *c, tine_trace *trace)
{
    tine_totals totals;
    totals.elapsed = tine_cursor_varint(c);
    totals.paused = tine_cursor_varint(c);
    totals.user_cpu = tine_cursor_varint(c);
    totals.system_cpu = tine_cursor_varint(c);
    totals.collector_cpu = tine_cursor_varint(c);
    totals.flags = get_u32(c);
    totals.ending = get_enum(c, TINE_ENDING_STOPPED, TINE_ENDING_STOPPED);
    totals.status = get_u32(c);
    c->failed |= totals.paused > totals.elapsed;
    if (!c->failed)
        trace->totals = totals;
}

static void read_mark(tine_cursor *c, tine_trace *trace)
{
    tine_mark mark;
    mark.time = tine_cursor_varint(c);
    mark.kind = get_enum(c, TINE_MARK_RESUME, TINE_MARK_USER);
    mark.label = get_text(c, trace);
    if (!c->failed)
        TINE_PUSH(&trace->marks, mark);
}

static void read_note(tine_cursor *c, tine_trace *trace)
{
    tine_note note;
    note.text = get_text(c, trace);
    note.remedy = get_text(c, trace);
    if (!c->failed)
        TINE_PUSH(&trace->notes, note);
}

static void read_cpu(tine_cursor *c, tine_trace *trace)
{
    tine_cpu cpu;
    cpu.number = (uint32_t)tine_cursor_below(c, TINE_CPU_UNKNOWN);
    cpu.core = get_u32(c);
    cpu.package = get_u32(c);
    if (!c->failed)
        TINE_PUSH(&trace->cpus, cpu);
}

static void read_affinity(tine_cursor *c, tine_trace *trace)
{
    tine_affinity affinity;
    affinity.time = tine_cursor_varint(c);
    affinity.tid = get_u32(c);
    affinity.mask = get_bytes(c, trace);
    c->failed |= affinity.mask.size > TINE_CPU_UNKNOWN / 8;
    if (!c->failed)
        TINE_PUSH(&trace->affinities, affinity);
}

static void read_quota(tine_cursor *c, tine_trace *trace)
{
    tine_cpu_quota quota = {.group = get_text(c, trace)};
    uint64_t *const fields[] = {
        &quota.time,     &quota.quota, &quota.period, &quota.periods, &quota.throttled_periods,
        &quota.throttled};
    for (size_t i = 0; i < TINE_COUNT(fields); i++)
        *fields[i] = tine_cursor_varint(c);
    c->failed |= !quota.quota || !quota.period;
    if (!c->failed)
        TINE_PUSH(&trace->quotas, quota);
}

static void read_region(tine_cursor *c, tine_trace *trace)
{
    tine_timed_region region;
    region.pid = get_u32(c);
    region.threads = get_u32(c);
    region.module.index = (uint32_t)tine_cursor_below(c, trace->modules.count);
    region.offset = tine_cursor_varint(c);
    region.instances = tine_cursor_varint(c);
    region.elapsed = tine_cursor_varint(c);
    region.imbalance = tine_cursor_varint(c);
    if (!c->failed)
        TINE_PUSH(&trace->regions, region);
}

static void read_name(tine_cursor *c, tine_trace *trace)
{
    tine_given_name name = {0};
    name.module.index = (uint32_t)tine_cursor_below(c, trace->modules.count);
    name.offset = tine_cursor_varint(c);
    name.size = tine_cursor_varint(c);
    name.name = get_text(c, trace);
    name.file = get_text(c, trace);
    name.line = get_u32(c);
    if (tine_cursor_left(c)) {
        name.since = tine_cursor_varint(c);
        name.code = get_bytes(c, trace);
        name.lines = get_bytes(c, trace);
    }
    if (!c->failed)
        TINE_PUSH(&trace->names, name);
}

// Each reads its fields and ignores what follows them, so a later version may append some.
static void (*const block_readers[])(tine_cursor *, tine_trace *) = {
    [TINE_BLOCK_FIRST_IDS] = read_first_ids,
    [TINE_BLOCK_MODULE] = read_module,
    [TINE_BLOCK_FRAMES] = tine_columns_get_frames,
    [TINE_BLOCK_STACKS] = tine_columns_get_stacks,
    [TINE_BLOCK_PROCESS] = read_process,
    [TINE_BLOCK_THREAD] = read_thread,
    [TINE_BLOCK_EVENT] = read_event,
    [TINE_BLOCK_SAMPLES] = tine_columns_get_samples,
    [TINE_BLOCK_LOSS] = read_loss,
    [TINE_BLOCK_TOTALS] = read_totals,
    [TINE_BLOCK_MARK] = read_mark,
    [TINE_BLOCK_NOTE] = read_note,
    [TINE_BLOCK_CPU] = read_cpu,
    [TINE_BLOCK_NAME] = read_name,
    [TINE_BLOCK_AFFINITY] = read_affinity,
    [TINE_BLOCK_QUOTA] = read_quota,
    [TINE_BLOCK_REGION] = read_region,
    [TINE_BLOCK_OBJECT] = read_object,
    [TINE_BLOCK_INTERVALS] = tine_columns_get_intervals,
    [TINE_BLOCK_WAKE_DELAY] = read_wake_delay,
    [TINE_BLOCK_WALL_START] = tine_job_get_wall_start,
    [TINE_BLOCK_RANK] = tine_job_get_rank,
    [TINE_BLOCK_COUNTER] = tine_counters_get,
    [TINE_BLOCK_READING] = tine_counters_get_reading,
    [TINE_BLOCK_ACCESSES] = tine_memory_get_accesses,
    [TINE_BLOCK_AREA] = tine_memory_get_area,
    [TINE_BLOCK_HEAP_COUNT] = tine_memory_get_heap_count,
    [TINE_BLOCK_GPU_CALLS] = tine_gpu_get_calls,
    [TINE_BLOCK_GPU_ENGINE] = tine_gpu_get_engine,
    [TINE_BLOCK_GPU_SOURCE] = tine_gpu_get_source,
    [TINE_BLOCK_SLICES] = tine_tracks_get_slices,
    [TINE_BLOCK_LOCK_NAME] = tine_tracks_get_lock_name,
};

// With `more` items in `table`.
static tine_error *check_limits(const tine_trace *trace, enum tine_id_table table, uint64_t more)
{
    uint64_t counts[TINE_TABLES];
    count_tables(trace, counts);
    counts[table] += more;
    return tine_layout_check(counts);
}

// The blocks that hold many items, each of which has a byte or more in every column.
static const struct {
    enum tine_id_table table;
    size_t columns;
} shapes[] = {
    [TINE_BLOCK_FRAMES] = {TINE_IDS_FRAMES, 2},
    [TINE_BLOCK_STACKS] = {TINE_IDS_STACKS, 2},
    [TINE_BLOCK_SAMPLES] = {TINE_TABLE_SAMPLES, 7},
    [TINE_BLOCK_INTERVALS] = {TINE_TABLE_INTERVALS, 13},
    [TINE_BLOCK_SLICES] = {TINE_TABLE_SLICES, 7},
    [TINE_BLOCK_GPU_CALLS] = {TINE_TABLE_GPU_CALLS, 16},
};

// 0 for a block of another shape. Fails `body` if it is too short for its count.
static uint64_t count_items(uint64_t type, tine_cursor *body)
{
    if (type >= TINE_COUNT(shapes) || !shapes[type].columns)
        return 0;
    tine_cursor ahead = *body;
    if (type == TINE_BLOCK_SLICES)
        tine_tracks_skip_tables(&ahead);
    uint64_t count = tine_cursor_varint(&ahead);
    body->failed |= count > tine_cursor_left(&ahead) / shapes[type].columns;
    return body->failed ? 0 : count;
}

// An item takes several times its bytes once it is read, so a block is judged by its count first.
static tine_error *check_columns(const tine_trace *trace, uint64_t type, tine_cursor *body)
{
    uint64_t count = count_items(type, body);
    return count ? check_limits(trace, shapes[type].table, count) : NULL;
}

static bool may_pass_a_limit(uint64_t unpacked_size, enum tine_block type)
{
    return unpacked_size / shapes[type].columns > tine_layout_limit(shapes[type].table);
}

// Samples or intervals would fill many gigabytes before reading met their limit, so the items of a
// trace that is large enough for that are counted first.
static tine_error *check_counts(tine_bytes bytes)
{
    tine_cursor input = tine_cursor_over(bytes);
    uint64_t size = tine_chunk_total_size(TINE_TRACE_TAG, input), counts[TINE_TABLES] = {0};
    if (!may_pass_a_limit(size, TINE_BLOCK_SAMPLES) &&
        !may_pass_a_limit(size, TINE_BLOCK_INTERVALS))
        return NULL;
    TINE_AUTO_CHUNK_BATCH batch = {0};
    tine_error *err = NULL;
    while (tine_cursor_left(&input) && !err) {
        tine_chunk_batch_unpack(&batch, TINE_TRACE_TAG, &input);
        TINE_EACH (chunk, &batch.chunks) {
            for (tine_cursor c = tine_cursor_over(chunk->payload); tine_cursor_left(&c);) {
                uint64_t type = tine_cursor_varint(&c);
                tine_cursor body = tine_cursor_over(tine_cursor_blob(&c));
                uint64_t count = count_items(type, &body);
                if (count)
                    counts[shapes[type].table] += count;
            }
        }
        err = tine_layout_check(counts);
    }
    return err;
}

// Fails `payload` at a block that makes no sense. Leaves samples to `later`, unless that is NULL.
static tine_error *read_blocks(tine_cursor *payload, enum tine_trace_part part,
                               tine_sample_blocks *later, tine_trace *trace)
{
    while (tine_cursor_left(payload)) {
        uint64_t type = tine_cursor_varint(payload);
        tine_cursor body = tine_cursor_over(tine_cursor_blob(payload));
        bool is_bulk =
            type == TINE_BLOCK_SAMPLES || type == TINE_BLOCK_INTERVALS || type == TINE_BLOCK_SLICES;
        if (payload->failed || (is_bulk && part == TINE_TRACE_WITHOUT_SAMPLES))
            continue;
        tine_error *err = check_columns(trace, type, &body);
        if (err)
            return err;
        if (type == TINE_BLOCK_SAMPLES && later) {
            tine_columns_expect_samples(&body, trace, later);
            payload->failed = body.failed;
        } else if (type < TINE_COUNT(block_readers) && block_readers[type]) {
            block_readers[type](&body, trace);
            payload->failed = body.failed;
        } else if (type & TINE_REQUIRED(0)) {
            err = tine_error_new(
                TINE_UNSUPPORTED,
                "it holds records of type %" PRIu64 ", which this version does not know", type);
            return tine_error_remedy(err, "open it with a newer tine");
        }
        if ((err = check_limits(trace, TINE_TABLE_SAMPLES, 0)))
            return err;
    }
    return NULL;
}

static void mark_damaged_stacks(tine_trace *trace)
{
    TINE_AUTO_FREE bool *damaged = tine_alloc(trace->stacks.count, sizeof *damaged);
    for (size_t i = 1; i < trace->stacks.count; i++) {
        tine_stack_node node = trace->stacks.items[i];
        tine_frame frame = trace->frames.items[node.frame.index];
        damaged[i] = (!frame.module.index && !frame.offset) || damaged[node.caller.index];
    }
    for (size_t i = 0; i < trace->samples.count; i++)
        if (damaged[trace->samples.stack[i].index])
            trace->samples.quality[i] = TINE_STACK_DAMAGED;
    TINE_EACH (area, &trace->memory->areas)
        if (damaged[area->stack.index])
            area->quality = TINE_STACK_DAMAGED;
    TINE_EACH (interval, &trace->intervals) {
        if (damaged[interval->stack.index])
            interval->quality = TINE_STACK_DAMAGED;
        if (damaged[interval->waker_stack.index])
            interval->flags |= TINE_INTERVAL_WAKER_TRUNCATED;
    }
}

// With `later`, several threads decode the samples, and *out is left alone if some make no sense.
static tine_error *parse(tine_bytes bytes, enum tine_trace_part part, tine_sample_blocks *later,
                         tine_trace **out)
{
    TINE_AUTO(tine_trace) trace = TINE_NEW(tine_trace);
    TINE_AUTO_CHUNK_BATCH batch = {0};
    trace->size = bytes.size;
    trace->memory = TINE_NEW(tine_trace_memory);
    fill_tables(trace, (const uint32_t[TINE_ID_TABLES]){1, 1, 1, 1, 1, 1, 1});

    for (tine_cursor input = tine_cursor_over(bytes); tine_cursor_left(&input);) {
        tine_chunk_batch_unpack(&batch, TINE_TRACE_TAG, &input);
        TINE_EACH (chunk, &batch.chunks) {
            tine_cursor payload = tine_cursor_over(chunk->payload);
            tine_error *err = read_blocks(&payload, part, later, trace);
            if (err)
                return err;
            if (chunk->status == TINE_CHUNK_DAMAGED || payload.failed) {
                trace->first_damage = trace->damaged_bytes ? trace->first_damage : chunk->start;
                trace->damaged_bytes += chunk->end - chunk->start;
            }
        }
        if (later && !tine_columns_fill_samples(trace, later))
            return NULL;
    }
    if (trace->damaged_bytes)
        mark_damaged_stacks(trace);
    tine_counters_scale_samples(trace);
    tine_trace_date_names(trace);
    tine_trace_arrange_lives(trace);
    tine_tracks_arrange(trace);
    tine_gpu_arrange(trace);
    *out = TINE_TAKE(trace);
    return NULL;
}

tine_error *tine_trace_parse(tine_bytes bytes, enum tine_trace_part part, tine_trace **out)
{
    TINE_AUTO_VEC tine_sample_blocks later = {0};
    tine_trace *trace = NULL;
    tine_error *err = part == TINE_TRACE_WHOLE ? check_counts(bytes) : NULL;
    if (err)
        return err;
    err = parse(bytes, part, &later, &trace);
    if (!trace) { // What follows a bad block depends on it, so each is now judged in its turn.
        tine_error_free(err);
        return parse(bytes, part, NULL, out);
    }
    *out = trace;
    return NULL;
}

tine_error *tine_trace_read(const char *dir, enum tine_trace_part part, tine_trace **out)
{
    if (tine_merge_is_due(dir))
        return tine_merge_read(dir, part, out);
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_TRACE_FILE);
    // Asked first: a collector that ends in between has then written its totals.
    bool has_writer = tine_appender_is_active(path);
    TINE_AUTO_MAPPING bytes = {0};
    tine_error *err = tine_file_map(path, &bytes);
    if (err)
        return err;
    if ((err = tine_trace_parse(bytes, part, out)))
        return tine_error_context(err, "cannot read %s", path);
    (*out)->is_live = has_writer && (*out)->totals.ending == TINE_ENDING_NONE;
    return NULL;
}

void tine_trace_free(tine_trace *trace)
{
    if (!trace)
        return;
    const tine_samples *s = &trace->samples;
    void *const arrays[] = {
        trace->modules.items,
        trace->frames.items,
        trace->stacks.items,
        trace->processes.items,
        trace->threads.items,
        trace->events.items,
        trace->objects.items,
        trace->intervals.items,
        trace->first_intervals,
        trace->wake_delays.items,
        trace->losses.items,
        trace->marks.items,
        trace->notes.items,
        trace->cpus.items,
        trace->affinities.items,
        trace->quotas.items,
        trace->regions.items,
        trace->names.items,
        trace->ranks.items,
        trace->counters.items,
        trace->readings.items,
        s->time,
        s->weight,
        s->thread,
        s->stack,
        s->event,
        s->cpu,
        s->quality,
    };
    for (size_t i = 0; i < TINE_COUNT(arrays); i++)
        free(arrays[i]);
    tine_trace_memory_free(trace->memory);
    if (trace->tracks)
        tine_tracks_release(trace->tracks);
    free(trace->tracks);
    if (trace->gpu)
        tine_gpu_release(trace->gpu);
    free(trace->gpu);
    tine_arena_release(&trace->arena);
    free(trace);
}
