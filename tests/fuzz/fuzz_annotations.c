// The input is records from a program: each a type, a thread, a size and a payload. What they
// become must read back undamaged, and is then queried. It is also tried as a bundle.
#include "fuzz/fuzz.h"

#include "collect/agents/annotator.h"
#include "profile/tasks.h"
#include "trace/bundle.h"
#include "trace/generated.h"

enum {
    THREADS = 3
};

static void take_code(tine_job *job, uint32_t pid, const tine_given_name *name)
{
    (void)job, (void)pid;
    tine_given_line(name, name->offset + name->size);
}

static void annotate(tine_bytes input, tine_writer *writer)
{
    tine_job job = {.writer = writer, .schedule = TINE_SCHEDULE_INIT};
    tine_agent_record record = {.process = tine_writer_process(writer, &(tine_process){0})};
    for (int i = 0; i < THREADS; i++)
        tine_writer_thread(writer, &(tine_thread){.process = record.process});
    tine_listener *listener = tine_annotator_create(&job, take_code);
    for (tine_cursor c = tine_cursor_over(input); tine_cursor_left(&c);) {
        record.time += 1000;
        record.type = tine_cursor_u8(&c);
        record.thread.index = 1 + tine_cursor_u8(&c) % THREADS;
        record.payload = tine_cursor_blob(&c);
        listener->take(listener, &record);
        tine_writer_sample(writer, &(tine_sample){.time = record.time, .thread = record.thread});
    }
    listener->close(listener, record.time, 0);
    tine_error_free(tine_writer_flush(writer));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tine_bundle bundle;
    tine_error_free(tine_bundle_parse((tine_bytes){data, size}, &bundle));

    TINE_AUTO_BUFFER bytes = {0};
    TINE_AUTO(tine_writer) writer = tine_writer_over(&bytes);
    annotate((tine_bytes){data, size}, writer);
    TINE_AUTO(tine_trace) trace = NULL;
    if (tine_trace_parse(tine_buffer_bytes(&bytes), TINE_TRACE_WHOLE, &trace) ||
        trace->damaged_bytes)
        abort();
    tine_tags tags = {0};
    tine_task_places places;
    tine_task_places_find(trace, &tags, &places);
    tine_task_places_release(&places);
    tine_tags_release(&tags);
    return 0;
}
