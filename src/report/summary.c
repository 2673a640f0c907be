// The run at a glance: its times, its hottest functions, and how far the data can be trusted.
#include "analysis/hpc.h"
#include "analysis/memory_findings.h"
#include "base/map.h"
#include "base/os/file.h"
#include "base/text.h"
#include "profile/data.h"
#include "profile/ranks.h"
#include "profile/statistics.h"
#include "report/gpu.h"
#include "report/grid.h"
#include "report/ranks.h"
#include "report/slices.h"
#include "report/summary_events.h"
#include "report/summary_hpc.h"
#include "report/summary_memory.h"
#include "report/summary_parallel.h"
#include "report/waits.h"
#include "trace/result_dir.h"

#include <inttypes.h>

enum {
    TOP_ROWS = 5,
    MOST_READ_MARKS = 20,
    MOST_LISTED_MARKS = 200
};

typedef struct {
    const tine_report_job *job;
    const tine_result *result;
    tine_table *functions;
    uint64_t unsampled; // What the filters keep of it.
    tine_quality quality;
    tine_run_findings *run, own_run; // The first is the second, unless the request keeps them.
    tine_parallelism parallelism;    // Of the whole run, if that has states.
    tine_parallel_summary parallel;
    tine_waits_summary waits;
    tine_ranks_summary ranks;
    tine_gpu_summary gpu;
    tine_memory_summary memory;
    tine_slices_summary slices;
    tine_events_summary events;

    tine_outline outline;
    tine_sheet top, loops, marks;
    tine_arena arena;
} summary;

void tine_run_findings_release(tine_run_findings *run)
{
    tine_findings_release(&run->findings);
    tine_findings_release(&run->causes);
    *run = (tine_run_findings){0};
}

static void summary_release(summary *s)
{
    tine_table_free(s->functions);
    tine_quality_release(&s->quality);
    tine_run_findings_release(&s->own_run);
    tine_parallelism_release(&s->parallelism);
    tine_parallel_summary_release(&s->parallel);
    tine_waits_summary_release(&s->waits);
    tine_ranks_summary_release(&s->ranks);
    tine_gpu_summary_release(&s->gpu);
    tine_memory_summary_release(&s->memory);
    tine_slices_summary_release(&s->slices);
    tine_events_summary_release(&s->events);
    TINE_RELEASE(&s->outline);
    tine_sheet_release(&s->top);
    tine_sheet_release(&s->loops);
    tine_sheet_release(&s->marks);
    tine_arena_release(&s->arena);
}

#define ADD(...) TINE_PUSH(&s->outline, (tine_outline_item){.level = __VA_ARGS__})
#define FORMAT(...) tine_arena_format(&s->arena, __VA_ARGS__)

static tine_field text_if_known(const char *text)
{
    return *text ? TINE_TEXT(text) : TINE_UNMEASURED;
}

static bool is_filtered(const summary *s)
{
    const tine_selection *selection = &s->job->request->selection;
    return selection->filters.count || selection->begin || selection->end;
}

static void add_advice(summary *s, bool comes_first)
{
    TINE_EACH (finding, &s->run->findings.list)
        if (finding->comes_first == comes_first && !s->job->request->hides_issues)
            ADD(0, .advice = finding);
}

static void add_causes(summary *s)
{
    if (!tine_parallelism_applies(s->result) || s->job->request->hides_issues ||
        tine_result_is_of(s->result, TINE_SNAPSHOT))
        return;
    ADD(0, NULL, "Findings");
    if (!s->run->causes.list.count)
        ADD(1, NULL, "No cause of poor parallelism stands out.");
    TINE_EACH (finding, &s->run->causes.list)
        ADD(0, .advice = finding);
}

// exec gives a thread a second record, and it is still one thread.
static size_t count_threads(const tine_trace *trace)
{
    TINE_AUTO_MAP seen = {0};
    for (tine_thread_id id = {1}; id.index < trace->threads.count; id.index++)
        tine_map_set(&seen, (uintptr_t)tine_rank_of_thread(trace, id),
                     trace->threads.items[id.index].tid, 1);
    return seen.count;
}

