#include "report/source/view.h"

#include "report/source/subject.h"

#include <strings.h>

enum view_key {
    BY_LINE,
    BY_BLOCK,
    BY_ADDRESS,
    BY_FILE, // These two change nothing.
    BY_FUNCTION,
    VIEW_KEYS
};

static tine_error *read_key(const char *word, size_t size, bool *is_given)
{
    static const char *const names[VIEW_KEYS] = {"source-line", "basic-block", "address",
                                                 "source-file", "function"};
    for (size_t key = 0; key < VIEW_KEYS; key++) {
        if (strlen(names[key]) == size && strncasecmp(word, names[key], size) == 0) {
            is_given[key] = true;
            return NULL;
        }
    }
    return tine_error_remedy(
        tine_error_new(TINE_USAGE, "-source-object cannot group by '%.*s'", (int)size, word),
        "group by source-line, basic-block, address or basic-block,address; to see one thread or "
        "process, add -filter");
}

static tine_error *read_keys(const tine_report_request *request, bool *is_given)
{
    tine_error *err = NULL;
    TINE_EACH (list, &request->group_by) {
        for (const char *word = *list; !err && *(word += strspn(word, ", "));) {
            size_t size = strcspn(word, ", ");
            err = read_key(word, size, is_given);
            word += size;
        }
    }
    if (!err && request->cumulative_threshold > 0)
        err = tine_error_remedy(
            tine_error_new(TINE_USAGE,
                           "-source-object does not take -cumulative-threshold-percent"),
            "choose samples with -filter, and rows with -sort-desc and -limit");
    return err;
}

static tine_error *write_view(const tine_report_job *job, const char *name, const bool *is_given)
{
    TINE_AUTO_SUBJECT subject = {0};
    tine_error *err = tine_subject_find(job, name, &subject);
    if (err)
        return err;
    if (is_given[BY_BLOCK] || is_given[BY_ADDRESS])
        return tine_write_assembly(&subject, is_given[BY_BLOCK], is_given[BY_ADDRESS]);
    return tine_write_source(&subject);
}

tine_error *tine_source_view_write(const tine_report_job *job)
{
    static const char prefix[] = "function=";
    const tine_report_request *request = job->request;
    const char *object = request->source_object;
    if (strncasecmp(object, prefix, strlen(prefix)) != 0 || !object[strlen(prefix)])
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "-source-object '%s' names no function", object),
            "write -source-object function=NAME, with a name from: tine report hotspots");
    bool is_given[VIEW_KEYS] = {0};
    tine_error *err = read_keys(request, is_given);
    if (err)
        return err;

    // A view shows loops as the lines and instructions that they are.
    TINE_AUTO(tine_query) plain = NULL;
    tine_report_job view = *job;
    if (request->selection.loop_mode != TINE_LOOP_FUNCTION_ONLY) {
        tine_selection selection = request->selection;
        selection.loop_mode = TINE_LOOP_FUNCTION_ONLY;
        if ((err = tine_query_open(job->result, &selection, NULL, &plain)))
            return err;
        view.query = plain;
    }
    return write_view(&view, object + strlen(prefix), is_given);
}
