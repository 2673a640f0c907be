#include "session/known_memory.h"

#include "base/text.h"
#include "profile/data.h"
#include "profile/statistics.h"
#include "session/workload.h"

#include <inttypes.h>
#include <math.h>

enum {
    TABLE_SIZE = 1 << 24,
    STRIDE = 4099 * 64,
    BLOCKS = 100000,
    BLOCK_SIZE = 100,
};
#define REPORT_IT "send the log with a bug report"

static volatile uint8_t tine_workload_table[TABLE_SIZE];

// A sanitizer's checks would be accesses of their own.
__attribute__((noinline, no_sanitize("address", "undefined"))) static void walk_table(void)
{
    for (size_t i = 0; i < TABLE_SIZE; i += 4096)
        tine_workload_table[i] = 1;
    for (uint64_t end = tine_clock_own_cpu() + TINE_WORKLOAD_BRIEF; tine_clock_own_cpu() < end;)
        for (size_t i = 0; i < TABLE_SIZE / 64; i++)
            (void)tine_workload_table[i * STRIDE % TABLE_SIZE];
}

__attribute__((noinline)) static void tine_workload_allocate(void)
{
    for (size_t i = 0; i < BLOCKS; i++) {
        void *volatile block = malloc(BLOCK_SIZE);
        free(block);
    }
}

bool tine_known_memory_run(const char *analysis)
{
    if (strcmp(analysis, "memory-access") == 0)
        walk_table();
    else if (strcmp(analysis, "memory-consumption") == 0)
        tine_workload_allocate();
    else
        return false;
    return true;
}

static void judge_accesses(tine_query *query, const tine_table *objects, tine_arena *arena,
                           tine_offer *verdict)
{
    const tine_result *result = tine_query_result(query);
    size_t row = tine_data_top_row(query, objects, result->main_event);
    const char *top =
        row == SIZE_MAX ? "nothing" : tine_data_object_at(query, &objects->rows.items[row])->name;
    bool has_sources = result->data->has_sources;
    verdict->detail = tine_arena_format(
        arena, "collector %s blamed %s where tine_workload_table is right; %s",
        result->manifest->collector, top,
        has_sources ? "loads were sampled with their latency" : "no latencies or cache levels");
    // Where tine's own variables have no names, all of them are one object.
    bool is_right =
        strcmp(top, "tine_workload_table") == 0 || tine_text_starts_with(top, "[data of tine");
    verdict->readiness = !is_right ? TINE_BROKEN : has_sources ? TINE_READY : TINE_LIMITED;
    verdict->remedy = !is_right     ? REPORT_IT
                      : has_sources ? NULL
                                    : "those need Linux and a PMU with PEBS, or with IBS and root";
}

static void judge_allocations(tine_query *query, const tine_table *objects, tine_arena *arena,
                              tine_offer *verdict)
{
    const tine_result *result = tine_query_result(query);
    const tine_note *note = result->trace->notes.items;
    if (!result->data->heap.is_recorded && note) {
        *verdict = (tine_offer){verdict->name, TINE_UNAVAILABLE, tine_arena_copy(arena, note->text),
                                tine_arena_copy(arena, note->remedy)};
        return;
    }
    uint64_t bytes = 0, truth = (uint64_t)BLOCKS * BLOCK_SIZE;
    for (size_t row = 0; row < objects->rows.count; row++) {
        const char *function = tine_data_object_at(query, &objects->rows.items[row])->function;
        if (function && strcmp(function, "tine_workload_allocate") == 0)
            bytes += tine_table_sums(objects, row)->weight;
    }
    verdict->detail = tine_arena_format(
        arena, "the agent saw a function allocate %" PRIu64 " bytes where %" PRIu64 " is right",
        bytes, truth);
    bool is_right = fabs(tine_percent(bytes, truth) - 100) <= 5;
    verdict->readiness = is_right ? TINE_READY : TINE_BROKEN;
    verdict->remedy = is_right ? NULL : REPORT_IT;
}

bool tine_known_memory_judge(tine_query *query, tine_arena *arena, tine_offer *verdict)
{
    const char *analysis = tine_query_result(query)->manifest->analysis;
    bool is_of_accesses = strcmp(analysis, "memory-access") == 0;
    if (!is_of_accesses && strcmp(analysis, "memory-consumption") != 0)
        return false;
    TINE_AUTO(tine_table) objects = NULL;
    TINE_AUTO(tine_error)
    err = tine_query_table(
        query, &(tine_grouping){.keys = {tine_key_named("memory-object")}, .count = 1}, &objects);
    if (err)
        *verdict =
            (tine_offer){verdict->name, TINE_BROKEN, tine_arena_copy(arena, err->cause), REPORT_IT};
    else
        (is_of_accesses ? judge_accesses : judge_allocations)(query, objects, arena, verdict);
    return true;
}
