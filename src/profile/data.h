// What a result knows of the target's data: the objects that samples touched, and the heap.
#ifndef TINE_PROFILE_DATA_H
#define TINE_PROFILE_DATA_H

#include "profile/series.h"
#include "profile/table.h"
#include "trace/data_source.h"

// The first three are no objects. Each is also the id of the one item that stands for it.
enum tine_data_kind {
    TINE_DATA_UNKNOWN,
    TINE_DATA_NONE,   // The instruction touched no memory.
    TINE_DATA_KERNEL, // The kernel ran, or the address is its own.
    TINE_DATA_GLOBAL,
    TINE_DATA_STACK,
    TINE_DATA_HEAP, // The blocks that one chain of calls allocated.
    TINE_DATA_MAPPING,
    TINE_DATA_KINDS,
};

typedef struct {
    enum tine_data_kind kind;
    const char *name;     // No two have the same.
    uint64_t size;        // That of its largest block or mapping; 0 if unknown.
    const char *function; // That allocated it; NULL for what is not on the heap.
    bool may_be_heap;     // A mapping in which an allocator may keep many objects.
} tine_data_object;

// A cache line that some core had to fetch from another, which had changed it. Counts are samples.
typedef struct {
    const char *name; // "counters+0x40"
    uint64_t contended, loads, stores, latency;
    uint32_t threads;
    bool is_truly_shared; // Two threads touched one address in it.
} tine_cache_line;

// Each of these is an event of the result, named as its column, so queries sum it beside CPU time.
enum tine_data_measure {
    TINE_DATA_ALLOCATED,
    TINE_DATA_FREED,
    TINE_DATA_AT_PEAK,
    TINE_DATA_LEAKED,
    TINE_DATA_ALLOCATIONS,
    // The rest count the processor's samples, as perf mem does, whatever their period.
    TINE_DATA_LOADS,
    TINE_DATA_STORES,
    TINE_DATA_LATENCY,
    TINE_DATA_LLC_MISSES,
    TINE_DATA_REMOTE,
    TINE_DATA_CONTENDED,
    TINE_DATA_MEASURES,
};

typedef struct {
    bool is_recorded;
    bool is_sampled; // Some blocks stand for others too.
    bool is_counted; // The totals are exact all the same.
    bool is_open;    // A process was not seen to end, so it may yet have freed what is left.
    uint64_t peak_time;
    tine_steps in_use; // Bytes, over all processes.
} tine_heap;

// A sample's tag TINE_TAG_DATA_OBJECT is a place in `objects`. Its TINE_TAG_DATA_SOURCE is an enum
// tine_data_source, plus TINE_SOURCES times one above a place in `lines`.
typedef struct tine_data {
    bool has_accesses;
    bool has_estimates; // Some addresses were worked out from a timer's samples.
    bool has_sources;   // The processor said where some data came from.
    tine_event_id events[TINE_DATA_MEASURES]; // 0 for one that was not measured.
    TINE_VEC(tine_data_object) objects;
    TINE_VEC(tine_cache_line) lines; // The most contended first.
    tine_heap heap;
    tine_strings names;
} tine_data;

// Adds the measures' events and samples to the result's trace, and tags them all. So it comes
// before anything else reads the samples. The caller owns the answer.
tine_data *tine_data_survey(tine_result *result);
// Accepts NULL.
void tine_data_free(tine_data *data);

// Whether the result has any addresses or allocations.
static inline bool tine_data_applies(const tine_data *data)
{
    return data->has_accesses || data->heap.is_recorded;
}
// Whether `event` is one of the measures.
bool tine_data_has_event(const tine_data *data, tine_event_id event);
// Whether it is one of the heap's. Those are counts, or scaled to counts, and no plain sample.
bool tine_data_is_heap_event(const tine_data *data, tine_event_id event);
// Appends a sentence for each way in which the figures are estimates.
void tine_data_caveats(const tine_data *data, tine_text_list *to);

const tine_data_object *tine_data_object_at(const tine_query *query, const tine_point *point);
// The weight of `event` among the `sums` of a row of `table`, or of its whole; 0 if it has none.
uint64_t tine_data_weight(const tine_table *table, const tine_sum *sums, tine_event_id event);
// The row with the most of `event` among those of real objects; SIZE_MAX if none has any.
size_t tine_data_top_row(const tine_query *query, const tine_table *table, tine_event_id event);
// The event that sampled page faults; 0 if there is none.
tine_event_id tine_data_page_faults(const tine_result *result);

// "Global", "Stack", ...; empty for what is no object.
const char *tine_data_kind_name(enum tine_data_kind kind);
// "312 B" or "8.4 MB", in powers of 1000. The text lasts until the end of the caller's expression.
typedef struct {
    char text[24];
} tine_size_text;
tine_size_text tine_size_for_people(uint64_t bytes);

#endif
