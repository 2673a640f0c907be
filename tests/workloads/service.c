// service SECONDS: a long-running program to attach to. A thread with an awkward name works all
// the time, and another starts a new worker every 0.2 s. Prints a line when it is ready.
#include "work.h"

#include <pthread.h>
#include <unistd.h>

OWN_FRAME static void *old_work(void *unused)
{
    pthread_setname_np(pthread_self(), "[a b) 0]");
    for (;;)
        spin(1000000);
    return unused;
}

OWN_FRAME static void *new_work(void *unused)
{
    spin_for(0.1);
    return unused;
}

int main(int argc, char **argv)
{
    double end = seconds_on(CLOCK_MONOTONIC) + argument(argc, argv, 1, 30);
    pthread_t thread;
    pthread_create(&thread, NULL, old_work, NULL);
    printf("ready\n");
    fflush(stdout);
    while (seconds_on(CLOCK_MONOTONIC) < end) {
        pthread_create(&thread, NULL, new_work, NULL);
        pthread_detach(thread);
        usleep(200000);
    }
    return 0;
}
