// spawner SECONDS: a thread that is not the first works, and starts a short thread every 0.3 ms.
#include "work.h"

#include <pthread.h>

static double seconds, used;

OWN_FRAME static void parent_work(void)
{
    spin(300000);
}

static void *nothing(void *unused)
{
    return unused;
}

static void *parent(void *unused)
{
    while (used < seconds) {
        double start = cpu_seconds();
        parent_work();
        used += cpu_seconds() - start;
        pthread_t thread;
        pthread_create(&thread, NULL, nothing, NULL);
        pthread_join(thread, NULL);
    }
    return unused;
}

int main(int argc, char **argv)
{
    seconds = argument(argc, argv, 1, 1);
    pthread_t thread;
    pthread_create(&thread, NULL, parent, NULL);
    pthread_join(thread, NULL);
    printf("parent_work %f\nall %f\n", used, seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
