// Tables of the tasks, frames, waits and counters that a program marked.
#include "report/slices.h"

#include "profile/slices.h"
#include "profile/statistics.h"
#include "report/grid.h"

#define FRAMES TINE_TRACKS_OF(TINE_TRACK_FRAMES)
#define FINE TINE_COLUMN_FINE
#define SPARE TINE_COLUMN_EXPENDABLE

enum {
    TOP_ROWS = 5,
    MOST_BINS = 16,
    LONGEST_BAR = 30
};

static void add_columns(tine_sheet *sheet, const tine_column *columns)
{
    for (; columns->title; columns++)
        tine_sheet_column(sheet, columns->title, columns->flags);
}
#define COLUMNS(sheet, ...) add_columns(sheet, (const tine_column[]){__VA_ARGS__, {0}})

static const char *weight_title(const tine_result *result, const char *part, tine_sheet *sheet)
{
    return tine_arena_format(&sheet->arena, "%s%s",
                             tine_grid_event_title(result, result->main_event, &sheet->arena),
                             part);
}

static tine_field weight(const tine_result *result, uint64_t sum)
{
    return tine_grid_weight(result, result->main_event, sum);
}

static tine_field name(const tine_result *result, tine_string_id id)
{
    return TINE_TEXT(tine_slice_name(result->trace->tracks, id));
}

static tine_field domain(const tine_result *result, tine_string_id id)
{
    return id.index ? name(result, id) : TINE_EMPTY;
}

static tine_field total(const tine_slice_group *group)
{
    return group->lengths.count ? TINE_SECONDS(group->total) : TINE_UNMEASURED;
}

static tine_field mean(const tine_slice_group *group)
{
    return group->lengths.count ? TINE_SECONDS((double)group->total / (double)group->lengths.count)
                                : TINE_UNMEASURED;
}

static tine_field percentile(const tine_slice_group *group, unsigned percent)
{
    return group->lengths.count ? TINE_SECONDS(tine_slice_percentile(group, percent))
                                : TINE_UNMEASURED;
}

static unsigned unfinished_flags(const tine_slice_groups *groups)
{
    TINE_EACH (group, groups)
        if (group->unfinished)
            return 0;
    return TINE_COLUMN_UNMEASURED;
}

static unsigned domain_flags(const tine_slice_groups *groups)
{
    TINE_EACH (group, groups)
        if (group->domain.index)
            return SPARE;
    return TINE_COLUMN_UNMEASURED;
}

static void fill_tasks(const tine_report_job *job, size_t most, tine_sheet *sheet)
{
    const tine_result *result = job->result;
    TINE_AUTO_SLICE_GROUPS groups;
    tine_query_slice_groups(job->query, TINE_TRACKS_OF_TASKS, &groups);
    unsigned detail = most == SIZE_MAX ? SPARE : TINE_COLUMN_OPTIONAL;
    COLUMNS(sheet, {"Task Type", TINE_COLUMN_KEY}, {"Task Time", FINE}, {"Task Count", 0},
            {"Unfinished", unfinished_flags(&groups)}, {"Average Task Time", FINE},
            {weight_title(result, ":Total", sheet), 0},
            {weight_title(result, ":Self", sheet), detail}, {"Median", FINE | detail},
            {"99th Percentile", FINE | detail}, {"Longest", FINE | detail},
            {"Task Domain", domain_flags(&groups)});
    TINE_EACH (group, &groups)
        if (sheet->row_count < most)
            tine_sheet_row(
                sheet, (tine_field[]){name(result, group->name), total(group),
                                      TINE_INTEGER(group->count), TINE_INTEGER(group->unfinished),
                                      mean(group), weight(result, group->total_weight),
                                      weight(result, group->self_weight), percentile(group, 50),
                                      percentile(group, 99), percentile(group, 100),
                                      domain(result, group->domain)});
}

static void fill_domains(const tine_result *result, const tine_slice_groups *groups, size_t most,
                         tine_sheet *sheet)
{
    COLUMNS(sheet, {"Frame Domain", TINE_COLUMN_KEY}, {"Frame Time", FINE}, {"Frame Count", 0},
            {"Unfinished", unfinished_flags(groups)}, {"Median", FINE}, {"99th Percentile", FINE},
            {"Longest", FINE}, {weight_title(result, "", sheet), SPARE});
    TINE_EACH (group, groups)
        if (sheet->row_count < most)
            tine_sheet_row(
                sheet, (tine_field[]){name(result, group->domain), total(group),
                                      TINE_INTEGER(group->count), TINE_INTEGER(group->unfinished),
                                      percentile(group, 50), percentile(group, 99),
                                      percentile(group, 100), weight(result, group->total_weight)});
}

// 1, 2 or 5 times a power of ten.
static uint64_t choose_bin_width(uint64_t least, uint64_t most)
{
    static const unsigned factors[] = {1, 2, 5};
    for (uint64_t power = 1;; power *= 10)
        for (size_t i = 0; i < TINE_COUNT(factors); i++)
            if (most / (power * factors[i]) - least / (power * factors[i]) < MOST_BINS &&
                power * factors[i] >= most / 100)
                return power * factors[i];
}

