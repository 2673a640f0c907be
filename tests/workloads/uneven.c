// uneven join|barrier: two threads, one with five times the work, meet at the end or in each round.
// uneven turns: two threads do their work one after the other.
// uneven hop: one thread moves between two CPUs, and spends three quarters of its time on the
// first.
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum {
    ROUNDS = 10
};

static pthread_barrier_t barrier;
static bool meets;

OWN_FRAME static void *share(void *is_heavy)
{
    for (int round = 0; round < ROUNDS; round++) {
        spin_for(is_heavy ? 0.05 : 0.01);
        if (meets)
            pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void hop(void)
{
    cpu_set_t set;
    int cpus[2] = {0};
    sched_getaffinity(0, sizeof set, &set);
    for (int cpu = 0, found = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &set))
            cpus[found++] = cpu;
    for (int i = 0; i < 2 * ROUNDS; i++) {
        CPU_ZERO(&set);
        CPU_SET(cpus[i % 2], &set);
        sched_setaffinity(0, sizeof set, &set);
        spin_for(i % 2 ? 0.01 : 0.03);
    }
    printf("%d %d %d %d\n", getpid(), cpus[0], cpus[1], 2 * ROUNDS - 1);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "hop") == 0) {
        hop();
        return 0;
    }
    meets = argc > 1 && strcmp(argv[1], "barrier") == 0;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t threads[2];
    bool takes_turns = argc > 1 && strcmp(argv[1], "turns") == 0;
    for (int i = 0; i < 2; i++) {
        pthread_create(&threads[i], NULL, share, i && !takes_turns ? &meets : NULL);
        if (takes_turns)
            pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < 2 && !takes_turns; i++)
        pthread_join(threads[i], NULL);
    puts("uneven done");
    return 0;
}
