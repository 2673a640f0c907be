// What the files of the query engine share. Nothing outside this folder needs it.
#ifndef TINE_PROFILE_QUERY_STATE_H
#define TINE_PROFILE_QUERY_STATE_H

#include "base/parallel.h"
#include "base/strings.h"
#include "profile/critical_path.h"
#include "profile/sample_index.h"
#include "profile/timeline.h"
#include "profile/tree.h"
#include "profile/utilization.h"
#include "trace/stacks.h"

// The markers have these ids, as sites, as functions, and as paths of one site.
enum {
    TINE_MARKER_TRUNCATED = 1,
    TINE_MARKER_UNSAMPLED,
    TINE_MARKER_NO_STACK,
    TINE_MARKERS_END
};

// The sites of one frame, outermost first. `first` is 0 until they are made. With a `count` of 0 it
// is what to show for a stack that has no other site.
typedef struct {
    uint32_t first, count;
} tine_site_range;

typedef struct tine_filters tine_filters;

// What the caller of a sum will not look at. The sum may use this or not.
typedef struct tine_scope {
    const bool *threads, *cpus; // Which are wanted, if buckets tell them apart.
    // A path that will do as well as `path`; the empty one if that is not wanted.
    tine_path_id (*stand_in)(struct tine_scope *self, tine_path_id path);
} tine_scope;

// The values of one key of code, numbered from 1.
typedef struct {
    TINE_VEC(uint32_t) of_site; // 0 until needed.
    tine_map numbers;
} tine_code_values;

struct tine_query {
    const tine_result *result;
    const tine_trace *trace;
    tine_selection selection;          // Without its filters.
    tine_filters *filters;             // NULL if there are none.
    tine_critical_path *critical_path; // NULL unless a filter keeps only that.
    bool keeps_unsampled;
    bool wants_only_waits; // A filter asks for something that only waits have.

    TINE_VEC(tine_site) sites;
    TINE_VEC(tine_path) paths;
    TINE_VEC(const tine_function *) functions;

    struct tine_result_loops *loops; // NULL unless they are shown.
    tine_map loop_indexes;           // From the function that stands for a loop.
    tine_site_range *frame_sites;
    uint32_t *function_indexes; // By the id in the symbols; 0 until needed.
    tine_map distinct_functions;
    bool *system_modules;
    // One above the path of each stack, or 0 until needed: when whole, and when truncated.
    uint32_t *stack_paths[2];
    tine_map system_paths; // For the stacks that the call stack mode would leave empty.
    TINE_VEC(uint32_t) climbed;
    uint32_t site_paths; // The first of a path for each site alone; 0 until a filter needs them.

    tine_stacks callstacks; // Of function indexes.
    TINE_VEC(tine_stack_id) path_callstacks;
    tine_map topology; // From the number of a CPU to one above its place in the trace.
    tine_map pairs;
    tine_strings strings;
    TINE_VEC(tine_code_values) code_values; // By the place of the key.

    // The whole run in short steps, and the enum tine_band of each. Zeroed until needed.
    tine_bins steps;
    uint8_t *bands;

    tine_sample_index *index; // May be NULL, as may `scope`.
    tine_scope *scope;
    tine_buffer selected; // What tine_query_select() was last given, as text.
};

// A small number, never 0, that is equal for equal arguments.
static inline uint32_t tine_query_pair(tine_query *query, uint64_t first, uint32_t second)
{
    return tine_map_intern(&query->pairs, first, second, (uint32_t)query->pairs.count + 1);
}

static inline const tine_site *tine_point_site(const tine_query *query, const tine_point *point)
{
    return &query->sites.items[query->paths.items[point->path.index].site.index];
}

// Neither a system library's code, nor a threading runtime's.
static inline bool tine_site_is_program(const tine_query *query, const tine_site *site)
{
    return site->kind != TINE_SITE_MARKER &&
           query->result->roles[site->frame.index] == TINE_ROLE_PROGRAM &&
           !query->system_modules[site->function->module.index];
}

