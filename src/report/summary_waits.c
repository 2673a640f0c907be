// The parts of the summary about waits.
#include "profile/lives.h"
#include "profile/statistics.h"
#include "report/grid.h"
#include "report/waits.h"

enum {
    TOP_ROWS = 5
};

#define ADD(...) TINE_PUSH(s->outline, (tine_outline_item){.level = __VA_ARGS__})

static size_t top_rows(const tine_waits_summary *s)
{
    return s->job->request->limit ? (size_t)s->job->request->limit : TOP_ROWS;
}

void tine_summary_add_wait_times(tine_waits_summary *s)
{
    const tine_result *result = s->job->result;
    const tine_waits *waits = &result->waits;
    if (!waits->is_recorded)
        return;
    TINE_AUTO_VEC tine_life_sums lives = {0};
    tine_query_lives(s->job->query, &lives);
    tine_life_sum all = {0};
    TINE_EACH (life, &lives) {
        for (size_t state = 0; state < TINE_STATES; state++)
            all.states[state] += life->states[state];
        all.idle += life->idle;
        all.wake_delay += life->wake_delay;
        all.waits += life->waits;
    }
    uint64_t blocked = all.states[TINE_STATE_BLOCKED];
    ADD(1, "wait_time", "Wait Time", TINE_SECONDS(blocked), "summed over threads");
    ADD(2, "delaying_wait_time", "Delaying Work", TINE_SECONDS(blocked - all.idle));
    ADD(2, "idle_wait_time", "Idle", TINE_SECONDS(all.idle),
        "for work to come, or for others to end");
    bool has_delays = waits->has_wakers || result->trace->wake_delays.count;
    ADD(2, "wake_up_delay", "Wake-up Delay",
        has_delays ? TINE_SECONDS(all.wake_delay) : TINE_UNMEASURED,
        has_delays && !waits->has_wakers ? "of both, by the kernel's total for each thread"
                                         : "of both",
        .is_minor = !has_delays);
    ADD(1, "wait_count", "Wait Count", TINE_INTEGER(all.waits));
    ADD(1, "inactive_time", "Inactive Time", TINE_SECONDS(all.states[TINE_STATE_READY]),
        "ready to run, and kept off the CPU");
}

static tine_error *add_objects(tine_waits_summary *s)
{
    const tine_result *result = s->job->result;
    tine_grouping grouping = {.keys = {tine_key_named("sync-obj"), tine_key_named("wait-impact")},
                              .count = 2};
    TINE_AUTO(tine_table) table = NULL;
    tine_error *err = tine_query_table(s->job->query, &grouping, &table);
    if (err)
        return err;
    static const char *const titles[] = {"Sync Object", "Object Type", "Wait Impact", "Wait Time",
                                         "Wait Count"};
    for (size_t i = 0; i < TINE_COUNT(titles); i++)
        tine_sheet_column(&s->objects, titles[i], i ? 0 : TINE_COLUMN_KEY);
    // Those that delay work come first, and a few of the idle ones follow.
    for (int is_idle = 0; is_idle < 2; is_idle++) {
        size_t end = s->objects.row_count + (is_idle ? (top_rows(s) + 1) / 2 : top_rows(s));
        for (size_t row = 0; row < table->rows.count && s->objects.row_count < end; row++) {
            const tine_point *point = &table->rows.items[row];
            const tine_sync_object *object = &result->waits.objects.items[point->object.index];
            tine_sum sum =
                tine_waits_sum_of(result, table, tine_table_sums(table, row), TINE_WAIT_TIME);
            if (point->is_idle == is_idle)
                tine_sheet_row(&s->objects,
                               (tine_field[]){TINE_TEXT(object->name),
                                              TINE_TEXT(tine_object_kind_name(object->kind)),
                                              TINE_TEXT(is_idle ? "idle" : "delay"),
                                              TINE_SECONDS(sum.weight), TINE_INTEGER(sum.samples)});
        }
    }
    ADD(0, "top_waiting_objects", "Top Waiting Objects", .table = &s->objects,
        .is_minor = !s->objects.row_count);
    return NULL;
}

static tine_error *add_critical_path(tine_waits_summary *s)
{
    __attribute__((cleanup(tine_critical_table_release))) tine_critical_table path = {0};
    tine_error *err = tine_critical_table_make(
        s->job, &(tine_grouping){.keys = {tine_key_named("function")}, .count = 1}, &path);
    if (err)
        return err;
    tine_sheet_column(&s->critical_path, "Function", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL);
    tine_sheet_column(&s->critical_path, "Critical Path Time", 0);
    tine_sheet_column(&s->critical_path, "% of Path", 0);
    for (size_t i = 0; i < TINE_MIN(path.table->rows.count, top_rows(s)); i++) {
        tine_site site =
            tine_query_leaf(path.query, path.table->rows.items[path.order[i].index].path);
        uint64_t time = path.order[i].weight;
        tine_sheet_row(&s->critical_path,
                       (tine_field[]){TINE_TEXT(site.function->name), TINE_SECONDS(time),
                                      TINE_PERCENT(tine_percent(time, path.whole))});
    }
    ADD(0, "critical_path", "Critical Path", .table = &s->critical_path,
        .is_minor = !s->critical_path.row_count);
    return NULL;
}

tine_error *tine_summary_add_wait_tables(tine_waits_summary *s)
{
    const tine_waits *waits = &s->job->result->waits;
    tine_error *err = waits->is_recorded ? add_objects(s) : NULL;
    return err || !waits->has_wakers ? err : add_critical_path(s);
}

void tine_summary_add_wait_quality(tine_waits_summary *s)
{
    const tine_waits *waits = &s->job->result->waits;
    const tine_wait_totals *totals = &waits->totals;
    uint64_t blocked = totals->states[TINE_STATE_BLOCKED];
    if (!waits->is_recorded)
        return;
    ADD(1, "thread_states", "Thread States", TINE_TEXT(waits->is_sampled ? "sampled" : "exact"),
        waits->is_sampled ? "from looks at each thread now and then" : "from every context switch");
    ADD(2, "lost_switches", "Lost Switch Records", TINE_INTEGER(waits->lost_switches),
        .is_minor = waits->is_sampled);
    ADD(2, "unknown_time", "Time in an Unknown State",
        TINE_SECONDS(totals->states[TINE_STATE_UNKNOWN]),
        .is_minor = !totals->states[TINE_STATE_UNKNOWN]);
    uint64_t seen = blocked - TINE_MIN(blocked, totals->borrowed + totals->unplaced);
    ADD(1, "wait_stacks_seen_percent", "Wait Stacks Seen",
        TINE_PERCENT(tine_percent(seen, blocked)),
        waits->is_sampled ? "of wait time, each standing for the time since the look before"
                          : "of wait time");
    ADD(2, "wait_stacks_estimated_percent", "Estimated",
        TINE_PERCENT(tine_percent(totals->borrowed, blocked)), "from similar waits that were seen");
    ADD(2, "wait_stacks_unknown_percent", "Unknown",
        TINE_PERCENT(tine_percent(totals->unplaced, blocked)));
    ADD(2, "wait_stacks_truncated_percent", "Truncated",
        TINE_PERCENT(tine_percent(totals->truncated, blocked)));
    ADD(2, "lost_wait_stacks", "Lost Stack Records", TINE_INTEGER(waits->lost_stacks),
        .is_minor = !waits->lost_stacks);
}

void tine_waits_summary_release(tine_waits_summary *s)
{
    tine_sheet_release(&s->objects);
    tine_sheet_release(&s->critical_path);
}
