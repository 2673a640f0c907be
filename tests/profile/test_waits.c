// Made-up lives, written and read as a collector's are, whose answers are known.
#include "support/test.h"

#include "base/os/clock.h"
#include "profile/critical_path.h"
#include "trace/writer.h"

#include <math.h>

enum {
    THREADS = 3,
    PLACES = 4
};

typedef struct {
    const char *dir;
    tine_writer *writer;
    tine_stack_id stacks[PLACES];
    tine_object_id objects[PLACES];
    uint64_t now[THREADS + 1];
} maker;

static maker start(void)
{
    maker m = {.dir = test_folder()};
    assert_ok(tine_writer_create(m.dir, &m.writer));
    for (uint32_t i = 0; i < THREADS; i++)
        tine_writer_thread(m.writer, &(tine_thread){.tid = i + 1});
    for (size_t i = 0; i < PLACES; i++) {
        tine_frame_id frame = tine_writer_frame(m.writer, (tine_frame){.offset = i + 1});
        m.stacks[i] = tine_writer_stack(m.writer, &frame, 1, NULL);
        m.objects[i] = tine_writer_object(
            m.writer, &(tine_wait_object){.kind = TINE_OBJECT_MUTEX, .address = 64 * (i + 1)});
    }
    return m;
}

static void add(maker *m, uint32_t thread, uint64_t length, tine_thread_interval interval)
{
    interval.thread.index = thread;
    interval.start = m->now[thread];
    interval.end = m->now[thread] += length;
    tine_writer_intervals(m->writer, &interval, 1);
}

static tine_result *finish(maker *m)
{
    tine_result *result = NULL;
    assert_ok(tine_writer_flush(m->writer));
    tine_writer_free(m->writer);
    assert_ok(tine_manifest_write(m->dir, &(tine_manifest){.analysis = "threading"}));
    assert_ok(tine_result_open(m->dir, &result));
    return result;
}

TEST(intervals_come_back_by_thread_with_their_pieces_joined)
{
    uint64_t seed = 1;
    maker m = start();
    TINE_VEC(tine_thread_interval) wanted[THREADS + 1] = {0};
    for (size_t i = 0; i < 3000; i++) {
        uint32_t thread = 1 + test_random(&seed) % THREADS;
        uint64_t length = 2 + test_random(&seed) % (UINT64_C(1) << test_random(&seed) % 34);
        size_t place = test_random(&seed) % PLACES;
        m.now[thread] += test_random(&seed) % 8 ? 0 : 777; // A pause.
        tine_thread_interval whole = {.start = m.now[thread],
                                      .end = m.now[thread] + length,
                                      .woken = m.now[thread] + length,
                                      .stack = m.stacks[place],
                                      .object = m.objects[place],
                                      .waker = {thread % THREADS + 1},
                                      .count = 1,
                                      .cpu = (uint16_t)place,
                                      .state = TINE_STATE_BLOCKED};
        TINE_PUSH(&wanted[thread], whole);
        // A flush cuts it before anything is known of it.
        if (test_random(&seed) % 4 == 0) {
            add(&m, thread, length / 2,
                (tine_thread_interval){.count = 1, .cpu = whole.cpu, .state = whole.state});
            assert_ok(tine_writer_flush(m.writer));
            length -= length / 2;
            whole.count = 0;
        }
        add(&m, thread, length, whole);
    }
    TINE_AUTO(tine_result) result = finish(&m);
    for (uint32_t thread = 1; thread <= THREADS; thread++) {
        tine_thread_life life = tine_trace_life(result->trace, (tine_thread_id){thread});
        assert_int_equal(life.count, wanted[thread].count);
        const tine_thread_interval *got = life.items;
        TINE_EACH (want, &wanted[thread]) {
            want->thread.index = thread;
            assert_memory_equal(got++, want, offsetof(tine_thread_interval, flags));
        }
        TINE_RELEASE(&wanted[thread]);
    }
}

