// Eight threads for each CPU, as when each worker of a pool calls a library with a pool of its own.
// The cure runs one for each CPU.
#include "common.h"

uint64_t run(size_t cpus, bool is_cured)
{
    return sum_on_threads(is_cured ? cpus : 8 * cpus, cpus * ITEMS_PER_CPU, process);
}
