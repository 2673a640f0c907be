// Made-up fdinfo files, in the format of the kernel's drm-usage-stats.rst.
#include "support/test.h"

#include "base/os/clock.h"
#include "collect/linux/engines.h"

#include <inttypes.h>

typedef struct {
    tine_engines engines;
    tine_buffer bytes;
    tine_writer *writer;
} watch;

static void take_time(watch *w, int client, uint64_t render, uint64_t video)
{
    TINE_AUTO_FREE char *text =
        tine_format("pos:\t0\nflags:\t02100002\ndrm-driver:\ti915\ndrm-pdev:\t0000:00:02.0\ndrm-"
                    "client-id:\t%d\n"
                    "drm-total-system:\t4 KiB\ndrm-engine-render:\t%" PRIu64 " ns\n"
                    "drm-engine-video:   %" PRIu64 " ns\ndrm-engine-capacity-video:\t2\n"
                    "drm-cycles-render:\t77\ndrm-maxfreq-render:\t800 MHz",
                    client, render * TINE_MILLISECOND, video * TINE_MILLISECOND);
    tine_engines_take(&w->engines, text);
}

static void take_cycles(watch *w, uint64_t cycles, uint64_t clock)
{
    TINE_AUTO_FREE char *text =
        tine_format("drm-driver: xe\ndrm-client-id: 3\ndrm-cycles-ccs: %" PRIu64
                    "\ndrm-total-cycles-ccs: %" PRIu64 "\n",
                    cycles, clock);
    tine_engines_take(&w->engines, text);
}

static void settle(watch *w, uint64_t seconds, bool was_paused)
{
    w->writer = w->writer ? w->writer : tine_writer_over(&w->bytes);
    tine_engines_settle(&w->engines, seconds * TINE_SECOND, was_paused, w->writer);
}

// Each engine as "DEVICE/NAME BUSY/WATCHED ", in milliseconds.
static void expect(watch *w, const char *expected)
{
    TINE_AUTO(tine_trace) trace = NULL;
    TINE_AUTO_BUFFER found = {0};
    assert_null(tine_writer_flush(w->writer));
    assert_null(tine_trace_parse(tine_buffer_bytes(&w->bytes), TINE_TRACE_WHOLE, &trace));
    const tine_gpu *gpu = tine_trace_gpu(trace);
    TINE_EACH (engine, &gpu->engines)
        tine_buffer_printf(&found, "%s/%s %" PRIu64 "/%" PRIu64 " ",
                           tine_gpu_text(gpu, engine->device), tine_gpu_text(gpu, engine->name),
                           engine->busy / TINE_MILLISECOND, engine->watched / TINE_MILLISECOND);
    assert_string_equal(tine_buffer_string(&found), expected);
    tine_writer_free(w->writer);
    TINE_RELEASE(&w->bytes);
    tine_engines_release(&w->engines);
}

TEST(a_client_counts_once_and_a_dip_counts_for_nothing)
{
    watch w = {.engines.counts_from_zero = true};
    take_time(&w, 7, 300, 400);
    take_time(&w, 7, 300, 400);
    take_time(&w, 8, 100, 0);
    settle(&w, 1, false);
    take_time(&w, 7, 250, 400);
    settle(&w, 2, false);
    take_time(&w, 7, 350, 600);
    settle(&w, 3, false);
    expect(&w, "i915 0000:00:02.0/render 450/3000 i915 0000:00:02.0/video 300/3000 ");
}

TEST(time_from_before_attaching_and_in_a_pause_is_left_out)
{
    watch w = {0};
    take_time(&w, 7, 90000, 0);
    settle(&w, 1, false);
    take_time(&w, 7, 90500, 0);
    settle(&w, 2, true);
    take_time(&w, 7, 90700, 0);
    settle(&w, 3, false);
    expect(&w, "i915 0000:00:02.0/render 200/1000 i915 0000:00:02.0/video 0/1000 ");
}

TEST(cycles_become_time_at_the_rate_of_their_clock)
{
    watch w = {.engines.counts_from_zero = true};
    take_cycles(&w, 1920000, 7000000000);
    settle(&w, 1, false);
    take_cycles(&w, 1920000 + 9600000, 7000000000 + 19200000);
    settle(&w, 2, false);
    expect(&w, "xe/ccs 600/2000 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_counts_once_and_a_dip_counts_for_nothing),
        cmocka_unit_test(time_from_before_attaching_and_in_a_pause_is_left_out),
        cmocka_unit_test(cycles_become_time_at_the_rate_of_their_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
