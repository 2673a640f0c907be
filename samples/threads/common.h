// What the threading samples share. Each does the same work with and without its fault, and prints
// a checksum to show it. docs/tutorial-threading.md goes through them.
#ifndef SAMPLES_THREADS_COMMON_H
#define SAMPLES_THREADS_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The work grows with the machine, so that a cured sample takes about as long on any.
enum {
    ITEMS_PER_CPU = 4000
};

// Each sample's own. Returns the checksum.
uint64_t run(size_t cpus, bool is_cured);

// About a nanosecond of arithmetic a round.
static inline uint64_t crunch(uint64_t item, uint64_t rounds)
{
    for (uint64_t i = 0; i < rounds; i++)
        item = item * 6364136223846793005u + i;
    return item;
}

// Calls `each` for every item below `items`, on `threads` new threads that take items as they
// finish others. Returns the sum.
uint64_t sum_on_threads(size_t threads, size_t items, uint64_t (*each)(size_t item));

// A tenth of a millisecond of work.
uint64_t process(size_t item);

#endif
