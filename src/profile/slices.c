#include "profile/slices.h"

#include "profile/filter_parts.h"

#include <inttypes.h>
#include <math.h>

static const struct {
    const char *name, *title;
    unsigned rank; // In a timeline.
} kinds_of_track[TINE_TRACK_KINDS] = {
    [TINE_TRACK_FRAMES] = {"frames", "Frames", 0},
    [TINE_TRACK_DEVICE] = {"device", "Queue", 1},
    [TINE_TRACK_TASKS] = {"tasks", "Tasks", 2},
    [TINE_TRACK_OVERLAPPED] = {"overlapped", "Overlapped", 3},
    [TINE_TRACK_WAITS] = {"waits", "Sync", 4},
    [TINE_TRACK_COUNTER] = {"counter", "Counter", 5},
};

const char *tine_track_kind_name(enum tine_track_kind kind)
{
    return kinds_of_track[kind].name;
}

void tine_track_title(const tine_trace *trace, uint32_t track, tine_buffer *to)
{
    const tine_slice_track *it = &trace->tracks->list.items[track];
    const tine_thread *thread = &trace->threads.items[it->thread.index];
    tine_buffer_printf(to, "%s: ", kinds_of_track[it->kind].title);
    if (it->thread.index)
        tine_buffer_printf(to, "%s (TID: %" PRIu32 ")", thread->name, thread->tid);
    else
        tine_buffer_puts(to, tine_slice_name(trace->tracks, it->name));
}

const char *tine_slice_title(const tine_tracks *tracks, const tine_slice *slice,
                             tine_buffer *scratch)
{
    if (tracks->list.items[slice->track].kind != TINE_TRACK_FRAMES)
        return tine_slice_name(tracks, slice->name);
    scratch->count = 0;
    tine_buffer_printf(scratch, "frame %" PRIu64, tine_slice_number(tracks, slice));
    return tine_buffer_string(scratch);
}

// What belongs to a whole process is kept with any of its threads. This gives that thread.
static tine_thread_id *choose_witnesses(const tine_query *query)
{
    const tine_trace *trace = query->trace;
    tine_thread_id *witnesses = tine_alloc(trace->processes.count, sizeof *witnesses);
    for (tine_thread_id id = {1}; id.index < trace->threads.count; id.index++)
        if (tine_filters_pass_thread(query->filters, id))
            witnesses[trace->threads.items[id.index].process.index] = id;
    return witnesses;
}

void tine_query_slices(tine_query *query, unsigned kinds, tine_slice_list *to)
{
    const tine_tracks *tracks = tine_trace_tracks(query->trace);
    if (!tracks->slices.count)
        return;
    TINE_AUTO_FREE tine_thread_id *witnesses = choose_witnesses(query);
    uint64_t begin = query->selection.begin;
    uint64_t end = query->selection.end ? query->selection.end : UINT64_MAX;
    for (size_t place = 0; place < tracks->list.count; place++) {
        const tine_slice_track *track = &tracks->list.items[place];
        tine_thread_id thread =
            track->thread.index ? track->thread : witnesses[track->process.index];
        if (!(kinds & TINE_TRACKS_OF(track->kind)) ||
            !tine_filters_pass_thread(query->filters, thread))
            continue;
        for (size_t i = tracks->first_slices[place]; i < tracks->first_slices[place + 1]; i++) {
            const tine_slice *slice = &tracks->slices.items[i];
            if (slice->start < end && (slice->end > begin || slice->start >= begin) &&
                tine_filters_pass_tag(query->filters, query->result->task_places.slice_tags[i]))
                TINE_PUSH(to, slice);
        }
    }
}

tine_path_id tine_query_slice_path(tine_query *query, const tine_slice *slice)
{
    return slice->stack.index
               ? tine_paths_of_stack(query, slice->stack, tine_stack_is_truncated(slice->quality))
               : (tine_path_id){0};
}

// Groups.

