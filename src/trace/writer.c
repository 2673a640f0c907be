#include "trace/writer.h"

#include "base/os/file.h"
#include "trace/chunk.h"
#include "trace/columns.h"
#include "trace/layout.h"
#include "trace/memory.h"
#include "trace/result_dir.h"

#include <pthread.h>

enum {
    COMPRESSION_LEVEL = 5,
    SAMPLES_IN_A_CHUNK = 1 << 16,
    BYTES_IN_A_CHUNK = 1 << 22
};

struct tine_writer {
    // A thread of the target may be stopped while we wait for `lock`, so the disk has its own.
    pthread_mutex_t output_lock; // Of these three, and taken first.
    tine_appender *file;
    tine_buffer *memory; // In place of the file.
    tine_codec codec;

    // Looking up a frame misses the cache, and would keep all threads waiting for `lock`.
    pthread_mutex_t frame_lock; // Of `frame_ids`, and taken first. The next frame's id needs both.
    tine_map frame_ids;

    pthread_mutex_t lock;
    tine_error *failure;
    tine_writer_counts counts;

    uint32_t next_id[TINE_ID_TABLES];
    uint32_t first_waiting_id[TINE_ID_TABLES];
    tine_stacks stacks;
    size_t most_stacks;
    uint64_t most_samples;

    // What the next chunk will hold, with the stacks from first_waiting_id on.
    tine_buffer blocks, late_blocks; // The late ones follow the stacks.
    TINE_VEC(tine_frame) frames;
    TINE_VEC(tine_sample) samples;
    TINE_VEC(tine_thread_interval) intervals;

    tine_buffer body; // Of the block being built.
};

tine_writer *tine_writer_over(tine_buffer *memory)
{
    tine_writer *writer = TINE_NEW(tine_writer);
    pthread_mutex_init(&writer->output_lock, NULL);
    pthread_mutex_init(&writer->frame_lock, NULL);
    pthread_mutex_init(&writer->lock, NULL);
    writer->memory = memory;
    for (size_t table = 0; table < TINE_ID_TABLES; table++)
        writer->next_id[table] = writer->first_waiting_id[table] = 1;
    return writer;
}

tine_error *tine_writer_create(const char *dir, tine_writer **out)
{
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_TRACE_FILE);
    tine_appender *file = NULL;
    tine_error *err = tine_appender_create(path, &file);
    if (err)
        return err;
    *out = tine_writer_over(NULL);
    (*out)->file = file;
    return NULL;
}

void tine_writer_free(tine_writer *writer)
{
    if (!writer)
        return;
    pthread_mutex_destroy(&writer->output_lock);
    pthread_mutex_destroy(&writer->frame_lock);
    pthread_mutex_destroy(&writer->lock);
    tine_appender_free(writer->file);
    tine_codec_release(&writer->codec);
    tine_error_free(writer->failure);
    tine_map_release(&writer->frame_ids);
    tine_stacks_release(&writer->stacks);
    TINE_RELEASE(&writer->blocks);
    TINE_RELEASE(&writer->late_blocks);
    TINE_RELEASE(&writer->frames);
    TINE_RELEASE(&writer->samples);
    TINE_RELEASE(&writer->intervals);
    TINE_RELEASE(&writer->body);
    free(writer);
}

// Moves the body to `to`, as a block.
static void close_block(tine_writer *writer, enum tine_block type, tine_buffer *to)
{
    tine_buffer_varint(to, type);
    tine_buffer_blob(to, tine_buffer_bytes(&writer->body));
    writer->body.count = 0;
}

