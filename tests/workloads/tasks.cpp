// tasks ROUNDS SECONDS: short TBB loops between serial steps, in which the worker looks for tasks.
#include "work.h"

#include <atomic>
#include <tbb/parallel_for.h>

static std::atomic<long> worked;
static double rounds_a_second;

OWN_FRAME static void work(double seconds)
{
    double start = cpu_seconds();
    spin((long)(seconds * rounds_a_second));
    worked += (long)((cpu_seconds() - start) * 1e9);
}

int main(int argc, char **argv)
{
    int rounds = (int)argument(argc, argv, 1, 2000);
    double seconds = argument(argc, argv, 2, 0.0002), start = cpu_seconds();
    spin(5000000);
    rounds_a_second = 5000000 / (cpu_seconds() - start);
    worked = (long)(cpu_seconds() * 1e9);
    for (int round = 0; round < rounds; round++) {
        work(seconds);
        tbb::parallel_for(0, 2, [=](int i) { work(i ? seconds : seconds / 4); });
    }
    printf("work %f\ncpu %f\n", (double)worked / 1e9, seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
