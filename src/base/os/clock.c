#include "base/os/clock.h"

#include <pthread.h> // Declares the POSIX clocks under mingw-w64.
#include <time.h>

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * TINE_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t tine_clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t tine_clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t tine_clock_own_cpu(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void tine_clock_sleep(uint64_t duration)
{
    struct timespec span = {(time_t)(duration / TINE_SECOND), (long)(duration % TINE_SECOND)};
    nanosleep(&span, NULL);
}