// Short waits are seen far less often than long ones, and must still get their own time and count.
TEST(waits_that_no_look_caught_are_shared_out_fairly)
{
    static const uint64_t microseconds[PLACES] = {40, 100, 100, 900},
                          shares[] = {0, 0, 0, 1, 1, 1, 2, 3};
    uint64_t seed = 2, look = 0;
    double times[2][PLACES] = {0}, counts[2][PLACES] = {0};
    maker m = start();
    for (size_t i = 0; i < 60000; i++) {
        size_t place = shares[test_random(&seed) % TINE_COUNT(shares)];
        uint64_t length = microseconds[place] * (500 + test_random(&seed) % 1000);
        add(&m, 1, 20 * TINE_MICROSECOND,
            (tine_thread_interval){.count = 1, .state = TINE_STATE_RUNNING});
        while (look < m.now[1])
            look += 200 * TINE_MICROSECOND + test_random(&seed) % (400 * TINE_MICROSECOND);
        tine_thread_interval wait = {.count = 1, .state = TINE_STATE_BLOCKED};
        if (look + 20 * TINE_MICROSECOND < m.now[1] + length) {
            wait.stack = m.stacks[place];
            wait.object = m.objects[place];
        }
        add(&m, 1, length, wait);
        times[0][place] += (double)length;
        counts[0][place]++;
    }
    TINE_AUTO(tine_result) result = finish(&m);
    TINE_EACH (each, &result->trace->intervals) {
        if (each->object.index) {
            times[1][each->object.index - 1] += (double)(each->end - each->start);
            counts[1][each->object.index - 1]++;
        }
    }
    for (size_t place = 0; place < PLACES; place++) {
        print_message("%.3f %.3f\n", times[1][place] / times[0][place],
                      counts[1][place] / counts[0][place]);
        assert_true(fabs(times[1][place] / times[0][place] - 1) < 0.1);
        assert_true(fabs(counts[1][place] / counts[0][place] - 1) < 0.15);
    }
    assert_true(result->waits.totals.borrowed >
                result->waits.totals.states[TINE_STATE_BLOCKED] / 5);
}

TEST(the_critical_path_crosses_to_wakers_and_stays_through_sleep)
{
    const tine_thread_interval runs = {.count = 1, .state = TINE_STATE_RUNNING};
    maker m = start();
    add(&m, 1, 10, runs);
    add(&m, 1, 85,
        (tine_thread_interval){.count = 1, .state = TINE_STATE_BLOCKED, .woken = 90, .waker = {2}});
    add(&m, 1, 5, runs);
    m.now[2] = m.now[3] = 4;
    add(&m, 2, 6,
        (tine_thread_interval){.count = 1, .state = TINE_STATE_READY, .woken = 4, .waker = {1}});
    add(&m, 2, 30, (tine_thread_interval){.count = 1, .state = TINE_STATE_BLOCKED, .woken = 39});
    add(&m, 2, 55, runs);
    add(&m, 3, 90, runs);
    TINE_AUTO(tine_result) result = finish(&m);
    tine_critical_path *path = tine_critical_path_find(result);
    static const uint64_t wanted[][3] = {{1, 0, 4},   {2, 4, 10},  {2, 10, 40},
                                         {2, 40, 90}, {1, 90, 95}, {1, 95, 100}};
    assert_int_equal(path->steps.count, TINE_COUNT(wanted));
    for (size_t i = 0; i < TINE_COUNT(wanted); i++) {
        const tine_critical_step *step = &path->steps.items[i];
        assert_int_equal(result->trace->intervals.items[step->interval].thread.index, wanted[i][0]);
        assert_int_equal(step->start, wanted[i][1]);
        assert_int_equal(step->end, wanted[i][2]);
    }
    tine_critical_path_free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_come_back_by_thread_with_their_pieces_joined),
        cmocka_unit_test(waits_that_no_look_caught_are_shared_out_fairly),
        cmocka_unit_test(the_critical_path_crosses_to_wakers_and_stays_through_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
