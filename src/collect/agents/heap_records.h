// What the heap agent sends to its listener.
#ifndef TINE_COLLECT_AGENTS_HEAP_RECORDS_H
#define TINE_COLLECT_AGENTS_HEAP_RECORDS_H

#include <stdint.h>

// The family's setting: these flags, and above them the size of the least block that matters.
enum {
    TINE_HEAP_IS_ON = 1 << 0,
    TINE_HEAP_SAMPLES = 1 << 1,
    TINE_HEAP_LEAST_SHIFT = 2,
};

enum tine_heap_record_type {
    TINE_HEAP_STARTED,
    TINE_HEAP_ALLOCATED, // It comes with a stack.
    TINE_HEAP_FREED,
    TINE_HEAP_EXITED,
};

typedef struct {
    uint64_t address, size;
    uint64_t count; // The allocations that this one stands for.
    // The process's bytes in use just afterwards, and the most that the sender has seen.
    uint64_t live, peak;
    uint64_t peak_time; // On the monotonic clock; 0 for the time of this record.
} tine_heap_record;
// In the record of an exit, `size` and `count` are those of all the process's allocations.

#endif
