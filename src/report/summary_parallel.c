#include "report/summary_parallel.h"

#include "profile/statistics.h"
#include "report/openmp.h"

#define ADD(...) TINE_PUSH(s->outline, (tine_outline_item){.level = __VA_ARGS__})
#define FORMAT(...) tine_arena_format(&s->arena, __VA_ARGS__)

enum {
    TOP_ROWS = 5,
    MOST_BARS = 16,
    LONGEST_BAR = 30
};

static const char *draw_bar(tine_parallel_summary *s, double percent)
{
    TINE_AUTO_BUFFER bar = {0};
    for (int left = (int)(percent * LONGEST_BAR / 100 + 0.5); left > 0; left--)
        tine_buffer_puts(&bar, "█");
    return tine_arena_copy(&s->arena, tine_buffer_string(&bar));
}

// People get a large machine's CPUs in ranges, each within one band.
static void fill_histogram(tine_parallel_summary *s, const tine_utilization *utilization)
{
    enum tine_report_format format = s->job->request->format;
    bool is_read = format == TINE_FORMAT_TEXT || format == TINE_FORMAT_HTML;
    size_t cpus = utilization->times.count - 1, step = is_read ? (cpus - 1) / MOST_BARS + 1 : 1;
    tine_sheet_column(&s->histogram, "Busy CPUs", TINE_COLUMN_KEY);
    tine_sheet_column(&s->histogram, "Band", 0);
    tine_sheet_column(&s->histogram, "Elapsed Time", 0);
    tine_sheet_column(&s->histogram, "% of Elapsed Time", 0);
    if (is_read)
        tine_sheet_column(&s->histogram, "", TINE_COLUMN_EXPENDABLE);
    for (size_t first = 0, end = 0; first <= cpus; first = end) {
        enum tine_band band = tine_band_of(first, cpus);
        uint64_t time = 0;
        while (end <= cpus && end - first < step && tine_band_of(end, cpus) == band)
            time += utilization->times.items[end++];
        double percent = tine_percent(time, utilization->elapsed);
        const char *range =
            end - first > 1 ? FORMAT("%zu-%zu", first, end - 1) : FORMAT("%zu", first);
        tine_sheet_row(&s->histogram, (tine_field[]){
                                          step > 1 ? TINE_TEXT(range) : TINE_ID(first),
                                          TINE_TEXT(tine_band_name(band)),
                                          TINE_SECONDS(time),
                                          TINE_PERCENT(percent),
                                          TINE_TEXT(draw_bar(s, percent)),
                                      });
    }
}

static void add_limits(tine_parallel_summary *s, const tine_parallelism *evidence)
{
    const tine_cpu_limits *limits = &evidence->limits;
    ADD(1, "usable_cpu_count", "Usable CPUs", TINE_INTEGER(limits->usable),
        limits->usable < limits->allowed ? "by a quota" : "by affinity",
        .is_minor = limits->usable == s->job->result->trace->cpus.count);
    uint64_t crowded =
        TINE_MIN(evidence->concurrency.oversubscribed, evidence->utilization.elapsed);
    ADD(1, "oversubscription_time", "Thread Oversubscription", TINE_SECONDS(crowded),
        FORMAT("%.1f%% of the elapsed time", tine_percent(crowded, evidence->utilization.elapsed)));
}

void tine_summary_add_utilization(tine_parallel_summary *s, const tine_parallelism *evidence)
{
    const tine_result *result = s->job->result;
    if (!tine_result_has_utilization(result) || s->job->request->selection.filters.count)
        return;
    tine_utilization utilization;
    tine_query_utilization(s->job->query, &utilization);
    size_t cpus = result->trace->cpus.count;
    if (utilization.elapsed) {
        double busy = utilization.effective / (double)utilization.elapsed;
        double unsampled = tine_percent(result->unsampled, result->sampled + result->unsampled);
        ADD(1, "effective_cpu_utilization_percent", "Effective CPU Utilization",
            TINE_PERCENT(100 * busy / (double)cpus),
            FORMAT("%.3f out of %zu logical CPUs%s", busy, cpus,
                   unsampled > 5 ? ", without the unsampled time" : ""),
            .is_minor = !result->waits.is_recorded && !result->teams.places.count);
        if (evidence)
            add_limits(s, evidence);
        fill_histogram(s, &utilization);
        ADD(0, "utilization_histogram", "Effective CPU Utilization Histogram",
            .table = &s->histogram, .is_minor = !result->waits.is_recorded);
    }
    TINE_RELEASE(&utilization.times);
}

