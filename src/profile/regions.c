// Walks the samples and waits of every team in order of time. A wait with a stack goes where its
// stack says, and the rest of a thread's time goes with its next sample.
#include "profile/regions.h"

#include "profile/cpu_limits.h"
#include "profile/query_state.h"

// A sample, or the start of a wait: for a CPU too, if its stack is known.
typedef struct {
    uint64_t time;
    uint32_t index;
    bool is_wait;
} moment;

typedef struct {
    uint64_t first, last; // Of its moments.
    bool is_seen;
    uint64_t settled;         // Its time is accounted for up to here,
    uint64_t placed, unknown; // and so are these waits since, with a stack and without.
    uint32_t region;          // Of its last moment.
    uint64_t serial, parallel;
} member;

typedef struct {
    uint32_t current; // The region of an opener's last moment.
    // Workers' time since then, which is the evidence of an opener asleep in a region.
    uint64_t worked;
    uint32_t worked_in;
    uint32_t serial, most_workers;
    tine_thread_id opener;
} team;

// In all of these, regions count from 1 and 0 is serial time.
typedef struct {
    tine_query *query;
    const tine_result *result;
    tine_regions *regions;
    member *members; // By thread.
    team *teams;     // By process.
    tine_map numbers, attendance;
} walk;

static tine_process_id process_of(const walk *w, tine_thread_id thread)
{
    return w->result->trace->threads.items[thread.index].process;
}

static tine_region *region_at(const walk *w, uint32_t number)
{
    return &w->regions->list.items[number - 1];
}

static uint32_t add_region(walk *w, tine_region region)
{
    TINE_PUSH(&w->regions->list, region);
    return (uint32_t)w->regions->list.count;
}

// Inlined copies of one pragma are one region.
static uint32_t region_of(walk *w, tine_process_id process, tine_frame_id frame)
{
    const tine_symbols *symbols = w->result->symbols;
    const tine_location *location =
        &symbols->locations.items[symbols->frames.items[frame.index].first];
    uint32_t place = tine_query_pair(w->query, location->line ? location->function.index : 0,
                                     location->line ? location->line : frame.index);
    uint32_t fresh = (uint32_t)w->regions->list.count + 1;
    uint32_t number =
        tine_map_intern(&w->numbers, (uint64_t)place << 1 | !location->line, process.index, fresh);
    return number < fresh ? number
                          : add_region(w, (tine_region){.process = process, .location = location});
}

// The time that has counted by then: none of a pause, and none outside the query's range.
static uint64_t clock_at(const walk *w, uint64_t time)
{
    const tine_selection *selection = &w->query->selection;
    time = TINE_MAX(time, selection->begin);
    return tine_result_active_until(w->result,
                                    selection->end ? TINE_MIN(time, selection->end) : time);
}

static void spend(walk *w, tine_thread_id thread, uint32_t region, bool is_busy, uint64_t time)
{
    member *own = &w->members[thread.index];
    if (w->result->teams.parts[thread.index] == TINE_TEAM_OPENER) {
        *(region ? &own->parallel : &own->serial) += time;
        if (region)
            region_at(w, region)->elapsed += time;
    }
    if (region && is_busy)
        region_at(w, region)->busy += time;
}

// Accounts for the thread's time up to `time`, of which the last `ran` was on a CPU.
static void settle(walk *w, tine_thread_id thread, uint64_t time, uint64_t ran, uint32_t region,
                   bool is_busy)
{
    member *own = &w->members[thread.index];
    uint64_t gap = time - TINE_MIN(own->settled + own->placed, time);
    uint64_t unknown =
        w->result->waits.is_recorded ? TINE_MIN(own->unknown, gap) : gap - TINE_MIN(ran, gap);
    spend(w, thread, region, is_busy, gap - unknown);
    own->settled = TINE_MAX(time, own->settled + own->placed);
    own->placed = own->unknown = 0;
    if (w->result->teams.parts[thread.index] != TINE_TEAM_OPENER)
        return;
    team *its = &w->teams[process_of(w, thread).index];
    uint64_t asleep = TINE_MIN(unknown, its->worked);
    spend(w, thread, its->worked_in, false, asleep);
    spend(w, thread, own->region == region ? region : 0, false, unknown - asleep);
    its->worked = TINE_MIN(its->worked - asleep, 2 * ran);
}

