#include "collect/suspend/weights.h"

#include "base/os/clock.h"

// In samples.
enum {
    RESERVE = 2,   // Kept owing, so that a run of lucky samples seldom meets the limit.
    SETTLING = 16, // A difference is spread this thinly, since it belongs to no one function.
    MOST_OWED = 32 // More than this was used where no sample can land, and stays unsampled.
};

static uint64_t owed_to(const tine_weights *weights, uint32_t pid)
{
    uint32_t stored = tine_map_get(&weights->owed, pid, 0);
    return stored ? (stored - 1) * TINE_MICROSECOND : 0;
}

static void store(tine_weights *weights, uint32_t pid, uint64_t owed)
{
    uint64_t rounded = (owed + TINE_MICROSECOND / 2) / TINE_MICROSECOND;
    tine_map_set(&weights->owed, pid, 0, (uint32_t)TINE_MIN(rounded + 1, (uint64_t)UINT32_MAX));
}

void tine_weights_owe(tine_weights *weights, uint32_t pid, uint64_t used)
{
    if (used)
        store(weights, pid, owed_to(weights, pid) + used);
}

uint64_t tine_weights_charge(tine_weights *weights, uint32_t pid, tine_stretch stretch)
{
    uint64_t owed = owed_to(weights, pid), awake = stretch.running + stretch.ready;
    uint64_t weight = stretch.running;
    if (tine_stretch_has_gap(stretch)) {
        owed = TINE_MIN(owed, MOST_OWED * weights->look_span);
        double on_cpu = stretch.at_end == TINE_BEHIND_US && awake
                            ? (double)stretch.running / (double)awake
                            : stretch.at_end != TINE_IN_LINE;
        double scale = 1 + ((double)owed / (double)weights->look_span - RESERVE) / SETTLING;
        weight = (uint64_t)((double)stretch.span * on_cpu * scale);
    }
    weight = TINE_MIN(weight, owed);
    store(weights, pid, owed - weight);
    return weight;
}

void tine_weights_forget(tine_weights *weights, uint32_t pid)
{
    tine_map_remove(&weights->owed, pid, 0);
}
