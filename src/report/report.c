// Checks a request against its report, opens the result, and runs the report.
#include "analysis/findings.h"
#include "base/suggest.h"
#include "report/diagnostics.h"
#include "report/sheet.h"

#include <strings.h>

void tine_report_request_release(tine_report_request *request)
{
    TINE_RELEASE(&request->dirs);
    TINE_RELEASE(&request->selection.filters);
    TINE_RELEASE(&request->group_by);
    TINE_RELEASE(&request->columns);
    TINE_RELEASE(&request->sorts);
    TINE_RELEASE(&request->search_dirs);
    TINE_RELEASE(&request->source_search_dirs);
}

tine_error *tine_report_find(const char *name, const tine_report **out)
{
    TINE_AUTO_VEC tine_choices names = {0};
    const char *wanted = strcasecmp(name, "bottom-up") == 0 ? "callstacks" : name;
    for (const tine_report *const *report = tine_reports; *report; report++) {
        if (strcasecmp((*report)->name, wanted) == 0) {
            *out = *report;
            return NULL;
        }
        TINE_PUSH(&names, (*report)->name);
    }
    return tine_suggest("report", name, &names);
}

tine_error *tine_report_output(const tine_report_job *job, FILE **out)
{
    if (!job->to && !job->request->buffer)
        return job->request->open_output(job->request->output_context, out);
    *out = job->to;
    return NULL;
}

void tine_report_explain_empty(const tine_report_job *job, size_t rows)
{
    const tine_report_request *request = job->request;
    TINE_AUTO_FINDINGS findings = {0};
    tine_findings_of_no_samples(job->result, &findings);
    TINE_EACH (finding, &findings.list)
        tine_progress_notice(request->progress, "%s %s%s%s", finding->text, finding->remedy,
                             *finding->command ? " " : "", finding->command);
    if (rows || findings.list.count)
        return;
    bool has_function = false;
    TINE_EACH (filter, &request->selection.filters)
        has_function |= strncasecmp(*filter, "function=", strlen("function=")) == 0;
    tine_progress_notice(request->progress, "no sample passes the filters%s",
                         has_function ? "; function=NAME keeps only the time in that function "
                                        "itself, and callstack=NAME adds what it calls"
                                      : "; widen them, or leave them out");
}

static tine_error *refuse(const tine_report *report, const char *option, unsigned ability)
{
    TINE_AUTO_BUFFER able = {0};
    for (const tine_report *const *other = tine_reports; *other; other++)
        if ((*other)->abilities & ability)
            tine_buffer_printf(&able, "%s%s", able.count ? ", " : "", (*other)->name);
    tine_error *err =
        tine_error_new(TINE_USAGE, "the %s report does not take %s", report->name, option);
    return tine_error_remedy(err, "leave that out%s%s",
                             able.count ? ", or use a report that does: " : "",
                             tine_buffer_string(&able));
}

static tine_error *check_abilities(const tine_report *report, const tine_report_request *request)
{
    const tine_selection *selection = &request->selection;
    const struct {
        bool is_given;
        unsigned ability;
        const char *option;
    } parts[] = {
        {request->dirs.count > 1, TINE_REPORT_COMPARES, "a second result"},
        {request->group_by.count, TINE_REPORT_GROUPS, "-group-by"},
        {request->splits_by_cpu, TINE_REPORT_GROUPS | TINE_REPORT_SPLITS, "-per-cpu"},
        {request->columns.count, TINE_REPORT_COLUMNS, "-column"},
        {request->sorts.count, TINE_REPORT_SORTS, "-sort-asc or -sort-desc"},
        {request->limit, TINE_REPORT_LIMITS, "-limit"},
        {request->cumulative_threshold > 0, TINE_REPORT_THRESHOLD, "-cumulative-threshold-percent"},
        {request->show_as, TINE_REPORT_SHOWS_AS, "-show-as"},
        {selection->filters.count, TINE_REPORT_FILTERS, "-filter"},
        {selection->begin || selection->end, TINE_REPORT_FILTERS, "-time-filter"},
        {request->function, TINE_REPORT_FUNCTION, "-function"},
        {request->source_object, TINE_REPORT_SOURCE, "-source-object"},
    };
    for (size_t i = 0; i < TINE_COUNT(parts); i++)
        if (parts[i].is_given && !(report->abilities & parts[i].ability))
            return refuse(report, parts[i].option, parts[i].ability);
    return NULL;
}

