// The clock of the records, for a thread that reads it very often. For a moment after each true
// reading it goes by the processor's ticks, which cost a third as much. Its error is tens of
// nanoseconds, so it cannot order the records of different threads.
#ifndef TINE_AGENTS_CHANNEL_QUICK_CLOCK_H
#define TINE_AGENTS_CHANNEL_QUICK_CLOCK_H

#include "channel/agent.h"

// A zeroed one is ready.
typedef struct {
    uint64_t ticks, time;             // Of the last true reading.
    uint64_t older_ticks, older_time; // Of the one from which the next rate is taken.
    uint64_t rate;                    // Nanoseconds in 2^32 ticks; 0 if unknown.
} tine_quick_clock;

#if defined(__x86_64__) && !defined(_WIN32)

static inline uint64_t tine_quick_clock_read(tine_quick_clock *clock)
{
    enum {
        TICKS_TRUSTED = 1 << 18,
        TICKS_OF_A_READING = 1000, // One that took longer was interrupted.
        SHORTEST_BASE = 1000000,   // Nanoseconds, for a rate.
        LONGEST_BASE = 1000000000,
    };
    uint64_t ticks = __builtin_ia32_rdtsc();
    if (clock->rate && ticks - clock->ticks < TICKS_TRUSTED)
        return clock->time + ((ticks - clock->ticks) * clock->rate >> 32);
    uint64_t time = tine_agent_now(), base = time - clock->older_time;
    if (__builtin_ia32_rdtsc() - ticks > TICKS_OF_A_READING)
        return time;
    clock->ticks = ticks;
    clock->time = time;
    if (base >= SHORTEST_BASE) {
        // No processor ticks at under 0.25 GHz: the thread has moved to one with another count.
        bool is_sound = base < LONGEST_BASE && ticks > clock->older_ticks + base / 4;
        clock->rate = is_sound ? (base << 32) / (ticks - clock->older_ticks) : 0;
        clock->older_ticks = ticks;
        clock->older_time = time;
    }
    return time;
}

#else

static inline uint64_t tine_quick_clock_read(tine_quick_clock *clock)
{
    (void)clock;
    return tine_agent_now();
}

#endif
#endif
