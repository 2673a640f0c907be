// Until the end a bin holds its difference from the bin before, so that a span costs the same
// however many bins it covers.
#include "profile/timeline.h"

#include "profile/query_state.h"

enum {
    BIN_LIMIT = 1 << 24 // 900 MB of them.
};

typedef struct {
    tine_query *query;
    const tine_bins_request *request;
    tine_bins timeline;
} binner;

static inline tine_bin *lane_for(const binner *b, tine_thread_id thread, uint16_t cpu)
{
    const uint32_t *lane_of = b->request->lane_of;
    size_t lane = lane_of ? lane_of[b->request->by_cpu ? cpu : thread.index] : 0;
    return b->timeline.bins + lane * (b->timeline.bin_count + 1);
}

static inline void add_to_bin(tine_bin *bin, unsigned field, uint64_t amount)
{
    bin[0].of[field] += amount;
    bin[1].of[field] -= amount;
}

static inline void add_span(const tine_bins *t, tine_bin *lane, unsigned field, uint64_t begin,
                            uint64_t end)
{
    begin = TINE_MAX(begin, t->begin);
    end = TINE_MIN(end, t->end);
    if (begin >= end)
        return;
    uint64_t first = (begin - t->begin) / t->bin_width;
    uint64_t head = t->bin_width - (begin - t->begin) % t->bin_width;
    add_to_bin(&lane[first], field, TINE_MIN(head, end - begin));
    if (end - begin <= head)
        return;
    uint64_t last = (end - 1 - t->begin) / t->bin_width;
    lane[first + 1].of[field] += t->bin_width;
    lane[last].of[field] -= t->bin_width;
    add_to_bin(&lane[last], field, end - t->begin - last * t->bin_width);
}

// A pass over the selected samples that adds to an array. Each thread has an array of its own.
typedef struct {
    tine_query *query;
    const void *context;
    uint64_t *sums[TINE_PART_LIMIT];
    const bool *keeps_cell; // With filters and an index. Without it, filters change the query.
} pass;

__attribute__((always_inline)) static inline bool is_selected(const pass *p, size_t sample)
{
    tine_query *query = p->query;
    tine_point point;
    if (query->trace->samples.event[sample] != query->result->main_event.index)
        return false;
    if (query->filters && !p->keeps_cell)
        return tine_query_sample(query, sample, &point);
    return (!p->keeps_cell || p->keeps_cell[query->index->cell_of[sample]]) &&
           tine_query_passes_context(query, sample);
}

static void run_pass(tine_query *query, void (*add)(void *pass, tine_part part),
                     const void *context, uint64_t *sums, size_t size)
{
    pass p = {query, context, {sums}, tine_filters_kept_cells(query)};
    const tine_samples *samples = &query->trace->samples;
    size_t parts = query->filters && !p.keeps_cell ? 1 : tine_counting_parts(samples, size);
    for (size_t part = 1; part < parts; part++)
        p.sums[part] = tine_alloc(size, sizeof *sums);
    tine_parallel_run(samples->count, parts, add, &p);
    for (size_t part = 1; part < parts; part++) {
        for (size_t i = 0; i < size; i++)
            sums[i] += p.sums[part][i];
        free(p.sums[part]);
    }
}

static void add_samples(void *context, tine_part part)
{
    const pass *p = context;
    binner own = *(const binner *)p->context, *b = &own;
    own.timeline.bins = (tine_bin *)p->sums[part.number];
    const tine_result *result = b->query->result;
    const tine_samples *samples = &result->trace->samples;
    const tine_bins t = b->timeline;
    bool is_time = tine_result_is_cpu_time(result, result->main_event);
    size_t bin = 0; // That of the last sample, which the next is likely to lie in too.
    for (size_t i = part.first; i < part.end; i++) {
        // What would fall outside the run stays at its edge, so that the bins add up to a table.
        uint64_t end = TINE_MIN(samples->time[i], result->trace->totals.elapsed);
        uint64_t span = is_time ? TINE_MIN(samples->weight[i], end) : 0;
        if (end < t.begin || end - span > t.end || !is_selected(p, i))
            continue;
        tine_bin *lane = lane_for(b, samples->thread[i], samples->cpu[i]);
        unsigned kind = tine_time_kind_of(&result->kinds, samples->stack[i]);
        uint64_t edge = t.begin + bin * t.bin_width;
        if (end - span >= edge && end <= TINE_MIN(edge + t.bin_width, t.end)) {
            add_to_bin(&lane[bin], kind, span);
        } else {
            add_span(&t, lane, kind, end - span, end);
            bin = (size_t)((TINE_MIN(end, t.end - 1) - t.begin) / t.bin_width);
        }
        if (span < samples->weight[i] && end - span >= t.begin) {
            uint64_t at = TINE_MIN(end - span, t.end - 1) - t.begin;
            add_to_bin(&lane[at / t.bin_width], kind, samples->weight[i] - span);
        }
    }
}

