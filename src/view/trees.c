// What the views of trees share: their plans, and how branches and frames are written.
#include "base/suggest.h"
#include "base/text.h"
#include "report/grid.h"
#include "view/job.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

bool tine_hex_read(const char **text, uint64_t *out)
{
    size_t size = strspn(*text, "0123456789abcdef");
    if (!size || size > 2 * sizeof *out)
        return false;
    char digits[2 * sizeof *out + 1] = {0};
    *out = strtoull(memcpy(digits, *text, size), NULL, 16);
    *text += size;
    return true;
}

bool tine_branch_id_read(const char **text, uint32_t *depth, uint64_t *id)
{
    uint64_t level;
    if (!tine_hex_read(text, &level) || level > UINT32_MAX || **text != '-')
        return false;
    ++*text;
    *depth = (uint32_t)level;
    return tine_hex_read(text, id);
}

tine_error *tine_view_find_branch(tine_view_job *job, tine_breakdown *tree, const char *name,
                                  uint32_t *out)
{
    const char *text = tine_job_text(job, name), *at = text;
    uint32_t depth = 0;
    uint64_t id = 0;
    *out = 0;
    if (text && (!tine_branch_id_read(&at, &depth, &id) || *at))
        return tine_error_new(TINE_USAGE, "%s '%s' is not the id of a row", name, text);
    return depth ? tine_breakdown_find(tree, depth, id, out) : NULL;
}

tine_error *tine_view_function(tine_view_job *job, tine_path_id *out)
{
    const char *text = tine_job_text(job, "function"), *at = text;
    uint64_t id;
    if (!text || !tine_hex_read(&at, &id) || *at)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "this view needs a function's id"),
                                 "add function=ID, with the 'function' of a row");
    *out = tine_function_with_id(job->order, id);
    if (out->index)
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "no stack shows that function in these modes"),
        "choose it again, or change the call stack, inline and loop modes back");
}

tine_error *tine_view_metric(tine_view_job *job, const tine_result *result, tine_event_id *out)
{
    const char *wanted = tine_job_text(job, "metric");
    TINE_AUTO_VEC tine_choices titles = {0};
    TINE_EACH (event, &result->events) {
        TINE_PUSH(&titles, tine_grid_event_title(result, *event, &job->arena));
        if (wanted && strcasecmp(wanted, titles.items[titles.count - 1]) == 0) {
            *out = *event;
            return NULL;
        }
    }
    return wanted ? tine_suggest("metric", wanted, &titles) : NULL;
}

static tine_error *read_keys(const tine_view_job *job, tine_breakdown_plan *plan)
{
    tine_grouping given = {0};
    tine_error *err;
    TINE_EACH (list, &job->report_request.group_by)
        if ((err = tine_grouping_add(&given, *list)))
            return err;
    bool takes_code = plan->kind == TINE_BREAKDOWN_BOTTOM_UP;
    for (size_t i = 0; i < given.count; i++) {
        const tine_key *key = given.keys[i];
        if (key->level == TINE_KEY_CONTEXT || (key->level == TINE_KEY_CODE && takes_code))
            plan->grouping.keys[plan->grouping.count++] = key;
        else if (key->level == TINE_KEY_CODE && strcmp(key->name, "function") != 0)
            return tine_error_remedy(
                tine_error_new(TINE_USAGE, "this tree cannot be grouped by %s", key->name),
                "group by who ran or where, such as process, thread or cpu");
    }
    return takes_code ? tine_grouping_add(&plan->grouping, "function") : NULL;
}

tine_error *tine_view_plan(tine_view_job *job, const char *name, tine_stack_order *order,
                           tine_breakdown_plan *out)
{
    tine_breakdown_plan plan = {.grouping.splits_by_cpu = job->report_request.splits_by_cpu};
    tine_error *err;
    if (strcmp(name, "bottom-up") == 0) {
        plan.kind =
            tine_job_integer(job, "total") ? TINE_BREAKDOWN_TOTALS : TINE_BREAKDOWN_BOTTOM_UP;
    } else if (strcmp(name, "top-down") == 0) {
        plan.kind = TINE_BREAKDOWN_TOP_DOWN;
    } else {
        tine_path_id path = {0};
        if ((err = tine_view_function(job, &path)) && err->code != TINE_NOT_FOUND)
            return err;
        if (err) // The tree is then empty.
            tine_progress_notice(&job->heard.progress, "%s; %s", err->cause, err->remedy);
        tine_error_free(err);
        plan.kind = strcmp(name, "callers") == 0 ? TINE_BREAKDOWN_CALLERS : TINE_BREAKDOWN_CALLEES;
        plan.function = tine_query_leaf(order->query, path).function_index;
    }
    if ((err = read_keys(job, &plan)) ||
        (err = tine_view_metric(job, tine_query_result(order->query), &plan.lead)))
        return err;
    *out = plan;
    return NULL;
}

