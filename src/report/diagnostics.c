#include "report/diagnostics.h"

#include "profile/statistics.h"
#include "profile/symbols_files.h"
#include "report/format/formats.h"
#include "report/grid.h"

#include <inttypes.h>

enum {
    LEAST_PERCENT = 1 // Of a line that is shown by default.
};

// How well a frame would serve to open in an editor.
enum merit {
    NO_LINE, // Or a line of the system's.
    ELSEWHERE,
    HERE
};

typedef struct {
    tine_site site;
    uint64_t weight;
    uint64_t lent; // The part of that spent in the code that it calls or inlines.
    uint64_t heaviest_loan;
    const char *lender;
} hot_line;

typedef struct {
    const tine_report_job *job;
    tine_result_files *files;
    TINE_VEC(tine_source) sources;
    tine_map source_numbers, line_numbers;
    TINE_VEC(hot_line) lines;
    uint64_t whole;
} survey;

static void survey_release(survey *s)
{
    tine_result_files_free(s->files);
    TINE_RELEASE(&s->sources);
    tine_map_release(&s->source_numbers);
    tine_map_release(&s->line_numbers);
    TINE_RELEASE(&s->lines);
}

static bool is_toolchain_file(const char *file)
{
    static const char *const parts[] = {"/usr/include/", "/usr/lib/",    "/rustc/",
                                        "/include/c++/", "Windows Kits", "Microsoft Visual Studio"};
    for (size_t i = 0; i < TINE_COUNT(parts); i++)
        if (strstr(file, parts[i]))
            return true;
    return false;
}

static tine_source source_of(survey *s, tine_site site)
{
    uint32_t number = tine_map_intern(&s->source_numbers, (uintptr_t)site.file, 0,
                                      (uint32_t)s->sources.count + 1);
    if (number > s->sources.count)
        TINE_PUSH(&s->sources,
                  tine_result_files_source(s->files, site.function->module, site.file));
    return s->sources.items[number - 1];
}

static enum merit merit_of(survey *s, tine_site site)
{
    const tine_module *module = &s->job->result->trace->modules.items[site.function->module.index];
    if (!site.line || !*site.file || tine_module_is_system(module) || is_toolchain_file(site.file))
        return NO_LINE;
    return source_of(s, site).path ? HERE : ELSEWHERE;
}

typedef struct {
    tine_path_id path; // Ends with the innermost frame of most merit; 0 if none has any.
    enum merit merit;
} owner;

static owner *find_owners(survey *s)
{
    tine_query *query = s->job->query;
    size_t count = tine_query_path_count(query);
    owner *owners = tine_alloc(count, sizeof *owners);
    for (tine_path_id id = {1}; id.index < count; id.index++) {
        owner above = owners[tine_query_path(query, id).caller.index];
        enum merit merit = merit_of(s, tine_query_leaf(query, id));
        owners[id.index] = merit && merit >= above.merit ? (owner){id, merit} : above;
    }
    return owners;
}

