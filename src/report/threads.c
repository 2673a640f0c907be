// Each thread's life by state, and who woke whom.
#include "profile/critical_path.h"
#include "profile/lives.h"
#include "report/grid.h"

#define ABILITIES \
    (TINE_REPORT_COLUMNS | TINE_REPORT_SORTS | TINE_REPORT_LIMITS | TINE_REPORT_FILTERS)

// Lasts as long as the sheet.
static tine_field key_field(tine_sheet *sheet, tine_query *query, const char *key,
                            const tine_point *point)
{
    TINE_AUTO_BUFFER scratch = {0};
    tine_field field = tine_grid_key_field(tine_key_named(key), query, point, &scratch);
    if (field.kind == TINE_FIELD_TEXT)
        field.text = tine_arena_copy(&sheet->arena, field.text);
    return field;
}

static tine_error *write_threads(const tine_report_job *job)
{
    const tine_waits *waits = &job->result->waits;
    tine_error *err = tine_result_check_waits(job->result);
    if (err)
        return err;
    bool has_delays = waits->has_wakers || job->result->trace->wake_delays.count;
    const tine_column columns[] = {
        {"Thread", TINE_COLUMN_KEY},
        {"Start Time", 0},
        {"End Time", 0},
        {"Running Time", 0},
        {"Inactive Time", 0},
        {"Wait Time", 0},
        {"Idle Wait Time", 0},
        {"Unknown Time", waits->totals.states[TINE_STATE_UNKNOWN] ? 0 : TINE_COLUMN_UNMEASURED},
        {"Wait Count", TINE_COLUMN_EXPENDABLE},
        {"Preemptions", TINE_COLUMN_EXPENDABLE},
        {"Wake-up Delay", has_delays ? TINE_COLUMN_EXPENDABLE : TINE_COLUMN_UNMEASURED},
        {"PID", TINE_COLUMN_EXPENDABLE},
        {"TID", TINE_COLUMN_EXPENDABLE},
    };
    TINE_AUTO_SHEET sheet = {0};
    for (size_t i = 0; i < TINE_COUNT(columns); i++)
        tine_sheet_column(&sheet, columns[i].title, columns[i].flags);
    TINE_AUTO_VEC tine_life_sums lives = {0};
    tine_query_lives(job->query, &lives);
    TINE_EACH (life, &lives)
        tine_sheet_row(&sheet, (tine_field[]){
                                   key_field(&sheet, job->query, "thread", &life->point),
                                   TINE_SECONDS(life->start),
                                   TINE_SECONDS(life->end),
                                   TINE_SECONDS(life->states[TINE_STATE_RUNNING]),
                                   TINE_SECONDS(life->states[TINE_STATE_READY]),
                                   TINE_SECONDS(life->states[TINE_STATE_BLOCKED]),
                                   TINE_SECONDS(life->idle),
                                   TINE_SECONDS(life->states[TINE_STATE_UNKNOWN]),
                                   TINE_INTEGER(life->waits),
                                   TINE_INTEGER(life->preemptions),
                                   has_delays ? TINE_SECONDS(life->wake_delay) : TINE_UNMEASURED,
                                   key_field(&sheet, job->query, "process-id", &life->point),
                                   key_field(&sheet, job->query, "thread-id", &life->point),
                               });
    return tine_sheet_write(&sheet, job);
}

const tine_report tine_report_threads = {
    .name = "threads",
    .summary = "each thread's life: running, ready and blocked",
    .abilities = ABILITIES,
    .write = write_threads,
};

static tine_field program_function(tine_sheet *sheet, tine_query *query, tine_point point)
{
    point.path = tine_query_program_path(query, point.path);
    return key_field(sheet, query, "function", &point);
}

static void add_wakeup(tine_sheet *sheet, tine_query *query, const tine_wakeup_sum *sum)
{
    bool is_known = sum->waker.path.index;
    tine_sheet_row(
        sheet, (tine_field[]){
                   is_known ? key_field(sheet, query, "thread", &sum->waker)
                            : TINE_TEXT(sum->is_interrupt ? "[Interrupt]" : "[Outside the target]"),
                   !is_known      ? TINE_EMPTY
                   : sum->is_exit ? TINE_TEXT("[Exit]")
                                  : program_function(sheet, query, sum->waker),
                   key_field(sheet, query, "thread", &sum->woken),
                   program_function(sheet, query, sum->woken),
                   key_field(sheet, query, "sync-obj", &sum->woken),
                   TINE_SECONDS(sum->wait_time),
                   TINE_INTEGER(sum->count),
                   TINE_SECONDS(sum->wake_delay),
                   is_known ? key_field(sheet, query, "callstack", &sum->waker) : TINE_EMPTY,
                   key_field(sheet, query, "callstack", &sum->woken),
               });
}

static tine_error *write_wakeups(const tine_report_job *job)
{
    static const tine_column columns[] = {
        {"Waker", TINE_COLUMN_KEY},
        {"Waker Function", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL},
        {"Thread", TINE_COLUMN_KEY},
        {"Function", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL},
        {"Sync Object", TINE_COLUMN_KEY},
        {"Wait Time", 0},
        {"Wait Count", 0},
        {"Wake-up Delay", TINE_COLUMN_EXPENDABLE},
        {"Waker Stack", TINE_COLUMN_UNMEASURED},
        {"Call Stack", TINE_COLUMN_UNMEASURED},
    };
    tine_error *err = tine_result_check_wakers(job->result);
    if (err)
        return err;
    TINE_AUTO_SHEET sheet = {0};
    for (size_t i = 0; i < TINE_COUNT(columns); i++)
        tine_sheet_column(&sheet, columns[i].title, columns[i].flags);
    tine_result_warn_of_wakers(job->result, job->request->progress);
    TINE_AUTO_VEC tine_wakeup_sums sums = {0};
    tine_query_wakeups(job->query, &sums);
    TINE_EACH (sum, &sums)
        add_wakeup(&sheet, job->query, sum);
    return tine_sheet_write(&sheet, job);
}

const tine_report tine_report_wakeups = {
    .name = "wakeups",
    .summary = "who ended whose waits, and from which stack",
    .abilities = ABILITIES,
    .write = write_wakeups,
};
