// The views that are reports of the command line.
#include "profile/quality.h"
#include "trace/result_dir.h"
#include "view/job.h"
#include "view/parameters.h"

enum {
    CONTEXT_LINES = 12
};

static tine_error *write_summary(tine_view_job *job)
{
    job->report_request.lists_outline = true;
    job->report_request.kept_findings = tine_viewer_findings(job->viewer);
    return tine_view_report(job, "summary");
}

static tine_error *write_symbols(tine_view_job *job)
{
    return tine_view_report(job, "symbols");
}

static tine_error *write_report(tine_view_job *job)
{
    job->report_request.function = tine_job_text(job, "function");
    return tine_view_report(job, job->request->report);
}

static tine_error *write_comparison(tine_view_job *job)
{
    if (!job->request->before)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "a comparison needs two results"),
                                 "add before=NAME");
    tine_stack_order *before = NULL;
    tine_event_id metric = {0};
    tine_error *err;
    if ((err = tine_view_select_before(job, &before)) ||
        (err = tine_view_metric(job, job->report.result, &metric)))
        return err;
    tine_query **queries = tine_arena_alloc(&job->arena, 2, sizeof(tine_query *));
    queries[0] = before->query;
    queries[1] = job->report.query;
    job->report_request.compared = queries;
    if (metric.index && metric.index != job->report.result->main_event.index)
        job->report_request.compared_event =
            job->report.result->trace->events.items[metric.index].name;
    TINE_PUSH(&job->report_request.dirs, tine_viewer_result(job->request->before)->dir);
    TINE_PUSH(&job->report_request.dirs, job->report.result->dir);
    return tine_view_report(job, "hotspots");
}

static bool is_selected(tine_view_job *job, tine_site site)
{
    tine_breakdown_plan plan = {TINE_BREAKDOWN_CALLERS, .function = site.function_index};
    tine_kept_tree *kept = NULL;
    TINE_AUTO(tine_error) err = tine_viewer_tree(job->viewer, &plan, &kept);
    if (!err)
        err = tine_breakdown_split(kept->breakdown, &(tine_branch_list){&(uint32_t){0}, 1, 1});
    return err || kept->breakdown->branches.items->child_count;
}

static void put_function(tine_view_job *job, const tine_function *function)
{
    tine_printer *printer = &job->printer;
    const tine_module *module = &job->report.result->trace->modules.items[function->module.index];
    tine_json_member(printer, "function");
    tine_json_open(printer, '{');
    tine_json_pair(printer, "name", TINE_TEXT(function->name));
    tine_json_pair(printer, "full_name", TINE_TEXT(function->full_name));
    tine_json_pair(printer, "module", TINE_TEXT(tine_module_name(module)));
    tine_json_pair(printer, "file", *function->file ? TINE_TEXT(function->file) : TINE_EMPTY);
    tine_json_close(printer, '}');
}

// Code that cannot be shown is an ordinary state of a page, and no failure of its request.
static void put_no_rows(tine_view_job *job, const char *cause, const char *remedy)
{
    tine_printer *printer = &job->printer;
    tine_json_open(printer, '{');
    tine_json_texts(printer, "columns", NULL, 0);
    tine_json_texts(printer, "rows", NULL, 0);
    tine_json_member(printer, "unavailable");
    tine_json_open(printer, '{');
    tine_json_pair(printer, "cause", TINE_TEXT(cause));
    tine_json_pair(printer, "remedy", remedy ? TINE_TEXT(remedy) : TINE_EMPTY);
    tine_json_close(printer, '}');
}

