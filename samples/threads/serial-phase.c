// One thread prepares the input, and only then do the others start. The cure shares that out too.
#include "common.h"

static uint64_t prepare(size_t item)
{
    return crunch(item, 100000);
}

uint64_t run(size_t cpus, bool is_cured)
{
    size_t items = cpus * ITEMS_PER_CPU;
    uint64_t sum = 0;
    if (is_cured)
        sum = sum_on_threads(cpus, items, prepare);
    else
        for (size_t item = 0; item < items; item++)
            sum += prepare(item);
    return sum + sum_on_threads(cpus, items, process);
}
