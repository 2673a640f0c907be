// Work of a known size for the workloads, which report their own truth as "NAME SECONDS" lines.
#ifndef TINE_TESTS_WORK_H
#define TINE_TESTS_WORK_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __clang__
#define OWN_FRAME __attribute__((noinline, disable_tail_calls, unused))
#else
#define OWN_FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls"), unused))
#endif

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double cpu_seconds(void)
{
    return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

// About a nanosecond a round, all of it in the caller.
__attribute__((always_inline)) static inline void spin(long rounds)
{
    unsigned long x = 1;
    for (long i = 0; i < rounds; i++) {
        x = x * 2654435761u + 1;
        __asm__ volatile("" : "+r"(x));
    }
}

// Returns the CPU time that it took. The clock is a system call, so it is read seldom.
__attribute__((always_inline)) static inline double spin_for(double seconds)
{
    double start = cpu_seconds(), used;
    do
        spin(200000);
    while ((used = cpu_seconds() - start) < seconds);
    return used;
}

static inline double argument(int argc, char **argv, int index, double fallback)
{
    return index < argc ? strtod(argv[index], NULL) : fallback;
}

#endif
