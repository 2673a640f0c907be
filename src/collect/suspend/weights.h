// How much CPU time a sample of the suspend sampler stands for.
//
// A thread that has not slept since the last look is charged what it has used. Charging one that
// has slept in that way would give the time of all its short bursts to the long ones. Its sample
// stands for the span since the last look, which is right on average, and is scaled a little to
// keep its process level with the kernel's books. If a look finds a thread in one of a few short
// sleeps, its stretch goes on to the next.
#ifndef TINE_COLLECT_SUSPEND_WEIGHTS_H
#define TINE_COLLECT_SUSPEND_WEIGHTS_H

#include "base/map.h"

// Where a thread was at the moment of a look.
enum tine_whereabouts {
    TINE_ON_A_CPU,
    TINE_IN_LINE,
    TINE_BEHIND_US, // On the CPU that we were using, so it may have been running until we came.
};

// What a thread did between two looks, in nanoseconds.
typedef struct {
    uint64_t span, running, ready;
    enum tine_whereabouts at_end;
} tine_stretch;

static inline bool tine_stretch_has_gap(tine_stretch stretch)
{
    return stretch.running + stretch.ready < stretch.span * 9 / 10;
}

// A zeroed one is empty.
typedef struct {
    tine_map owed;      // By pid: the microseconds that no sample has been charged yet, plus 1.
    uint64_t look_span; // The longest that a thread goes without a look.
} tine_weights;

// Enters CPU time that a process has used.
void tine_weights_owe(tine_weights *weights, uint32_t pid, uint64_t used);
// The weight of a sample at the end of `stretch`. Never more than its process is owed.
uint64_t tine_weights_charge(tine_weights *weights, uint32_t pid, tine_stretch stretch);
void tine_weights_forget(tine_weights *weights, uint32_t pid);

#endif
