#include "report/openmp.h"

#include "base/text.h"

void tine_openmp_columns(tine_sheet *sheet)
{
    static const tine_column columns[] = {
        {"OpenMP Region", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL},
        {"Source File", TINE_COLUMN_KEY},
        {"Source Line", TINE_COLUMN_KEY},
        {"Elapsed Time", 0},
        {"Imbalance", 0},
        {"Potential Gain", 0},
        {"Threads", 0},
        {"Instance Count", TINE_COLUMN_EXPENDABLE},
        {"CPU Time", TINE_COLUMN_EXPENDABLE},
        {"CPU Time:Effective Time", TINE_COLUMN_UNMEASURED},
        {"CPU Time:Spin Time", TINE_COLUMN_UNMEASURED},
        {"CPU Time:Overhead Time", TINE_COLUMN_UNMEASURED},
        {"PID", TINE_COLUMN_EXPENDABLE},
    };
    for (size_t i = 0; i < TINE_COUNT(columns); i++)
        tine_sheet_column(sheet, columns[i].title, columns[i].flags);
}

void tine_openmp_row(tine_sheet *sheet, const tine_result *result, const tine_region *region)
{
    const tine_location *at = region->location;
    const uint64_t *cpu = region->cpu;
    tine_field unknown = at ? TINE_UNMEASURED : TINE_EMPTY;
    tine_sheet_row(
        sheet,
        (tine_field[]){
            TINE_TEXT(at ? result->symbols->functions.items[at->function.index].name : "[Serial]"),
            at && *at->file ? TINE_TEXT(tine_text_base_name(at->file)) : unknown,
            at && at->line ? TINE_ID(at->line) : unknown,
            TINE_SECONDS(region->elapsed),
            region->has_imbalance ? TINE_SECONDS(region->imbalance) : unknown,
            at ? TINE_SECONDS(region->gain) : TINE_EMPTY,
            at ? TINE_INTEGER(region->threads) : TINE_EMPTY,
            region->instances ? TINE_INTEGER(region->instances) : unknown,
            TINE_SECONDS(cpu[TINE_TIME_EFFECTIVE] + cpu[TINE_TIME_SPIN] + cpu[TINE_TIME_OVERHEAD]),
            TINE_SECONDS(cpu[TINE_TIME_EFFECTIVE]),
            TINE_SECONDS(cpu[TINE_TIME_SPIN]),
            TINE_SECONDS(cpu[TINE_TIME_OVERHEAD]),
            TINE_ID(result->trace->processes.items[region->process.index].pid),
        });
}

static tine_error *explain_none(const tine_result *result)
{
    if (result->teams.places.count && result->kinds.reason)
        return tine_error_new(TINE_NOT_FOUND, "the regions of %s cannot be found: %s", result->dir,
                              result->kinds.reason);
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "no sample of %s is in an OpenMP parallel region",
                       result->dir),
        "check that the program was built with -fopenmp and that stacks were collected; for other "
        "threads, run: tine report timeline");
}

static tine_error *write_openmp(const tine_report_job *job)
{
    if (job->request->selection.filters.count)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "the openmp report does not take -filter"),
            "a region's times are those of its whole team; narrow it with -time-filter");
    TINE_AUTO_REGIONS regions = {0};
    tine_query_regions(job->query, &regions);
    if (!regions.list.count)
        return explain_none(job->result);
    TINE_AUTO_SHEET sheet = {0};
    tine_openmp_columns(&sheet);
    bool lacks_imbalance = false;
    TINE_EACH (region, &regions.list) {
        tine_openmp_row(&sheet, job->result, region);
        lacks_imbalance |= region->location && !region->has_imbalance;
    }
    if (regions.is_rough)
        tine_progress_notice(job->request->progress,
                             TINE_OPENMP_ROUGH "; collect on a quiet machine, or as root");
    if (lacks_imbalance)
        tine_progress_notice(job->request->progress,
                             "samples alone cannot tell a wait at a barrier from other waits; for "
                             "Imbalance, collect with: tine collect threading");
    return tine_sheet_write(&sheet, job);
}

const tine_report tine_report_openmp = {
    .name = "openmp",
    .summary = "serial time, and each parallel region with its imbalance",
    .abilities = TINE_REPORT_COLUMNS | TINE_REPORT_SORTS | TINE_REPORT_LIMITS | TINE_REPORT_FILTERS,
    .write = write_openmp,
};
