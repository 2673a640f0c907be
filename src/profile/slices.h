// Questions about a result's tracks: which slices are selected, their statistics, and their lanes.
#ifndef TINE_PROFILE_SLICES_H
#define TINE_PROFILE_SLICES_H

#include "profile/query.h"
#include "trace/tracks.h"

#define TINE_TRACKS_OF(kind) (1u << (kind))
#define TINE_TRACKS_OF_TASKS \
    (TINE_TRACKS_OF(TINE_TRACK_TASKS) | TINE_TRACKS_OF(TINE_TRACK_OVERLAPPED))
#define TINE_ALL_TRACKS (TINE_TRACKS_OF(TINE_TRACK_KINDS) - 1)

// "tasks", "overlapped", "frames", "waits", "counter" or "device".
const char *tine_track_kind_name(enum tine_track_kind kind);
// Appends what a timeline calls it, as raw text: "Tasks: worker (TID: 12)".
void tine_track_title(const tine_trace *trace, uint32_t track, tine_buffer *to);

static inline const char *tine_slice_name(const tine_tracks *tracks, tine_string_id id)
{
    return id.index ? tine_tracks_text(tracks, id) : "[Unnamed]";
}

// Its place on its track, from 1.
static inline uint64_t tine_slice_number(const tine_tracks *tracks, const tine_slice *slice)
{
    return (size_t)(slice - tracks->slices.items) - tracks->first_slices[slice->track] + 1;
}

// What a timeline calls it: a frame by its number. Valid until `scratch` is next used.
const char *tine_slice_title(const tine_tracks *tracks, const tine_slice *slice,
                             tine_buffer *scratch);

typedef TINE_VEC(const tine_slice *) tine_slice_list;
// Appends, in the trace's order, the slices of those `kinds` of track that touch the range of time
// and pass the filters of threads, tasks and frames. They are never cut short.
void tine_query_slices(tine_query *query, unsigned kinds, tine_slice_list *to);

// From where it was begun; the empty path if that is not known.
tine_path_id tine_query_slice_path(tine_query *query, const tine_slice *slice);

// The selected slices of one name and domain.
typedef struct {
    tine_string_id name, domain;
    uint64_t count, unfinished;
    TINE_VEC(uint64_t) lengths;       // Of the finished ones, shortest first.
    uint64_t total;                   // Of those.
    uint64_t first_start, last_start; // Of all.
    double least_value, most_value, last_value;
    uint64_t self_weight, total_weight; // Of the main event, for tasks and for frames.
} tine_slice_group;
typedef TINE_VEC(tine_slice_group) tine_slice_groups;

// Those with the highest `total` first.
void tine_query_slice_groups(tine_query *query, unsigned kinds, tine_slice_groups *out);
void tine_slice_groups_release(tine_slice_groups *groups);
#define TINE_AUTO_SLICE_GROUPS __attribute__((cleanup(tine_slice_groups_release))) tine_slice_groups

// By nearest rank. The group has lengths.
uint64_t tine_slice_percentile(const tine_slice_group *group, unsigned percent);

// The main event's weight in each frame, by the place of its slice. The caller frees it.
uint64_t *tine_query_frame_weights(tine_query *query);

// One slice, or several that are each shorter than a bin and start in the same one.
typedef struct {
    uint64_t start, end, count;
    uint64_t covered;        // The sum of their lengths.
    const tine_slice *chief; // The longest; of a counter's, the last.
    double least_value, most_value;
} tine_slice_run;

// One row of a track.
typedef struct {
    uint32_t track;
    uint8_t row;
    double least_value, most_value; // Over the whole selection, and 0.
    TINE_VEC(tine_slice_run) runs;  // A counter's start with the last from before the window.
} tine_slice_lane;
typedef TINE_VEC(tine_slice_lane) tine_slice_lanes;

typedef struct {
    uint64_t begin, end, bin_width; // The last is not 0.
    size_t first_lane, lane_count;  // Only these get runs.
} tine_slice_window;

// Every lane with a selected slice: frames first, then devices, tasks, waits and counters.
void tine_query_slice_lanes(tine_query *query, const tine_slice_window *window,
                            tine_slice_lanes *out);
void tine_slice_lanes_release(tine_slice_lanes *lanes);
#define TINE_AUTO_SLICE_LANES __attribute__((cleanup(tine_slice_lanes_release))) tine_slice_lanes

#endif
