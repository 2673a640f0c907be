// A selection applied to a result. Tables, trees, graphs and exports all start here.
#ifndef TINE_PROFILE_QUERY_H
#define TINE_PROFILE_QUERY_H

#include "profile/result.h"
#include "profile/selection.h"

// clang-format off
typedef struct { uint32_t index; } tine_site_id; // 0 is no site.
typedef struct { uint32_t index; } tine_path_id; // 0 is the empty path.
// clang-format on

enum tine_site_kind {
    TINE_SITE_FUNCTION,
    TINE_SITE_INLINED,
    TINE_SITE_LOOP,
    TINE_SITE_MARKER, // No code: "[truncated]", "[unsampled]", or "[Unknown]" for an empty stack.
};

// One frame as shown. A frame of the trace gives one for each inlined function and loop there.
typedef struct {
    enum tine_site_kind kind;
    // Equal functions are equal pointers, and have equal `function_index`, which counts from 1.
    const tine_function *function;
    uint32_t function_index;
    const char *file; // Empty if unknown.
    uint32_t line;
    tine_frame_id frame;
    uint64_t address; // Link-time.
} tine_site;

// A stack as shown is its innermost site and the path of its caller, whose id is always lower. One
// that was cut starts with "[truncated]". Two paths may look the same.
typedef struct {
    tine_path_id caller;
    tine_site_id site;
} tine_path;

// Where weight was spent: all that a key can tell samples apart by.
typedef struct {
    tine_path_id path; // Never the empty one.
    tine_thread_id thread;
    tine_event_id event;
    tine_object_id object; // Into the result's `waits.objects`.
    uint32_t tag;          // Into the result's `tags.all`.
    uint16_t cpu;
    bool is_unsampled;
    bool is_idle : 1; // A wait that delayed no work.
    // Of a bucket of samples: its enum tine_time_kind, and with TINE_BY_BAND its enum tine_band.
    uint8_t kind : 2, band : 2;
} tine_point;

typedef struct {
    uint64_t weight, samples;
    double variance; // Of `weight`, from sampling alone: the sum of the squares of the weights.
} tine_sum;

static inline void tine_sum_add(tine_sum *to, const tine_sum *more)
{
    to->weight += more->weight;
    to->samples += more->samples;
    to->variance += more->variance;
}

// Sites and paths are made as questions need them, so threads do not share one.
typedef struct tine_query tine_query;

// `result` and the text of `selection` must outlive *out, which the caller owns. Says through
// `progress`, which may be NULL, what the filters left out or could not use.
tine_error *tine_query_open(const tine_result *result, const tine_selection *selection,
                            tine_progress *progress, tine_query **out);
// Takes other filters and another range of time, and keeps the modes, sites and paths. After an
// error, call it again before anything else.
tine_error *tine_query_select(tine_query *query, const tine_selection *selection,
                              tine_progress *progress);
// Accepts NULL. Ends the life of everything borrowed from `query`.
void tine_query_free(tine_query *query);
TINE_DEFINE_AUTO(tine_query)

const tine_result *tine_query_result(const tine_query *query);
tine_site tine_query_site(const tine_query *query, tine_site_id site);
tine_path tine_query_path(const tine_query *query, tine_path_id path);
// The innermost site of `path`.
tine_site tine_query_leaf(const tine_query *query, tine_path_id path);

uint32_t tine_tag_value(const tine_query *query, const tine_point *point, enum tine_tag_kind kind);

// How reports name a module: in full, and without its folder.
const char *tine_module_path(const tine_module *module);
const char *tine_module_name(const tine_module *module);
// The kernel, the vdso and the system's shared libraries. A program is never one of these.
bool tine_module_is_system(const tine_module *module);

// One above the highest id given out so far.
size_t tine_query_site_count(const tine_query *query);
size_t tine_query_path_count(const tine_query *query);
size_t tine_query_function_count(const tine_query *query);

// What a bucket tells apart besides stack and event. The rest of its point is unknown.
enum tine_detail {
    TINE_BY_THREAD = 1 << 0,
    TINE_BY_CPU = 1 << 1,
    TINE_BY_OBJECT = 1 << 2, // With `is_idle`. Only waits have these, so all else is left out.
    TINE_BY_BAND = 1 << 3,   // For a result that has utilization.
    TINE_BY_TAG = 1 << 4,
};

typedef struct {
    tine_point point;
    tine_sum sum;
} tine_bucket;
typedef TINE_VEC(tine_bucket) tine_buckets;

// Sums the selected samples and waits in one pass, and adds "[unsampled]" unless a filter leaves it
// out. `details` holds tine_detail flags. The caller releases *out with TINE_RELEASE.
void tine_query_sum(tine_query *query, unsigned details, tine_buckets *out);

// For timelines. Whether sample `index` of the trace is selected, and if so where it was.
bool tine_query_sample(tine_query *query, size_t index, tine_point *out);
// The "[unsampled]" time that the selection keeps, which has no place in time. False if none.
bool tine_query_unsampled(tine_query *query, tine_bucket *out);

// The part of an interval that the selection keeps. The point's event is Wait Time or Inactive Time
// for those states.
typedef struct {
    uint64_t start, end;
    tine_point point;
} tine_interval_part;

// Whether any of interval `index` of the trace is selected. Filters of code and of events do not
// apply to one that is running or unknown.
bool tine_query_interval(tine_query *query, size_t index, tine_interval_part *out);
// What interval `index` adds to `event`, a measure of waits; 0 if it is not selected.
uint64_t tine_query_interval_weight(tine_query *query, size_t index, tine_event_id event,
                                    tine_interval_part *out);
// The thread and path that woke it, whatever the filters. False unless a thread of the target did.
bool tine_query_waker(tine_query *query, size_t index, tine_point *out);

#endif
