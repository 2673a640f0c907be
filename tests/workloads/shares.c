// shares SECONDS [THREADS]: three functions take 60%, 30% and 10% of each thread's CPU time.
#include "work.h"

#include <pthread.h>

static double seconds, used[3];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

OWN_FRAME static double large(void)
{
    return spin_for(seconds * 0.3);
}

OWN_FRAME static double medium(void)
{
    return spin_for(seconds * 0.15);
}

OWN_FRAME static double small(void)
{
    return spin_for(seconds * 0.05);
}

OWN_FRAME static void *work(void *unused)
{
    for (int round = 0; round < 2; round++) {
        double spent[] = {large(), medium(), small()};
        pthread_mutex_lock(&lock);
        for (int i = 0; i < 3; i++)
            used[i] += spent[i];
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(int argc, char **argv)
{
    seconds = argument(argc, argv, 1, 1);
    pthread_t threads[64];
    int others = (int)argument(argc, argv, 2, 1) - 1;
    for (int i = 0; i < others; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    work(NULL);
    for (int i = 0; i < others; i++)
        pthread_join(threads[i], NULL);
    printf("large %f\nmedium %f\nsmall %f\n", used[0], used[1], used[2]);
    return 0;
}
