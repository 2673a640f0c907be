// Questions about what a target asked of compute devices.
#ifndef TINE_PROFILE_GPU_H
#define TINE_PROFILE_GPU_H

#include "profile/query.h"
#include "trace/gpu.h"

#define TINE_GPU_OF(kind) (1u << (kind))
#define TINE_GPU_KERNELS TINE_GPU_OF(TINE_GPU_KERNEL)
#define TINE_GPU_COMMANDS (TINE_GPU_OF(TINE_GPU_WAIT) - 1)
#define TINE_GPU_TRANSFERS (TINE_GPU_COMMANDS & ~TINE_GPU_KERNELS)
#define TINE_GPU_WAITS (TINE_GPU_OF(TINE_GPU_WAIT) | TINE_GPU_OF(TINE_GPU_BLOCKED))
#define TINE_GPU_HOST_TIME (TINE_GPU_WAITS | TINE_GPU_OF(TINE_GPU_BUILD))

typedef TINE_VEC(const tine_gpu_call *) tine_gpu_calls;
// Appends, in order of time, the calls of those `kinds` that were made in the range of time by
// threads that pass the filters.
void tine_query_gpu_calls(tine_query *query, unsigned kinds, tine_gpu_calls *to);

// From where it was made; the empty path if that is not known.
tine_path_id tine_query_gpu_path(tine_query *query, const tine_gpu_call *call);
// The innermost site of that path that is the program's own, if any is.
tine_site tine_query_gpu_caller(tine_query *query, const tine_gpu_call *call);

// Calls that differ only in their times, bytes and threads.
typedef struct {
    const tine_gpu_call *example;
    uint64_t count;
    uint64_t bytes; // Of those that ran; TINE_GPU_UNKNOWN if any one's is.
    // The rest is of those that were timed.
    uint64_t timed, timed_bytes;
    uint64_t total, least, median, most, delay; // The last is the sum from queued to started.
    double deviation;
} tine_gpu_group;
typedef TINE_VEC(tine_gpu_group) tine_gpu_groups;

// Appends them, the highest `total` first.
void tine_query_gpu_groups(tine_query *query, unsigned kinds, bool splits_by_stack,
                           tine_gpu_groups *to);

// From when the first command was given until the last one ended. Where commands overlap, time
// counts once, and for a kernel rather than for a transfer.
typedef struct {
    tine_string_id device; // Empty for all devices together.
    uint64_t span, kernels, transfers;
} tine_gpu_use;

// A zeroed one is empty.
typedef struct {
    tine_gpu_use whole;
    TINE_VEC(tine_gpu_use) devices;
    uint64_t outcomes[TINE_GPU_OUTCOMES]; // Of commands.
    uint64_t blocked, building;           // Summed over threads.
    // The second counts those between two pieces of work on the device, with no result fetched.
    uint64_t waits, empty_waits;
} tine_gpu_survey;

void tine_query_gpu_survey(tine_query *query, tine_gpu_survey *out);

static inline uint64_t tine_gpu_idle(const tine_gpu_use *use)
{
    return use->span - use->kernels - use->transfers;
}

#endif