// utilization.c
void tine_query_find_steps(tine_query *query);
// After the above.
enum tine_band tine_query_band(const tine_query *query, size_t sample);

// The time that the selected code ran and no sample covers.
static inline uint64_t tine_query_unsampled_time(const tine_query *query)
{
    const tine_critical_path *path = query->critical_path;
    return path ? path->states[TINE_STATE_RUNNING] -
                      TINE_MIN(path->sampled, path->states[TINE_STATE_RUNNING])
                : query->result->unsampled;
}

// sites.c
void tine_sites_start(tine_query *query);
tine_site_range tine_sites_of_frame(tine_query *query, tine_frame_id frame);

// paths.c
tine_path_id tine_paths_add(tine_query *query, tine_path_id caller, tine_site_id site);
tine_path_id tine_paths_of_stack(tine_query *query, tine_stack_id stack, bool is_truncated);
// Equal for paths through the same functions.
tine_stack_id tine_paths_callstack(tine_query *query, tine_path_id path);

// filter.c
tine_error *tine_filters_compile(tine_query *query, const tine_selection *selection,
                                 tine_progress *progress);
bool tine_filters_pass_context(const tine_filters *filters, tine_thread_id thread, uint16_t cpu,
                               uint16_t event, uint32_t tag);
bool tine_filters_pass_place(const tine_filters *filters, tine_thread_id thread, uint16_t cpu,
                             uint32_t tag);
bool tine_filters_pass_event(const tine_filters *filters, tine_event_id event);
bool tine_filters_pass_object(const tine_filters *filters, tine_object_id object, bool is_idle);
bool tine_filters_pass_path(tine_query *query, tine_path_id path);
// Whether the path of each cell passes. NULL without filters, or without an index.
const bool *tine_filters_kept_cells(tine_query *query);
void tine_filters_free(tine_filters *filters);

static inline bool tine_query_is_narrowed(const tine_query *query)
{
    return query->filters || query->selection.begin || query->selection.end;
}

// Whether the filters keep sample `index`, whatever its stack.
static inline bool tine_query_passes_context(const tine_query *query, size_t index)
{
    const tine_samples *samples = &query->trace->samples;
    uint64_t begin = query->selection.begin, end = query->selection.end;
    if ((begin && samples->time[index] < begin) || (end && samples->time[index] >= end))
        return false;
    return !query->filters ||
           (!query->wants_only_waits &&
            (!query->critical_path ||
             tine_critical_path_has_sample(query->critical_path, query->trace, index)) &&
            tine_filters_pass_context(query->filters, samples->thread[index], samples->cpu[index],
                                      samples->event[index],
                                      tine_tag_of_sample(&query->result->tags, index)));
}

static inline uint64_t tine_interval_wake_delay(const tine_thread_interval *wait,
                                                const tine_interval_part *part)
{
    return wait->woken && wait->woken < part->end ? part->end - TINE_MAX(wait->woken, part->start)
                                                  : 0;
}

static inline uint64_t tine_usual_weight(const tine_samples *samples)
{
    return samples->count ? samples->weight[samples->count / 2] : 0;
}

// How many threads should count the samples, if each needs an array of `places` for itself.
static inline size_t tine_counting_parts(const tine_samples *samples, size_t places)
{
    enum {
        COST = 2 // Of a sample, in nanoseconds.
    };
    size_t parts = tine_parallel_parts(samples->count * COST);
    return TINE_MIN(parts, 1 + samples->count / (2 * places + 1));
}

static inline tine_sum tine_even_sum(uint64_t count, uint64_t weight)
{
    return (tine_sum){count * weight, count, (double)count * (double)weight * (double)weight};
}

static inline bool tine_result_has_one_sampled_event(const tine_result *result)
{
    return result->events.count == 1 ||
           result->events.items[1].index == result->waits.events[TINE_WAIT_TIME].index;
}

// sum_waits.c
void tine_waits_sum(tine_query *query, unsigned details, tine_buckets *to);

#endif
