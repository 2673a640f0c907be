// Each thread or CPU over time: drawn for people, and as a row for each bin for programs.
#include "profile/timeline.h"
#include "base/text.h"
#include "report/grid.h"
#include "report/slices.h"

#include <math.h>

enum {
    USUAL_BINS = 100,
    USUAL_WIDTH = 120,
    FEWEST_DRAWN = 16,
    BESIDE_DRAWING = 16, // The column of time, the gaps and the frame.
    USUAL_LANES = 40,
};

// The lanes of one key.
typedef struct {
    const tine_key *key;
    tine_lanes lanes;
    tine_bins timeline;
} panel;

static void panel_release(panel *p)
{
    tine_lanes_release(&p->lanes);
    tine_bins_release(&p->timeline);
}
#define AUTO_PANEL __attribute__((cleanup(panel_release))) panel

static void choose_lanes(const tine_report_job *job, uint64_t limit, panel *p)
{
    size_t all = tine_query_lanes(job->query, p->key, (size_t)limit, &p->lanes);
    if (all > p->lanes.points.count && !job->request->limit)
        tine_progress_notice(job->request->progress,
                             "these are the busiest %zu of %zu lanes by %s; -limit shows more",
                             p->lanes.points.count, all, p->key->name);
}

static tine_error *fill_bins(const tine_report_job *job, size_t bin_count, panel *p)
{
    const tine_selection *selection = &job->request->selection;
    uint64_t elapsed = job->result->trace->totals.elapsed;
    return tine_query_bins(job->query,
                           &(tine_bins_request){
                               .begin = selection->begin,
                               .end = selection->end < elapsed ? selection->end : 0,
                               .bin_count = bin_count,
                               .by_cpu = p->lanes.by_cpu,
                               .lane_of = p->lanes.lane_of,
                               .lane_count = p->lanes.points.count,
                           },
                           &p->timeline);
}

static const char *lane_name(const tine_report_job *job, const panel *p, size_t lane,
                             tine_buffer *scratch)
{
    return tine_key_text(p->key, job->query, &p->lanes.points.items[lane - 1], scratch);
}

static uint64_t bin_edge(const tine_bins *timeline, size_t bin)
{
    return TINE_MIN(timeline->begin + bin * timeline->bin_width, timeline->end);
}

// Rows.

typedef struct {
    const tine_report_job *job;
    const panel *panel;
    TINE_VEC(uint32_t) bins; // Those with anything in them, counted through all the lanes.
} listing;

enum {
    KEY,
    BEGIN,
    END,
    WEIGHT,
    FIRST_FIELD
};

static tine_field get_bin(const tine_sheet *sheet, size_t row, size_t column, tine_buffer *scratch)
{
    const listing *l = sheet->source;
    const tine_result *result = l->job->result;
    const tine_bins *timeline = &l->panel->timeline;
    size_t lane = l->bins.items[row] / timeline->bin_count;
    size_t index = l->bins.items[row] % timeline->bin_count;
    const tine_bin *bin = &tine_bins_lane(timeline, lane)[index];
    if (column == KEY)
        return tine_grid_key_value(l->panel->key, lane_name(l->job, l->panel, lane, scratch));
    if (column == BEGIN || column == END)
        return TINE_SECONDS(bin_edge(timeline, index + (column == END)));
    if (column == WEIGHT)
        return tine_grid_weight(result, result->main_event, tine_bin_weight(bin));
    size_t field = column - FIRST_FIELD;
    if (field < TINE_TIME_KINDS ? !result->kinds.of_stack : !result->waits.is_recorded)
        return TINE_UNMEASURED;
    if (field >= TINE_BIN_WAITING && l->panel->lanes.by_cpu)
        return TINE_EMPTY;
    return TINE_SECONDS(bin->of[field] + (field == TINE_BIN_WAITING ? bin->of[TINE_BIN_IDLE] : 0));
}

