// Threads do their work while they hold the lock that guards its result. The cure holds it only to
// store the result.
#include "common.h"

#include <pthread.h>

enum {
    BATCH = 20
};

static pthread_mutex_t total_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t total;

static uint64_t process_batch(size_t batch)
{
    uint64_t sum = 0;
    for (size_t item = batch * BATCH; item < (batch + 1) * BATCH; item++)
        sum += process(item);
    return sum;
}

static uint64_t work_under_lock(size_t batch)
{
    pthread_mutex_lock(&total_lock);
    total += process_batch(batch);
    pthread_mutex_unlock(&total_lock);
    return 0;
}

static uint64_t work_then_lock(size_t batch)
{
    uint64_t result = process_batch(batch);
    pthread_mutex_lock(&total_lock);
    total += result;
    pthread_mutex_unlock(&total_lock);
    return 0;
}

uint64_t run(size_t cpus, bool is_cured)
{
    sum_on_threads(cpus, cpus * ITEMS_PER_CPU / BATCH, is_cured ? work_then_lock : work_under_lock);
    return total;
}
