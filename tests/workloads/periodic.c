// periodic SECONDS PERIOD: each period of the wall clock is 70% `early`, then 30% `late`.
#include "work.h"

// Returns how many equal steps it took, which stays true when the thread is preempted.
__attribute__((always_inline)) static inline long spin_until(double deadline)
{
    long steps = 0;
    for (; seconds_on(CLOCK_MONOTONIC) < deadline; steps++)
        spin(300);
    return steps;
}

OWN_FRAME static long early(double deadline)
{
    return spin_until(deadline);
}

OWN_FRAME static long late(double deadline)
{
    return spin_until(deadline);
}

int main(int argc, char **argv)
{
    double seconds = argument(argc, argv, 1, 1), period = argument(argc, argv, 2, 0.001);
    double start = seconds_on(CLOCK_MONOTONIC);
    long early_steps = 0, late_steps = 0;
    while (cpu_seconds() < seconds) {
        double began =
            start + period * (double)(long)((seconds_on(CLOCK_MONOTONIC) - start) / period);
        early_steps += early(began + period * 0.7);
        late_steps += late(began + period);
    }
    printf("early %f\n", 100 * (double)early_steps / (double)(early_steps + late_steps));
    return 0;
}
