#include "common.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

uint64_t process(size_t item)
{
    return crunch(item, 100000);
}

typedef struct {
    size_t items;
    uint64_t (*each)(size_t item);
    atomic_size_t next;
    _Atomic uint64_t sum;
} job;

static void *take_items(void *context)
{
    job *shared = context;
    for (size_t item; (item = shared->next++) < shared->items;)
        shared->sum += shared->each(item);
    return NULL;
}

uint64_t sum_on_threads(size_t threads, size_t items, uint64_t (*each)(size_t item))
{
    job shared = {.items = items, .each = each};
    pthread_t *workers = calloc(threads, sizeof *workers);
    for (size_t i = 0; i < threads; i++) {
        if (!workers || pthread_create(&workers[i], NULL, take_items, &shared) != 0) {
            fprintf(stderr, "cannot start %zu threads\n", threads);
            exit(1);
        }
    }
    for (size_t i = 0; i < threads; i++)
        pthread_join(workers[i], NULL);
    free(workers);
    return shared.sum;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    bool is_cured = argc == 2 && strcmp(argv[1], "cured") == 0;
    if (argc > 1 && !is_cured) {
        fprintf(stderr, "usage: %s [cured]\n", argv[0]);
        return 2;
    }
    cpu_set_t allowed;
    int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    double start = now();
    uint64_t checksum = run((size_t)cpus, is_cured);
    printf("checksum %016" PRIx64 " in %.3f s\n", checksum, now() - start);
    return 0;
}
