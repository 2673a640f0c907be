// Prints the nanoseconds that each of several rounds took for one turn of the loop that is named.
#include "work.h"

#include <string.h>
#include <tine.h>
#include <unistd.h>

#ifdef WITH_ITT
#include <ittnotify.h>

static void itt_tasks(long turns)
{
    __itt_domain *domain = __itt_domain_create("bench");
    __itt_string_handle *name = __itt_string_handle_create("parse");
    for (long i = 0; i < turns; i++) {
        __itt_task_begin(domain, __itt_null, __itt_null, name);
        __itt_task_end(domain);
        __asm__ volatile("" : : : "memory");
    }
}
#endif

static void tasks(long turns)
{
    for (long i = 0; i < turns; i++) {
        tine_task_begin("parse");
        tine_task_end();
    }
}

static void pauses(long turns)
{
    for (long i = 0; i < turns; i++) {
        tine_pause();
        tine_resume();
    }
}

static void clocks(long turns)
{
    struct timespec now;
    for (long i = 0; i < 2 * turns; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv)
{
    void (*loop)(long) = strcmp(argv[1], "tasks") == 0    ? tasks
                         : strcmp(argv[1], "pauses") == 0 ? pauses
                                                          : clocks;
#ifdef WITH_ITT
    loop = strcmp(argv[1], "itt") == 0 ? itt_tasks : loop;
#endif
    long turns = (long)argument(argc, argv, 2, 1000);
    for (int round = 0; round < (int)argument(argc, argv, 3, 1); round++) {
        double start = seconds_on(CLOCK_MONOTONIC);
        loop(turns);
        printf("%f\n", (seconds_on(CLOCK_MONOTONIC) - start) * 1e9 / (double)turns);
        usleep((unsigned)argument(argc, argv, 4, 0));
    }
}
