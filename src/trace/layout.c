#include "trace/layout.h"

#include "trace/gpu.h"

#include <inttypes.h>

static const struct {
    uint32_t most;
    const char *items;
} limits[TINE_TABLES] = {
    [TINE_IDS_MODULES] = {1u << 22, "modules"},
    [TINE_IDS_FRAMES] = {1u << 26, "frames"},
    [TINE_IDS_STACKS] = {1u << 28, "stack nodes"},
    [TINE_IDS_PROCESSES] = {1u << 24, "processes"},
    [TINE_IDS_THREADS] = {1u << 24, "threads"},
    [TINE_IDS_EVENTS] = {1u << 16, "events"},
    [TINE_IDS_OBJECTS] = {1u << 24, "objects of waits"},
    [TINE_TABLE_SAMPLES] = {1u << 29, "samples"},
    [TINE_TABLE_INTERVALS] = {1u << 27, "changes of a thread's state"},
    [TINE_TABLE_SLICES] = {TINE_MOST_SLICES, "slices of tasks, frames and counters"},
    [TINE_TABLE_GPU_CALLS] = {TINE_MOST_GPU_CALLS, "GPU calls"},
};

uint32_t tine_layout_limit(enum tine_id_table table)
{
    return limits[table].most;
}

tine_error *tine_layout_check(const uint64_t counts[TINE_TABLES])
{
    for (size_t table = 0; table < TINE_TABLES; table++)
        if (counts[table] > limits[table].most)
            return tine_error_remedy(tine_error_new(TINE_LIMIT,
                                                    "the trace is past the limit of %" PRIu32 " %s",
                                                    limits[table].most, limits[table].items),
                                     "collect for a shorter time, so that one result holds less");
    return NULL;
}
