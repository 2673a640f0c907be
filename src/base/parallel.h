// Splits a loop among threads.
#ifndef TINE_BASE_PARALLEL_H
#define TINE_BASE_PARALLEL_H

#include <stddef.h>

enum {
    TINE_PART_LIMIT = 8 // Past this, the loops here wait for memory.
};

// Items `first` up to `end`. Parts are numbered in their order, from 0.
typedef struct {
    size_t number, first, end;
} tine_part;

// How many parts to split about `nanoseconds` of work into: 1 unless more are worth their threads.
size_t tine_parallel_parts(size_t nanoseconds);

// Calls `run` for each of `parts` even parts of `count` items, all at once, and waits for them.
void tine_parallel_run(size_t count, size_t parts, void (*run)(void *context, tine_part part),
                       void *context);

#endif