static tine_error *write_rows(const tine_report_job *job, const tine_key *key)
{
    static const char *const titles[TINE_BIN_FIELDS] = {
        "CPU Time:Effective Time", "CPU Time:Spin Time", "CPU Time:Overhead Time", "Running Time",
        "Inactive Time",           "Wait Time",          "Wait Time:Idle"};
    const tine_report_request *request = job->request;
    AUTO_PANEL p = {.key = key};
    choose_lanes(job, request->limit, &p);
    tine_error *err = fill_bins(job, request->bin_count ? request->bin_count : USUAL_BINS, &p);
    if (err)
        return err;
    listing l = {job, &p, {0}};
    for (size_t lane = 1; lane <= p.timeline.lane_count; lane++)
        for (size_t i = 0; i < p.timeline.bin_count; i++)
            if (memcmp(&tine_bins_lane(&p.timeline, lane)[i], &(tine_bin){0}, sizeof(tine_bin)) !=
                0)
                TINE_PUSH(&l.bins, (uint32_t)(lane * p.timeline.bin_count + i));

    const tine_result *result = job->result;
    TINE_AUTO_SHEET sheet = {.row_count = l.bins.count, .get = get_bin, .source = &l};
    tine_sheet_column(&sheet, key->title, TINE_COLUMN_KEY);
    tine_sheet_column(&sheet, "Begin", TINE_COLUMN_KEY);
    tine_sheet_column(&sheet, "End", TINE_COLUMN_KEY);
    tine_sheet_column(&sheet, tine_grid_event_title(result, result->main_event, &sheet.arena), 0);
    for (size_t i = 0; i < TINE_BIN_FIELDS && tine_result_is_cpu_time(result, result->main_event);
         i++)
        tine_sheet_column(&sheet, titles[i], 0);
    tine_report_explain_empty(job, sheet.row_count);
    tine_report_request whole = *request;
    whole.limit = 0;
    err = tine_sheet_write(&sheet, &(tine_report_job){&whole, result, .to = job->to});
    TINE_RELEASE(&l.bins);
    return err;
}

// The drawing.

// What most of the bin went to; but any work shows, rather than the sleep around it.
static const char *glyph(const tine_bin *bin, double full, bool shows_states)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t work = bin->of[TINE_TIME_EFFECTIVE];
    uint64_t waste = bin->of[TINE_TIME_SPIN] + bin->of[TINE_TIME_OVERHEAD];
    if (shows_states && bin->of[TINE_BIN_READY] > work + waste)
        return "░";
    if (waste > work)
        return "~";
    if (work)
        return bars[(size_t)fmin(fmax(round(8 * (double)work / full), 1), 8) - 1];
    if (bin->of[TINE_BIN_RUNNING] > bin->of[TINE_BIN_WAITING] + bin->of[TINE_BIN_IDLE])
        return "+";
    if (!shows_states || !(bin->of[TINE_BIN_WAITING] | bin->of[TINE_BIN_IDLE]))
        return " ";
    return bin->of[TINE_BIN_WAITING] >= bin->of[TINE_BIN_IDLE] ? "-" : "·";
}

// How much weight makes a full bar in lanes `first` to `last`.
static double full_bar(const tine_report_job *job, const panel *p, size_t first, size_t last)
{
    const tine_result *result = job->result;
    bool is_time = tine_result_is_cpu_time(result, result->main_event);
    bool is_one = strcmp(p->key->name, "thread") == 0 || strcmp(p->key->name, "thread-id") == 0 ||
                  strcmp(p->key->name, "cpu") == 0;
    if (is_time && ((first && is_one) || result->trace->cpus.count))
        return (double)p->timeline.bin_width *
               (double)(first && is_one ? 1 : result->trace->cpus.count);
    uint64_t most = 1;
    for (size_t lane = first; lane <= last; lane++)
        for (size_t i = 0; i < p->timeline.bin_count; i++)
            most = TINE_MAX(most, tine_bin_weight(&tine_bins_lane(&p->timeline, lane)[i]));
    return (double)most;
}

static void draw_lanes(const tine_report_job *job, const panel *p, size_t first, size_t last,
                       tine_sheet *to)
{
    double full = full_bar(job, p, first, last);
    TINE_AUTO_BUFFER scratch = {0};
    TINE_AUTO_BUFFER line = {0};
    for (size_t lane = first; lane <= last; lane++) {
        const tine_bin *bins = tine_bins_lane(&p->timeline, lane);
        uint64_t weight = 0;
        line.count = 0;
        tine_buffer_puts(&line, "│");
        for (size_t i = 0; i < p->timeline.bin_count; i++) {
            weight += tine_bin_weight(&bins[i]);
            tine_buffer_puts(&line, glyph(&bins[i], full, lane && !p->lanes.by_cpu));
        }
        tine_buffer_puts(&line, "│");
        tine_sheet_row(to, (tine_field[]){
                               TINE_TEXT(lane ? lane_name(job, p, lane, &scratch) : "All"),
                               tine_grid_weight(job->result, job->result->main_event, weight),
                               TINE_TEXT(tine_buffer_string(&line)),
                           });
    }
}

// A time stands at the left edge of the bin that it begins.
static const char *draw_axis(const tine_bins *timeline, tine_arena *arena)
{
    enum {
        SPACING = 16
    };
    int digits = (int)fmin(fmax(9 - floor(log10((double)timeline->bin_width)), 0), 6);
    TINE_AUTO_BUFFER axis = {0};
    for (size_t bin = 0; !bin || bin + SPACING / 2 < timeline->bin_count; bin += SPACING)
        tine_buffer_printf(&axis, "%*s%.*fs", (int)(bin + 1 - TINE_MIN(axis.count, bin + 1)), "",
                           digits, (double)bin_edge(timeline, bin) / 1e9);
    return tine_arena_copy(arena, tine_buffer_string(&axis));
}

