// The reports gpu-kernels, gpu-transfers, gpu-waits and gpu-commands.
#include "report/gpu.h"

#include "base/os/clock.h"
#include "base/text.h"

#define ABILITIES \
    (TINE_REPORT_COLUMNS | TINE_REPORT_SORTS | TINE_REPORT_LIMITS | TINE_REPORT_FILTERS)
#define ADD_COLUMNS(sheet, ...)                            \
    add_columns(sheet, (const tine_column[]){__VA_ARGS__}, \
                TINE_COUNT(((const tine_column[]){__VA_ARGS__})))
#define CALLER_COLUMNS                                                       \
    {"Caller", TINE_COLUMN_SYMBOL}, {"Source File", TINE_COLUMN_EXPENDABLE}, \
        {"Source Line", TINE_COLUMN_EXPENDABLE},                             \
    {                                                                        \
        "Call Stack", TINE_COLUMN_OPTIONAL                                   \
    }

static void add_columns(tine_sheet *sheet, const tine_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tine_sheet_column(sheet, columns[i].title, columns[i].flags);
}

const char *tine_gpu_kind_title(enum tine_gpu_kind kind)
{
    static const char *const titles[TINE_GPU_KINDS] = {
        "Kernel", "Host to Device", "Device to Host",    "On the Device",
        "Shared", "Wait",           "Blocking Transfer", "Build"};
    return titles[kind];
}

static tine_field bytes_field(uint64_t bytes)
{
    return bytes == TINE_GPU_UNKNOWN ? TINE_UNMEASURED : TINE_INTEGER(bytes);
}

tine_field tine_gpu_bandwidth(uint64_t bytes, uint64_t time)
{
    return bytes == TINE_GPU_UNKNOWN || !time ? TINE_UNMEASURED
                                              : TINE_NUMBER((double)bytes / (double)time);
}

static tine_field text_of(tine_query *query, tine_string_id id)
{
    return TINE_TEXT(tine_gpu_text(tine_trace_gpu(tine_query_result(query)->trace), id));
}

static tine_field total_of(const tine_gpu_group *group)
{
    return group->timed ? TINE_SECONDS(group->total) : TINE_UNMEASURED;
}

static tine_field microseconds(const tine_gpu_group *group, double time)
{
    return group->timed ? TINE_NUMBER(time / TINE_MICROSECOND) : TINE_UNMEASURED;
}

static tine_field mean_of(const tine_gpu_group *group, uint64_t sum)
{
    return microseconds(group, (double)sum / (double)TINE_MAX(group->timed, 1));
}

// One of CALLER_COLUMNS.
static tine_field caller_field(tine_query *query, const tine_gpu_call *call, size_t column,
                               tine_buffer *scratch)
{
    tine_site site = tine_query_gpu_caller(query, call);
    if (!site.function)
        return TINE_UNMEASURED;
    if (column == 0)
        return TINE_TEXT(site.function->name);
    if (column == 3)
        return TINE_TEXT(
            tine_key_named("callstack")
                ->text(query, &(tine_point){.path = tine_query_gpu_path(query, call)}, scratch));
    if (!site.line)
        return TINE_EMPTY;
    return column == 1 ? TINE_TEXT(tine_text_base_name(site.file)) : TINE_ID(site.line);
}

#define CALLER_FIELDS(query, call, scratch)                                       \
    caller_field(query, call, 0, scratch), caller_field(query, call, 1, scratch), \
        caller_field(query, call, 2, scratch), caller_field(query, call, 3, scratch)