tine_error *tine_view_grid_tree(tine_view_job *job, const char *name, tine_kept_tree **out)
{
    tine_breakdown_plan plan;
    tine_error *err = tine_view_plan(job, name, job->order, &plan);
    if (err)
        return err;
    if (plan.kind != TINE_BREAKDOWN_CALLERS && plan.kind != TINE_BREAKDOWN_CALLEES)
        plan.grouping = tine_grid_split_time(&job->report, &plan.grouping);
    return tine_viewer_tree(job->viewer, &plan, out);
}

tine_error *tine_view_select_before(tine_view_job *job, tine_stack_order **out)
{
    tine_selection selection = job->report_request.selection;
    selection.allows_unknown_values = true;
    tine_result_warn(tine_viewer_result(job->request->before), &job->heard.progress);
    return tine_viewer_select(job->request->before, &selection, &job->heard.progress, out);
}

bool tine_branch_is_function(const tine_branch *branch)
{
    return branch->depth && (!branch->key || strcmp(branch->key->name, "function") == 0);
}

const char *tine_branch_name(tine_query *query, const tine_branch *branch, tine_buffer *scratch)
{
    const tine_key *key = branch->key;
    if (!branch->depth)
        return "Total";
    if (!key)
        return tine_query_leaf(query, branch->point.path).function->name;
    const char *text = tine_key_text(key, query, &branch->point, scratch);
    if (!key->leading || *text == '[')
        return text;
    TINE_AUTO_FREE char *line = tine_copy(text);
    const char *file = tine_key_text(tine_key_named(key->leading), query, &branch->point, scratch);
    TINE_AUTO_FREE char *both = tine_format("%s:%s", file, line);
    scratch->count = 0;
    tine_buffer_puts(scratch, both);
    return tine_buffer_string(scratch);
}

bool tine_text_holds(const char *text, const char *part)
{
    size_t size = strlen(part);
    for (int first = tolower((unsigned char)*part); *text; text++)
        if (tolower((unsigned char)*text) == first && strncasecmp(text, part, size) == 0)
            return true;
    return !size;
}

static void put_function(tine_view_job *job, tine_path_id path)
{
    static const char *const kinds[] = {[TINE_SITE_FUNCTION] = "function",
                                        [TINE_SITE_INLINED] = "inlined",
                                        [TINE_SITE_LOOP] = "loop",
                                        [TINE_SITE_MARKER] = "marker"};
    enum tine_site_kind kind = tine_query_leaf(job->order->query, path).kind;
    char id[17];
    snprintf(id, sizeof id, "%" PRIx64, tine_function_lasting_id(job->order, path));
    tine_json_pair(&job->printer, "kind", TINE_TEXT(kinds[kind]));
    tine_json_pair(&job->printer, "function",
                   kind == TINE_SITE_MARKER ? TINE_EMPTY : TINE_TEXT(id));
}

void tine_put_branch(tine_view_job *job, const tine_branch *branch)
{
    char id[32];
    snprintf(id, sizeof id, "%" PRIx32 "-%" PRIx64, branch->depth, branch->id);
    tine_json_pair(&job->printer, "id", TINE_TEXT(id));
    if (tine_branch_is_function(branch)) {
        put_function(job, branch->point.path);
    } else {
        tine_json_pair(&job->printer, "kind", TINE_TEXT("group"));
        tine_json_pair(&job->printer, "function", TINE_EMPTY);
    }
}

void tine_put_frames(tine_view_job *job, tine_path_id path)
{
    tine_printer *printer = &job->printer;
    tine_query *query = job->order->query;
    const tine_module *modules = job->report.result->trace->modules.items;
    tine_json_member(printer, "frames");
    tine_json_open(printer, '[');
    for (; path.index; path = tine_query_path(query, path).caller) {
        tine_site site = tine_query_leaf(query, path);
        const char *module = tine_module_name(&modules[site.function->module.index]);
        tine_json_open(printer, '{');
        tine_json_pair(printer, "name", TINE_TEXT(site.function->name));
        tine_json_pair(printer, "module",
                       site.kind == TINE_SITE_MARKER ? TINE_EMPTY : TINE_TEXT(module));
        tine_json_pair(printer, "file", *site.file ? TINE_TEXT(site.file) : TINE_EMPTY);
        tine_json_pair(printer, "line", site.line ? TINE_ID(site.line) : TINE_EMPTY);
        put_function(job, path);
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
}

void tine_put_filter(tine_view_job *job, const tine_key *key, const tine_point *point)
{
    TINE_AUTO_BUFFER scratch = {0};
    const char *value = tine_branch_name(
        job->order->query, &(tine_branch){.key = key, .depth = 1, .point = *point}, &scratch);
    TINE_AUTO_FREE char *filter = tine_format("%s=%s", key ? key->name : "callstack", value);
    for (char *at = filter; !key && (at = strchr(at, ';'));)
        *at = ':';
    tine_json_pair(&job->printer, "filter", TINE_TEXT(filter));
}

void tine_put_metric(tine_view_job *job, tine_event_id event)
{
    const tine_result *result = job->report.result;
    tine_json_pair(&job->printer, "metric",
                   TINE_TEXT(tine_grid_event_title(result, event, &job->arena)));
    tine_json_pair(&job->printer, "unit", tine_json_unit(tine_grid_weight(result, event, 0).kind));
}
