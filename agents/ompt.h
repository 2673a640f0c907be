// The little that the agent needs of the tool interface of OpenMP 5.0. GCC ships no omp-tools.h.
#ifndef TINE_AGENTS_OMPT_H
#define TINE_AGENTS_OMPT_H

#include <stdint.h>

typedef union {
    uint64_t value;
    void *ptr;
} ompt_data_t;

enum {
    ompt_callback_parallel_begin = 3,
    ompt_callback_parallel_end = 4,
    ompt_callback_task_schedule = 6,
    ompt_callback_implicit_task = 7,
    ompt_callback_sync_region = 23,

    ompt_scope_begin = 1,

    ompt_task_initial = 1,

    ompt_sync_region_taskwait = 5,
    ompt_sync_region_taskgroup = 6,
};

typedef void (*ompt_function_t)(void);
typedef ompt_function_t (*ompt_function_lookup_t)(const char *name);
typedef int (*ompt_set_callback_t)(int event, ompt_function_t callback);

typedef struct {
    int (*initialize)(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *tool_data);
    void (*finalize)(ompt_data_t *tool_data);
    ompt_data_t tool_data;
} ompt_start_tool_result_t;

__attribute__((visibility("default"))) ompt_start_tool_result_t *
ompt_start_tool(unsigned version, const char *runtime);

#endif
