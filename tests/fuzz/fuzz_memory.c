// The input is tried as code before a sample, and as a script of a trace's records of memory.
#include "fuzz/fuzz.h"

#include "profile/data.h"
#include "trace/memory.h"
#include "unwind/access.h"

static void estimate(const tine_isa *isa, tine_bytes input)
{
    tine_access_estimator estimator = {0};
    tine_access_code code = {isa, .function = {0, input}};
    for (size_t pc = 0; pc < TINE_MIN(input.size, (size_t)64); pc++) {
        tine_registers registers = {0};
        for (unsigned reg = 0; reg < 8; reg++)
            tine_registers_set(&registers, reg, input.data[reg % input.size]);
        tine_registers_set(&registers, isa->pc, pc);
        tine_access_estimate(&estimator, &code, &registers);
    }
    tine_access_estimator_release(&estimator);
}

enum {
    IDS = 4 // Of each kind, with 0.
};

static void write_record(tine_writer *writer, tine_cursor *c)
{
    static const char *const names[] = {"//anon", "[heap]", "[stack]", "/a"};
    uint64_t n[7];
    for (size_t i = 0; i < TINE_COUNT(n); i++)
        n[i] = tine_cursor_varint(c);
    uint32_t kind = n[0] / 3 % 8, id = n[1] % IDS, other = n[1] / IDS % IDS;
    if (n[0] % 3 == 0)
        tine_writer_area(
            writer,
            &(tine_area){
                n[2], n[3], n[4], {id}, kind, names[other], {id}, {other}, 0, (uint32_t)n[5]});
    else if (n[0] % 3 == 1)
        tine_writer_heap_count(
            writer, &(tine_heap_count){n[2], {id}, kind, n[3], n[4], n[5], n[6], n[6] * n[3]});
    else
        tine_writer_sample(writer, &(tine_sample){n[2] % (1 << 30),
                                                  1,
                                                  {id},
                                                  {other},
                                                  {1},
                                                  .access = {n[3], n[4], .latency = (uint32_t)n[5],
                                                             .kind = (uint8_t)kind}});
}

static void survey(tine_bytes input)
{
    TINE_AUTO_BUFFER bytes = {0};
    TINE_AUTO(tine_writer) writer = tine_writer_over(&bytes);
    tine_writer_event(writer, &(tine_event){"cpu-clock", TINE_UNIT_NANOSECONDS, 1});
    for (uint32_t id = 1; id < IDS; id++) {
        tine_writer_process(writer, &(tine_process){id, .parent = {id - 1}});
        tine_writer_thread(writer, &(tine_thread){id, .process = {id}});
        tine_writer_callee(writer, (tine_stack_id){id - 1},
                           tine_writer_frame(writer, (tine_frame){.offset = id}));
    }
    for (tine_cursor c = tine_cursor_over(input); tine_cursor_left(&c) && !c.failed;)
        write_record(writer, &c);
    tine_error_free(tine_writer_flush(writer));
    TINE_AUTO(tine_trace) trace = NULL;
    tine_symbols *symbols = NULL;
    TINE_AUTO(tine_error)
    err = tine_trace_parse(tine_buffer_bytes(&bytes), TINE_TRACE_WHOLE, &trace);
    if (!err)
        err = tine_symbols_load("/nonexistent", trace, &symbols);
    if (err)
        return;
    TINE_AUTO(tine_result)
    result = tine_result_assemble("", TINE_NEW(tine_manifest), TINE_TAKE(trace), symbols);
    TINE_EACH (tag, &result->tags.all)
        if (tag->values[TINE_TAG_DATA_OBJECT] >= result->data->objects.count ||
            tag->values[TINE_TAG_DATA_SOURCE] / TINE_SOURCES > result->data->lines.count)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const tine_isa *const isas[] = {&tine_isa_x86_64, &tine_isa_x86, &tine_isa_aarch64};
    for (size_t i = 0; i < TINE_COUNT(isas); i++)
        estimate(isas[i], (tine_bytes){data, size});
    survey((tine_bytes){data, size});
    return 0;
}
