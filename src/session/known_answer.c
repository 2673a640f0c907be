#include "session/known_answer.h"

#include "analysis/hpc.h"
#include "base/text.h"
#include "profile/critical_path.h"
#include "profile/quality.h"
#include "profile/table.h"
#include "session/known_counts.h"
#include "session/known_gpu.h"
#include "session/known_memory.h"
#include "session/known_widths.h"
#include "session/workload.h"

#include <math.h>

#define TOLERANCE 0.12 // Of the whole. A crowded virtual machine has been 7% off.
#define MOST_CUT 0.05
#define REPORT_IT "send the log with a bug report"
#define TRY_AGAIN "try again on a quieter machine; if it stays wrong, " REPORT_IT

static double time_in(tine_query *query, const tine_table *table, const char *function)
{
    double sum = 0;
    for (size_t row = 0; row < table->rows.count; row++)
        if (strcmp(tine_query_leaf(query, table->rows.items[row].path).function->name, function) ==
            0)
            sum += (double)tine_table_sums(table, row)->weight;
    return sum;
}

// On Windows a wait has no address, and the first thread's sleep ends in the same system call.
static bool is_wait_for_lock(const tine_result *result, const tine_thread_interval *wait)
{
    const char *name = result->waits.objects.items[wait->object.index].name;
    if (strcmp(result->manifest->collector, "suspend") == 0)
        return wait->thread.index > 1 && tine_text_starts_with(name, "System Call WaitFor");
    return strcmp(name, "tine_workload_lock") == 0;
}

// The waiter starts and wakes when the scheduler lets it, so this allows more than CPU time does.
static void judge_waits(const tine_result *result, bool is_default, tine_arena *arena,
                        tine_offer *verdict)
{
    const tine_waits *waits = &result->waits;
    double waited = 0;
    TINE_EACH (each, &result->trace->intervals)
        if (is_wait_for_lock(result, each))
            waited += (double)(each->end - each->start);
    verdict->detail = tine_arena_format(
        arena,
        "collector %s measured a wait of %.3f s on a lock where %.3f s is right; states are %s",
        result->manifest->collector, waited / TINE_SECOND, (double)TINE_WORKLOAD_WAIT / TINE_SECOND,
        waits->is_sampled   ? "sampled"
        : waits->has_wakers ? "exact, with wakers"
                            : "exact");
    if (fabs(waited - TINE_WORKLOAD_WAIT) > (double)TINE_WORKLOAD_WAIT / 2) {
        verdict->readiness = waited || !result->trace->notes.count ? TINE_BROKEN : TINE_LIMITED;
        verdict->remedy = verdict->readiness == TINE_BROKEN
                              ? TRY_AGAIN
                              : tine_arena_copy(arena, result->trace->notes.items->text);
    } else if (waits->is_sampled) {
        verdict->readiness = is_default ? TINE_LIMITED : TINE_READY;
        verdict->remedy =
            is_default ? tine_arena_copy(arena, result->manifest->collector_reason) : NULL;
    } else if (waits->has_wakers) {
        verdict->readiness = TINE_READY;
    } else {
        TINE_AUTO(tine_error) why = tine_result_check_wakers(result);
        verdict->readiness = TINE_LIMITED;
        verdict->remedy = tine_arena_format(arena, "for who woke whom, %s", why->remedy);
    }
}

static tine_error *judge(const char *dir, bool is_default, tine_arena *arena, tine_offer *verdict)
{
    TINE_AUTO(tine_result) result = NULL;
    TINE_AUTO(tine_query) query = NULL;
    TINE_AUTO(tine_table) table = NULL;
    tine_selection selection = {.hides_inlined = true};
    tine_grouping by_function = {.keys = {tine_key_named("function")}, .count = 1};
    tine_error *err;
    if ((err = tine_result_open(dir, &result)) ||
        (err = tine_query_open(result, &selection, NULL, &query)) ||
        (err = tine_query_table(query, &by_function, &table)))
        return err;
    if (tine_known_counts_judge(result, arena, verdict) ||
        tine_known_memory_judge(query, arena, verdict))
        return NULL;
    if (strcmp(result->manifest->analysis, TINE_HPC) == 0)
        return tine_known_widths_judge(result, arena, verdict);
    if (tine_known_gpu_judge(result, arena, verdict))
        return NULL;
    if (strcmp(result->manifest->analysis, "threading") == 0) {
        judge_waits(result, is_default, arena, verdict);
        return NULL;
    }
    TINE_AUTO_QUALITY quality = {0};
    tine_query_quality(query, &quality);

    double major = time_in(query, table, "tine_workload_major"),
           minor = time_in(query, table, "tine_workload_minor");
    double slack = TOLERANCE * (TINE_WORKLOAD_MAJOR + TINE_WORKLOAD_MINOR);
    double cut = quality.sampled ? (double)quality.truncated / (double)quality.sampled : 1;
    verdict->detail =
        tine_arena_format(arena,
                          "collector %s measured %.3f s and %.3f s where %.3f s and %.3f s are "
                          "right; %.1f%% of stacks are whole",
                          result->manifest->collector, major / TINE_SECOND, minor / TINE_SECOND,
                          (double)TINE_WORKLOAD_MAJOR / TINE_SECOND,
                          (double)TINE_WORKLOAD_MINOR / TINE_SECOND, 100 * (1 - cut));
    if (fabs(major - TINE_WORKLOAD_MAJOR) > slack || fabs(minor - TINE_WORKLOAD_MINOR) > slack ||
        cut > MOST_CUT) {
        verdict->readiness = TINE_BROKEN;
        verdict->remedy = TRY_AGAIN;
    } else if (!(result->trace->totals.flags & TINE_TOTALS_KERNEL_SAMPLED) ||
               (strcmp(result->manifest->collector, "perf") != 0 && is_default)) {
        verdict->readiness = TINE_LIMITED;
        verdict->remedy = tine_arena_copy(arena, result->manifest->collector_reason);
    } else {
        verdict->readiness = TINE_READY;
    }
    return NULL;
}

void tine_known_answer_judge(const char *dir, bool is_default, tine_arena *arena,
                             tine_offer *verdict)
{
    TINE_AUTO(tine_error) err = judge(dir, is_default, arena, verdict);
    if (err)
        *verdict =
            (tine_offer){verdict->name, TINE_BROKEN, tine_arena_copy(arena, err->cause), REPORT_IT};
}
