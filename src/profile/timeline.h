// Samples and threads' states over time, in lanes of equal bins.
#ifndef TINE_PROFILE_TIMELINE_H
#define TINE_PROFILE_TIMELINE_H

#include "profile/keys.h"

// What a bin sums. It starts with the main event's weight for each enum tine_time_kind; where kinds
// cannot be told apart, all of that is under TINE_TIME_EFFECTIVE. The rest need intervals.
enum tine_bin_field {
    TINE_BIN_RUNNING = TINE_TIME_KINDS,
    TINE_BIN_READY,
    TINE_BIN_WAITING, // Blocked while it had work. This and the next belong to no CPU's lane.
    TINE_BIN_IDLE,    // Blocked for want of work.
    TINE_BIN_FIELDS,
};

typedef struct {
    uint64_t of[TINE_BIN_FIELDS];
} tine_bin;

static inline uint64_t tine_bin_weight(const tine_bin *bin)
{
    return bin->of[TINE_TIME_EFFECTIVE] + bin->of[TINE_TIME_SPIN] + bin->of[TINE_TIME_OVERHEAD];
}

typedef struct {
    uint64_t begin, end; // An `end` of 0 is that of the run. The query's own range applies too.
    size_t bin_count;    // At least 1.
    bool by_cpu;
    // For each thread of the trace, or each CPU number up to TINE_CPU_UNKNOWN: its lane, from 1 to
    // `lane_count`, or 0 if it counts only in the whole. May be NULL if there are no lanes.
    const uint32_t *lane_of;
    size_t lane_count;
} tine_bins_request;

typedef struct {
    uint64_t begin, end, bin_width; // The last bins may be cut short by `end`.
    size_t bin_count, lane_count;
    tine_bin *bins;
} tine_bins;

// One pass over the samples and one over the intervals. A sample of CPU time is spread over the
// time that it stands for. Fails if the result has no times, or past the limit on bins.
tine_error *tine_query_bins(tine_query *query, const tine_bins_request *request, tine_bins *out);
void tine_bins_release(tine_bins *timeline);

// The bins of a lane. Lane 0 is the whole: every thread or CPU, with a lane or without.
static inline const tine_bin *tine_bins_lane(const tine_bins *timeline, size_t lane)
{
    return timeline->bins + lane * (timeline->bin_count + 1);
}

// One lane for each value of a key.
typedef struct {
    bool by_cpu;
    uint32_t *lane_of;           // As the request takes it.
    TINE_VEC(tine_point) points; // For lane 1 on: what tine_key_text() names it by.
} tine_lanes;

// `key` is one of threads or of CPUs, such as "process" or "core". The lanes are those with
// anything selected: threads in order of creation, and CPUs by number. With a `limit` other than 0,
// only that many are kept, those with the most weight. Returns how many there were in all.
size_t tine_query_lanes(tine_query *query, const tine_key *key, size_t limit, tine_lanes *out);
void tine_lanes_release(tine_lanes *lanes);

#endif