static void attend(walk *w, tine_thread_id thread, uint32_t region)
{
    size_t before = w->attendance.count;
    if (!region || w->result->teams.parts[thread.index] != TINE_TEAM_WORKER)
        return;
    tine_map_set(&w->attendance, thread.index, region, 1);
    region_at(w, region)->threads += w->attendance.count > before;
}

// The region that the thread was in with that stack. *is_busy gets whether it had work there.
static uint32_t locate(walk *w, tine_thread_id thread, tine_stack_id stack, bool is_truncated,
                       bool *is_busy)
{
    const tine_trace *trace = w->result->trace;
    tine_team_place place = w->result->teams.places.items[stack.index];
    team *its = &w->teams[process_of(w, thread).index];
    bool is_opener = w->result->teams.parts[thread.index] == TINE_TEAM_OPENER;
    uint32_t region = is_opener && !is_truncated ? 0 : its->current;
    if (place.opener.index)
        region = region_of(w, process_of(w, thread), trace->stacks.items[place.opener.index].frame);
    if (is_opener)
        its->current = region;
    *is_busy = (place.body.index || (is_truncated && place.is_in_program)) && !place.is_at_barrier;
    return region;
}

static void take_wait(walk *w, const tine_thread_interval *wait)
{
    member *own = &w->members[wait->thread.index];
    uint64_t length = clock_at(w, wait->end) - clock_at(w, wait->start);
    if (!wait->stack.index) {
        own->unknown += length;
        return;
    }
    bool is_busy, is_truncated = tine_stack_is_truncated(wait->quality);
    own->region = locate(w, wait->thread, wait->stack, is_truncated, &is_busy);
    own->placed += length;
    spend(w, wait->thread, own->region, is_busy, length);
    attend(w, wait->thread, length ? own->region : 0);
}

static void take_sample(walk *w, size_t index)
{
    const tine_samples *samples = &w->result->trace->samples;
    tine_thread_id thread = samples->thread[index];
    uint64_t time = samples->time[index], weight = samples->weight[index];
    bool is_busy, is_truncated = tine_stack_is_truncated(samples->quality[index]);
    uint32_t region = locate(w, thread, samples->stack[index], is_truncated, &is_busy);
    settle(w, thread, clock_at(w, time), weight, region, is_busy);
    w->members[thread.index].region = region;

    const tine_selection *selection = &w->query->selection;
    if (time < selection->begin || (selection->end && time >= selection->end))
        return;
    team *its = &w->teams[process_of(w, thread).index];
    if (!its->serial)
        its->serial = add_region(w, (tine_region){.process = process_of(w, thread), .threads = 1});
    enum tine_time_kind kind = tine_time_kind_of(&w->result->kinds, samples->stack[index]);
    region_at(w, region ? region : its->serial)->cpu[kind] += weight;
    attend(w, thread, region);
    if (region && is_busy && w->result->teams.parts[thread.index] == TINE_TEAM_WORKER) {
        // After a long wait the workers may well be in the next region before the opener is seen.
        its->worked_in = its->worked > 4 * weight ? its->worked_in : region;
        its->worked += weight;
    }
}

static int by_time(const void *left, const void *right)
{
    return TINE_ORDER(((const moment *)left)->time, ((const moment *)right)->time);
}

static void note_life(walk *w, tine_thread_id thread, uint64_t first, uint64_t last)
{
    member *own = &w->members[thread.index];
    own->first = own->is_seen ? TINE_MIN(own->first, first) : first;
    own->last = TINE_MAX(own->last, last);
    own->is_seen = true;
    own->settled = clock_at(w, own->first);
}

