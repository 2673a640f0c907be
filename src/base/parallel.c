#include "base/parallel.h"

#include "base/memory.h"
#include "base/os/processors.h"

#include <pthread.h>

enum {
    LEAST_WORK = 1000000 // Nanoseconds.
};

typedef struct {
    void (*run)(void *context, tine_part part);
    void *context;
    tine_part part;
    pthread_t thread;
    bool has_thread;
} worker;

size_t tine_parallel_parts(size_t nanoseconds)
{
    size_t worth = TINE_MIN(nanoseconds / LEAST_WORK, (size_t)TINE_PART_LIMIT);
    size_t processors = worth > 1 ? tine_processor_count() : 1;
    return worth > 1 ? TINE_MIN(worth, processors) : 1;
}

static void *work(void *argument)
{
    worker *w = argument;
    w->run(w->context, w->part);
    return NULL;
}

void tine_parallel_run(size_t count, size_t parts, void (*run)(void *context, tine_part part),
                       void *context)
{
    worker workers[TINE_PART_LIMIT];
    for (size_t i = 0; i < parts; i++) {
        worker *w = &workers[i];
        *w = (worker){run, context, .part = {i, count * i / parts, count * (i + 1) / parts}};
        w->has_thread = i && pthread_create(&w->thread, NULL, work, w) == 0;
    }
    for (size_t i = 0; i < parts; i++) {
        if (workers[i].has_thread)
            pthread_join(workers[i].thread, NULL);
        else
            work(&workers[i]);
    }
}
