#include "support/test.h"

#include "base/os/clock.h"
#include "trace/generated.h"
#include "trace/writer.h"

enum {
    NAMES = 40,
    SAMPLES = 2000,
    DEPTH = 4,
    ADDRESSES = 32,
    TIMES = 50
};

// The plain definition: the latest name up to `time`, or else the earliest; and of equals the last.
static const tine_given_name *name_at(const tine_given_name *names, uint64_t address, uint64_t time)
{
    uint64_t earliest = UINT64_MAX;
    for (const tine_given_name *name = names; name < names + NAMES; name++)
        if (address - name->offset < name->size)
            earliest = TINE_MIN(earliest, name->since);
    const tine_given_name *best = NULL;
    for (const tine_given_name *name = names; name < names + NAMES; name++)
        if (address - name->offset < name->size && name->since <= TINE_MAX(time, earliest) &&
            (!best || name->since >= best->since))
            best = name;
    return best;
}

TEST(every_frame_of_every_sample_has_the_name_of_its_time)
{
    uint64_t seed = 7;
    TINE_AUTO_ARENA arena = {0};
    TINE_AUTO(tine_writer) writer = NULL;
    const char *dir = test_folder();
    assert_ok(tine_writer_create(dir, &writer));
    tine_module_id module = tine_writer_module(writer, &(tine_module){.kind = TINE_MODULE_DYNAMIC});
    tine_event_id event = tine_writer_event(writer, &(tine_event){.name = "cpu-clock"});
    tine_given_name names[NAMES];
    for (size_t i = 0; i < NAMES; i++) {
        names[i] =
            (tine_given_name){.module = module, .name = tine_arena_format(&arena, "f%zu", i)};
        names[i].offset = test_random(&seed) % ADDRESSES;
        names[i].size = test_random(&seed) % 4 + 1;
        names[i].since = test_random(&seed) % TIMES * TINE_MILLISECOND;
        tine_writer_name(writer, &names[i]);
    }
    for (size_t i = 0; i < SAMPLES; i++) {
        tine_frame_id frames[DEPTH];
        for (size_t level = 0; level < DEPTH; level++)
            frames[level] =
                tine_writer_frame(writer, (tine_frame){test_random(&seed) % (ADDRESSES >> level),
                                                       module, TINE_FRAME_EXACT});
        tine_writer_sample(writer,
                           &(tine_sample){.time = test_random(&seed) % TIMES * TINE_MILLISECOND,
                                          .weight = 1,
                                          .stack = tine_writer_stack(writer, frames, DEPTH, NULL),
                                          .event = event});
    }
    assert_ok(tine_writer_flush(writer));

    TINE_AUTO(tine_trace) trace = NULL;
    assert_ok(tine_trace_read(dir, TINE_TRACE_WHOLE, &trace));
    assert_int_equal(trace->samples.count, SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t depth = 0;
        for (tine_stack_id at = trace->samples.stack[i]; at.index; depth++) {
            tine_stack_node node = trace->stacks.items[at.index];
            const tine_given_name *found = tine_trace_generated_name(trace, node.frame);
            const tine_given_name *wanted = name_at(
                names, trace->frames.items[node.frame.index].offset, trace->samples.time[i]);
            assert_string_equal(found ? found->name : "", wanted ? wanted->name : "");
            assert_true(node.caller.index < at.index);
            at = node.caller;
        }
        assert_int_equal(depth, DEPTH);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_frame_of_every_sample_has_the_name_of_its_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