static bool is_for_people(const tine_report_job *job)
{
    return job->request->format == TINE_FORMAT_TEXT || job->request->format == TINE_FORMAT_HTML;
}

static void add_histogram_columns(const tine_report_job *job, unsigned flags, tine_sheet *sheet)
{
    COLUMNS(sheet, {"Frame Domain", flags}, {"At Least", TINE_COLUMN_KEY | FINE},
            {"Under", TINE_COLUMN_KEY | FINE}, {"Frame Count", 0}, {"% of Frames", 0});
    if (is_for_people(job))
        tine_sheet_column(sheet, "", SPARE);
}

// The bins are even up to the 99th percentile, and one more holds whatever is longer.
static void add_histogram(const tine_result *result, const tine_slice_group *group,
                          tine_sheet *sheet)
{
    const uint64_t *lengths = group->lengths.items;
    size_t all = group->lengths.count;
    if (!all)
        return;
    uint64_t usual = tine_slice_percentile(group, 99), width = choose_bin_width(lengths[0], usual);
    TINE_AUTO_BUFFER bar = {0};
    uint64_t from = lengths[0] / width * width;
    for (size_t next = 0; next < all; from += width) {
        uint64_t until = from > usual ? (lengths[all - 1] / width + 1) * width : from + width;
        size_t count = 0;
        for (; next < all && lengths[next] < until; next++)
            count++;
        bar.count = 0;
        for (size_t left = (count * LONGEST_BAR + all - 1) / all; left; left--)
            tine_buffer_puts(&bar, "█");
        tine_sheet_row(sheet, (tine_field[]){name(result, group->domain), TINE_SECONDS(from),
                                             TINE_SECONDS(until), TINE_INTEGER(count),
                                             TINE_PERCENT(tine_percent(count, all)),
                                             TINE_TEXT(tine_buffer_string(&bar))});
    }
}

static void fill_waits(const tine_report_job *job, size_t most, tine_sheet *sheet)
{
    TINE_AUTO_SLICE_GROUPS groups;
    tine_query_slice_groups(job->query, TINE_TRACKS_OF(TINE_TRACK_WAITS), &groups);
    COLUMNS(sheet, {"User Sync Object", TINE_COLUMN_KEY}, {"Time to Acquire", FINE}, {"Count", 0},
            {"Longest", FINE});
    TINE_EACH (group, &groups)
        if (sheet->row_count < most)
            tine_sheet_row(sheet,
                           (tine_field[]){name(job->result, group->name), total(group),
                                          TINE_INTEGER(group->count), percentile(group, 100)});
}

static void fill_counters(const tine_report_job *job, size_t most, tine_sheet *sheet)
{
    TINE_AUTO_SLICE_GROUPS groups;
    tine_query_slice_groups(job->query, TINE_TRACKS_OF(TINE_TRACK_COUNTER), &groups);
    COLUMNS(sheet, {"Counter", TINE_COLUMN_KEY}, {"Changes", 0}, {"Least", 0}, {"Most", 0},
            {"Last", 0}, {"Domain", domain_flags(&groups)});
    TINE_EACH (group, &groups)
        if (sheet->row_count < most)
            tine_sheet_row(
                sheet,
                (tine_field[]){name(job->result, group->name), TINE_INTEGER(group->count),
                               TINE_NUMBER(group->least_value), TINE_NUMBER(group->most_value),
                               TINE_NUMBER(group->last_value), domain(job->result, group->domain)});
}

static void add_table(tine_outline *outline, const char *id, const char *title,
                      const tine_sheet *sheet)
{
    if (sheet->row_count)
        TINE_PUSH(outline, (tine_outline_item){0, id, title, .table = sheet});
}

void tine_summary_add_slices(tine_slices_summary *summary, const tine_report_job *job,
                             tine_outline *outline)
{
    if (!tine_trace_tracks(job->result->trace)->slices.count)
        return;
    size_t most = job->request->limit ? (size_t)job->request->limit : TOP_ROWS;
    fill_tasks(job, most, &summary->tasks);
    add_table(outline, "top_tasks", "Top Tasks", &summary->tasks);

    TINE_AUTO_SLICE_GROUPS domains;
    tine_query_slice_groups(job->query, FRAMES, &domains);
    fill_domains(job->result, &domains, most, &summary->frames);
    add_table(outline, "frame_domains", "Frames", &summary->frames);
    add_histogram_columns(job, domains.count > 1 ? 0 : TINE_COLUMN_UNMEASURED, &summary->histogram);
    if (domains.count)
        add_histogram(job->result, domains.items, &summary->histogram);
    add_table(outline, "frame_histogram", "Frame Duration Histogram", &summary->histogram);

    fill_waits(job, most, &summary->waits);
    add_table(outline, "top_user_sync_objects", "Top User Sync Objects", &summary->waits);
    fill_counters(job, most, &summary->counters);
    add_table(outline, "user_counters", "User Counters", &summary->counters);
}