static void add_cpu_time(summary *s)
{
    static const char *const kinds[][2] = {{"effective_time", "Effective Time"},
                                           {"spin_time", "Spin Time"},
                                           {"overhead_time", "Overhead Time"}};
    const tine_totals *totals = &s->result->trace->totals;
    ADD(1, "cpu_time", "CPU Time", TINE_SECONDS(s->functions->whole->weight),
        is_filtered(s) ? "filtered" : NULL);
    const char *reason = s->result->kinds.reason;
    const tine_sum *parts =
        reason ? NULL : s->functions->whole + s->functions->measures.count - TINE_TIME_KINDS;
    bool matter =
        s->result->waits.is_recorded || s->result->teams.places.count ||
        (parts && tine_percent(parts[TINE_TIME_SPIN].weight + parts[TINE_TIME_OVERHEAD].weight,
                               s->functions->whole->weight) >= 1);
    for (size_t i = 0; i < TINE_COUNT(kinds); i++)
        ADD(2, kinds[i][0], kinds[i][1], parts ? TINE_SECONDS(parts[i].weight) : TINE_UNMEASURED,
            reason, .is_minor = !matter);
    if (!(totals->flags & TINE_TOTALS_HAS_CPU) || is_filtered(s))
        return;
    ADD(2, "user_time", "User Time", TINE_SECONDS(totals->user_cpu));
    ADD(2, "system_time", "System Time", TINE_SECONDS(totals->system_cpu));
}

static void add_times(summary *s)
{
    const tine_result *result = s->result;
    const tine_totals *totals = &result->trace->totals;
    ADD(0, "elapsed_time", "Elapsed Time",
        totals->elapsed ? TINE_SECONDS(totals->elapsed) : TINE_UNMEASURED);
    bool is_time = tine_result_is_cpu_time(result, result->main_event);
    if (is_time)
        add_cpu_time(s);
    for (size_t i = is_time; i < result->events.count; i++) {
        tine_event_id event = result->events.items[i];
        const char *title = tine_grid_event_title(result, event, &s->arena);
        if (tine_waits_has_event(&result->waits, event) || tine_data_has_event(result->data, event))
            continue;
        ADD(1, FORMAT("event:%s", title), title,
            tine_grid_weight(result, event, s->functions->whole[i].weight),
            .is_minor = result->trace->counters.count && !is_filtered(s));
    }
    tine_summary_add_wait_times(&s->waits);
    size_t threads = count_threads(result->trace);
    ADD(1, "thread_count", "Total Thread Count", threads ? TINE_INTEGER(threads) : TINE_UNMEASURED);
    ADD(1, "paused_time", "Paused Time", TINE_SECONDS(totals->paused));

    size_t cpus = result->trace->cpus.count;
    if (!is_time || !cpus || totals->elapsed <= totals->paused || is_filtered(s))
        return;
    double busy = (double)s->functions->whole->weight / (double)(totals->elapsed - totals->paused);
    ADD(1, "cpu_utilization_percent", "CPU Utilization", TINE_PERCENT(100 * busy / (double)cpus),
        FORMAT("%.3f out of %zu logical CPUs", busy, cpus));
}

static void add_top_row(summary *s, const char *function, const char *module, const tine_sum *sum)
{
    const tine_sum *whole = s->functions->whole;
    tine_interval interval;
    bool has_interval = *module && tine_share_interval(sum, whole, s->unsampled, &interval);
    tine_sheet_row(&s->top, (tine_field[]){
                                TINE_TEXT(function),
                                TINE_TEXT(*module ? module : "N/A"),
                                tine_grid_weight(s->result, s->result->main_event, sum->weight),
                                TINE_PERCENT(tine_percent(sum->weight, whole->weight)),
                                has_interval ? TINE_PERCENT(100 * interval.low) : TINE_EMPTY,
                                has_interval ? TINE_PERCENT(100 * interval.high) : TINE_EMPTY,
                            });
}

