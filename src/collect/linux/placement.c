#include "collect/linux/placement.h"

#include "base/os/clock.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REVIEW_INTERVAL (20 * TINE_MILLISECOND)

void tine_placement_make_punctual(void)
{
    prctl(PR_SET_TIMERSLACK, 1);
    // Asking for short turns on the CPU gets them sooner (Linux 6.12), and takes no privilege.
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {.size = sizeof attributes,
                    .nice = getpriority(PRIO_PROCESS, 0),
                    .runtime = 100 * TINE_MICROSECOND};
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void tine_placement_review(tine_placement *placement, uint64_t now)
{
    if (now < placement->review_at)
        return;
    cpu_set_t allowed, idle;
    if (CPU_ISSET(sched_getcpu(), &placement->busy) &&
        sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        CPU_XOR(&idle, &allowed, &placement->busy);
        CPU_AND(&idle, &idle, &allowed);
        // Only a push: those CPUs may be busy with other work, which the scheduler knows better.
        if (CPU_COUNT(&idle) && sched_setaffinity(0, sizeof idle, &idle) == 0)
            sched_setaffinity(0, sizeof allowed, &allowed);
    }
    CPU_ZERO(&placement->busy);
    placement->review_at = now + REVIEW_INTERVAL;
}