static void build_payload(tine_writer *writer, tine_buffer *payload)
{
    for (size_t table = 0; table < TINE_ID_TABLES; table++)
        tine_buffer_varint(&writer->body, writer->first_waiting_id[table]);
    close_block(writer, TINE_BLOCK_FIRST_IDS, payload);
    tine_buffer_append(payload, writer->blocks.items, writer->blocks.count);
    if (writer->frames.count) {
        tine_columns_put_frames(&writer->body, writer->frames.items, writer->frames.count);
        close_block(writer, TINE_BLOCK_FRAMES, payload);
    }
    tine_stack_id first = {writer->first_waiting_id[TINE_IDS_STACKS]};
    if (first.index < writer->next_id[TINE_IDS_STACKS]) {
        tine_columns_put_stacks(&writer->body, first,
                                writer->stacks.nodes.items +
                                    (first.index - writer->stacks.forgotten - 1),
                                writer->next_id[TINE_IDS_STACKS] - first.index);
        close_block(writer, TINE_BLOCK_STACKS, payload);
    }
    if (writer->samples.count) {
        tine_columns_put_samples(&writer->body, writer->samples.items, writer->samples.count);
        close_block(writer, TINE_BLOCK_SAMPLES, payload);
        if (tine_memory_put_accesses(&writer->body, writer->samples.items, writer->samples.count))
            close_block(writer, TINE_BLOCK_ACCESSES, payload);
    }
    if (writer->intervals.count) {
        tine_columns_put_intervals(&writer->body, writer->intervals.items, writer->intervals.count);
        close_block(writer, TINE_BLOCK_INTERVALS, payload);
    }
    tine_buffer_append(payload, writer->late_blocks.items, writer->late_blocks.count);
}

// A trace that the reader would refuse must not be written.
static tine_error *check_limits(const tine_writer *writer, size_t payload_size)
{
    if (payload_size > TINE_CHUNK_LIMIT)
        return tine_error_new(TINE_LIMIT, "a chunk of the trace is past the limit of %zu MB",
                              TINE_CHUNK_LIMIT >> 20);
    uint64_t counts[TINE_TABLES] = {[TINE_TABLE_SAMPLES] = writer->counts.samples,
                                    [TINE_TABLE_INTERVALS] = writer->counts.intervals};
    for (size_t table = 0; table < TINE_ID_TABLES; table++)
        counts[table] = writer->next_id[table];
    return tine_layout_check(counts);
}

static void take_payload(tine_writer *writer, tine_buffer *payload)
{
    if (!writer->failure) {
        build_payload(writer, payload);
        writer->failure = check_limits(writer, payload->count);
    }
    memcpy(writer->first_waiting_id, writer->next_id, sizeof writer->next_id);
    writer->blocks.count = writer->frames.count = writer->samples.count = writer->intervals.count =
        0;
    writer->late_blocks.count = 0;
    if (writer->most_stacks && writer->stacks.nodes.count > writer->most_stacks)
        tine_stacks_forget(&writer->stacks);
}

static tine_error *write_payload(tine_writer *writer, tine_bytes payload, size_t *written)
{
    TINE_AUTO_BUFFER chunk = {0};
    tine_chunk_pack(&writer->codec, TINE_TRACE_TAG, COMPRESSION_LEVEL, payload, &chunk);
    if (writer->memory)
        tine_buffer_append(writer->memory, chunk.items, chunk.count);
    tine_error *err =
        writer->memory ? NULL : tine_appender_write(writer->file, tine_buffer_bytes(&chunk));
    *written = err ? 0 : chunk.count;
    return err;
}

tine_error *tine_writer_flush(tine_writer *writer)
{
    TINE_AUTO_BUFFER payload = {0};
    pthread_mutex_lock(&writer->output_lock);
    pthread_mutex_lock(&writer->lock);
    take_payload(writer, &payload);
    if (!writer->failure) {
        pthread_mutex_unlock(&writer->lock);
        size_t written;
        tine_error *err = write_payload(writer, tine_buffer_bytes(&payload), &written);
        pthread_mutex_lock(&writer->lock);
        writer->failure = err;
        writer->counts.bytes += written;
    }
    const tine_error *failure = writer->failure;
    pthread_mutex_unlock(&writer->lock);
    pthread_mutex_unlock(&writer->output_lock);
    if (!failure)
        return NULL;
    tine_error *copy = tine_error_new(failure->code, "%s", failure->cause);
    return failure->remedy ? tine_error_remedy(copy, "%s", failure->remedy) : copy;
}

