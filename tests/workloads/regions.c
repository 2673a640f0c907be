// regions ROUNDS SECONDS: a serial phase and OpenMP regions of two threads, which time themselves.
// Each round spends SECONDS of CPU time in serial(), and as much in the heaviest thread of a
// region.
#include "work.h"

#include <omp.h>

enum {
    THREADS = 2
};

typedef struct {
    const char *name;
    double elapsed, busy[THREADS];
    int line;
} region;

static double rounds_a_second, worked[THREADS];

static double wall_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

// Returns the time that passed, which on a busy machine is more than the CPU time.
OWN_FRAME static double work(double seconds)
{
    double start = wall_seconds(), cpu = cpu_seconds();
    spin((long)(seconds * rounds_a_second));
    worked[omp_get_thread_num()] += cpu_seconds() - cpu;
    return wall_seconds() - start;
}

OWN_FRAME static double serial(double seconds)
{
    return work(seconds);
}

// Thread `heavy` has four times the work of the other.
OWN_FRAME static void uneven(region *r, int heavy, double seconds)
{
    double start = wall_seconds();
    r->line = __LINE__ + 1;
#pragma omp parallel num_threads(THREADS)
    {
        int self = omp_get_thread_num();
        r->busy[self] += work(self == heavy ? seconds : seconds / 4);
    }
    r->elapsed += wall_seconds() - start;
}

OWN_FRAME static void from_first(region *r, double seconds)
{
    uneven(r, 0, seconds);
}

OWN_FRAME static void from_second(region *r, double seconds)
{
    uneven(r, 1, seconds);
}

// The threads have equal work in all, but take turns to wait at a barrier.
OWN_FRAME static void staggered(region *r, double seconds)
{
    double start = wall_seconds();
    r->line = __LINE__ + 1;
#pragma omp parallel num_threads(THREADS)
    {
        int self = omp_get_thread_num();
        r->busy[self] += work(self ? seconds / 2 : seconds / 4);
#pragma omp barrier
        r->busy[self] += work(self ? seconds / 4 : seconds / 2);
    }
    r->elapsed += wall_seconds() - start;
}

// The threads wait for a lock, and that is no imbalance until the first is done.
OWN_FRAME static void locked(region *r, double seconds)
{
    double start = wall_seconds();
    r->line = __LINE__ + 1;
#pragma omp parallel num_threads(THREADS)
    {
        double entered = wall_seconds();
#pragma omp critical
        work(seconds / 2);
        r->busy[omp_get_thread_num()] += wall_seconds() - entered;
    }
    r->elapsed += wall_seconds() - start;
}

int main(int argc, char **argv)
{
    double start = wall_seconds(), cpu = cpu_seconds();
    int rounds = (int)argument(argc, argv, 1, 5);
    double seconds = argument(argc, argv, 2, 0.05);
    spin(5000000);
    rounds_a_second = 5000000 / (cpu_seconds() - cpu);
    double calibration = cpu_seconds();

    region regions[] = {{.name = "uneven"}, {.name = "staggered"}, {.name = "locked"}};
    for (int round = 0; round < rounds; round++) {
        serial(seconds);
        from_first(&regions[0], seconds);
        from_second(&regions[0], seconds / 2);
        staggered(&regions[1], seconds);
        locked(&regions[2], seconds);
    }

    double elapsed = wall_seconds() - start, parallel = 0;
    for (region *r = regions; r < regions + 3; r++) {
        printf("%s_elapsed %f\n%s_line %d\n", r->name, r->elapsed, r->name, r->line);
        printf("%s_imbalance %f\n", r->name, r->elapsed - (r->busy[0] + r->busy[1]) / THREADS);
        parallel += r->elapsed;
    }
    printf("elapsed %f\nserial %f\n", elapsed, elapsed - parallel);
    printf("work %f\ncpu %f\n", calibration + worked[0] + worked[1],
           seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
