#include "session/workload.h"

#include "base/text.h"
#include "session/known_gpu.h"
#include "session/known_memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t tine_workload_lock = PTHREAD_MUTEX_INITIALIZER;

// Always inlined, so that the time is the caller's own even in a build without optimisation.
__attribute__((always_inline)) static inline void spin(uint64_t duration)
{
    enum {
        ROUNDS_BETWEEN_CLOCKS = 2000000 // Under Wine a reading is a call to another process.
    };
    uint64_t x = 1;
    for (uint64_t end = tine_clock_own_cpu() + duration; tine_clock_own_cpu() < end;) {
        for (int i = 0; i < ROUNDS_BETWEEN_CLOCKS; i++) {
            x = x * 2654435761u + 1;
            __asm__ volatile("" : "+r"(x));
        }
    }
}

__attribute__((noinline)) void tine_workload_major(void)
{
    spin(TINE_WORKLOAD_MAJOR);
}

__attribute__((noinline)) void tine_workload_minor(void)
{
    spin(TINE_WORKLOAD_MINOR);
}

static void spin_in_vectors(uint64_t duration)
{
    typedef uint32_t lanes __attribute__((vector_size(16)));
    lanes x = {1, 2, 3, 4};
    for (uint64_t end = tine_clock_own_cpu() + duration; tine_clock_own_cpu() < end;) {
        for (unsigned i = 0; i < 1000000; i++) {
            x += x >> 3 ^ x << 5;
#ifdef __aarch64__
            __asm__ volatile("" : "+w"(x));
#else
            __asm__ volatile("" : "+x"(x));
#endif
        }
    }
}

static void *pass_lock(void *has_started)
{
    atomic_store((atomic_bool *)has_started, true);
    pthread_mutex_lock(&tine_workload_lock);
    pthread_mutex_unlock(&tine_workload_lock);
    return NULL;
}

static void wait_for_lock(void)
{
    pthread_t waiter;
    atomic_bool has_started = false;
    pthread_mutex_lock(&tine_workload_lock);
    int errnum = pthread_create(&waiter, NULL, pass_lock, &has_started);
    while (!errnum && !atomic_load(&has_started))
        tine_clock_sleep(TINE_MILLISECOND);
    tine_clock_sleep(TINE_WORKLOAD_WAIT);
    pthread_mutex_unlock(&tine_workload_lock);
    if (!errnum)
        pthread_join(waiter, NULL);
}

void tine_workload_run(void)
{
    const char *analysis = getenv(TINE_WORKLOAD_ANALYSIS);
    if (!analysis || strcmp(analysis, "hotspots") == 0) {
        tine_workload_major();
        tine_workload_minor();
    } else if (strcmp(analysis, "threading") == 0) {
        wait_for_lock();
    } else if (tine_text_starts_with(analysis, "gpu-")) {
        tine_known_gpu_run();
    } else if (strcmp(analysis, "hpc-performance") == 0) {
        spin(TINE_WORKLOAD_BRIEF / 2);
        spin_in_vectors(TINE_WORKLOAD_BRIEF / 2);
    } else if (!tine_known_memory_run(analysis)) {
        spin(TINE_WORKLOAD_BRIEF);
    }
}
