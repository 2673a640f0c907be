// Threads do their work while they hold the lock that guards its result. The cure holds it only to
// store the result.
#include "common.h"

#include <pthread.h>

static pthread_mutex_t total_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t total;

static uint64_t work_under_lock(size_t item)
{
    pthread_mutex_lock(&total_lock);
    total += process(item);
    pthread_mutex_unlock(&total_lock);
    return 0;
}

static uint64_t work_then_lock(size_t item)
{
    uint64_t result = process(item);
    pthread_mutex_lock(&total_lock);
    total += result;
    pthread_mutex_unlock(&total_lock);
    return 0;
}

uint64_t run(size_t cpus, bool is_cured)
{
    sum_on_threads(cpus, cpus * ITEMS_PER_CPU, is_cured ? work_then_lock : work_under_lock);
    return total;
}
