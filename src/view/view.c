// Finds a view, reads its parameters, and runs it.
#include "base/suggest.h"
#include "base/text.h"
#include "view/job.h"

// clang-format off
#define VIEWS(ROW) \
    ROW(result) ROW(summary) ROW(symbols) ROW(reports) ROW(comparison) ROW(source) ROW(assembly) \
    ROW(bottom_up) ROW(top_down) ROW(callers) ROW(callees) ROW(stacks) ROW(flame) \
    ROW(timeline) ROW(tracks) ROW(moment)
// clang-format on

#define DECLARE(id) extern const tine_view tine_view_##id;
#define ADDRESS(id) &tine_view_##id,
VIEWS(DECLARE)
static const tine_view *const views[] = {VIEWS(ADDRESS)};

static tine_error *add_filter(tine_selection *selection, const char *text)
{
    TINE_PUSH(&selection->filters, text);
    return NULL;
}

static const struct {
    const char *name;
    tine_error *(*read)(tine_selection *selection, const char *text);
} selectors[] = {
    {"filter", add_filter},
    {"time-filter", tine_selection_time_filter},
    {"call-stack-mode", tine_selection_call_stack_mode},
    {"inline-mode", tine_selection_inline_mode},
    {"loop-mode", tine_selection_loop_mode},
};

tine_error *tine_view_request_start(const char *name, tine_view_request *request)
{
    static const char reports[] = "reports/";
    if (tine_text_starts_with(name, reports)) {
        request->report = name + strlen(reports);
        name = reports;
    }
    TINE_AUTO_VEC tine_choices names = {0};
    for (size_t i = 0; i < TINE_COUNT(views); i++) {
        if (strcmp(views[i]->name, name) == 0) {
            request->view = views[i];
            return NULL;
        }
        if (*views[i]->name)
            TINE_PUSH(&names, views[i]->name);
    }
    tine_error *err = tine_suggest("view", name, &names);
    err->code = TINE_NOT_FOUND;
    return err;
}

// Appends the names that it passes to `others`, which may be NULL.
static const tine_parameter *find(const tine_view *view, const char *name, tine_choices *others)
{
    for (size_t i = 0; i < TINE_COUNT(view->parameters) && view->parameters[i]; i++) {
        for (const tine_parameter *each = view->parameters[i]; each->name; each++) {
            if (strcmp(each->name, name) == 0)
                return each;
            if (others)
                TINE_PUSH(others, each->name);
        }
    }
    return NULL;
}

tine_error *tine_view_request_set(tine_view_request *request, const char *name, const char *text)
{
    TINE_AUTO_VEC tine_choices names = {0};
    for (size_t i = 0; request->view->selects && i < TINE_COUNT(selectors); i++) {
        if (strcmp(selectors[i].name, name) == 0)
            return selectors[i].read(&request->selection, text);
        TINE_PUSH(&names, selectors[i].name);
    }
    const tine_parameter *parameter = find(request->view, name, &names);
    if (!parameter)
        return tine_suggest("parameter", name, &names);
    if (!*text) // As an empty field of a form gives it.
        return NULL;
    tine_value value;
    tine_error *err = tine_parameter_parse(parameter, name, text, &value);
    if (!err)
        TINE_PUSH(&request->values, value);
    return err;
}

tine_value tine_view_value(const tine_view_request *request, const char *name)
{
    const tine_parameter *parameter = find(request->view, name, NULL);
    for (size_t i = request->values.count; i-- > 0;)
        if (request->values.items[i].parameter == parameter)
            return request->values.items[i];
    return parameter ? tine_parameter_default(parameter) : (tine_value){0};
}

bool tine_view_is_csv(const tine_view_request *request)
{
    return tine_view_value(request, "format").integer;
}

void tine_view_request_release(tine_view_request *request)
{
    TINE_RELEASE(&request->values);
    TINE_RELEASE(&request->selection.filters);
}

// The parameters that mean what they do on the command line.
static tine_error *fill_report_request(tine_view_job *job)
{
    const tine_view_request *from = job->request;
    tine_report_request *request = &job->report_request;
    TINE_EACH (value, &from->values) {
        const char *name = value->parameter->name;
        bool is_sort = tine_text_starts_with(name, "sort-"), is_column = !strcmp(name, "column");
        if ((is_sort || is_column) && strcmp(value->text, "?") == 0)
            return tine_error_new(TINE_USAGE, "%s needs a title from 'columns'", name);
        if (is_sort)
            TINE_PUSH(&request->sorts, (tine_sort){value->text, strcmp(name, "sort-desc") == 0});
        else if (is_column)
            TINE_PUSH(&request->columns, value->text);
        else if (strcmp(name, "group-by") == 0)
            TINE_PUSH(&request->group_by, value->text);
        else if (strcmp(name, "show-as") == 0)
            request->show_as = TINE_SHOW_VALUES + (unsigned)value->integer;
    }
    request->selection = from->selection;
    request->selection.filters = (__typeof__(from->selection.filters)){0};
    TINE_EACH (filter, &from->selection.filters)
        TINE_PUSH(&request->selection.filters, *filter);
    if (from->view->ignores_time)
        request->selection.begin = request->selection.end = 0;
    request->splits_by_cpu = tine_job_integer(job, "per-cpu");
    request->format = tine_view_is_csv(from) ? TINE_FORMAT_CSV : TINE_FORMAT_JSON;
    return NULL;
}

tine_error *tine_view_report(tine_view_job *job, const char *name)
{
    static const char end[] = "\n}\n";
    tine_report_request *request = &job->report_request;
    request->name = name;
    request->limit = tine_job_integer(job, "limit");
    tine_error *err =
        tine_report_write_from(request, request->dirs.count ? NULL : job->report.query);
    if (!err && request->format == TINE_FORMAT_JSON) {
        request->buffer->count -= strlen(end);
        job->printer.follows_value = true;
    }
    return err;
}

static tine_error *run(tine_view_job *job)
{
    const tine_view *view = job->request->view;
    tine_printer *printer = &job->printer;
    tine_result_warn(job->report.result, &job->heard.progress);
    tine_error *err = fill_report_request(job);
    if (err || (err = tine_viewer_select(job->viewer, &job->report_request.selection,
                                         &job->heard.progress, &job->order)))
        return err;
    job->report.query = job->order->query;
    if (tine_view_is_csv(job->request))
        return view->write(job);
    if (!view->is_report)
        tine_json_open(printer, '{');
    if ((err = view->write(job)))
        return err;
    tine_json_texts(printer, "notices", (const char *const *)job->notices.items,
                    job->notices.count);
    tine_json_end(printer);
    return NULL;
}

tine_error *tine_view_write(tine_viewer *viewer, const tine_view_request *request, tine_buffer *to)
{
    tine_view_job job = {
        .heard = tine_notice_list_over(&job.notices),
        .viewer = viewer,
        .request = request,
        .report_request = {.name = request->view->name,
                           .progress = &job.heard.progress,
                           .buffer = to},
        .report = {.request = &job.report_request, .result = tine_viewer_result(viewer)},
        .printer = {.job = &job.report},
    };
    size_t start = to->count;
    tine_error *err = run(&job);
    tine_printer_close(&job.printer);
    if (err)
        to->count = start;
    tine_report_request_release(&job.report_request);
    tine_text_list_release(&job.notices);
    tine_arena_release(&job.arena);
    return err;
}