static void add_top(summary *s)
{
    const tine_result *result = s->result;
    const tine_report_request *request = s->job->request;
    bool is_time = tine_result_is_cpu_time(result, result->main_event);
    const char *share = request->is_vtune || request->format == TINE_FORMAT_CSV ? "(%)" : "";
    tine_sheet_column(&s->top, "Function", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL);
    tine_sheet_column(&s->top, "Module", 0);
    tine_sheet_column(&s->top, tine_grid_event_title(result, result->main_event, &s->arena), 0);
    tine_sheet_column(&s->top,
                      FORMAT("%% of %s%s", is_time ? "CPU Time" : "Total",
                             request->format == TINE_FORMAT_JSON ? "" : share),
                      0);
    if (!tine_data_is_heap_event(result->data, result->main_event)) {
        tine_sheet_column(&s->top, "95% Low", 0);
        tine_sheet_column(&s->top, "95% High", 0);
    }

    tine_sum others = {0};
    for (size_t row = 0; row < s->functions->rows.count; row++) {
        const tine_sum *sum = tine_table_sums(s->functions, row);
        tine_site site = tine_query_leaf(s->job->query, s->functions->rows.items[row].path);
        const tine_module *module = &result->trace->modules.items[site.function->module.index];
        if (row >= (request->limit ? request->limit : TOP_ROWS))
            tine_sum_add(&others, sum);
        else if (sum->weight)
            add_top_row(s, site.function->name,
                        site.kind == TINE_SITE_MARKER ? "" : tine_module_name(module), sum);
    }
    if (others.weight)
        add_top_row(s, "[Others]", "", &others);
    ADD(0, "top_hotspots", "Top Hotspots", .table = &s->top, .is_minor = !s->top.row_count);
}

static void add_marks(summary *s)
{
    static const char *const kinds[] = {"mark", "pause", "resume"};
    tine_sheet_column(&s->marks, "Time", TINE_COLUMN_KEY);
    tine_sheet_column(&s->marks, "Kind", 0);
    tine_sheet_column(&s->marks, "Label", 0);
    // A program may pause itself millions of times.
    size_t all = s->result->trace->marks.count;
    size_t most = s->job->request->format == TINE_FORMAT_JSON ? MOST_LISTED_MARKS : MOST_READ_MARKS;
    TINE_EACH (mark, &s->result->trace->marks)
        if (s->marks.row_count < most || mark->kind == TINE_MARK_USER)
            tine_sheet_row(&s->marks,
                           (tine_field[]){TINE_SECONDS(mark->time), TINE_TEXT(kinds[mark->kind]),
                                          TINE_TEXT(mark->label)});
    if (s->marks.row_count || s->job->request->format == TINE_FORMAT_JSON)
        ADD(0, "marks",
            s->marks.row_count < all ? FORMAT("Marks (%zu of %zu)", s->marks.row_count, all)
                                     : "Marks",
            .table = &s->marks);
}

static tine_field share_of_samples(const summary *s, uint64_t weight)
{
    return s->quality.sampled ? TINE_PERCENT(tine_percent(weight, s->quality.sampled))
                              : TINE_UNMEASURED;
}

static void add_stack_quality(summary *s)
{
    const uint64_t *stacks = s->quality.stacks;
    bool is_empty = !s->quality.sampled;
    ADD(1, "exact_percent", "Exact Stacks", share_of_samples(s, stacks[TINE_STACK_EXACT]),
        .is_minor = is_empty);
    ADD(1, "stitched_percent", "Stitched Stacks", share_of_samples(s, stacks[TINE_STACK_STITCHED]),
        .is_minor = is_empty);
    ADD(1, "truncated_percent", "Truncated Stacks", share_of_samples(s, s->quality.truncated),
        .is_minor = is_empty);
    for (enum tine_stack_quality each = TINE_STACK_NO_RULE; each < TINE_STACK_QUALITIES; each++) {
        const tine_truncation *reason = tine_truncation_of(each);
        if (stacks[each])
            ADD(2, FORMAT("truncated_%s_percent", reason->id), reason->title,
                share_of_samples(s, stacks[each]));
    }
    if (stacks[TINE_STACK_NOT_COLLECTED])
        ADD(1, "without_stacks_percent", "Stacks Not Collected",
            share_of_samples(s, stacks[TINE_STACK_NOT_COLLECTED]));
    ADD(1, "unnamed_percent", "Unnamed Code", share_of_samples(s, s->quality.unnamed),
        .is_minor = is_empty);
}

