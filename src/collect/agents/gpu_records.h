// What an agent for a compute API sends. Nothing here is particular to one API.
#ifndef TINE_COLLECT_AGENTS_GPU_RECORDS_H
#define TINE_COLLECT_AGENTS_GPU_RECORDS_H

#include "trace/gpu_kinds.h"

#include <stdint.h>

// Flags of the family's setting.
enum {
    TINE_GPU_IS_ON = 1 << 0,
    TINE_GPU_WANTS_SOURCE = 1 << 1,
};

enum tine_gpu_record_type {
    TINE_GPU_RECORD_LOADED,    // No payload, like the next.
    TINE_GPU_RECORD_NO_DEVICE, // The program asked for a device and got none.
    TINE_GPU_RECORD_QUEUE,     // tine_gpu_queue_record
    TINE_GPU_RECORD_CALL,      // tine_gpu_call_record, with a stack.
    TINE_GPU_RECORD_DONE,      // tine_gpu_done_record
    TINE_GPU_RECORD_SOURCE,    // tine_gpu_source_record
};

enum {
    TINE_GPU_LONGEST_NAME = 2048,
    TINE_GPU_SOURCE_PIECE = 4096,
};

// Text ends with the payload, and has no NUL.

typedef struct {
    uint64_t queue;
    uint64_t device; // Queues with the same have one clock.
    uint64_t is_cpu; // The device's code runs in the process, where it can be sampled.
    char device_name[];
} tine_gpu_queue_record;

typedef struct {
    uint64_t id;            // Of a command, among those of its process. 0 for a wait or a build.
    uint64_t entered, left; // The call, on the records' clock.
    uint64_t queue, bytes;
    uint64_t global[3], local[3]; // 0 past the last dimension, and where the runtime chooses.
    uint64_t local_memory, private_memory; // TINE_GPU_UNKNOWN if the runtime does not say.
    uint32_t kind;                         // enum tine_gpu_kind
    uint32_t is_blocking;
    char name[];
} tine_gpu_call_record;

typedef struct {
    uint64_t id;
    uint64_t outcome;                           // enum tine_gpu_outcome
    uint64_t queued, submitted, started, ended; // On the device's clock.
} tine_gpu_done_record;

typedef struct {
    uint64_t hash, size, offset;
    char text[];
} tine_gpu_source_record;

#endif
