// turns WORK TURNS: two threads on one CPU take turns, ten calls deep. Prints the seconds that
// it took, and how often the kernel says that they blocked.
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>

static sem_t turns[2];
static long work, rounds;

OWN_FRAME static void play(long side, int depth)
{
    volatile char frame[200] = {0};
    if (depth) {
        play(side, depth - 1 + frame[0]);
        return;
    }
    for (long i = 0; i < rounds; i++) {
        sem_wait(&turns[side]);
        spin(work);
        sem_post(&turns[!side]);
    }
}

static void *start(void *side)
{
    play((long)side, 10);
    return NULL;
}

int main(int argc, char **argv)
{
    work = (long)argument(argc, argv, 1, 8000);
    rounds = (long)argument(argc, argv, 2, 200000) / 2;
    // Without this the woken thread preempts the waker, and a turn takes one switch or several.
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    pthread_t threads[2];
    double began = seconds_on(CLOCK_MONOTONIC);
    for (long side = 0; side < 2; side++)
        pthread_create(&threads[side], NULL, start, (void *)side);
    for (long side = 0; side < 2; side++)
        pthread_join(threads[side], NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %ld\n", seconds_on(CLOCK_MONOTONIC) - began, usage.ru_nvcsw);
    return 0;
}
