// When a collection is paused. Samples arrive late, so they are kept or dropped by their own
// times. Threads may share a schedule.
#ifndef TINE_COLLECT_SCHEDULE_H
#define TINE_COLLECT_SCHEDULE_H

#include "base/vec.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    TINE_VEC(uint64_t) switches; // A pause, a resume, a pause, ...
} tine_schedule;

#define TINE_SCHEDULE_INIT ((tine_schedule){.lock = PTHREAD_MUTEX_INITIALIZER})
void tine_schedule_release(tine_schedule *schedule);

// Pauses or resumes at `time`, which is no earlier than the last switch.
void tine_schedule_switch(tine_schedule *schedule, uint64_t time);
bool tine_schedule_is_paused(tine_schedule *schedule, uint64_t time);
// The first pause or resumption after `time`; UINT64_MAX if there is none yet.
uint64_t tine_schedule_next_switch(tine_schedule *schedule, uint64_t time);
uint64_t tine_schedule_paused_until(tine_schedule *schedule, uint64_t time);

#endif
