// The part of the summary about compute devices.
#include "analysis/gpu_findings.h"
#include "base/text.h"
#include "profile/statistics.h"
#include "report/gpu.h"

#define ADD(...) TINE_PUSH(outline, (tine_outline_item){.level = __VA_ARGS__})
#define FORMAT(...) tine_arena_format(&summary->findings.arena, __VA_ARGS__)

enum {
    TOP_ROWS = 5
};

void tine_gpu_summary_release(tine_gpu_summary *summary)
{
    tine_sheet_release(&summary->devices);
    tine_sheet_release(&summary->kernels);
    tine_sheet_release(&summary->transfers);
    tine_sheet_release(&summary->engines);
    tine_findings_release(&summary->findings);
}

static void add_titles(tine_sheet *sheet, const char *const *titles)
{
    for (const char *const *title = titles; *title; title++)
        tine_sheet_column(sheet, *title, title == titles ? TINE_COLUMN_KEY : 0);
}
#define TITLES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void add_times(tine_gpu_summary *summary, const tine_result *result,
                      const tine_gpu_survey *survey, tine_outline *outline)
{
    const tine_gpu_use *use = &survey->whole;
    const uint64_t *outcomes = survey->outcomes;
    const struct {
        const char *id, *title;
        uint64_t time;
    } parts[] = {{"kernel_time", "Kernels", use->kernels},
                 {"transfer_time", "Transfers", use->transfers},
                 {"idle_time", "Idle", tine_gpu_idle(use)}};
    const char *untimed = use->span ? NULL : "no command was timed";
    ADD(0, "gpu", "GPU");
    ADD(1, "bound_by", "Bound By", untimed ? TINE_UNMEASURED : TINE_TEXT(tine_gpu_bound_by(use)),
        tine_gpu_has_source(result) ? "kernels on a CPU device were not optimised" : untimed);
    ADD(1, "span", "First Command to Last", untimed ? TINE_UNMEASURED : TINE_SECONDS(use->span));
    for (size_t i = 0; !untimed && i < TINE_COUNT(parts); i++)
        ADD(2, parts[i].id, parts[i].title, TINE_SECONDS(parts[i].time),
            FORMAT("%.1f%%", tine_percent(parts[i].time, use->span)));
    ADD(1, "host_blocked_time", "Host Blocked on the Device", TINE_SECONDS(survey->blocked));
    ADD(1, "build_time", "Program Build Time", TINE_SECONDS(survey->building));
    ADD(1, "timed_commands", "Timed Commands", TINE_INTEGER(outcomes[TINE_GPU_TIMED]));
    ADD(1, "untimed_commands", "Commands Without Times", TINE_INTEGER(outcomes[TINE_GPU_UNTIMED]),
        "the runtime gave none", .is_minor = !outcomes[TINE_GPU_UNTIMED]);
    ADD(1, "failed_commands", "Failed Commands", TINE_INTEGER(outcomes[TINE_GPU_FAILED]),
        .is_minor = !outcomes[TINE_GPU_FAILED]);
    ADD(1, "unfinished_commands", "Unfinished Commands",
        TINE_INTEGER(outcomes[TINE_GPU_UNFINISHED]), "when their process or the collection ended",
        .is_minor = !outcomes[TINE_GPU_UNFINISHED]);
}

static void fill_devices(tine_sheet *sheet, const tine_gpu *gpu, const tine_gpu_survey *survey)
{
    add_titles(sheet, TITLES("Device", "Busy", "Idle", "% Busy"));
    TINE_EACH (use, &survey->devices)
        tine_sheet_row(
            sheet,
            (tine_field[]){TINE_TEXT(tine_gpu_text(gpu, use->device)),
                           TINE_SECONDS(use->kernels + use->transfers),
                           TINE_SECONDS(tine_gpu_idle(use)),
                           TINE_PERCENT(tine_percent(use->kernels + use->transfers, use->span))});
}

