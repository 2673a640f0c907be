// Where and how promptly a sampling thread of ours runs.
#ifndef TINE_COLLECT_LINUX_PLACEMENT_H
#define TINE_COLLECT_LINUX_PLACEMENT_H

#include <sched.h>
#include <stdint.h>

// A zeroed one is ready.
typedef struct {
    cpu_set_t busy; // Where the target has been seen since the last review.
    uint64_t review_at;
} tine_placement;

// For a thread that has to wake on time.
void tine_placement_make_punctual(void);

static inline void tine_placement_saw_target(tine_placement *placement, uint32_t cpu)
{
    CPU_SET(cpu, &placement->busy);
}

// Moves the calling thread off the target's CPUs, if it has a choice. In a virtual machine the
// scheduler takes a halted CPU for an absent one, and would let us share the target's for good.
void tine_placement_review(tine_placement *placement, uint64_t now);

#endif
