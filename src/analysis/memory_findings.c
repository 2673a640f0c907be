#include "analysis/memory_findings.h"

#include "base/text.h"
#include "profile/data.h"
#include "profile/statistics.h"

#include <inttypes.h>

enum {
    FEWEST_SAMPLES = 20,
    LARGEST_CACHED = 256 << 10, // Time on a smaller object is hardly spent in misses.
    LEAST_LEAK = 1000000,
    MANY_ALLOCATIONS = 1000000, // A second.
    MANY_FAULTS = 100000,
};

typedef struct {
    tine_query *query;
    const tine_result *result;
    const tine_data *data;
    const tine_table *objects;
    tine_findings *to;
} judge;

// The real object with the most of some event. It has no `object` if none has any.
typedef struct {
    const tine_data_object *object;
    uint64_t weight, whole;
    double percent;
} leader;

#define FORMAT(...) tine_arena_format(&j->to->arena, __VA_ARGS__)

static uint64_t whole_of(const judge *j, tine_event_id event)
{
    return tine_data_weight(j->objects, j->objects->whole, event);
}

static leader find_leader(const judge *j, tine_event_id event)
{
    size_t row = tine_data_top_row(j->query, j->objects, event);
    if (row == SIZE_MAX)
        return (leader){0};
    uint64_t weight = tine_data_weight(j->objects, tine_table_sums(j->objects, row), event);
    return (leader){tine_data_object_at(j->query, &j->objects->rows.items[row]), weight,
                    whole_of(j, event), tine_percent(weight, whole_of(j, event))};
}

static double each_second(const judge *j, uint64_t count)
{
    const tine_totals *totals = &j->result->trace->totals;
    return totals->elapsed > totals->paused
               ? (double)count * 1e9 / (double)(totals->elapsed - totals->paused)
               : 0;
}

static const char *describe(const judge *j, const tine_data_object *object)
{
    return object->function
               ? FORMAT("the blocks allocated by %s (%s)", object->function, object->name)
           : object->size ? FORMAT("%s (%s)", object->name, tine_size_for_people(object->size).text)
                          : object->name;
}

// The command for `report` with a filter of `key`=`value`, and `options`.
static const char *command(const judge *j, const char *report, const char *key, const char *value,
                           const char *options)
{
    TINE_AUTO_FREE char *filter = tine_text_quoted(FORMAT("%s=%s", key, value));
    return FORMAT("%s -filter %s%s", tine_findings_report_command(j->result, report, j->to), filter,
                  options);
}

static void add(const judge *j, const char *id, const char *text, const char *remedy,
                const char *next)
{
    TINE_PUSH(&j->to->list, (tine_finding){id, text, remedy, next, false});
}

static void find_hot_object(const judge *j)
{
    tine_event_id latency = j->data->events[TINE_DATA_LATENCY];
    leader top = find_leader(j, latency.index ? latency : j->result->main_event);
    if (!top.object || top.percent < 25 || j->objects->whole->samples < FEWEST_SAMPLES ||
        (!latency.index && (!j->data->has_estimates || top.object->size < LARGEST_CACHED)))
        return;
    add(j, "hot-data",
        FORMAT(latency.index ? "%.0f%% of the latency of the sampled loads is in %s."
                             : "An estimated %.0f%% of the CPU time goes to accesses to %s.",
               top.percent, describe(j, top.object)),
        "Walk it in the order in which it lies, or in tiles that fit the cache, or make its items "
        "smaller. For the lines that touch it, run:",
        command(j, "memory", "memory-object", top.object->name, " -group-by source-line"));
    bool has_blocks = false;
    TINE_EACH (object, &j->data->objects)
        has_blocks |= object->kind == TINE_DATA_HEAP;
    if (top.object->may_be_heap && !has_blocks && j->result->manifest->command.count &&
        strstr(j->result->manifest->os, "Linux"))
        add(j, "unnamed-heap", FORMAT("%s may hold the heap's objects.", top.object->name),
            "To name those by where they were allocated, run:",
            FORMAT("tine collect memory-access -knob analyze-mem-objects=true -- %s",
                   tine_findings_command_line(j->result, &j->to->arena)));
}

