#include "support/test.h"

#include "base/os/file.h"
#include "trace/chunk.h"
#include "trace/layout.h"
#include "trace/result_dir.h"
#include "trace/trace.h"
#include "trace/writer.h"

enum {
    CHUNKS = 6,
    SAMPLES_IN_A_CHUNK = 40,
    SAMPLES = CHUNKS * SAMPLES_IN_A_CHUNK
};

// Sample `n` weighs n + 1, and that alone decides the rest of it, so any reading can be checked.
static uint64_t offset_of(uint64_t n, size_t level)
{
    return (n % (level + 2) + n / 100) * 4096 + level;
}

static size_t depth_of(uint64_t n)
{
    return n % 7 + 1;
}

static void write_trace(tine_buffer *bytes)
{
    const char *dir = test_folder();
    TINE_AUTO(tine_writer) writer = NULL;
    assert_ok(tine_writer_create(dir, &writer));
    tine_writer_limit_memory(writer, 100);
    TINE_AUTO_VEC tine_stack_hint hint = {0};
    tine_event_id event = tine_writer_event(writer, &(tine_event){.name = "cpu-clock"});
    tine_module_id module =
        tine_writer_module(writer, &(tine_module){.kind = TINE_MODULE_FILE, .path = "/a\xad"});
    for (uint64_t n = 0; n < SAMPLES; n++) {
        tine_frame_id frames[8];
        for (size_t i = 0; i < depth_of(n); i++)
            frames[i] =
                tine_writer_frame(writer, (tine_frame){offset_of(n, i), module, TINE_FRAME_RETURN});
        tine_sample sample = {
            .time = (n * 7919 % 1000) * 1000, .weight = n + 1, .event = event, .cpu = n % 3};
        sample.thread = tine_writer_thread(writer, &(tine_thread){.tid = (uint32_t)n + 1});
        sample.stack = tine_writer_stack(writer, frames, depth_of(n), &hint);
        tine_writer_sample(writer, &sample);
        if (n == SAMPLES - 1)
            tine_writer_totals(writer, &(tine_totals){.elapsed = 5, .ending = TINE_ENDING_EXITED});
        if ((n + 1) % SAMPLES_IN_A_CHUNK == 0)
            assert_ok(tine_writer_flush(writer));
    }
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_TRACE_FILE);
    assert_ok(tine_file_read(path, 1 << 20, bytes));
}

static void check_samples(const tine_trace *trace)
{
    const tine_samples *s = &trace->samples;
    for (size_t i = 0; i < s->count; i++) {
        uint64_t n = s->weight[i] - 1;
        assert_int_equal(s->time[i], (n * 7919 % 1000) * 1000);
        assert_int_equal(s->cpu[i], n % 3);
        assert_int_equal(trace->threads.items[s->thread[i].index].tid, n + 1);
        if (s->quality[i] == TINE_STACK_DAMAGED)
            continue;
        tine_stack_id stack = s->stack[i];
        for (size_t level = 0; level < depth_of(n); level++) {
            tine_stack_node node = trace->stacks.items[stack.index];
            if (trace->frames.items[node.frame.index].module.index)
                assert_int_equal(trace->frames.items[node.frame.index].offset, offset_of(n, level));
            else
                fail_msg("a lost frame is not marked");
            stack = node.caller;
        }
        assert_int_equal(stack.index, 0);
    }
}

TEST(what_was_written_is_read_back)
{
    TINE_AUTO_BUFFER bytes = {0};
    write_trace(&bytes);
    TINE_AUTO(tine_trace) trace = NULL;
    assert_ok(tine_trace_parse(tine_buffer_bytes(&bytes), TINE_TRACE_WHOLE, &trace));
    assert_int_equal(trace->samples.count, SAMPLES);
    assert_string_equal(trace->modules.items[1].path, "/a\xad");
    assert_int_equal(trace->totals.ending, TINE_ENDING_EXITED);
    assert_int_equal(trace->damaged_bytes, 0);
    check_samples(trace);
}

TEST(a_trace_cut_anywhere_keeps_its_whole_chunks_and_has_no_ending)
{
    TINE_AUTO_BUFFER bytes = {0};
    write_trace(&bytes);
    size_t before = 0;
    for (size_t size = 0; size < bytes.count; size++) {
        TINE_AUTO(tine_trace) trace = NULL;
        assert_ok(tine_trace_parse((tine_bytes){bytes.items, size}, TINE_TRACE_WHOLE, &trace));
        assert_int_equal(trace->totals.ending, TINE_ENDING_NONE);
        assert_in_range(trace->samples.count, before, before + SAMPLES_IN_A_CHUNK);
        before = trace->samples.count;
        check_samples(trace);
    }
    assert_int_equal(before, SAMPLES - SAMPLES_IN_A_CHUNK);
}

TEST(any_flipped_byte_costs_one_chunk_and_renumbers_nothing)
{
    TINE_AUTO_BUFFER bytes = {0};
    write_trace(&bytes);
    for (size_t i = 0; i < bytes.count; i++) {
        bytes.items[i] ^= 0x10;
        TINE_AUTO(tine_trace) trace = NULL;
        assert_ok(tine_trace_parse(tine_buffer_bytes(&bytes), TINE_TRACE_WHOLE, &trace));
        assert_true(trace->damaged_bytes > 0);
        assert_int_equal(trace->samples.count, SAMPLES - SAMPLES_IN_A_CHUNK);
        check_samples(trace);
        bytes.items[i] ^= 0x10;
    }
}

TEST(an_unknown_block_is_skipped_unless_it_is_required)
{
    for (int required = 0; required < 2; required++) {
        TINE_AUTO_BUFFER bytes = {0};
        TINE_AUTO_CODEC codec = {0};
        const uint8_t block[] = {(uint8_t)(TINE_OPTIONAL(60) | required), 2, 7, 7};
        tine_chunk_pack(&codec, TINE_TRACE_TAG, 1, (tine_bytes){block, sizeof block}, &bytes);
        write_trace(&bytes);
        TINE_AUTO(tine_trace) trace = NULL;
        tine_error *err = tine_trace_parse(tine_buffer_bytes(&bytes), TINE_TRACE_WHOLE, &trace);
        if (required) {
            assert_error(err, TINE_UNSUPPORTED, "type 121");
        } else {
            assert_ok(err);
            assert_int_equal(trace->samples.count, SAMPLES);
        }
    }
}

TEST(a_trace_is_live_only_while_its_writer_is)
{
    const char *dir = test_folder();
    tine_writer *writer = NULL;
    assert_ok(tine_writer_create(dir, &writer));
    for (int live = 1; live >= 0; live--) {
        TINE_AUTO(tine_trace) trace = NULL;
        assert_ok(tine_trace_read(dir, TINE_TRACE_WHOLE, &trace));
        assert_int_equal(trace->is_live, live);
        tine_writer_free(TINE_TAKE(writer));
    }
    assert_error(tine_writer_create(dir, &writer), TINE_EXISTS, TINE_TRACE_FILE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_written_is_read_back),
        cmocka_unit_test(a_trace_cut_anywhere_keeps_its_whole_chunks_and_has_no_ending),
        cmocka_unit_test(any_flipped_byte_costs_one_chunk_and_renumbers_nothing),
        cmocka_unit_test(an_unknown_block_is_skipped_unless_it_is_required),
        cmocka_unit_test(a_trace_is_live_only_while_its_writer_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
