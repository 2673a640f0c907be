// Everything that a collection is asked to do.
#ifndef TINE_COLLECT_PLAN_H
#define TINE_COLLECT_PLAN_H

#include "base/memory.h"

enum tine_target_kind {
    TINE_TARGET_LAUNCH,    // `command`
    TINE_TARGET_PID,       // `pid`
    TINE_TARGET_PROCESS,   // The one process called `name`.
    TINE_TARGET_CGROUP,    // Every process in the cgroup `name` or below it.
    TINE_TARGET_CONTAINER, // Every process in the container whose id starts with `name`.
    TINE_TARGET_SYSTEM,
};

enum tine_collector_choice {
    TINE_COLLECTOR_AUTO,
    TINE_COLLECTOR_PERF,
    TINE_COLLECTOR_PTRACE
};

// Where perf_event's timers run.
enum tine_sampling_scope {
    TINE_SCOPE_AUTO,   // On each CPU where that is permitted, else in each thread.
    TINE_SCOPE_THREAD, // In each thread of the target. Misses tasks shorter than the interval.
    TINE_SCOPE_CPU,    // On each CPU, keeping the target's samples. Needs privilege.
};

enum tine_wait_detail {
    TINE_WAITS_NONE,
    TINE_WAITS_POLLED, // Stacks from a look at blocked threads now and then.
    TINE_WAITS_AUTO,   // As the next, except while switches come so fast that it would cost much.
    TINE_WAITS_ALWAYS, // With privilege, a stack at each switch and at each wake-up.
};

// Whether a launched target is offered the collector for ITT.
enum tine_user_tasks {
    TINE_USER_TASKS_OFF,
    TINE_USER_TASKS_ON,
    TINE_USER_TASKS_IF_INSTALLED,
};

enum {
    TINE_MOST_EVENT_LISTS = 12
};

// Which allocations the heap agent records with their stacks.
enum tine_heap_detail {
    TINE_HEAP_NONE,
    TINE_HEAP_SAMPLED, // It counts them all, and records fewer of a kind as they grow common.
    TINE_HEAP_ALL,
    TINE_HEAP_OBJECTS, // Those of `least_object` bytes or more, and it counts none.
};

enum tine_gpu_detail {
    TINE_GPU_NONE,
    TINE_GPU_CALLS,
    TINE_GPU_SOURCE, // Also the text of kernels, and their lines where those can be sampled.
};

// A zeroed plan asks for every default. It borrows its text.
typedef struct {
    enum tine_target_kind target;
    char *const *command; // Ends with NULL.
    const char *working_dir;
    bool keeps_output; // We still need the standard output that a launched target inherits.
    uint32_t pid;
    const char *name;
    bool skip_children;

    enum tine_collector_choice collector;
    enum tine_sampling_scope scope;
    uint64_t interval; // Nanoseconds; 0 leaves it to the collector.
    bool skip_stacks;
    uint32_t stack_size;    // Bytes copied with each sample; 0 leaves it to the collector.
    bool wants_hardware;    // sampling-mode=hw
    uint32_t drain_threads; // 0 leaves it to the collector.
    const char *cpu_mask;   // Such as "2-8,10"; NULL for all.
    enum tine_wait_detail waits;
    bool offers_ompt; // To a target that is launched.
    enum tine_user_tasks user_tasks;
    bool needs_channel; // The target will end the collection through it.

    // Events to sample or count beside the timer, as pmu/request.h spells them.
    const char *events[TINE_MOST_EVENT_LISTS];
    size_t event_count;
    char own_events[1024]; // Room for a list that depends on knobs.
    bool needs_events;     // Some are not optional, so only a collector that counts will do.
    bool skips_timer;

    bool finds_data; // The address that each sample touched, and what lies there.
    enum tine_heap_detail heap;
    uint64_t least_object;

    enum tine_gpu_detail gpu;
    bool preloads_opencl; // In place of a layer of the loader.

    uint64_t duration;       // Nanoseconds; 0 for no limit.
    uint64_t period;         // Nanoseconds; other than 0, see linux/renewal.h.
    const char *control_dir; // That commands name, if it is not the result.
    uint64_t data_limit;     // Bytes; 0 for no limit.
    uint64_t sample_limit;   // 0 for no limit.
    bool start_paused;
    uint64_t resume_after; // Nanoseconds; other than 0, implies `start_paused`.
} tine_plan;

static inline void tine_plan_add_events(tine_plan *plan, const char *list)
{
    if (plan->event_count == TINE_MOST_EVENT_LISTS)
        abort(); // No knob decides how many lists an analysis adds.
    plan->events[plan->event_count++] = list;
}

#endif