static bool select_interval(tine_query *query, size_t index, tine_interval_part *out)
{
    const tine_thread_interval *interval = &query->trace->intervals.items[index];
    if (interval->state == TINE_STATE_UNKNOWN)
        return false;
    if (query->filters || query->selection.begin || query->selection.end)
        return tine_query_interval(query, index, out);
    *out = (tine_interval_part){.start = interval->start, .end = interval->end};
    return true;
}

static void add_intervals(const binner *b)
{
    const tine_trace *trace = b->query->trace;
    for (size_t i = 0; i < trace->intervals.count; i++) {
        const tine_thread_interval *interval = &trace->intervals.items[i];
        tine_interval_part part;
        if (interval->end <= b->timeline.begin || interval->start >= b->timeline.end ||
            !select_interval(b->query, i, &part))
            continue;
        unsigned field = interval->state == TINE_STATE_RUNNING  ? TINE_BIN_RUNNING
                         : interval->state == TINE_STATE_READY  ? TINE_BIN_READY
                         : interval->flags & TINE_INTERVAL_IDLE ? TINE_BIN_IDLE
                                                                : TINE_BIN_WAITING;
        bool has_no_lane = b->request->by_cpu && interval->state == TINE_STATE_BLOCKED;
        add_span(&b->timeline,
                 has_no_lane ? b->timeline.bins : lane_for(b, interval->thread, interval->cpu),
                 field, part.start, part.end);
    }
}

static void add_up(tine_bins *t)
{
    for (size_t lane = 0; lane <= t->lane_count; lane++) {
        tine_bin *bins = t->bins + lane * (t->bin_count + 1);
        for (size_t i = 0; i < t->bin_count; i++) {
            for (unsigned field = 0; field < TINE_BIN_FIELDS; field++) {
                bins[i + 1].of[field] += bins[i].of[field];
                t->bins[i].of[field] += lane ? bins[i].of[field] : 0;
            }
        }
    }
}

static tine_error *check(const tine_result *result, const tine_bins_request *request)
{
    uint64_t elapsed = result->trace->totals.elapsed;
    if (!result->has_times)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "the samples of %s have no times", result->dir),
            "collect with tine, or import a perf.data file");
    if (request->begin >= TINE_MIN(request->end ? request->end : elapsed, elapsed))
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "the range of time holds nothing of the run"),
            "give one within 0:%.3f", (double)elapsed / 1e9);
    if (request->bin_count < BIN_LIMIT / (request->lane_count + 1))
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_LIMIT, "%zu lanes of %zu bins are over the limit of %d bins in all",
                       request->lane_count, request->bin_count, BIN_LIMIT),
        "ask for fewer bins, or for fewer lanes with -limit or -filter");
}

tine_error *tine_query_bins(tine_query *query, const tine_bins_request *request, tine_bins *out)
{
    tine_error *err = check(query->result, request);
    if (err)
        return err;
    uint64_t end = request->end ? request->end : query->trace->totals.elapsed;
    binner b = {query, request,
                .timeline = {.begin = request->begin,
                             .end = end,
                             .bin_width = (end - request->begin - 1) / request->bin_count + 1,
                             .bin_count = request->bin_count,
                             .lane_count = request->lane_count}};
    size_t size = (request->lane_count + 1) * (request->bin_count + 1) * TINE_BIN_FIELDS;
    uint64_t *fields = tine_alloc(size, sizeof *fields);
    b.timeline.bins = (tine_bin *)fields;
    run_pass(query, add_samples, &b, fields, size);
    add_intervals(&b);
    add_up(&b.timeline);
    *out = b.timeline;
    return NULL;
}