static void follow_teams(walk *w)
{
    const tine_trace *trace = w->result->trace;
    const tine_samples *samples = &trace->samples;
    const uint8_t *parts = w->result->teams.parts;
    TINE_AUTO_VEC TINE_VEC(moment) moments = {0};
    for (uint32_t i = 0; i < samples->count; i++) {
        uint64_t time = samples->time[i];
        if (!parts[samples->thread[i].index] || samples->event[i] != w->result->main_event.index)
            continue;
        TINE_PUSH(&moments, (moment){time, i, false});
        note_life(w, samples->thread[i], time - TINE_MIN(samples->weight[i], time), time);
    }
    uint64_t running = 0, unplaced = 0;
    for (uint32_t i = 0; i < trace->intervals.count; i++) {
        const tine_thread_interval *interval = &trace->intervals.items[i];
        if (!parts[interval->thread.index])
            continue;
        note_life(w, interval->thread, interval->start, interval->end);
        uint64_t length = interval->end - interval->start;
        running += interval->state == TINE_STATE_RUNNING ? length : 0;
        bool is_guessed = !interval->stack.index || interval->flags & TINE_INTERVAL_BORROWED;
        unplaced += interval->state == TINE_STATE_READY && is_guessed ? length : 0;
        if (interval->state == TINE_STATE_BLOCKED ||
            (interval->state == TINE_STATE_READY && interval->stack.index))
            TINE_PUSH(&moments, (moment){interval->start, i, true});
    }
    w->regions->is_rough = unplaced > running / 10;
    TINE_SORT(&moments, by_time);
    TINE_EACH (each, &moments) {
        if (each->is_wait)
            take_wait(w, &trace->intervals.items[each->index]);
        else
            take_sample(w, each->index);
    }
    for (tine_thread_id thread = {0}; thread.index < trace->threads.count; thread.index++)
        if (parts[thread.index] == TINE_TEAM_OPENER)
            settle(w, thread, clock_at(w, w->members[thread.index].last), 0, 0, false);
}

// libgomp ends and starts workers as teams change size, so a team is no larger than the most that
// lived at once.
static void count_workers(walk *w)
{
    const tine_trace *trace = w->result->trace;
    TINE_AUTO_VEC TINE_VEC(moment) changes = {0};
    for (tine_thread_id thread = {0}; thread.index < trace->threads.count; thread.index++) {
        const member *own = &w->members[thread.index];
        if (w->result->teams.parts[thread.index] != TINE_TEAM_WORKER || !own->is_seen)
            continue;
        TINE_PUSH(&changes, (moment){own->first, process_of(w, thread).index, false});
        TINE_PUSH(&changes, (moment){own->last + 1, process_of(w, thread).index, true});
    }
    TINE_SORT(&changes, by_time);
    TINE_AUTO_FREE uint32_t *alive = tine_alloc(trace->processes.count, sizeof *alive);
    TINE_EACH (change, &changes) {
        team *its = &w->teams[change->index];
        alive[change->index] += change->is_wait ? UINT32_MAX : 1;
        its->most_workers = TINE_MAX(its->most_workers, alive[change->index]);
    }
    TINE_EACH (region, &w->regions->list)
        if (region->location)
            region->threads =
                1 + TINE_MIN(region->threads, w->teams[region->process.index].most_workers);
}

static void choose_openers(walk *w)
{
    for (tine_thread_id thread = {0}; thread.index < w->result->trace->threads.count;
         thread.index++) {
        team *its = &w->teams[process_of(w, thread).index];
        const member *own = &w->members[thread.index];
        if (!its->serial || own->parallel <= w->members[its->opener.index].parallel)
            continue;
        its->opener = region_at(w, its->serial)->opener = thread;
        region_at(w, its->serial)->elapsed = own->serial;
    }
}

static void estimate_imbalance(walk *w)
{
    TINE_EACH (region, &w->regions->list) {
        // Samples alone cannot tell a wait at a barrier from any other time off the CPU.
        region->has_imbalance = region->location && w->result->waits.is_recorded;
        if (region->has_imbalance)
            region->imbalance =
                region->elapsed - TINE_MIN(region->busy / region->threads, region->elapsed);
    }
}