static size_t row_limit(const tine_parallel_summary *s)
{
    return s->job->request->limit ? (size_t)s->job->request->limit : TOP_ROWS;
}

static void add_serial_hotspots(tine_parallel_summary *s, const tine_hot_functions *hotspots)
{
    tine_sheet *sheet = &s->serial_hotspots;
    tine_sheet_column(sheet, "Function", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL);
    tine_sheet_column(sheet, "Module", 0);
    tine_sheet_column(sheet, "Serial CPU Time", 0);
    const tine_module *modules = s->job->result->trace->modules.items;
    TINE_EACH (hot, hotspots)
        if (sheet->row_count < row_limit(s))
            tine_sheet_row(sheet,
                           (tine_field[]){
                               TINE_TEXT(hot->function->name),
                               TINE_TEXT(tine_module_name(&modules[hot->function->module.index])),
                               TINE_SECONDS(hot->weight),
                           });
    ADD(0, "top_serial_hotspots", "Top Serial Hotspots", .table = sheet,
        .is_minor = !sheet->row_count);
}

static void add_regions(tine_parallel_summary *s, const tine_regions *regions)
{
    const tine_result *result = s->job->result;
    uint64_t serial = regions->serial->elapsed, gain = 0;
    uint64_t parallel = regions->elapsed - TINE_MIN(serial, regions->elapsed);
    bool is_timed = false;
    tine_openmp_columns(&s->regions);
    TINE_EACH (region, &regions->list) {
        if (!region->location || region->process.index != regions->serial->process.index)
            continue;
        gain += region->gain;
        is_timed |= region->instances > 0;
        if (s->regions.row_count < row_limit(s))
            tine_openmp_row(&s->regions, result, region);
    }
#define SHARE(time) FORMAT("%.1f%%", tine_percent(time, regions->elapsed))
    ADD(0, "openmp", "OpenMP Analysis");
    ADD(1, "serial_time", "Serial Time", TINE_SECONDS(serial), SHARE(serial));
    ADD(1, "parallel_region_time", "Parallel Region Time", TINE_SECONDS(parallel), SHARE(parallel));
    ADD(2, "potential_gain", "Potential Gain", TINE_SECONDS(gain), SHARE(gain));
    ADD(1, "source", "Measured By",
        TINE_TEXT(is_timed                    ? "OMPT"
                  : result->waits.is_recorded ? "samples and waits"
                                              : "samples"),
        regions->is_rough ? TINE_OPENMP_ROUGH : NULL);
    const tine_teams *teams = &result->teams;
    ADD(1, "worker_stacks_by_time_percent", "Worker Stacks Placed by Time",
        TINE_PERCENT(tine_percent(teams->joined_by_time, teams->joined)),
        "their code alone does not tell who opened the region", .is_minor = !teams->joined_by_time);
    ADD(0, "top_openmp_regions", "Top OpenMP Regions", .table = &s->regions);
    add_serial_hotspots(s, &regions->serial_hotspots);
}

void tine_summary_add_openmp(tine_parallel_summary *s, const tine_parallelism *evidence)
{
    TINE_AUTO_REGIONS own = {0};
    if (!evidence && !s->job->request->selection.filters.count)
        tine_query_regions(s->job->query, &own);
    const tine_regions *regions = evidence ? &evidence->regions : &own;
    if (regions->serial)
        add_regions(s, regions);
}

void tine_parallel_summary_release(tine_parallel_summary *s)
{
    tine_sheet_release(&s->histogram);
    tine_sheet_release(&s->regions);
    tine_sheet_release(&s->serial_hotspots);
    tine_arena_release(&s->arena);
}