// A failure stays, for the next tine_writer_flush() to report.
static void unlock_and_write_if(tine_writer *writer, bool is_full)
{
    pthread_mutex_unlock(&writer->lock);
    if (is_full)
        tine_error_free(tine_writer_flush(writer));
}

void tine_writer_limit_memory(tine_writer *writer, size_t most_stacks)
{
    pthread_mutex_lock(&writer->lock);
    writer->most_stacks = most_stacks;
    pthread_mutex_unlock(&writer->lock);
}

void tine_writer_limit_samples(tine_writer *writer, uint64_t most)
{
    pthread_mutex_lock(&writer->lock);
    writer->most_samples = most;
    pthread_mutex_unlock(&writer->lock);
}

tine_writer_counts tine_writer_count(tine_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    tine_writer_counts counts = writer->counts;
    pthread_mutex_unlock(&writer->lock);
    return counts;
}

// Locks the writer until end_record().
static tine_buffer *begin_record(tine_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    return &writer->body;
}

static void end_record(tine_writer *writer, enum tine_block type)
{
    close_block(writer, type, &writer->blocks);
    unlock_and_write_if(writer, writer->blocks.count >= BYTES_IN_A_CHUNK);
}

tine_event_id tine_writer_event(tine_writer *writer, const tine_event *event)
{
    tine_buffer *body = begin_record(writer);
    tine_event_id id = {writer->next_id[TINE_IDS_EVENTS]++};
    tine_buffer_text(body, event->name);
    tine_buffer_varint(body, event->unit);
    tine_buffer_varint(body, event->period);
    end_record(writer, TINE_BLOCK_EVENT);
    return id;
}

tine_module_id tine_writer_module(tine_writer *writer, const tine_module *module)
{
    tine_buffer *body = begin_record(writer);
    tine_module_id id = {writer->next_id[TINE_IDS_MODULES]++};
    tine_buffer_varint(body, module->kind);
    tine_buffer_varint(body, module->arch);
    tine_buffer_text(body, module->path);
    tine_buffer_blob(body, module->build_id);
    tine_buffer_varint(body, module->file_size);
    tine_buffer_varint(body, module->modified);
    tine_buffer_blob(body, module->image);
    end_record(writer, TINE_BLOCK_MODULE);
    return id;
}

// An id of 0 asks for a new one.
static tine_process_id put_process(tine_writer *writer, tine_process_id id,
                                   const tine_process *process)
{
    tine_buffer *body = begin_record(writer);
    tine_buffer_varint(body, id.index);
    if (!id.index)
        id.index = writer->next_id[TINE_IDS_PROCESSES]++;
    tine_buffer_varint(body, process->pid);
    tine_buffer_varint(body, process->parent.index);
    tine_buffer_text(body, process->name);
    tine_buffer_text(body, process->container);
    end_record(writer, TINE_BLOCK_PROCESS);
    return id;
}

tine_process_id tine_writer_process(tine_writer *writer, const tine_process *process)
{
    return put_process(writer, (tine_process_id){0}, process);
}

void tine_writer_update_process(tine_writer *writer, tine_process_id id,
                                const tine_process *process)
{
    put_process(writer, id, process);
}

static tine_thread_id put_thread(tine_writer *writer, tine_thread_id id, const tine_thread *thread)
{
    tine_buffer *body = begin_record(writer);
    tine_buffer_varint(body, id.index);
    if (!id.index)
        id.index = writer->next_id[TINE_IDS_THREADS]++;
    tine_buffer_varint(body, thread->tid);
    tine_buffer_varint(body, thread->process.index);
    tine_buffer_text(body, thread->name);
    end_record(writer, TINE_BLOCK_THREAD);
    return id;
}

tine_thread_id tine_writer_thread(tine_writer *writer, const tine_thread *thread)
{
    return put_thread(writer, (tine_thread_id){0}, thread);
}

