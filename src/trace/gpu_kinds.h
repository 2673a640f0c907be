// What a program can ask of a compute device. The values are stored: add to the end.
#ifndef TINE_TRACE_GPU_KINDS_H
#define TINE_TRACE_GPU_KINDS_H

#include <stdint.h>

#define TINE_GPU_UNKNOWN UINT64_MAX

// Compilers are told that a program's text is in this file, by its hash.
#define TINE_GPU_SOURCE_FOLDER "/opencl"
#define TINE_GPU_SOURCE_NAME "program-%016llx.cl"

enum tine_gpu_kind {
    TINE_GPU_KERNEL,
    TINE_GPU_TO_DEVICE,
    TINE_GPU_TO_HOST,
    TINE_GPU_ON_DEVICE, // A copy or a fill.
    TINE_GPU_SHARED,    // Mapping, migrating and shared memory: the runtime decides what moves.
    // These are the host's own time.
    TINE_GPU_WAIT,    // For commands that were given earlier.
    TINE_GPU_BLOCKED, // In a call that returns only when its own transfer has ended.
    TINE_GPU_BUILD,
    TINE_GPU_KINDS,
};

enum tine_gpu_outcome {
    TINE_GPU_TIMED,
    TINE_GPU_UNTIMED, // It ran, and the runtime gave no times.
    TINE_GPU_FAILED,
    TINE_GPU_UNFINISHED, // When its process or the collection ended.
    TINE_GPU_OUTCOMES,
};

#endif