void tine_gpu_fill_kernels(tine_sheet *sheet, tine_query *query, const tine_gpu_groups *groups,
                           size_t most)
{
    ADD_COLUMNS(sheet, {"Kernel", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL},
                {"Global Size", TINE_COLUMN_KEY}, {"Local Size", TINE_COLUMN_KEY}, {"Count", 0},
                {"Total Time", 0}, {"Mean (us)", 0}, {"Deviation (us)", 0});
    if (most == SIZE_MAX)
        ADD_COLUMNS(
            sheet, {"Local Memory", 0}, {"Private Memory", 0},
            {"Minimum (us)", TINE_COLUMN_EXPENDABLE}, {"Median (us)", TINE_COLUMN_EXPENDABLE},
            {"Maximum (us)", TINE_COLUMN_EXPENDABLE}, {"Mean Delay (us)", TINE_COLUMN_EXPENDABLE},
            {"Not Timed", TINE_COLUMN_EXPENDABLE}, {"Device", TINE_COLUMN_EXPENDABLE});
    for (size_t i = 0; i < TINE_MIN(groups->count, most); i++) {
        const tine_gpu_group *group = &groups->items[i];
        const tine_gpu_call *call = group->example;
        tine_sheet_row(sheet,
                       (tine_field[]){
                           text_of(query, call->name),
                           text_of(query, call->global),
                           call->local.index ? text_of(query, call->local) : TINE_TEXT("automatic"),
                           TINE_INTEGER(group->count),
                           total_of(group),
                           mean_of(group, group->total),
                           microseconds(group, group->deviation),
                           bytes_field(call->local_memory),
                           bytes_field(call->private_memory),
                           microseconds(group, (double)group->least),
                           microseconds(group, (double)group->median),
                           microseconds(group, (double)group->most),
                           mean_of(group, group->delay),
                           TINE_INTEGER(group->count - group->timed),
                           text_of(query, call->device),
                       });
    }
}

static tine_error *write_table(const tine_sheet *sheet, const tine_report_job *job)
{
    if (tine_trace_gpu(job->result->trace)->calls.count) {
        if (!sheet->row_count)
            tine_progress_notice(job->request->progress, "no selected call is of this kind");
        return tine_sheet_write(sheet, job);
    }
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "%s has no calls to a compute device", job->result->dir),
        "%s",
        tine_text_starts_with(job->result->manifest->analysis, "gpu-")
            ? "its summary says why"
            : "collect them with: tine collect gpu-hotspots -- PROGRAM");
}

static tine_error *write_kernels(const tine_report_job *job)
{
    TINE_AUTO_VEC tine_gpu_groups groups = {0};
    TINE_AUTO_SHEET sheet = {0};
    tine_query_gpu_groups(job->query, TINE_GPU_KERNELS, false, &groups);
    tine_gpu_fill_kernels(&sheet, job->query, &groups, SIZE_MAX);
    return write_table(&sheet, job);
}

static tine_error *write_transfers(const tine_report_job *job)
{
    TINE_AUTO_VEC tine_gpu_groups groups = {0};
    TINE_AUTO_SHEET sheet = {0};
    TINE_AUTO_BUFFER scratch = {0};
    tine_query_gpu_groups(job->query, TINE_GPU_TRANSFERS, true, &groups);
    ADD_COLUMNS(&sheet, {"Direction", TINE_COLUMN_KEY}, {"Call", TINE_COLUMN_KEY}, {"Count", 0},
                {"Bytes", 0}, {"Total Time", 0}, {"GB/s", 0}, CALLER_COLUMNS,
                {"Not Timed", TINE_COLUMN_EXPENDABLE}, {"Device", TINE_COLUMN_EXPENDABLE});
    TINE_EACH (group, &groups)
        tine_sheet_row(&sheet, (tine_field[]){
                                   TINE_TEXT(tine_gpu_kind_title(group->example->kind)),
                                   text_of(job->query, group->example->name),
                                   TINE_INTEGER(group->count),
                                   bytes_field(group->bytes),
                                   total_of(group),
                                   tine_gpu_bandwidth(group->timed_bytes, group->total),
                                   CALLER_FIELDS(job->query, group->example, &scratch),
                                   TINE_INTEGER(group->count - group->timed),
                                   text_of(job->query, group->example->device),
                               });
    return write_table(&sheet, job);
}