void tine_slices_summary_release(tine_slices_summary *summary)
{
    tine_sheet *const sheets[] = {&summary->tasks, &summary->frames, &summary->histogram,
                                  &summary->waits, &summary->counters};
    for (size_t i = 0; i < TINE_COUNT(sheets); i++)
        tine_sheet_release(sheets[i]);
}

static tine_error *explain_none(const tine_report_job *job, const char *things)
{
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "%s has no %s", job->result->dir, things),
        "mark them with <tine.h>; for a program that uses ITT, collect with -knob "
        "enable-user-tasks=true");
}

static tine_error *write_tasks(const tine_report_job *job)
{
    if (!job->result->task_places.has_tasks)
        return explain_none(job, "tasks");
    TINE_AUTO_SHEET sheet = {0};
    fill_tasks(job, SIZE_MAX, &sheet);
    tine_report_explain_empty(job, sheet.row_count);
    return tine_sheet_write(&sheet, job);
}

static tine_error *write_histogram(const tine_report_job *job)
{
    if (!job->result->task_places.has_frames)
        return explain_none(job, "frames");
    TINE_AUTO_SHEET sheet = {0};
    TINE_AUTO_SLICE_GROUPS domains;
    tine_query_slice_groups(job->query, FRAMES, &domains);
    add_histogram_columns(job, TINE_COLUMN_KEY, &sheet);
    TINE_EACH (group, &domains)
        add_histogram(job->result, group, &sheet);
    tine_report_explain_empty(job, sheet.row_count);
    return tine_sheet_write(&sheet, job);
}

typedef struct {
    const tine_result *result;
    tine_slice_list frames;
    const uint64_t *weights;
} frame_listing;

static int slowest_first(const void *left, const void *right)
{
    const tine_slice *a = *(const tine_slice *const *)left, *b = *(const tine_slice *const *)right;
    if (a->is_unfinished != b->is_unfinished)
        return TINE_ORDER(a->is_unfinished, b->is_unfinished);
    uint64_t of_a = a->end - a->start, of_b = b->end - b->start;
    return of_a != of_b ? TINE_ORDER(of_b, of_a) : TINE_ORDER(a, b);
}

static tine_field get_frame(const tine_sheet *sheet, size_t row, size_t column,
                            tine_buffer *scratch)
{
    (void)scratch;
    const frame_listing *l = sheet->source;
    const tine_trace *trace = l->result->trace;
    const tine_tracks *tracks = trace->tracks;
    const tine_slice *frame = l->frames.items[row];
    const tine_field fields[] = {
        name(l->result, frame->domain),
        TINE_ID(tine_slice_number(tracks, frame)),
        frame->is_unfinished ? TINE_UNMEASURED : TINE_SECONDS(frame->end - frame->start),
        TINE_SECONDS(frame->start),
        weight(l->result, l->weights[frame - tracks->slices.items]),
        TINE_ID(trace->processes.items[tracks->list.items[frame->track].process.index].pid),
    };
    return fields[column];
}

static tine_error *write_frames(const tine_report_job *job)
{
    if (!job->result->task_places.has_frames)
        return explain_none(job, "frames");
    TINE_AUTO_FREE uint64_t *weights = tine_query_frame_weights(job->query);
    frame_listing l = {job->result, .weights = weights};
    tine_query_slices(job->query, FRAMES, &l.frames);
    TINE_SORT(&l.frames, slowest_first);
    TINE_AUTO_SHEET sheet = {.row_count = l.frames.count, .get = get_frame, .source = &l};
    COLUMNS(&sheet, {"Frame Domain", TINE_COLUMN_KEY}, {"Frame", TINE_COLUMN_KEY},
            {"Frame Time", FINE}, {"Begin", 0}, {weight_title(job->result, "", &sheet), 0},
            {"PID", SPARE});
    tine_report_explain_empty(job, sheet.row_count);
    tine_error *err = tine_sheet_write(&sheet, job);
    TINE_RELEASE(&l.frames);
    return err;
}

#define ABILITIES \
    (TINE_REPORT_COLUMNS | TINE_REPORT_SORTS | TINE_REPORT_LIMITS | TINE_REPORT_FILTERS)

const tine_report tine_report_tasks = {
    .name = "tasks",
    .summary = "the tasks that the program marked: how many, how long, and their CPU time",
    .abilities = ABILITIES,
    .write = write_tasks,
};

const tine_report tine_report_frames = {
    .name = "frames",
    .summary = "each frame that the program marked, slowest first",
    .abilities = ABILITIES,
    .write = write_frames,
};

const tine_report tine_report_frame_histogram = {
    .name = "frame-histogram",
    .summary = "how many frames took how long, in each domain",
    .abilities = ABILITIES,
    .write = write_histogram,
};