// The runtime's figures are for the whole run, pauses included.
static void take_timed_regions(walk *w)
{
    const tine_trace *trace = w->result->trace;
    if (!trace->regions.count || trace->totals.paused || w->query->selection.begin ||
        w->query->selection.end)
        return;
    TINE_AUTO_MAP processes = {0};
    TINE_AUTO_MAP frames = {0};
    for (uint32_t id = 1; id < trace->processes.count; id++)
        if (w->teams[id].opener.index)
            tine_map_set(&processes, trace->processes.items[id].pid, 0, id);
    for (uint32_t id = 1; id < trace->frames.count; id++)
        if (trace->frames.items[id].kind == TINE_FRAME_RETURN)
            tine_map_set(&frames, trace->frames.items[id].offset,
                         trace->frames.items[id].module.index, id);
    TINE_EACH (timed, &trace->regions) {
        tine_process_id process = {tine_map_get(&processes, timed->pid, 0)};
        tine_frame_id frame = {tine_map_get(&frames, timed->offset, timed->module.index)};
        if (!process.index || !frame.index || !timed->instances)
            continue;
        tine_region *region = region_at(w, region_of(w, process, frame));
        uint64_t *serial = &region_at(w, w->teams[process.index].serial)->elapsed;
        if (!region->instances) {
            *serial += region->elapsed;
            region->elapsed = region->imbalance = region->threads = 0;
        }
        *serial -= TINE_MIN(*serial, timed->elapsed);
        region->instances += timed->instances;
        region->elapsed += timed->elapsed;
        region->imbalance += timed->imbalance;
        region->has_imbalance = true;
        w->regions->is_rough = false;
        region->threads = TINE_MAX(region->threads, timed->threads);
    }
}

static int longest_first(const void *left, const void *right)
{
    const tine_region *a = left, *b = right;
    return a->elapsed != b->elapsed ? TINE_ORDER(b->elapsed, a->elapsed)
                                    : TINE_ORDER((uintptr_t)a->location, (uintptr_t)b->location);
}

static bool is_serial(const void *context, size_t sample)
{
    const walk *w = context;
    const tine_samples *samples = &w->result->trace->samples;
    return samples->thread[sample].index == w->regions->serial->opener.index &&
           !w->result->teams.places.items[samples->stack[sample].index].opener.index &&
           !tine_stack_is_truncated(samples->quality[sample]);
}

static void conclude(walk *w)
{
    tine_regions *regions = w->regions;
    size_t cpus = tine_result_cpu_limits(w->result).usable, kept = 0;
    TINE_EACH (region, &regions->list) {
        size_t lanes = TINE_MAX(TINE_MIN(region->threads, cpus ? cpus : SIZE_MAX), 1);
        uint64_t ideal = region->cpu[TINE_TIME_EFFECTIVE] / lanes;
        region->gain = region->location ? region->elapsed - TINE_MIN(ideal, region->elapsed) : 0;
        if (w->teams[region->process.index].opener.index && (region->elapsed || !region->location))
            regions->list.items[kept++] = *region;
    }
    regions->list.count = kept;
    TINE_SORT(&regions->list, longest_first);
    uint64_t most = 0;
    TINE_EACH (region, &regions->list) {
        const member *opener = &w->members[region->opener.index];
        if (region->location || opener->parallel <= most)
            continue;
        most = opener->parallel;
        regions->serial = region;
        regions->elapsed = opener->parallel + opener->serial;
    }
    if (regions->serial)
        tine_query_hottest(w->query, is_serial, w, &regions->serial_hotspots);
}

void tine_query_regions(tine_query *query, tine_regions *out)
{
    const tine_result *result = query->result;
    *out = (tine_regions){0};
    if (!result->teams.places.count || !tine_result_has_utilization(result))
        return;
    walk w = {query, result, out, tine_alloc(result->trace->threads.count, sizeof(member)),
              .teams = tine_alloc(result->trace->processes.count, sizeof(team))};
    follow_teams(&w);
    count_workers(&w);
    choose_openers(&w);
    estimate_imbalance(&w);
    take_timed_regions(&w);
    conclude(&w);
    free(w.members);
    free(w.teams);
    tine_map_release(&w.numbers);
    tine_map_release(&w.attendance);
}

void tine_regions_release(tine_regions *regions)
{
    TINE_RELEASE(&regions->list);
    TINE_RELEASE(&regions->serial_hotspots);
}
