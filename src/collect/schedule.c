#include "collect/schedule.h"

#include "base/os/clock.h"

void tine_schedule_release(tine_schedule *schedule)
{
    TINE_RELEASE(&schedule->switches);
}

// The trace has samples to the microsecond, so a pause is rounded outwards to whole ones.
static void set(tine_schedule *schedule, uint64_t time, bool is_paused)
{
    size_t count = schedule->switches.count;
    if (count % 2 == is_paused)
        return;
    time -= is_paused ? time % TINE_MICROSECOND : 0;
    time = TINE_MAX(time, count ? schedule->switches.items[count - 1] : 0);
    time = TINE_MAX(time, schedule->judged ? schedule->judged + 1 : 0);
    TINE_PUSH(&schedule->switches,
              (time + TINE_MICROSECOND - 1) / TINE_MICROSECOND * TINE_MICROSECOND);
}

static void hold(tine_schedule *schedule)
{
    enum {
        MOST_AT_ONCE = 1 << 17
    };
    pthread_mutex_lock(&schedule->lock);
    uint64_t time;
    bool is_paused;
    for (size_t i = 0; schedule->source && i < MOST_AT_ONCE &&
                       schedule->source->next(schedule->source, &time, &is_paused);
         i++)
        set(schedule, time, is_paused);
}

void tine_schedule_set(tine_schedule *schedule, uint64_t time, bool is_paused)
{
    hold(schedule);
    set(schedule, time, is_paused);
    pthread_mutex_unlock(&schedule->lock);
}

void tine_schedule_switch(tine_schedule *schedule, uint64_t time)
{
    tine_schedule_set(schedule, time, !tine_schedule_catch_up(schedule));
}

void tine_schedule_follow(tine_schedule *schedule, tine_schedule_source *source)
{
    pthread_mutex_lock(&schedule->lock);
    schedule->source = source;
    pthread_mutex_unlock(&schedule->lock);
}

bool tine_schedule_catch_up(tine_schedule *schedule)
{
    hold(schedule);
    bool is_paused = schedule->switches.count % 2;
    pthread_mutex_unlock(&schedule->lock);
    return is_paused;
}

void tine_schedule_mark(tine_schedule *schedule, uint64_t end, tine_writer *writer)
{
    hold(schedule);
    for (; schedule->marked < schedule->switches.count &&
           schedule->switches.items[schedule->marked] < end;
         schedule->marked++)
        tine_writer_mark(
            writer, &(tine_mark){schedule->switches.items[schedule->marked],
                                 schedule->marked % 2 ? TINE_MARK_RESUME : TINE_MARK_PAUSE, NULL});
    pthread_mutex_unlock(&schedule->lock);
}

static size_t count_passed(const tine_schedule *schedule, uint64_t time)
{
    return TINE_BISECT(at, 0, schedule->switches.count, schedule->switches.items[at] <= time);
}

bool tine_schedule_is_paused(tine_schedule *schedule, uint64_t time)
{
    hold(schedule);
    size_t passed = count_passed(schedule, time);
    schedule->judged = TINE_MAX(schedule->judged, time);
    pthread_mutex_unlock(&schedule->lock);
    return passed % 2;
}

bool tine_schedule_is_paused_throughout(tine_schedule *schedule, uint64_t start, uint64_t end)
{
    hold(schedule);
    size_t passed = count_passed(schedule, start);
    bool stays = passed == schedule->switches.count || schedule->switches.items[passed] >= end;
    pthread_mutex_unlock(&schedule->lock);
    return passed % 2 && stays;
}

uint64_t tine_schedule_next_switch(tine_schedule *schedule, uint64_t time)
{
    hold(schedule);
    size_t passed = count_passed(schedule, time);
    uint64_t next =
        passed < schedule->switches.count ? schedule->switches.items[passed] : UINT64_MAX;
    pthread_mutex_unlock(&schedule->lock);
    return next;
}

uint64_t tine_schedule_paused_until(tine_schedule *schedule, uint64_t time)
{
    hold(schedule);
    const uint64_t *switches = schedule->switches.items;
    uint64_t paused = 0;
    for (size_t i = 0; i < schedule->switches.count && switches[i] < time; i += 2)
        paused += (i + 1 < schedule->switches.count ? TINE_MIN(switches[i + 1], time) : time) -
                  switches[i];
    pthread_mutex_unlock(&schedule->lock);
    return paused;
}