static int shortest_first(const void *left, const void *right)
{
    return TINE_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int longest_first(const void *left, const void *right)
{
    const tine_slice_group *a = left, *b = right;
    return a->total != b->total ? TINE_ORDER(b->total, a->total)
                                : TINE_ORDER(a->first_start, b->first_start);
}

static void add_to_group(tine_slice_group *group, const tine_slice *slice)
{
    group->count++;
    group->unfinished += slice->is_unfinished;
    if (!slice->is_unfinished) {
        TINE_PUSH(&group->lengths, slice->end - slice->start);
        group->total += slice->end - slice->start;
    }
    group->least_value = fmin(group->least_value, slice->value);
    group->most_value = fmax(group->most_value, slice->value);
    group->first_start = TINE_MIN(group->first_start, slice->start);
    if (slice->start >= group->last_start) {
        group->last_start = slice->start;
        group->last_value = slice->value;
    }
}

// By the value of `kind`, of which there are `count`.
static uint64_t *weigh_values(tine_query *query, enum tine_tag_kind kind, size_t count)
{
    uint64_t *weights = tine_alloc(count, sizeof *weights);
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_query_sum(query, TINE_BY_TAG, &buckets);
    TINE_EACH (bucket, &buckets)
        if (bucket->point.event.index == query->result->main_event.index)
            weights[tine_tag_value(query, &bucket->point, kind)] += bucket->sum.weight;
    return weights;
}

uint64_t *tine_query_frame_weights(tine_query *query)
{
    size_t count = tine_trace_tracks(query->trace)->slices.count;
    uint64_t *weights = weigh_values(query, TINE_TAG_FRAME, count + 1);
    return memmove(weights, weights + 1, count * sizeof *weights);
}

// A task that is inside itself counts once.
static void weigh_tasks(tine_query *query, const tine_map *places, tine_slice_groups *groups)
{
    const tine_task_places *tasks = &query->result->task_places;
    TINE_AUTO_FREE uint64_t *weights = weigh_values(query, TINE_TAG_TASK, tasks->paths.count);
    TINE_AUTO_FREE uint32_t *counted = tine_alloc(groups->count + 1, sizeof *counted);
    for (uint32_t path = 1; path < tasks->paths.count; path++) {
        for (uint32_t at = path; at && weights[path]; at = tasks->paths.items[at].outer) {
            const tine_task_path *task = &tasks->paths.items[at];
            uint32_t place = tine_map_get(places, task->name.index, task->domain.index);
            if (!place || counted[place] == path)
                continue;
            counted[place] = path;
            groups->items[place - 1].total_weight += weights[path];
            groups->items[place - 1].self_weight += at == path ? weights[path] : 0;
        }
    }
}

void tine_query_slice_groups(tine_query *query, unsigned kinds, tine_slice_groups *out)
{
    *out = (tine_slice_groups){0};
    TINE_AUTO_VEC tine_slice_list slices = {0};
    tine_query_slices(query, kinds, &slices);
    if (!slices.count)
        return;
    TINE_AUTO_FREE uint64_t *weights =
        kinds & TINE_TRACKS_OF(TINE_TRACK_FRAMES) ? tine_query_frame_weights(query) : NULL;
    TINE_AUTO_MAP places = {0};
    TINE_EACH (each, &slices) {
        const tine_slice *slice = *each;
        uint32_t place = tine_map_intern(&places, slice->name.index, slice->domain.index,
                                         (uint32_t)out->count + 1);
        if (place > out->count)
            TINE_PUSH(out, (tine_slice_group){slice->name, slice->domain, .first_start = UINT64_MAX,
                                              .least_value = INFINITY, .most_value = -INFINITY});
        tine_slice_group *group = &out->items[place - 1];
        add_to_group(group, slice);
        if (weights)
            group->total_weight = group->self_weight +=
                weights[slice - query->trace->tracks->slices.items];
    }
    if (kinds & TINE_TRACKS_OF_TASKS)
        weigh_tasks(query, &places, out);
    TINE_EACH (group, out)
        TINE_SORT(&group->lengths, shortest_first);
    TINE_SORT(out, longest_first);
}

void tine_slice_groups_release(tine_slice_groups *groups)
{
    TINE_EACH (group, groups)
        TINE_RELEASE(&group->lengths);
    TINE_RELEASE(groups);
}

uint64_t tine_slice_percentile(const tine_slice_group *group, unsigned percent)
{
    size_t rank = (group->lengths.count * percent + 99) / 100;
    return group->lengths.items[rank ? rank - 1 : 0];
}

// Lanes.

static void add_to_lane(tine_slice_lane *lane, const tine_slice *slice, bool is_counter,
                        const tine_slice_window *window)
{
    if (slice->start >= window->end || (slice->end < window->begin && !is_counter))
        return;
    if (slice->end < window->begin)
        lane->runs.count = 0;
    uint64_t length = slice->end - slice->start;
    tine_slice_run *run = lane->runs.count ? &lane->runs.items[lane->runs.count - 1] : NULL;
    bool joins = run && run->start >= window->begin && length < window->bin_width &&
                 (slice->start - window->begin) / window->bin_width ==
                     (run->start - window->begin) / window->bin_width;
    if (!joins && !(run && slice->start < run->end)) {
        TINE_PUSH(&lane->runs, (tine_slice_run){slice->start, slice->end, 1, length, slice,
                                                slice->value, slice->value});
        return;
    }
    run->end = TINE_MAX(run->end, slice->end);
    run->count++;
    run->covered += length;
    run->chief = length >= run->chief->end - run->chief->start ? slice : run->chief;
    run->least_value = fmin(run->least_value, slice->value);
    run->most_value = fmax(run->most_value, slice->value);
}

// `slices` are those of one track.
static void add_lanes(const tine_slice *const *slices, size_t count, bool is_counter,
                      const tine_slice_window *window, tine_slice_lanes *to)
{
    uint32_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows |= 1u << slices[i]->row;
    size_t places[TINE_MOST_ROWS];
    for (unsigned row = 0; row < TINE_MOST_ROWS; row++) {
        places[row] = to->count;
        if (rows >> row & 1)
            TINE_PUSH(to, (tine_slice_lane){slices[0]->track, .row = (uint8_t)row});
    }
    for (size_t i = 0; i < count; i++) {
        size_t place = places[slices[i]->row];
        if (place < window->first_lane || place - window->first_lane >= window->lane_count)
            continue;
        tine_slice_lane *lane = &to->items[place];
        if (is_counter) {
            lane->least_value = fmin(lane->least_value, slices[i]->value);
            lane->most_value = fmax(lane->most_value, slices[i]->value);
        }
        add_to_lane(lane, slices[i], is_counter, window);
    }
}

void tine_query_slice_lanes(tine_query *query, const tine_slice_window *window,
                            tine_slice_lanes *out)
{
    *out = (tine_slice_lanes){0};
    TINE_AUTO_VEC tine_slice_list slices = {0};
    for (unsigned turn = 0; turn < TINE_TRACK_KINDS; turn++) {
        unsigned kind = 0;
        while (kinds_of_track[kind].rank != turn)
            kind++;
        slices.count = 0;
        tine_query_slices(query, TINE_TRACKS_OF(kind), &slices);
        for (size_t first = 0, end = 0; first < slices.count; first = end) {
            while (end < slices.count && slices.items[end]->track == slices.items[first]->track)
                end++;
            add_lanes(slices.items + first, end - first, kind == TINE_TRACK_COUNTER, window, out);
        }
    }
}

void tine_slice_lanes_release(tine_slice_lanes *lanes)
{
    TINE_EACH (lane, lanes)
        TINE_RELEASE(&lane->runs);
    TINE_RELEASE(lanes);
}