static tine_error *write_waits(const tine_report_job *job)
{
    TINE_AUTO_VEC tine_gpu_groups groups = {0};
    TINE_AUTO_SHEET sheet = {0};
    TINE_AUTO_BUFFER scratch = {0};
    tine_query_gpu_groups(job->query, TINE_GPU_HOST_TIME, true, &groups);
    ADD_COLUMNS(&sheet, {"Kind", TINE_COLUMN_KEY}, {"Call", TINE_COLUMN_KEY}, {"Count", 0},
                {"Total Time", 0}, {"Mean (us)", 0}, CALLER_COLUMNS);
    TINE_EACH (group, &groups)
        tine_sheet_row(&sheet, (tine_field[]){
                                   TINE_TEXT(tine_gpu_kind_title(group->example->kind)),
                                   text_of(job->query, group->example->name),
                                   TINE_INTEGER(group->count),
                                   total_of(group),
                                   mean_of(group, group->total),
                                   CALLER_FIELDS(job->query, group->example, &scratch),
                               });
    return write_table(&sheet, job);
}

typedef struct {
    tine_query *query;
    tine_gpu_calls calls;
} command_list;

static tine_field command_field(const tine_sheet *sheet, size_t row, size_t column,
                                tine_buffer *scratch)
{
    static const char *const outcomes[] = {"timed", "not timed", "failed", "unfinished"};
    const command_list *list = sheet->source;
    const tine_gpu_call *call = list->calls.items[row];
    tine_gpu_group alone = {.timed = call->outcome == TINE_GPU_TIMED};
    const tine_field fields[] = {
        text_of(list->query, call->name),
        TINE_TEXT(tine_gpu_kind_title(call->kind)),
        TINE_NUMBER((double)call->queued / TINE_MICROSECOND),
        microseconds(&alone, (double)call->submitted),
        microseconds(&alone, (double)call->started),
        microseconds(&alone, (double)call->ended),
        call->kind == TINE_GPU_KERNEL ? TINE_EMPTY : bytes_field(call->bytes),
        TINE_TEXT(outcomes[call->outcome]),
        TINE_ID(tine_query_result(list->query)->trace->threads.items[call->thread.index].tid),
    };
    return column < TINE_COUNT(fields)
               ? fields[column]
               : caller_field(list->query, call, column - TINE_COUNT(fields), scratch);
}

static tine_error *write_commands(const tine_report_job *job)
{
    command_list list = {.query = job->query};
    tine_query_gpu_calls(job->query, TINE_GPU_COMMANDS, &list.calls);
    TINE_AUTO_SHEET sheet = {.row_count = list.calls.count, .get = command_field, .source = &list};
    ADD_COLUMNS(&sheet, {"Command", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL}, {"Kind", 0},
                {"Queued (us)", 0}, {"Submitted (us)", 0}, {"Started (us)", 0}, {"Ended (us)", 0},
                {"Bytes", 0}, {"Status", 0}, {"TID", 0}, CALLER_COLUMNS);
    tine_error *err = write_table(&sheet, job);
    TINE_RELEASE(&list.calls);
    return err;
}

const tine_report tine_report_gpu_kernels = {
    .name = "gpu-kernels",
    .summary = "each kernel's launches, times, work sizes and memory",
    .abilities = ABILITIES,
    .write = write_kernels,
};

const tine_report tine_report_gpu_transfers = {
    .name = "gpu-transfers",
    .summary = "bytes and bandwidth to and from a device, by caller",
    .abilities = ABILITIES,
    .write = write_transfers,
};

const tine_report tine_report_gpu_waits = {
    .name = "gpu-waits",
    .summary = "where the host waits for a device, or builds its programs",
    .abilities = ABILITIES,
    .write = write_waits,
};

const tine_report tine_report_gpu_commands = {
    .name = "gpu-commands",
    .summary = "every kernel launch and transfer, with its four times and its caller",
    .abilities = ABILITIES,
    .write = write_commands,
};