static void find_faults(const judge *j)
{
    leader top = find_leader(j, tine_data_page_faults(j->result));
    const tine_totals *totals = &j->result->trace->totals;
    if (top.whole < MANY_FAULTS / 10 || each_second(j, top.whole) < MANY_FAULTS / 2.0 ||
        totals->system_cpu < totals->user_cpu / 4)
        return;
    add(j, "page-faults",
        FORMAT("The target took about %" PRIu64 " page faults, %.0f%% of them in %s, and spent "
               "%.0f%% of its CPU time in the kernel.",
               top.whole, top.percent, describe(j, top.object),
               tine_percent(totals->system_cpu, totals->system_cpu + totals->user_cpu)),
        "Reuse large buffers rather than free them, or ask for huge pages with madvise. For who "
        "touches the pages first, run:",
        command(j, "callstacks", "event", "page-faults", ""));
}

static void find_remote(const judge *j)
{
    leader top = find_leader(j, j->data->events[TINE_DATA_REMOTE]);
    double share = tine_percent(top.whole, whole_of(j, j->data->events[TINE_DATA_LLC_MISSES]));
    if (top.whole >= FEWEST_SAMPLES && share >= 20)
        add(j, "remote-memory",
            FORMAT("%.0f%% of the accesses that missed the cache went to another NUMA node, "
                   "%.0f%% of them for %s.",
                   share, top.percent, describe(j, top.object)),
            "A page lives where it is first touched: have each thread initialise its own data, and "
            "pin the threads. For who reads from afar, run:",
            command(j, "memory", "memory-object", top.object->name, " -group-by package,function"));
}

static void find_contention(const judge *j)
{
    const tine_cache_line *line = j->data->lines.items;
    if (!line || line->contended < FEWEST_SAMPLES / 2 ||
        tine_percent(line->latency, whole_of(j, j->data->events[TINE_DATA_LATENCY])) < 5)
        return;
    bool is_false = line->threads > 1 && !line->is_truly_shared;
    add(j, is_false ? "false-sharing" : "contended-line",
        FORMAT("Cores fight over the cache line at %s%s.", line->name,
               is_false ? ", though each thread was seen to use bytes of its own" : ""),
        is_false ? "Give each thread's data a line of its own, with alignas(64). For who touches "
                   "it, run:"
                 : "Write it less often, as by keeping a copy in each thread and adding them up at "
                   "the end. For who touches it, run:",
        command(j, "memory", "cache-line", line->name, " -group-by thread,source-line"));
}

static void find_leak(const judge *j)
{
    leader top = find_leader(j, j->data->events[TINE_DATA_LEAKED]);
    if (top.weight >= LEAST_LEAK &&
        tine_percent(top.whole, whole_of(j, j->data->events[TINE_DATA_AT_PEAK])) >= 1)
        add(j, "leak",
            FORMAT("%s was %s, %.0f%% of it in %s.", tine_size_for_people(top.whole).text,
                   j->data->heap.is_open ? "still in use when the collection ended" : "never freed",
                   top.percent, describe(j, top.object)),
            "That is harmless if it stays level, and a leak if it grows with the work: see -report "
            "memory-timeline. For the stacks, run:",
            command(j, "callstacks", "event", "leaked", ""));
}

static void find_churn(const judge *j)
{
    leader top = find_leader(j, j->data->events[TINE_DATA_ALLOCATIONS]);
    if (top.whole >= MANY_ALLOCATIONS / 2 && each_second(j, top.whole) >= MANY_ALLOCATIONS &&
        whole_of(j, j->data->events[TINE_DATA_ALLOCATED]) / 10 >
            whole_of(j, j->data->events[TINE_DATA_AT_PEAK]))
        add(j, "short-lived-blocks",
            FORMAT("The target allocates %.1f million times a second and soon frees most of it. "
                   "%.0f%% of those are %s.",
                   each_second(j, top.whole) / 1e6, top.percent, describe(j, top.object)),
            "Reuse a buffer, keep small ones on the stack, or reserve room at once. For the "
            "stacks, "
            "run:",
            command(j, "callstacks", "event", "allocations", ""));
}

void tine_findings_of_memory(tine_query *everything, tine_findings *to)
{
    const tine_result *result = tine_query_result(everything);
    if (!tine_data_applies(result->data))
        return;
    TINE_AUTO(tine_table) objects = NULL;
    TINE_AUTO(tine_error)
    err = tine_query_table(everything,
                           &(tine_grouping){.keys = {tine_key_named("memory-object")}, .count = 1},
                           &objects);
    if (err)
        return;
    const judge j = {everything, result, result->data, objects, to};
    find_hot_object(&j);
    find_faults(&j);
    find_remote(&j);
    find_contention(&j);
    find_leak(&j);
    find_churn(&j);
}
