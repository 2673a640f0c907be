// The main thread pins itself to one CPU, and the threads that it then starts inherit that. The
// cure lifts the pin first.
#include "common.h"

#include <sched.h>

uint64_t run(size_t cpus, bool is_cured)
{
    cpu_set_t all, one;
    sched_getaffinity(0, sizeof all, &all);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);

    if (is_cured)
        sched_setaffinity(0, sizeof all, &all);
    return sum_on_threads(cpus, cpus * ITEMS_PER_CPU, process);
}
