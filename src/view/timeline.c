// Lanes of threads or CPUs over a window of time, and what one lane was doing at one moment.
#include "profile/timeline.h"
#include "report/grid.h"
#include "view/job.h"
#include "view/parameters.h"
#include "view/series.h"

#include <math.h>

enum {
    SAMPLES_LISTED = 2000,
    MARKS_LISTED = 2000,
    WAKEUPS_LISTED = 2000
};

typedef struct {
    tine_point point;
    uint32_t id;      // The number of its CPU, or the lowest id of its thread.
    uint32_t process; // Its rank.
    uint32_t rank;
    uint64_t weight;
    TINE_VEC(uint64_t) samples; // Their times, up to one over the limit.
} lane;

typedef struct {
    tine_view_job *job;
    const tine_trace *trace;
    tine_query *query;
    const tine_key *key;
    bool by_cpu;
    size_t member_count; // Threads, or numbers of CPUs.
    uint32_t *ids;       // For each member, the id of its lane.
    uint32_t *lane_of;   // For each member, one above its lane's place in the page, or 0.
    TINE_VEC(lane) lanes;
    lane *page;
    size_t page_count;
    tine_bins bins;
    double full; // The weight in a bin that shows as 100%.
} timeline;

static void timeline_release(timeline *t)
{
    free(t->ids);
    free(t->lane_of);
    TINE_EACH (each, &t->lanes)
        TINE_RELEASE(&each->samples);
    TINE_RELEASE(&t->lanes);
    tine_bins_release(&t->bins);
}
#define AUTO_TIMELINE __attribute__((cleanup(timeline_release))) timeline

// A thread that was described twice is still one lane.
static void start(tine_view_job *job, timeline *t)
{
    *t = (timeline){job, job->report.result->trace, job->report.query,
                    .by_cpu = tine_job_integer(job, "by")};
    t->key = tine_key_named(t->by_cpu ? "cpu" : "thread");
    t->member_count = t->by_cpu ? TINE_CPU_UNKNOWN + 1 : t->trace->threads.count;
    t->ids = tine_alloc(t->member_count, sizeof *t->ids);
    t->lane_of = tine_alloc(t->member_count, sizeof *t->lane_of);
    TINE_AUTO_MAP firsts = {0};
    for (uint32_t i = 0; i < t->member_count; i++) {
        tine_point point = {.thread = {i}};
        t->ids[i] =
            t->by_cpu ? i
                      : tine_map_intern(&firsts, t->key->identity(t->query, &point), 0, i + 1) - 1;
    }
}

static uint32_t member_of(const timeline *t, tine_thread_id thread, uint16_t cpu)
{
    return t->by_cpu ? cpu : thread.index;
}

static int in_order(const void *left, const void *right)
{
    const lane *a = left, *b = right;
    return a->process != b->process ? TINE_ORDER(a->process, b->process)
                                    : TINE_ORDER(a->rank, b->rank);
}

static tine_error *list_lanes(timeline *t)
{
    tine_breakdown_plan plan = {TINE_BREAKDOWN_TOP_DOWN, .grouping = {.keys = {t->key}, .count = 1},
                                .lead = t->job->report.result->main_event};
    tine_kept_tree *kept = NULL;
    tine_error *err = tine_viewer_tree(t->job->viewer, &plan, &kept);
    if (err)
        return err;
    const tine_key *process = tine_key_named("process");
    const tine_branch *branches = kept->breakdown->branches.items;
    TINE_AUTO_MAP seen = {0}; // Processes, or CPUs.
    for (uint32_t i = 0; i < branches->child_count; i++) {
        const tine_branch *branch = &branches[branches->first_child + i];
        if (branch->point.is_unsampled)
            continue;
        uint32_t id = t->ids[member_of(t, branch->point.thread, branch->point.cpu)];
        uint32_t rank = tine_map_intern(
            &seen, t->by_cpu ? id : process->identity(t->query, &branch->point), 0, i + 1);
        TINE_PUSH(&t->lanes,
                  (lane){branch->point, id, t->by_cpu ? id : rank, i, branch->weight, {0}});
    }
    // An idle CPU is worth seeing.
    bool shows_all = t->by_cpu && !t->job->request->selection.filters.count;
    TINE_EACH (cpu, &t->trace->cpus)
        if (shows_all && !tine_map_get(&seen, cpu->number, 0))
            TINE_PUSH(&t->lanes,
                      (lane){{.cpu = (uint16_t)cpu->number}, cpu->number, .process = cpu->number});
    TINE_SORT(&t->lanes, in_order);
    return NULL;
}