static bool asks_for_keys(const tine_report_request *request)
{
    TINE_EACH (list, &request->group_by)
        if (strcmp(*list, "?") == 0)
            return true;
    TINE_EACH (filter, &request->selection.filters)
        if (strcmp(*filter, "?") == 0)
            return true;
    return false;
}

static tine_error *list_keys(const tine_report_request *request, FILE *to)
{
    TINE_AUTO_SHEET sheet = {0};
    tine_sheet_column(&sheet, "Key", TINE_COLUMN_KEY);
    tine_sheet_column(&sheet, "Column", 0);
    for (const tine_key *key = tine_keys; key->name; key++)
        tine_sheet_row(&sheet, (tine_field[]){TINE_TEXT(key->name), TINE_TEXT(key->title)});
    tine_report_request plain = *request;
    plain.columns.count = plain.sorts.count = plain.limit = 0;
    return tine_sheet_write(&sheet, &(tine_report_job){.request = &plain, .to = to});
}

// The key of a filter "KEY=?", for the caller to free; or NULL.
static char *key_in_question(const tine_report_request *request)
{
    TINE_EACH (filter, &request->selection.filters) {
        const char *equals = strchr(*filter, '=');
        if (equals && strcmp(equals, "=?") == 0)
            return tine_copy_bytes(*filter, (size_t)(equals - *filter));
    }
    return NULL;
}

// Without an `open` query, it opens the request's results.
static tine_error *run(const tine_report_request *request, tine_query *open, FILE *to)
{
    const tine_report *report = NULL;
    tine_report_job job = {
        .request = request, .grouping.splits_by_cpu = request->splits_by_cpu, .to = to};
    tine_error *err = tine_report_find(request->name, &report);
    if (!report || (err = check_abilities(report, request)))
        return err;
    TINE_EACH (list, &request->group_by) {
        // A source view has keys of its own.
        if (request->source_object || !(err = tine_grouping_add(&job.grouping, *list)))
            continue;
        if (strstr(err->cause, "'basic-block'"))
            tine_error_remedy(err, "blocks are shown for one function at a time: "
                                   "tine report hotspots -source-object function=NAME");
        return err;
    }
    if (request->dirs.count > 2)
        return tine_error_remedy(tine_error_new(TINE_USAGE,
                                                "a report compares two results, not %zu",
                                                request->dirs.count),
                                 "for several runs a side, use: tine compare A1,A2 B1,B2");
    if (request->diagnostics && (err = tine_diagnostics_check(request)))
        return err;
    job.query = open;
    job.result = open ? tine_query_result(open) : NULL;
    if (open || request->dirs.count > 1)
        return report->write(&job);

    TINE_AUTO(tine_result) result = NULL;
    TINE_AUTO(tine_query) query = NULL;
    if ((err = tine_result_open(request->dirs.items[0], &result)))
        return err;
    tine_result_warn(result, request->progress);
    if (request->search_dirs.count && !request->source_object)
        tine_progress_notice(request->progress,
                             "a report shows the names that the result holds; to look in "
                             "-search-dir for more, give it to tine finalize");
    if ((err = tine_query_open(result, &request->selection, request->progress, &query)))
        return err;
    job.result = result;
    job.query = query;
    return request->diagnostics ? tine_diagnostics_write(&job) : report->write(&job);
}

tine_error *tine_report_write(const tine_report_request *request, FILE *to)
{
    if (asks_for_keys(request))
        return list_keys(request, to);
    TINE_AUTO_FREE char *key = key_in_question(request);
    if (!key)
        return run(request, NULL, to);

    // The values that a filter can take are the rows of that grouping.
    const char *list = key;
    tine_report_request values = *request;
    values.name = "hotspots";
    values.group_by.items = &list;
    values.group_by.count = 1;
    values.selection.filters.count = values.columns.count = values.sorts.count = 0;
    return run(&values, NULL, to);
}

tine_error *tine_report_write_from(const tine_report_request *request, tine_query *query)
{
    return run(request, query, NULL);
}