void tine_writer_update_thread(tine_writer *writer, tine_thread_id id, const tine_thread *thread)
{
    put_thread(writer, id, thread);
}

tine_object_id tine_writer_object(tine_writer *writer, const tine_wait_object *object)
{
    tine_buffer *body = begin_record(writer);
    tine_object_id id = {writer->next_id[TINE_IDS_OBJECTS]++};
    tine_buffer_varint(body, object->kind);
    tine_buffer_varint(body, object->process.index);
    tine_buffer_varint(body, object->address);
    tine_buffer_varint(body, object->module.index);
    tine_buffer_varint(body, object->link_address);
    tine_buffer_text(body, object->name);
    end_record(writer, TINE_BLOCK_OBJECT);
    return id;
}

static void append_frame(tine_writer *writer, tine_frame frame)
{
    pthread_mutex_lock(&writer->lock);
    writer->next_id[TINE_IDS_FRAMES]++;
    TINE_PUSH(&writer->frames, frame);
    pthread_mutex_unlock(&writer->lock);
}

tine_frame_id tine_writer_frame(tine_writer *writer, tine_frame frame)
{
    pthread_mutex_lock(&writer->frame_lock);
    uint32_t next = writer->next_id[TINE_IDS_FRAMES];
    tine_frame_id id = {tine_map_intern(&writer->frame_ids, frame.offset,
                                        frame.module.index << 2 | frame.kind, next)};
    if (id.index == next)
        append_frame(writer, frame);
    pthread_mutex_unlock(&writer->frame_lock);
    return id;
}

tine_stack_id tine_writer_stack(tine_writer *writer, const tine_frame_id *leaf_first, size_t depth,
                                tine_stack_hint *hint)
{
    pthread_mutex_lock(&writer->lock);
    tine_stack_id stack = tine_stacks_add(&writer->stacks, leaf_first, depth, hint);
    writer->next_id[TINE_IDS_STACKS] =
        writer->stacks.forgotten + (uint32_t)writer->stacks.nodes.count + 1;
    pthread_mutex_unlock(&writer->lock);
    return stack;
}

tine_stack_id tine_writer_callee(tine_writer *writer, tine_stack_id caller, tine_frame_id frame)
{
    pthread_mutex_lock(&writer->lock);
    tine_stack_id stack = tine_stacks_intern(&writer->stacks, caller, frame);
    writer->next_id[TINE_IDS_STACKS] = TINE_MAX(writer->next_id[TINE_IDS_STACKS], stack.index + 1);
    pthread_mutex_unlock(&writer->lock);
    return stack;
}

void tine_writer_sample(tine_writer *writer, const tine_sample *sample)
{
    pthread_mutex_lock(&writer->lock);
    if (!writer->most_samples || writer->counts.samples < writer->most_samples) {
        TINE_PUSH(&writer->samples, *sample);
        writer->counts.samples++;
    }
    unlock_and_write_if(writer, writer->samples.count >= SAMPLES_IN_A_CHUNK);
}

void tine_writer_intervals(tine_writer *writer, const tine_thread_interval *intervals, size_t count)
{
    pthread_mutex_lock(&writer->lock);
    for (size_t i = 0; i < count; i++)
        TINE_PUSH(&writer->intervals, intervals[i]);
    writer->counts.intervals += count;
    unlock_and_write_if(writer, writer->intervals.count >= SAMPLES_IN_A_CHUNK);
}

void tine_writer_block(tine_writer *writer, unsigned type, tine_bytes body)
{
    pthread_mutex_lock(&writer->lock);
    tine_buffer_varint(&writer->late_blocks, type);
    tine_buffer_blob(&writer->late_blocks, body);
    unlock_and_write_if(writer, writer->late_blocks.count >= BYTES_IN_A_CHUNK);
}

void tine_writer_wake_delay(tine_writer *writer, const tine_wake_delay *delay)
{
    tine_buffer *body = begin_record(writer);
    tine_buffer_varint(body, delay->time);
    tine_buffer_varint(body, delay->delay);
    tine_buffer_varint(body, delay->thread.index);
    end_record(writer, TINE_BLOCK_WAKE_DELAY);
}