static void choose_page(timeline *t, size_t offset)
{
    t->page_count = (size_t)TINE_MIN(tine_job_integer(t->job, "limit"), t->lanes.count - offset);
    t->page = t->page_count ? t->lanes.items + offset : NULL;
    for (uint32_t i = 0; i < t->page_count; i++)
        t->lane_of[t->page[i].id] = i + 1;
    for (size_t member = 0; member < t->member_count; member++)
        t->lane_of[member] = t->lane_of[t->ids[member]];
}

static void find_samples(timeline *t)
{
    const tine_samples *samples = &t->trace->samples;
    uint32_t main_event = t->job->report.result->main_event.index;
    for (size_t i = 0, open = t->page_count; open && i < samples->count; i++) {
        if (samples->time[i] < t->bins.begin || samples->time[i] >= t->bins.end)
            continue;
        uint32_t place = t->lane_of[member_of(t, samples->thread[i], samples->cpu[i])];
        tine_point point;
        if (!place || t->page[place - 1].samples.count > SAMPLES_LISTED ||
            samples->event[i] != main_event || !tine_query_sample(t->query, i, &point))
            continue;
        TINE_PUSH(&t->page[place - 1].samples, samples->time[i]);
        open -= t->page[place - 1].samples.count > SAMPLES_LISTED;
    }
}