static const char *draw_legend(const tine_report_job *job, const tine_bins *timeline,
                               tine_arena *arena)
{
    const tine_result *result = job->result;
    const char *states = !result->waits.is_recorded
                             ? "A gap had no sample. For why, collect with: tine collect threading"
                             : "+ running, unsampled   ░ ready   - waiting   · idle";
    return tine_arena_format(arena, "\nEach character is %.3g ms.   ▁▄█ work%s\n%s\n%s",
                             (double)timeline->bin_width / 1e6,
                             result->kinds.of_stack ? "   ~ spin or overhead" : "", states,
                             result->waits.is_sampled ? "These states are sampled.\n" : "");
}

static size_t bins_that_fit(const tine_report_job *job, const panel *p)
{
    TINE_AUTO_BUFFER scratch = {0};
    size_t name = tine_tracks_title_width(job);
    name = TINE_MAX(name, strlen("cpu_1000"));
    for (size_t lane = 1; lane <= p->lanes.points.count; lane++) {
        TINE_AUTO_FREE char *shown = tine_text_escaped(lane_name(job, p, lane, &scratch));
        name = TINE_MAX(name, strlen(shown));
    }
    size_t width = job->request->width ? job->request->width : USUAL_WIDTH;
    return TINE_MAX(width - TINE_MIN(width, name + BESIDE_DRAWING), FEWEST_DRAWN);
}

static tine_error *write_drawing(const tine_report_job *job, const tine_key *key)
{
    const tine_report_request *request = job->request;
    uint64_t limit = request->limit ? request->limit : USUAL_LANES;
    AUTO_PANEL first = {.key = key};
    AUTO_PANEL cpus = {.key = tine_key_named("cpu")};
    choose_lanes(job, limit, &first);
    size_t bin_count = request->bin_count ? request->bin_count : bins_that_fit(job, &first);
    tine_error *err = fill_bins(job, bin_count, &first);
    if (!err && !job->grouping.count) {
        choose_lanes(job, limit, &cpus);
        err = fill_bins(job, bin_count, &cpus);
    }
    if (err)
        return err;

    const tine_result *result = job->result;
    TINE_AUTO_SHEET sheet = {0};
    tine_sheet_column(&sheet, job->grouping.count ? key->title : "Lane", 0);
    tine_sheet_column(&sheet, tine_grid_event_title(result, result->main_event, &sheet.arena), 0);
    tine_sheet_column(&sheet, draw_axis(&first.timeline, &sheet.arena), 0);
    draw_lanes(job, &first, 0, 0, &sheet);
    draw_lanes(job, &first, 1, first.timeline.lane_count, &sheet);
    draw_lanes(job, &cpus, 1, cpus.timeline.lane_count, &sheet);
    const char *letters = tine_tracks_draw(job, &first.timeline, (size_t)limit, &sheet);
    sheet.footer = tine_arena_format(&sheet.arena, "%s%s",
                                     draw_legend(job, &first.timeline, &sheet.arena), letters);
    tine_report_explain_empty(job, first.timeline.lane_count);
    // A drawing that was cut to fit would show the wrong times.
    tine_report_request whole = *request;
    whole.limit = whole.width = 0;
    return tine_sheet_write(&sheet, &(tine_report_job){&whole, result, .to = job->to});
}

static tine_error *write_timeline(const tine_report_job *job)
{
    const tine_grouping *grouping = &job->grouping;
    const tine_key *key = grouping->count ? grouping->keys[0] : tine_key_named("thread");
    if (grouping->count > 1 || grouping->splits_by_cpu ||
        (key->details != TINE_BY_THREAD && key->details != TINE_BY_CPU))
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "a timeline has lanes by one key, of threads or of CPUs"),
            "group by thread, thread-name, process, cpu, core or package, and narrow it with "
            "-filter; for threads against CPUs, run: tine report affinity");
    bool is_drawn = job->request->format == TINE_FORMAT_TEXT && !job->request->columns.count;
    return is_drawn ? write_drawing(job, key) : write_rows(job, key);
}

const tine_report tine_report_timeline = {
    .name = "timeline",
    .summary = "what each thread and CPU did, over time",
    .abilities =
        TINE_REPORT_GROUPS | TINE_REPORT_COLUMNS | TINE_REPORT_LIMITS | TINE_REPORT_FILTERS,
    .write = write_timeline,
};
