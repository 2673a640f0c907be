#include "pmu/metric.h"

#include <string.h>

#define SLOTS TINE_METRIC_OF_SLOTS
#define CYCLES TINE_METRIC_OF_CYCLES
#define NUMBER TINE_METRIC_NUMBER
#define PLAIN(name, heading, unit, depth)                                  \
    {                                                                      \
        .id = (name), .title = (heading), .kind = (unit), .level = (depth) \
    }

const tine_metric tine_metrics[] = {
    PLAIN("clockticks", "Clockticks", TINE_METRIC_COUNT, 0),
    PLAIN("instructions_retired", "Instructions Retired", TINE_METRIC_COUNT, 0),
    PLAIN("cpi", "CPI Rate", NUMBER, 0),
    PLAIN("ipc", "IPC", NUMBER, 0),
    PLAIN("frequency", "Average CPU Frequency", NUMBER, 0),
    PLAIN("gflops", "GFLOPS", NUMBER, 0),
    PLAIN("vectorization", "Vectorization", TINE_METRIC_FRACTION, 0),

    {"retiring", "Retiring", SLOTS, 1, 0.7,
     "The core is busy with instructions that complete, so it cannot run this code much faster.",
     "Only fewer instructions will help: a better algorithm, or vectorized loops."},
    PLAIN("light_operations", "Light Operations", SLOTS, 2),
    {"heavy_operations", "Heavy Operations", SLOTS, 2, 0.1,
     "Many instructions each break into several operations, or run from microcode.",
     "Look for denormal numbers, gathers, and string instructions on short data."},
    {"frontend_bound", "Front-End Bound", SLOTS, 1, 0.15,
     "The core could take more work, and instructions are not fetched and decoded in time.",
     "Make the hot code smaller and closer together, as profile-guided optimization does."},
    {"frontend_latency", "Front-End Latency", SLOTS, 2, 0.1,
     "For whole cycles no instruction arrives: the code misses the instruction cache or its TLB, "
     "or fetching restarts after a branch.",
     "Try profile-guided and link-time optimization, less inlining, or huge pages for the code."},
    {"frontend_bandwidth", "Front-End Bandwidth", SLOTS, 2, 0.2,
     "Instructions arrive, but fewer in each cycle than the core can take.",
     "Unroll very short loops, and shrink those too long for the cache of decoded instructions."},
    {"bad_speculation", "Bad Speculation", SLOTS, 1, 0.15,
     "The core does work that it then throws away.",
     "Find the branches that it mispredicts, and make them predictable or remove them."},
    {"branch_mispredicts", "Branch Mispredict", SLOTS, 2, 0.1,
     "The core often guesses a branch wrong, and throws away all that it began after it.",
     "Sort or partition the data that the branch tests, or replace the branch with arithmetic."},
    {"machine_clears", "Machine Clears", SLOTS, 2, 0.1,
     "The core often starts over for another reason than a branch, most often because another "
     "thread wrote to a cache line that it had read.",
     "Give each thread's data its own cache line, and avoid code that modifies itself."},
    {"backend_bound", "Back-End Bound", SLOTS, 1, 0.2,
     "Instructions are ready, and wait for data or for a free execution unit.",
     "Look first at how the hot loops walk through memory, then at chains of dependent "
     "arithmetic."},
    {"memory_bound", "Memory Bound", SLOTS, 2, 0.2, "The core waits for loads and stores.",
     "Walk through data in the order that it lies in memory, and reuse it while it is in the "
     "cache."},
    {"l1_bound", "L1 Bound", CYCLES, 3, 0.1,
     "Loads stall without missing the first cache: they miss the TLB, wait for an earlier store, "
     "or are locked.",
     "Try huge pages, align the data, and use fewer atomic operations."},
    {"l2_bound", "L2 Bound", CYCLES, 3, 0.05, "Loads miss the first cache and wait for the second.",
     "Work on blocks of data that fit in the first cache."},
    {"l3_bound", "L3 Bound", CYCLES, 3, 0.05,
     "Loads wait for the shared cache, or for lines that another core holds.",
     "Work on blocks that fit in the second cache, and keep threads from writing to one line."},
    {"dram_bound", "DRAM Bound", CYCLES, 3, 0.1, "Loads miss every cache and wait for main memory.",
     "Make the data smaller, read it in order so that it is prefetched, or work on it in blocks."},
    {"store_bound", "Store Bound", CYCLES, 3, 0.2, "The buffer of pending stores is full.",
     "Write in order, write less, and keep threads from writing to one cache line."},
    PLAIN("l1_misses", "L1 Misses per 1000 Instructions", NUMBER, 3),
    PLAIN("l2_misses", "L2 Misses per 1000 Instructions", NUMBER, 3),
    PLAIN("llc_misses", "LLC Misses per 1000 Instructions", NUMBER, 3),
    {"core_bound", "Core Bound", SLOTS, 2, 0.1,
     "The core waits for its own arithmetic: each result depends on the one before, or many need "
     "one unit, such as the divider.",
     "Use several accumulators, multiply instead of dividing, or vectorize the loop."},
    PLAIN("smt_contention", "SMT Contention", SLOTS, 1),
    {"frontend_stalled", "Front-End Stalls", CYCLES, 1, 0.15,
     "In many cycles no instruction has been fetched and decoded.",
     "Make the hot code smaller, and its branches predictable."},
    {"backend_stalled", "Back-End Stalls", CYCLES, 1, 0.2,
     "In many cycles instructions wait for data or for a free execution unit.",
     "If the caches miss often, walk through data in order; if not, shorten chains of arithmetic."},
    {0},
};
_Static_assert(TINE_COUNT(tine_metrics) <= TINE_MOST_METRICS, "raise TINE_MOST_METRICS");

const tine_metric *tine_metric_named(const char *id)
{
    for (const tine_metric *metric = tine_metrics; metric->id; metric++)
        if (strcmp(metric->id, id) == 0)
            return metric;
    return NULL;
}

const tine_metric *tine_metric_parent(const tine_metric *metric)
{
    if (metric->level < 2)
        return NULL;
    const tine_metric *parent = metric;
    while (parent->level >= metric->level)
        parent--;
    return parent;
}
