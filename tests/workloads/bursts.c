// bursts SECONDS [WORKERS]: works in bursts of two lengths with sleeps between, and prints the CPU
// time of each kind. With WORKERS, the brief ones are spread over that many threads.
#include "work.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MOST_WORKERS = 200
};
static _Atomic long brief_microseconds;
static double end;

static inline double work_for(double seconds)
{
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID), now;
    do
        spin(20000);
    while ((now = seconds_on(CLOCK_THREAD_CPUTIME_ID)) < start + seconds);
    return now - start;
}

OWN_FRAME static void brief(void)
{
    brief_microseconds += (long)(1e6 * work_for(0.0008));
}

OWN_FRAME static double lengthy(void)
{
    return 1e-9 + work_for(0.008);
}

static void *serve(void *place)
{
    unsigned seed = (unsigned)(size_t)place;
    while (seconds_on(CLOCK_MONOTONIC) < end) {
        usleep(rand_r(&seed) % 400000);
        brief();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    end = seconds_on(CLOCK_MONOTONIC) + argument(argc, argv, 1, 1);
    pthread_t workers[MOST_WORKERS];
    int count = (int)argument(argc, argv, 2, 0);
    for (int i = 0; i < count; i++)
        pthread_create(&workers[i], NULL, serve, &workers[i]);
    double spent = 0;
    for (unsigned seed = 1; seconds_on(CLOCK_MONOTONIC) < end;) {
        for (int i = 0; i < (count ? 0 : 10); i++) {
            brief();
            usleep(500 + rand_r(&seed) % 1000);
        }
        spent += lengthy();
        usleep(5000 + rand_r(&seed) % 5000);
    }
    for (int i = 0; i < count; i++)
        pthread_join(workers[i], NULL);
    printf("brief %f\nlengthy %f\n", (double)brief_microseconds / 1e6, spent);
    return 0;
}