void tine_writer_loss(tine_writer *writer, const tine_loss *loss)
{
    tine_buffer *body = begin_record(writer);
    writer->counts.lost += loss->count;
    tine_buffer_varint(body, loss->time);
    tine_buffer_varint(body, loss->count);
    tine_buffer_varint(body, loss->event.index);
    end_record(writer, TINE_BLOCK_LOSS);
}

void tine_writer_mark(tine_writer *writer, const tine_mark *mark)
{
    tine_buffer *body = begin_record(writer);
    tine_buffer_varint(body, mark->time);
    tine_buffer_varint(body, mark->kind);
    tine_buffer_text(body, mark->label);
    end_record(writer, TINE_BLOCK_MARK);
}

void tine_writer_note(tine_writer *writer, const tine_note *note)
{
    tine_buffer *body = begin_record(writer);
    tine_buffer_text(body, note->text);
    tine_buffer_text(body, note->remedy);
    end_record(writer, TINE_BLOCK_NOTE);
}

void tine_writer_cpu(tine_writer *writer, const tine_cpu *cpu)
{
    tine_buffer *body = begin_record(writer);
    tine_buffer_varint(body, cpu->number);
    tine_buffer_varint(body, cpu->core);
    tine_buffer_varint(body, cpu->package);
    end_record(writer, TINE_BLOCK_CPU);
}

void tine_writer_affinity(tine_writer *writer, const tine_affinity *affinity)
{
    tine_buffer *body = begin_record(writer);
    tine_buffer_varint(body, affinity->time);
    tine_buffer_varint(body, affinity->tid);
    tine_buffer_blob(body, affinity->mask);
    end_record(writer, TINE_BLOCK_AFFINITY);
}

void tine_writer_quota(tine_writer *writer, const tine_cpu_quota *quota)
{
    tine_buffer *body = begin_record(writer);
    const uint64_t fields[] = {
        quota->time,     quota->quota, quota->period, quota->periods, quota->throttled_periods,
        quota->throttled};
    tine_buffer_text(body, quota->group);
    for (size_t i = 0; i < TINE_COUNT(fields); i++)
        tine_buffer_varint(body, fields[i]);
    end_record(writer, TINE_BLOCK_QUOTA);
}

void tine_writer_region(tine_writer *writer, const tine_timed_region *region)
{
    tine_buffer *body = begin_record(writer);
    const uint64_t fields[] = {region->pid,      region->threads,   region->module.index,
                               region->offset,   region->instances, region->elapsed,
                               region->imbalance};
    for (size_t i = 0; i < TINE_COUNT(fields); i++)
        tine_buffer_varint(body, fields[i]);
    end_record(writer, TINE_BLOCK_REGION);
}

void tine_writer_name(tine_writer *writer, const tine_given_name *name)
{
    tine_buffer *body = begin_record(writer);
    tine_buffer_varint(body, name->module.index);
    tine_buffer_varint(body, name->offset);
    tine_buffer_varint(body, name->size);
    tine_buffer_text(body, name->name);
    tine_buffer_text(body, name->file);
    tine_buffer_varint(body, name->line);
    if (name->since || name->code.size || name->lines.size) {
        tine_buffer_varint(body, name->since);
        tine_buffer_blob(body, name->code);
        tine_buffer_blob(body, name->lines);
    }
    end_record(writer, TINE_BLOCK_NAME);
}

void tine_writer_totals(tine_writer *writer, const tine_totals *totals)
{
    tine_buffer *body = begin_record(writer);
    const uint64_t fields[] = {totals->elapsed,    totals->paused,        totals->user_cpu,
                               totals->system_cpu, totals->collector_cpu, totals->flags,
                               totals->ending,     totals->status};
    for (size_t i = 0; i < TINE_COUNT(fields); i++)
        tine_buffer_varint(body, fields[i]);
    end_record(writer, TINE_BLOCK_TOTALS);
}