void tine_bins_release(tine_bins *timeline)
{
    free(TINE_TAKE(timeline->bins));
}

static void weigh_samples(void *context, tine_part part)
{
    const pass *p = context;
    const tine_samples samples = p->query->trace->samples;
    bool by_cpu = *(const bool *)p->context;
    uint64_t *weights = p->sums[part.number];
    for (size_t i = part.first; i < part.end; i++)
        if (is_selected(p, i))
            weights[by_cpu ? samples.cpu[i] : samples.thread[i].index] +=
                TINE_MAX(samples.weight[i], (uint64_t)1);
}

// The weight of each thread or CPU. It is 0 only if nothing of that one is selected.
static void weigh_members(tine_query *query, bool by_cpu, uint64_t *weights, size_t count)
{
    const tine_trace *trace = query->trace;
    run_pass(query, weigh_samples, &by_cpu, weights, count);
    for (size_t i = 0; i < trace->intervals.count; i++) {
        const tine_thread_interval *interval = &trace->intervals.items[i];
        uint64_t *own = &weights[by_cpu ? interval->cpu : interval->thread.index];
        tine_interval_part part;
        if (!*own && (!by_cpu || interval->state == TINE_STATE_RUNNING))
            *own = select_interval(query, i, &part);
    }
}

size_t tine_query_lanes(tine_query *query, const tine_key *key, size_t limit, tine_lanes *out)
{
    bool by_cpu = key->details == TINE_BY_CPU;
    size_t members = by_cpu ? TINE_CPU_UNKNOWN + 1 : query->trace->threads.count;
    TINE_AUTO_FREE uint64_t *weights = tine_alloc(members, sizeof *weights);
    weigh_members(query, by_cpu, weights, members);
    // An idle CPU is worth seeing.
    TINE_EACH (cpu, &query->trace->cpus)
        if (by_cpu && !query->filters)
            weights[cpu->number] += !weights[cpu->number];

    *out = (tine_lanes){by_cpu, tine_alloc(members, sizeof *out->lane_of), {0}};
    TINE_AUTO_MAP groups = {0};
    TINE_AUTO_VEC TINE_VEC(tine_ranked) ranked = {0};
    TINE_RESERVE(&ranked, 1);
    for (uint32_t id = 0; id < members; id++) {
        tine_point point = {.thread = {by_cpu ? 0 : id}, .cpu = (uint16_t)(by_cpu ? id : 0)};
        if (!weights[id])
            continue;
        uint32_t fresh = (uint32_t)ranked.count + 1;
        out->lane_of[id] = tine_map_intern(&groups, key->identity(query, &point), 0, fresh);
        if (out->lane_of[id] == fresh) {
            TINE_PUSH(&ranked, (tine_ranked){0, fresh});
            TINE_PUSH(&out->points, point);
        }
        ranked.items[out->lane_of[id] - 1].weight += weights[id];
    }

    TINE_AUTO_FREE uint32_t *kept = tine_alloc(ranked.count + 1, sizeof *kept);
    tine_rank(ranked.items, ranked.count);
    for (size_t i = 0; i < ranked.count && (!limit || i < limit); i++)
        kept[ranked.items[i].index] = 1;
    out->points.count = 0;
    for (size_t lane = 1; lane <= ranked.count; lane++) {
        if (kept[lane]) {
            out->points.items[out->points.count++] = out->points.items[lane - 1];
            kept[lane] = (uint32_t)out->points.count;
        }
    }
    for (size_t id = 0; id < members; id++)
        out->lane_of[id] = kept[out->lane_of[id]];
    return ranked.count;
}

void tine_lanes_release(tine_lanes *lanes)
{
    free(TINE_TAKE(lanes->lane_of));
    TINE_RELEASE(&lanes->points);
}
