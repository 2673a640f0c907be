#include "base/os/processors.h"

#include <sched.h>

size_t tine_processor_count(void)
{
    cpu_set_t set;
    // It fails only where there are more than the set can hold.
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : CPU_SETSIZE;
}