// Calls whose size is unknown, such as an unmapping, add time and no bytes.
static void fill_transfers(tine_sheet *sheet, tine_query *query)
{
    add_titles(sheet, TITLES("Direction", "Count", "Bytes", "Total Time", "GB/s"));
    for (enum tine_gpu_kind kind = TINE_GPU_TO_DEVICE; tine_gpu_is_command(kind); kind++) {
        TINE_AUTO_VEC tine_gpu_groups groups = {0};
        tine_query_gpu_groups(query, TINE_GPU_OF(kind), false, &groups);
        tine_gpu_group sum = {0};
        TINE_EACH (group, &groups) {
            sum.count += group->count;
            sum.timed += group->timed;
            sum.total += group->total;
            sum.bytes += group->bytes == TINE_GPU_UNKNOWN ? 0 : group->bytes;
            sum.timed_bytes += group->bytes == TINE_GPU_UNKNOWN ? 0 : group->timed_bytes;
        }
        // Mapping may move nothing at all.
        uint64_t moved = kind == TINE_GPU_SHARED ? TINE_GPU_UNKNOWN : sum.timed_bytes;
        if (sum.count)
            tine_sheet_row(
                sheet, (tine_field[]){TINE_TEXT(tine_gpu_kind_title(kind)), TINE_INTEGER(sum.count),
                                      sum.bytes ? TINE_INTEGER(sum.bytes) : TINE_UNMEASURED,
                                      sum.timed ? TINE_SECONDS(sum.total) : TINE_UNMEASURED,
                                      tine_gpu_bandwidth(moved, sum.total)});
    }
}

static void add_engines(tine_sheet *sheet, const tine_gpu *gpu, tine_outline *outline)
{
    add_titles(sheet, TITLES("Device", "Engine", "Busy", "% Busy"));
    TINE_EACH (engine, &gpu->engines)
        tine_sheet_row(sheet, (tine_field[]){
                                  TINE_TEXT(tine_gpu_text(gpu, engine->device)),
                                  TINE_TEXT(tine_gpu_text(gpu, engine->name)),
                                  TINE_SECONDS(engine->busy),
                                  TINE_PERCENT(tine_percent(engine->busy, engine->watched)),
                              });
    if (sheet->row_count)
        ADD(0, "gpu_engines", "GPU Engines in the Whole Run", .table = sheet);
    else
        ADD(0, "gpu_engine_time", "GPU Engine Time", TINE_UNMEASURED,
            "the target was not seen to hold a GPU whose driver puts it in fdinfo");
}

static void add_calls(tine_gpu_summary *summary, const tine_report_job *job, tine_outline *outline)
{
    tine_gpu_survey survey = {0};
    TINE_AUTO_VEC tine_gpu_groups kernels = {0};
    tine_query_gpu_survey(job->query, &survey);
    tine_query_gpu_groups(job->query, TINE_GPU_KERNELS, false, &kernels);
    add_times(summary, job->result, &survey, outline);
    fill_devices(&summary->devices, tine_trace_gpu(job->result->trace), &survey);
    tine_gpu_fill_kernels(&summary->kernels, job->query, &kernels,
                          job->request->limit ? TINE_MIN(job->request->limit, SIZE_MAX - 1)
                                              : TOP_ROWS);
    fill_transfers(&summary->transfers, job->query);
    ADD(0, "gpu_devices", "Devices", .table = &summary->devices, .is_minor = !survey.devices.count);
    ADD(0, "gpu_kernels", "Top Kernels", .table = &summary->kernels, .is_minor = !kernels.count);
    ADD(0, "gpu_transfers", "Transfers", .table = &summary->transfers,
        .is_minor = !summary->transfers.row_count);
    if (!job->request->hides_issues)
        tine_findings_of_gpu(job->result, &survey, &kernels, &summary->findings);
    TINE_RELEASE(&survey.devices);
}

void tine_summary_add_gpu(tine_gpu_summary *summary, const tine_report_job *job,
                          tine_outline *outline)
{
    const tine_gpu *gpu = tine_trace_gpu(job->result->trace);
    if (!tine_text_starts_with(job->result->manifest->analysis, "gpu-"))
        return;
    if (gpu->calls.count)
        add_calls(summary, job, outline);
    add_engines(&summary->engines, gpu, outline);
    TINE_EACH (finding, &summary->findings.list)
        ADD(0, .advice = finding);
}