static void charge(survey *s, tine_path_id own, const tine_bucket *bucket)
{
    tine_site site = tine_query_leaf(s->job->query, own);
    uint32_t number = tine_map_intern(&s->line_numbers, (uintptr_t)site.file, site.line,
                                      (uint32_t)s->lines.count + 1);
    if (number > s->lines.count)
        TINE_PUSH(&s->lines, (hot_line){.site = site});
    hot_line *line = &s->lines.items[number - 1];
    line->weight += bucket->sum.weight;
    if (own.index == bucket->point.path.index)
        return;
    line->lent += bucket->sum.weight;
    if (bucket->sum.weight > line->heaviest_loan) {
        line->heaviest_loan = bucket->sum.weight;
        line->lender = tine_query_leaf(s->job->query, bucket->point.path).function->name;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const hot_line *a = left, *b = right;
    int order = a->weight != b->weight ? TINE_ORDER(b->weight, a->weight)
                                       : strcmp(a->site.file, b->site.file);
    return order ? order : TINE_ORDER(a->site.line, b->site.line);
}

static void find_lines(survey *s)
{
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_query_sum(s->job->query, 0, &buckets);
    TINE_AUTO_FREE owner *owners = find_owners(s);
    TINE_EACH (bucket, &buckets) {
        if (bucket->point.event.index != s->job->result->main_event.index)
            continue;
        s->whole += bucket->sum.weight;
        if (owners[bucket->point.path.index].merit)
            charge(s, owners[bucket->point.path.index].path, bucket);
    }
    TINE_SORT(&s->lines, heaviest_first);
}

static size_t count_shown(const survey *s)
{
    const tine_report_request *request = s->job->request;
    bool is_chosen = request->limit || request->cumulative_threshold > 0;
    size_t count = 0;
    for (uint64_t covered = 0; count < s->lines.count; covered += s->lines.items[count++].weight)
        if ((request->limit && count == request->limit) ||
            tine_threshold_is_reached(request, covered, s->whole) ||
            (!is_chosen && count &&
             tine_percent(s->lines.items[count].weight, s->whole) < LEAST_PERCENT))
            break;
    return count;
}

static void put_line(survey *s, const hot_line *line, const char *measure, tine_buffer *to)
{
    const tine_result *result = s->job->result;
    const char *path = source_of(s, line->site).path;
    tine_text_escape(to, path ? path : line->site.file);
    if (s->job->request->diagnostics == TINE_DIAGNOSTICS_MSVC)
        tine_buffer_printf(to, "(%" PRIu32 "): warning TINE1: ", line->site.line);
    else
        tine_buffer_printf(to, ":%" PRIu32 ":1: warning: ", line->site.line);
    tine_buffer_printf(to, "%.1f%% of ", tine_percent(line->weight, s->whole));
    tine_text_escape(to, measure);
    tine_buffer_puts(to, " (");
    tine_field_for_people(to, tine_grid_weight(result, result->main_event, line->weight), 0);
    tine_buffer_puts(to, ") in ");
    tine_text_escape(to, line->site.function->name);
    if (!line->lent)
        return;
    tine_buffer_puts(to, ", with ");
    tine_field_for_people(to, tine_grid_weight(result, result->main_event, line->lent), 0);
    tine_buffer_puts(to, " in library code such as ");
    tine_text_escape(to, line->lender);
}

static void explain(survey *s, size_t shown)
{
    tine_progress *progress = s->job->request->progress;
    uint64_t placed = 0;
    const char *doubtful = NULL;
    for (size_t i = 0; i < s->lines.count; i++) {
        placed += s->lines.items[i].weight;
        if (!doubtful && i < shown &&
            source_of(s, s->lines.items[i].site).state != TINE_SOURCE_CURRENT)
            doubtful = s->lines.items[i].site.file;
    }
    tine_report_explain_empty(s->job, s->whole != 0);
    if (s->whole && tine_percent(placed, s->whole) < 90)
        tine_progress_notice(progress,
                             "%.1f%% of the samples' weight has no line of the program's; to see "
                             "why, run: tine report symbols",
                             100 - tine_percent(placed, s->whole));
    if (doubtful)
        tine_progress_notice(progress,
                             "the source file %s is missing, or may have changed since the build; "
                             "add -source-search-dir with a folder that holds what was compiled",
                             doubtful);
}

tine_error *tine_diagnostics_check(const tine_report_request *request)
{
    if (strcmp(request->name, "hotspots") != 0)
        return tine_error_remedy(tine_error_new(TINE_USAGE,
                                                "the %s report does not take -format msvc or gcc",
                                                request->name),
                                 "use: tine report hotspots");
    if (!request->group_by.count && !request->splits_by_cpu && !request->columns.count &&
        !request->sorts.count && !request->show_as && !request->source_object &&
        request->dirs.count <= 1)
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_USAGE, "the formats msvc and gcc list the hottest lines of one result, "
                                   "and have no groups, columns or sorts"),
        "choose the lines with -filter, -time-filter, -limit or -cumulative-threshold-percent");
}

tine_error *tine_diagnostics_write(const tine_report_job *job)
{
    const tine_result *result = job->result;
    TINE_AUTO_VEC __typeof__((tine_finalize_options){0}.source_search_dirs) dirs = {0};
    TINE_EACH (dir, &job->request->source_search_dirs)
        TINE_PUSH(&dirs, *dir);
    __attribute__((cleanup(survey_release))) survey s = {
        job, .files = tine_result_files_new(result->dir, result->trace, result->symbols,
                                            &(tine_finalize_options){.source_search_dirs = dirs})};
    find_lines(&s);
    size_t shown = count_shown(&s);
    explain(&s, shown);

    TINE_AUTO_ARENA arena = {0};
    const char *measure = tine_grid_event_title(result, result->main_event, &arena);
    tine_printer printer = {0};
    tine_error *err = tine_printer_open(job, &printer);
    if (err)
        return err;
    for (size_t i = 0; i < shown; i++) {
        put_line(&s, &s.lines.items[i], measure, &printer.text);
        tine_printer_end_line(&printer);
    }
    tine_printer_close(&printer);
    return NULL;
}