static void add_quality(summary *s)
{
    const tine_result *result = s->result;
    const tine_totals *totals = &result->trace->totals;
    const tine_quality *quality = &s->quality;
    const char *reason = result->manifest->collector_reason;
    ADD(0, "data_quality", "Data Quality");
    ADD(1, "state", "Result State",
        TINE_TEXT(FORMAT("%s%s", tine_result_state(result),
                         result->trace->damaged_bytes ? ", damaged" : "")));
    ADD(1, "collector", "Collector", text_if_known(result->manifest->collector));
    if (*reason)
        ADD(2, "collector_reason", "Reason", TINE_TEXT(reason));
    uint64_t period = result->trace->events.items[result->main_event.index].period;
    bool is_timer = period && tine_result_is_cpu_time(result, result->main_event);
    ADD(1, "samples", "Samples", TINE_INTEGER(quality->sample_count),
        is_timer ? FORMAT("one in each %.3f ms of CPU time", (double)period / 1e6) : NULL);
    add_stack_quality(s);

    uint64_t taken = quality->lost_count + quality->sample_count;
    ADD(1, "lost_samples", "Lost Samples", TINE_INTEGER(quality->lost_count),
        is_filtered(s) ? "in the whole run"
                       : FORMAT("%.1f%%", tine_percent(quality->lost_count, taken)));
    bool is_time = tine_result_is_cpu_time(result, result->main_event);
    bool has_cpu = is_time && totals->flags & TINE_TOTALS_HAS_CPU;
    ADD(1, "unsampled_time", "Unsampled Time",
        has_cpu ? TINE_SECONDS(result->unsampled) : TINE_UNMEASURED,
        !is_time   ? "CPU time was not sampled"
        : !has_cpu ? "the system's account of CPU time was not recorded"
                   : FORMAT("%.1f%% of %sCPU time",
                            tine_percent(result->unsampled, result->sampled + result->unsampled),
                            is_filtered(s) ? "the whole run's " : ""));
    bool has_own = totals->flags & TINE_TOTALS_HAS_COLLECTOR;
    ADD(1, "collector_cpu_time", "Collector CPU Time",
        has_own ? TINE_SECONDS(totals->collector_cpu) : TINE_UNMEASURED,
        has_own ? NULL : "not recorded");
}

static uint64_t result_size(const tine_result *result)
{
    static const char *const files[] = {TINE_MANIFEST_FILE, TINE_TRACE_FILE, TINE_SYMBOLS_FILE,
                                        TINE_LOG_FILE};
    uint64_t size = 0;
    for (size_t i = 0; i < TINE_COUNT(files); i++) {
        TINE_AUTO_FREE char *path = tine_path_join(result->dir, files[i]);
        size += tine_file_examine(path).size;
    }
    return size;
}

static void add_known(summary *s, unsigned level, const char *id, const char *title,
                      const char *text)
{
    ADD(level, id, title, text_if_known(text), .is_minor = !*text);
}

static void add_platform(summary *s)
{
    const tine_result *result = s->result;
    const tine_manifest *manifest = result->manifest;
    ADD(0, "collection", "Collection and Platform Info");
    if (manifest->command.count)
        add_known(s, 1, "command_line", "Application Command Line",
                  tine_findings_command_line(result, &s->arena));
    else
        add_known(s, 1, "target", "Target", manifest->target);
    if (strcmp(manifest->collector, "import") != 0)
        add_known(s, 1, "ending", "Target Status", tine_findings_ending(result, &s->arena));
    add_known(s, 1, "operating_system", "Operating System", manifest->os);
    add_known(s, 1, "computer_name", "Computer Name", manifest->host);
    uint64_t size = result_size(result);
    const char *rounded = size < 1000000 ? FORMAT("%.1f KB", (double)size / 1e3)
                                         : FORMAT("%.1f MB", (double)size / 1e6);
    bool is_read =
        s->job->request->format == TINE_FORMAT_TEXT || s->job->request->format == TINE_FORMAT_HTML;
    ADD(1, "result_bytes", "Result Size", is_read ? TINE_TEXT(rounded) : TINE_INTEGER(size));
    add_known(s, 1, "start_time", "Collection start time", manifest->started);
    ADD(1, NULL, "Collector Type", text_if_known(manifest->collector), .is_minor = true);
    size_t cpus = result->trace->cpus.count;
    ADD(1, NULL, "CPU", .is_minor = !cpus && !*manifest->cpu_name);
    add_known(s, 2, "cpu_name", "Name", manifest->cpu_name);
    ADD(2, "logical_cpu_count", "Logical CPU Count", cpus ? TINE_INTEGER(cpus) : TINE_UNMEASURED,
        .is_minor = !cpus);
}

