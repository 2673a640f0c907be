// The input is what a target wrote over its blocks of the shared memory. The heap's and the GPU's
// listeners get the records that the reader finds there, and what they write must read back.
#include "fuzz/fuzz.h"

#include "collect/agents/listener.h"
#include "collect/agents/reader.h"
#include "trace/trace.h"

#include <unistd.h>

enum {
    BLOCKS = 4,
    CLOSED = 1,
    OVERFULL = 2
};

static tine_channel_memory memory;
static tine_channel_reader reader;

// Each block is a byte of flags and a blob.
static void fill_blocks(tine_bytes input)
{
    reader.memory = &memory;
    memory.taken[0] = (1 << BLOCKS) - 1;
    tine_cursor c = tine_cursor_over(input);
    for (uint32_t i = 0; i < BLOCKS; i++) {
        tine_channel_block *block = &memory.blocks[i];
        uint8_t flags = tine_cursor_u8(&c);
        tine_bytes records = tine_cursor_blob(&c);
        size_t size = TINE_MIN(records.size, sizeof block->records);
        *block = (tine_channel_block){(uint32_t)getpid(), i + 1,
                                      flags & OVERFULL ? UINT32_MAX : (uint32_t)size,
                                      .is_closed = flags & CLOSED};
        if (size)
            memcpy(block->records, records.data, size);
        reader.positions[i] = 0;
    }
}

static void listen_to_blocks(tine_writer *writer)
{
    tine_plan plan = {.heap = TINE_HEAP_SAMPLED, .gpu = TINE_GPU_SOURCE};
    tine_job job = {.plan = &plan, .writer = writer, .schedule = TINE_SCHEDULE_INIT};
    tine_listener *listeners[TINE_FAMILIES] = {0};
    for (const tine_agent_kind *const *kind = tine_agent_kinds; *kind; kind++)
        if ((*kind)->family != TINE_FAMILY_ANNOTATIONS)
            listeners[(*kind)->family] = (*kind)->listen(&job);
    tine_agent_record record = {.process = tine_writer_process(writer, &(tine_process){0})};
    record.thread = tine_writer_thread(writer, &(tine_thread){.process = record.process});

    tine_reader_begin(&reader, TINE_SECOND);
    for (tine_raw_record raw; tine_reader_next(&reader, &raw);) {
        record.time = raw.header.time;
        record.type = raw.header.type;
        record.payload = (tine_bytes){raw.payload, raw.header.size};
        record.pid = raw.pid;
        record.tid = raw.tid;
        tine_listener *listener = listeners[raw.header.family];
        if (listener)
            listener->take(listener, &record);
    }
    for (size_t i = 0; i < TINE_FAMILIES; i++)
        if (listeners[i])
            listeners[i]->close(listeners[i], TINE_SECOND, 0);
    tine_error_free(tine_writer_flush(writer));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fill_blocks((tine_bytes){data, size});
    TINE_AUTO_BUFFER bytes = {0};
    TINE_AUTO(tine_writer) writer = tine_writer_over(&bytes);
    listen_to_blocks(writer);
    TINE_AUTO(tine_trace) trace = NULL;
    if (tine_trace_parse(tine_buffer_bytes(&bytes), TINE_TRACE_WHOLE, &trace) ||
        trace->damaged_bytes)
        abort();
    return 0;
}
