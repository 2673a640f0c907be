// A made-up thread that works in bursts, looked at as the suspend sampler would.
#include "support/test.h"

#include "base/os/clock.h"
#include "collect/ledger.h"
#include "trace/trace.h"

#define STEP (10 * TINE_MICROSECOND)
#define RUN (100 * TINE_SECOND)

enum activity {
    SHORT,
    LONG,
    ASLEEP,
    ACTIVITIES
};

// Ten bursts of 1 ms, each with 2 ms of sleep, then 20 ms of work.
static enum activity activity_at(uint64_t time)
{
    uint64_t phase = time / TINE_MILLISECOND % 50;
    return phase >= 30 ? LONG : phase % 3 ? ASLEEP : SHORT;
}

// The clock charges a whole `tick` to a thread that is running as it comes, as Windows does.
static void profile(uint64_t tick, tine_buffer *bytes)
{
    TINE_AUTO(tine_writer) writer = tine_writer_over(bytes);
    tine_ledger ledger = {writer, tine_writer_event(writer, &(tine_event){.name = "cpu-clock"}),
                          tine_writer_thread(writer, &(tine_thread){.tid = 1}),
                          .has_intervals = true};
    tine_stack_id stacks[ACTIVITIES];
    for (size_t i = 0; i < ACTIVITIES; i++)
        stacks[i] = tine_writer_callee(writer, (tine_stack_id){0},
                                       tine_writer_frame(writer, (tine_frame){.offset = i}));
    uint64_t seed = 1, used = 0, last = 0, next = STEP;
    for (uint64_t now = STEP; now <= RUN; now += STEP) {
        enum activity doing = activity_at(now);
        used += doing != ASLEEP && now % tick == 0 ? tick : 0;
        if (now >= next) {
            TINE_PUSH(&ledger.sightings,
                      (tine_sighting){last, now, doing == ASLEEP ? 0 : now - last,
                                      doing == ASLEEP ? TINE_SEEN_BLOCKED : TINE_SEEN_AWAKE,
                                      .stack = stacks[doing]});
            last = now;
            next = now + 5 * TINE_MILLISECOND / 2 + test_random(&seed) % (5 * TINE_MILLISECOND);
        }
        if (now % (250 * TINE_MILLISECOND) == 0) {
            tine_ledger_settle(&ledger, used, 0);
            used = 0;
        }
    }
    TINE_RELEASE(&ledger.sightings);
    assert_ok(tine_writer_flush(writer));
}

static void assert_share(uint64_t time, double share)
{
    assert_in_range(time, (share - 0.015) * RUN, (share + 0.015) * RUN);
}

static void check_with_clock(uint64_t tick)
{
    TINE_AUTO_BUFFER bytes = {0};
    TINE_AUTO(tine_trace) trace = NULL;
    profile(tick, &bytes);
    assert_ok(tine_trace_parse(tine_buffer_bytes(&bytes), TINE_TRACE_WHOLE, &trace));
    uint64_t times[ACTIVITIES] = {0}, states[TINE_STATES] = {0};
    for (size_t i = 0; i < trace->samples.count; i++) {
        tine_frame_id frame = trace->stacks.items[trace->samples.stack[i].index].frame;
        times[trace->frames.items[frame.index].offset] += trace->samples.weight[i];
    }
    TINE_EACH (interval, &trace->intervals)
        states[interval->state] += interval->end - interval->start;
    assert_share(times[SHORT], 0.2);
    assert_share(times[LONG], 0.4);
    assert_int_equal(times[ASLEEP], 0);
    assert_share(states[TINE_STATE_BLOCKED], 0.4);
    assert_share(states[TINE_STATE_RUNNING] + states[TINE_STATE_READY], 0.6);
}

TEST(bursts_keep_their_shares_by_an_exact_clock)
{
    check_with_clock(STEP);
}

TEST(bursts_keep_their_shares_by_a_clock_that_moves_in_steps)
{
    check_with_clock(15630 * TINE_MICROSECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bursts_keep_their_shares_by_an_exact_clock),
        cmocka_unit_test(bursts_keep_their_shares_by_a_clock_that_moves_in_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