static void find_in(summary *s, tine_query *everything, const tine_quality *quality)
{
    tine_run_findings_release(s->run);
    s->run->is_known = true;
    if (tine_parallelism_applies(s->result)) {
        tine_parallelism_survey(everything, &s->parallelism);
        tine_findings_of_parallelism(s->result, &s->parallelism, &s->run->causes);
    }
    if (tine_result_is_of(s->result, TINE_SNAPSHOT))
        tine_findings_of_snapshot(s->result, &s->run->causes, &s->run->findings);
    tine_findings_of_memory(everything, &s->run->findings);
    if (tine_result_is_of(s->result, TINE_HPC))
        tine_findings_of_vectors(
            s->result, tine_parallelism_applies(s->result) ? &s->run->causes : &s->run->findings);
    tine_findings_of_result(s->result, quality, &s->run->findings);
}

// Advice is about the whole run, whatever the filters keep.
static tine_error *find_issues(summary *s)
{
    s->run = s->job->request->kept_findings ? s->job->request->kept_findings : &s->own_run;
    if (!is_filtered(s)) {
        find_in(s, s->job->query, &s->quality);
        return NULL;
    }
    if (s->run->is_known)
        return NULL;
    TINE_AUTO(tine_query) everything = NULL;
    tine_error *err = tine_query_open(s->result, &(tine_selection){0}, NULL, &everything);
    if (err)
        return err;
    TINE_AUTO_QUALITY quality = {0};
    tine_query_quality(everything, &quality);
    find_in(s, everything, &quality);
    return NULL;
}

static tine_error *write_summary(const tine_report_job *job)
{
    __attribute__((cleanup(summary_release))) summary s = {.job = job, .result = job->result};
    tine_grouping by_function = {
        .keys = {tine_key_named("function")}, .count = 1, .splits_by_kind = true};
    tine_query_quality(job->query, &s.quality);
    tine_error *err = tine_query_table(job->query, &by_function, &s.functions);
    if (err || (err = find_issues(&s)))
        return err;
    tine_bucket unsampled = {0};
    tine_query_unsampled(job->query, &unsampled);
    s.unsampled = unsampled.sum.weight;
    if (job->request->hides_issues || job->result->trace->samples.count)
        tine_report_explain_empty(job, s.functions->rows.count);

    s.waits = (tine_waits_summary){.job = job, .outline = &s.outline};
    add_advice(&s, true);
    add_times(&s);
    s.parallel = (tine_parallel_summary){.job = job, .outline = &s.outline};
    const tine_parallelism *evidence =
        tine_parallelism_applies(s.result) && !is_filtered(&s) ? &s.parallelism : NULL;
    tine_summary_add_utilization(&s.parallel, evidence);
    s.events = (tine_events_summary){job, &s.outline, s.functions, .is_filtered = is_filtered(&s)};
    tine_summary_add_metrics(&s.events);
    if (tine_result_is_of(s.result, TINE_HPC) &&
        (err = tine_summary_add_hpc(job, &s.outline, &s.loops)))
        return err;
    if ((err = tine_summary_add_memory(&s.memory, job, &s.outline)))
        return err;
    if (!s.result->data->heap.is_recorded)
        tine_summary_add_gpu(&s.gpu, job, &s.outline);
    add_top(&s);
    tine_summary_add_event_tables(&s.events);
    tine_summary_add_slices(&s.slices, job, &s.outline);
    tine_summary_add_ranks(&s.ranks, job, &s.outline);
    tine_summary_add_openmp(&s.parallel, evidence);
    if ((err = tine_summary_add_wait_tables(&s.waits)))
        return err;
    add_marks(&s);
    add_quality(&s);
    tine_summary_add_wait_quality(&s.waits);
    add_advice(&s, false);
    add_platform(&s);
    add_causes(&s);
    return tine_outline_write(&s.outline, job);
}

const tine_report tine_report_summary = {
    .name = "summary",
    .summary = "times, the top functions, data quality and advice",
    .abilities = TINE_REPORT_FILTERS | TINE_REPORT_LIMITS,
    .write = write_summary,
};