// The report's own remedies name options of the command line.
static void explain(tine_view_job *job, tine_site site, const tine_error *err)
{
    const tine_module *module =
        &job->report.result->trace->modules.items[site.function->module.index];
    const char *remedy = NULL;
    if (!is_selected(job, site)) {
        put_no_rows(
            job, tine_arena_format(&job->arena, "no selected sample is in %s", site.function->name),
            "widen the filters or the range of time");
        return;
    }
    if (module->kind == TINE_MODULE_DYNAMIC || tine_text_starts_with(err->cause, "cannot load"))
        remedy = err->remedy;
    else if (module->kind != TINE_MODULE_NAMED && !job->report_request.group_by.count)
        remedy = "the symbols page says why, and how to get them";
    else if (module->kind == TINE_MODULE_FILE)
        remedy = "on the symbols page, add a folder that holds the build that was profiled";
    put_no_rows(job, err->cause, remedy);
}

static tine_error *write_code(tine_view_job *job)
{
    tine_report_request *request = &job->report_request;
    const tine_result *result = job->report.result;
    tine_path_id path = {0};
    TINE_AUTO(tine_error) err = tine_view_function(job, &path);
    bool is_json = request->format == TINE_FORMAT_JSON;
    if (err && (!is_json || err->code != TINE_NOT_FOUND))
        return TINE_TAKE(err);
    if (err) {
        put_no_rows(job, err->cause, err->remedy);
        tine_json_pair(&job->printer, "function", TINE_EMPTY);
        return NULL;
    }
    tine_site site = tine_query_leaf(job->report.query, path);
    const tine_function *function =
        site.kind == TINE_SITE_LOOP ? tine_result_function_at(result, site.frame) : site.function;
    request->chosen_function = function;
    request->context_lines = CONTEXT_LINES;
    request->source_object = tine_arena_format(&job->arena, "function=%s", function->full_name);
    request->uses_att_syntax = tine_job_integer(job, "asm-syntax");
    request->confines_sources = !tine_result_dir_is_local(result->dir);
    TINE_EACH (dir, &job->request->search.binaries)
        TINE_PUSH(&request->search_dirs, *dir);
    TINE_EACH (dir, &job->request->search.sources)
        TINE_PUSH(&request->source_search_dirs, *dir);
    err = tine_view_report(job, "hotspots");
    if (!is_json || (err && err->code != TINE_NOT_FOUND && err->code != TINE_UNSUPPORTED))
        return TINE_TAKE(err);
    if (err)
        explain(job, site, err);
    put_function(job, function);
    return NULL;
}

static tine_error *write_assembly(tine_view_job *job)
{
    TINE_PUSH(&job->report_request.group_by, "basic-block,address");
    return write_code(job);
}

static const tine_parameter limit[] = {TINE_TAKES_INTEGER("limit", 0, 0), {0}};
static const tine_parameter format[] = {TINE_TAKES_FORMAT, {0}};
static const tine_parameter table[] = {TINE_TAKES_TABLE, {0}};
static const tine_parameter any[] = {
    TINE_TAKES_TEXT("column"), TINE_TAKES_FLAG("per-cpu"), TINE_TAKES_TEXT("function"), {0}};
static const tine_parameter before[] = {
    TINE_TAKES_TEXT("before"), TINE_TAKES_TEXT("metric"), TINE_TAKES_FLAG("per-cpu"), {0}};
static const tine_parameter function[] = {TINE_TAKES_TEXT("function"), {0}};
static const tine_parameter syntax[] = {TINE_TAKES_CHOICE("asm-syntax", "intel", "att"), {0}};

// clang-format off
#define REPORT(writer) .is_report = true, .write = (writer)
const tine_view tine_view_summary = {"summary", {limit}, true, REPORT(write_summary)};
const tine_view tine_view_symbols = {"symbols", {format}, REPORT(write_symbols)};
const tine_view tine_view_reports = {"reports/", {table, limit, any}, true, REPORT(write_report)};
const tine_view tine_view_comparison = {"comparison", {table, limit, before}, true, REPORT(write_comparison)};
const tine_view tine_view_source = {"source", {function, format}, true, REPORT(write_code)};
const tine_view tine_view_assembly = {"assembly", {function, format, syntax}, true, REPORT(write_assembly)};
// clang-format on