static int earliest_first(const void *left, const void *right)
{
    return TINE_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void put_samples(tine_printer *printer, lane *each)
{
    tine_json_member(printer, "samples");
    if (each->samples.count > SAMPLES_LISTED) {
        tine_json_value(printer, TINE_EMPTY);
        return;
    }
    TINE_SORT(&each->samples, earliest_first);
    tine_json_open(printer, '[');
    TINE_EACH (time, &each->samples)
        tine_json_value(printer, TINE_SECONDS(*time));
    tine_json_close(printer, ']');
}

// Rounds up from nothing, so that a lane that ran at all shows it.
static void put_strip(timeline *t, const tine_bin *bins, const char *name, unsigned first,
                      unsigned last)
{
    tine_printer *printer = &t->job->printer;
    bool is_state = first >= TINE_BIN_RUNNING;
    tine_json_member(printer, name);
    if (is_state && !t->job->report.result->waits.is_recorded) {
        tine_json_value(printer, TINE_EMPTY);
        return;
    }
    double scale = 100 / (is_state ? (double)t->bins.bin_width : t->full);
    tine_json_open(printer, '[');
    for (size_t i = 0; i < t->bins.bin_count; i++) {
        uint64_t sum = 0;
        for (unsigned field = first; field <= last; field++)
            sum += bins[i].of[field];
        double percent = fmin(fmax((double)sum * scale + 0.5, sum > 0), 100);
        tine_json_value(printer, TINE_ID((uint64_t)percent));
    }
    tine_json_close(printer, ']');
}

static tine_field name_of(timeline *t, const char *key, const tine_point *point)
{
    return TINE_TEXT(tine_key_text(tine_key_named(key), t->query, point, &t->job->printer.scratch));
}

static void put_lane(timeline *t, size_t place)
{
    tine_printer *printer = &t->job->printer;
    const tine_result *result = t->job->report.result;
    lane *each = &t->page[place];
    const tine_bin *bins = tine_bins_lane(&t->bins, place + 1);
    tine_json_open(printer, '{');
    tine_json_pair(printer, "id", TINE_ID(each->id));
    tine_json_pair(printer, "name", name_of(t, t->key->name, &each->point));
    tine_json_pair(printer, "process",
                   t->by_cpu ? TINE_EMPTY : name_of(t, "process", &each->point));
    tine_put_filter(t->job, t->key, &each->point);
    tine_json_pair(printer, "cpu_time",
                   tine_result_is_cpu_time(result, result->main_event) ? TINE_SECONDS(each->weight)
                                                                       : TINE_UNMEASURED);
    put_strip(t, bins, "running", TINE_TIME_EFFECTIVE, TINE_TIME_OVERHEAD);
    put_strip(t, bins, "spinning", TINE_TIME_SPIN, TINE_TIME_OVERHEAD);
    put_strip(t, bins, "on_cpu", TINE_BIN_RUNNING, TINE_BIN_RUNNING);
    put_strip(t, bins, "ready", TINE_BIN_READY, TINE_BIN_READY);
    put_strip(t, bins, "waiting", TINE_BIN_WAITING, TINE_BIN_IDLE);
    put_strip(t, bins, "idle", TINE_BIN_IDLE, TINE_BIN_IDLE);
    put_samples(printer, each);
    tine_json_close(printer, '}');
}

static void put_overall(timeline *t)
{
    tine_printer *printer = &t->job->printer;
    const tine_result *result = t->job->report.result;
    const tine_bin *bins = tine_bins_lane(&t->bins, 0);
    bool is_cpu_time = tine_result_is_cpu_time(result, result->main_event);
    t->full = is_cpu_time ? (double)t->bins.bin_width : 1;
    for (size_t i = 0; !is_cpu_time && i < t->bins.bin_count; i++)
        t->full = fmax(t->full, (double)tine_bin_weight(&bins[i]));
    tine_json_flag(printer, "is_cpu_time", is_cpu_time);
    tine_json_member(printer, "overall");
    tine_json_open(printer, '[');
    for (size_t i = 0; i < t->bins.bin_count; i++)
        tine_json_value(printer, TINE_NUMBER((double)tine_bin_weight(&bins[i]) / t->full));
    tine_json_close(printer, ']');
}

// A program may pause itself too often for all to be drawn.
static bool is_too_fine(const timeline *t, size_t pause)
{
    size_t count = t->trace->marks.count, next = pause + 1;
    const tine_mark *marks = t->trace->marks.items;
    while (next < count && marks[next].kind == TINE_MARK_USER)
        next++;
    uint64_t end = next < count ? marks[next].time : t->bins.end;
    return count > MARKS_LISTED && (end < t->bins.begin || marks[pause].time > t->bins.end ||
                                    end - marks[pause].time < t->bins.bin_width);
}

// Not only those in the window, since a pause that began before it may cover it.
static void put_marks(const timeline *t)
{
    static const char *const kinds[] = {"mark", "pause", "resume"};
    tine_printer *printer = &t->job->printer;
    tine_json_member(printer, "marks");
    tine_json_open(printer, '[');
    bool skips_pause = false;
    TINE_EACH (mark, &t->trace->marks) {
        if (mark->kind == TINE_MARK_PAUSE)
            skips_pause = is_too_fine(t, (size_t)(mark - t->trace->marks.items));
        if (mark->kind >= TINE_COUNT(kinds) || (skips_pause && mark->kind != TINE_MARK_USER))
            continue;
        tine_json_open(printer, '{');
        tine_json_pair(printer, "time", TINE_SECONDS(mark->time));
        tine_json_pair(printer, "kind", TINE_TEXT(kinds[mark->kind]));
        tine_json_pair(printer, "label", TINE_TEXT(mark->label));
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
}

static uint64_t wake_time(const tine_thread_interval *interval)
{
    return interval->woken ? interval->woken : interval->start;
}

static void put_wakeups(const timeline *t)
{
    TINE_AUTO_VEC TINE_VEC(tine_ranked) found = {0};
    uint64_t shortest = 0;
    for (uint32_t i = 0; !t->by_cpu && i < t->trace->intervals.count; i++) {
        const tine_thread_interval *interval = &t->trace->intervals.items[i];
        tine_interval_part part;
        if (!interval->waker.index || interval->end - interval->start < shortest ||
            !(t->lane_of[interval->thread.index] || t->lane_of[interval->waker.index]) ||
            wake_time(interval) < t->bins.begin || wake_time(interval) >= t->bins.end ||
            !tine_query_interval(t->query, i, &part))
            continue;
        TINE_PUSH(&found, (tine_ranked){interval->end - interval->start, i});
        if (found.count == 2 * WAKEUPS_LISTED) {
            tine_rank(found.items, found.count);
            found.count = WAKEUPS_LISTED;
            shortest = found.items[found.count - 1].weight + 1;
        }
    }
    tine_rank(found.items, found.count);
    tine_printer *printer = &t->job->printer;
    tine_json_member(printer, "wakeups");
    tine_json_open(printer, '[');
    for (size_t i = 0; i < TINE_MIN(found.count, (size_t)WAKEUPS_LISTED); i++) {
        const tine_thread_interval *interval = &t->trace->intervals.items[found.items[i].index];
        tine_json_open(printer, '{');
        tine_json_pair(printer, "time", TINE_SECONDS(wake_time(interval)));
        tine_json_pair(printer, "from", TINE_ID(t->ids[interval->waker.index]));
        tine_json_pair(printer, "to", TINE_ID(t->ids[interval->thread.index]));
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
}

static tine_error *write_timeline(tine_view_job *job)
{
    AUTO_TIMELINE t = {0};
    start(job, &t);
    tine_selection window = {0};
    const char *text = tine_job_text(job, "window");
    tine_error *err = text ? tine_selection_time_filter(&window, text) : NULL;
    if (err || (err = list_lanes(&t)))
        return err;
    size_t offset = (size_t)TINE_MIN(tine_job_integer(job, "offset"), t.lanes.count);
    choose_page(&t, offset);
    size_t bins = (size_t)TINE_MAX(tine_job_integer(job, "bins"), 1);
    tine_bins_request request = {window.begin, window.end, bins, t.by_cpu, t.lane_of, t.page_count};
    if ((err = tine_query_bins(t.query, &request, &t.bins)))
        return err;
    find_samples(&t);

    tine_printer *printer = &job->printer;
    tine_json_pair(printer, "begin", TINE_SECONDS(t.bins.begin));
    tine_json_pair(printer, "end", TINE_SECONDS(t.bins.end));
    tine_json_pair(printer, "bins", TINE_ID(bins));
    tine_json_pair(printer, "lane_count", TINE_ID(t.lanes.count));
    tine_json_pair(printer, "offset", TINE_ID(offset));
    put_overall(&t);
    tine_put_series(job, &t.bins);
    tine_json_member(printer, "lanes");
    tine_json_open(printer, '[');
    for (size_t i = 0; i < t.page_count; i++)
        put_lane(&t, i);
    tine_json_close(printer, ']');
    put_marks(&t);
    put_wakeups(&t);
    return NULL;
}

static uint64_t nanoseconds(const tine_view_job *job, const char *name)
{
    return (uint64_t)llround(tine_view_value(job->request, name).number * 1e9);
}

static void put_nearest_sample(timeline *t, uint64_t id, uint64_t time)
{
    const tine_samples *samples = &t->trace->samples;
    uint64_t within = nanoseconds(t->job, "within"), when = 0;
    tine_point nearest = {0};
    for (size_t i = 0; i < samples->count; i++) {
        uint64_t distance = TINE_MAX(samples->time[i], time) - TINE_MIN(samples->time[i], time);
        if (distance <= within && t->ids[member_of(t, samples->thread[i], samples->cpu[i])] == id &&
            tine_query_sample(t->query, i, &nearest)) {
            within = distance;
            when = samples->time[i];
        }
    }
    tine_printer *printer = &t->job->printer;
    tine_json_member(printer, "sample");
    if (!nearest.path.index) {
        tine_json_value(printer, TINE_EMPTY);
        return;
    }
    tine_json_open(printer, '{');
    tine_json_pair(printer, "time", TINE_SECONDS(when));
    tine_json_pair(printer, "thread", name_of(t, "thread", &nearest));
    tine_json_pair(printer, "cpu", name_of(t, "cpu", &nearest));
    tine_put_frames(t->job, nearest.path);
    tine_json_close(printer, '}');
}

static void put_wait(timeline *t, size_t index, const tine_interval_part *part)
{
    tine_printer *printer = &t->job->printer;
    const tine_thread_interval *interval = &t->trace->intervals.items[index];
    tine_point waker;
    bool has_waker = tine_query_waker(t->query, index, &waker);
    tine_json_open(printer, '{');
    tine_json_pair(printer, "begin", TINE_SECONDS(part->start));
    tine_json_pair(printer, "end", TINE_SECONDS(part->end));
    tine_json_pair(printer, "object", name_of(t, "sync-obj", &part->point));
    tine_json_pair(printer, "waker", has_waker ? name_of(t, "thread", &waker) : TINE_EMPTY);
    tine_json_flag(printer, "is_idle", part->point.is_idle);
    tine_json_flag(printer, "is_estimated",
                   interval->flags & (TINE_INTERVAL_SAMPLED | TINE_INTERVAL_BORROWED));
    tine_put_frames(t->job, part->point.path);
    tine_json_close(printer, '}');
}

static tine_error *write_moment(tine_view_job *job)
{
    if (!tine_job_text(job, "lane") || !tine_job_text(job, "time"))
        return tine_error_new(TINE_USAGE, "a moment needs a lane and a time");
    AUTO_TIMELINE t = {0};
    start(job, &t);
    uint64_t id = tine_job_integer(job, "lane"), time = nanoseconds(job, "time");
    put_nearest_sample(&t, id, time);
    tine_json_member(&job->printer, "wait");
    for (uint32_t thread = 0; !t.by_cpu && thread < t.member_count; thread++) {
        tine_thread_life life = tine_trace_life(t.trace, (tine_thread_id){thread});
        for (size_t i = 0; t.ids[thread] == id && i < life.count && life.items[i].start <= time;
             i++) {
            size_t index = (size_t)(life.items + i - t.trace->intervals.items);
            tine_interval_part part;
            if (time < life.items[i].end && life.items[i].state == TINE_STATE_BLOCKED &&
                tine_query_interval(t.query, index, &part)) {
                put_wait(&t, index, &part);
                return NULL;
            }
        }
    }
    tine_json_value(&job->printer, TINE_EMPTY);
    return NULL;
}

static const tine_parameter by[] = {TINE_TAKES_CHOICE("by", "thread", "cpu"), {0}};
static const tine_parameter lanes[] = {
    TINE_TAKES_TEXT("window"),
    TINE_TAKES_INTEGER("bins", 500, 4096),
    TINE_TAKES_INTEGER("offset", 0, 0),
    TINE_TAKES_INTEGER("limit", 50, 500),
    {0},
};
static const tine_parameter moment[] = {
    {.name = "lane", .kind = TINE_PARAMETER_INTEGER},
    TINE_TAKES_NUMBER("time", NULL, 1e9),
    TINE_TAKES_NUMBER("within", "0.001", 1e9),
    {0},
};

const tine_view tine_view_timeline = {"timeline", {by, lanes}, true, true, .write = write_timeline};
const tine_view tine_view_moment = {"moment", {by, moment}, true, true, .write = write_moment};
