#include "collect/schedule.h"

void tine_schedule_release(tine_schedule *schedule)
{
    TINE_RELEASE(&schedule->switches);
}

void tine_schedule_switch(tine_schedule *schedule, uint64_t time)
{
    pthread_mutex_lock(&schedule->lock);
    TINE_PUSH(&schedule->switches, time);
    pthread_mutex_unlock(&schedule->lock);
}

bool tine_schedule_is_paused(tine_schedule *schedule, uint64_t time)
{
    pthread_mutex_lock(&schedule->lock);
    size_t passed = schedule->switches.count;
    while (passed && schedule->switches.items[passed - 1] > time)
        passed--;
    pthread_mutex_unlock(&schedule->lock);
    return passed % 2;
}

uint64_t tine_schedule_next_switch(tine_schedule *schedule, uint64_t time)
{
    pthread_mutex_lock(&schedule->lock);
    uint64_t next = UINT64_MAX;
    for (size_t i = schedule->switches.count; i && schedule->switches.items[i - 1] > time; i--)
        next = schedule->switches.items[i - 1];
    pthread_mutex_unlock(&schedule->lock);
    return next;
}

uint64_t tine_schedule_paused_until(tine_schedule *schedule, uint64_t time)
{
    pthread_mutex_lock(&schedule->lock);
    const uint64_t *switches = schedule->switches.items;
    uint64_t paused = 0;
    for (size_t i = 0; i < schedule->switches.count && switches[i] < time; i += 2)
        paused += (i + 1 < schedule->switches.count ? TINE_MIN(switches[i + 1], time) : time) -
                  switches[i];
    pthread_mutex_unlock(&schedule->lock);
    return paused;
}
