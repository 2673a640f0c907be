// When a collection is paused. Samples arrive late, so they are kept or dropped by their own
// times. Threads may share a schedule.
#ifndef TINE_COLLECT_SCHEDULE_H
#define TINE_COLLECT_SCHEDULE_H

#include "trace/writer.h"

#include <pthread.h>

// Switches that another process decides on. They are read before each answer, so none comes late.
typedef struct tine_schedule_source {
    // False if there is no more for now.
    bool (*next)(struct tine_schedule_source *self, uint64_t *time, bool *is_paused);
} tine_schedule_source;

typedef struct {
    pthread_mutex_t lock;
    TINE_VEC(uint64_t) switches; // A pause, a resume, a pause, ...
    uint64_t judged;             // The latest time that it has answered for.
    size_t marked;               // Switches that the trace has.
    tine_schedule_source *source;
} tine_schedule;

#define TINE_SCHEDULE_INIT ((tine_schedule){.lock = PTHREAD_MUTEX_INITIALIZER})
void tine_schedule_release(tine_schedule *schedule);

// Pauses or resumes at `time`; or just after the last time that it has answered for, so that no
// answer changes.
void tine_schedule_set(tine_schedule *schedule, uint64_t time, bool is_paused);
// The same, to the other state.
void tine_schedule_switch(tine_schedule *schedule, uint64_t time);
// Borrows `source`, which may be NULL.
void tine_schedule_follow(tine_schedule *schedule, tine_schedule_source *source);
// Says whether it is paused after its last switch.
bool tine_schedule_catch_up(tine_schedule *schedule);
// Writes a mark for each switch before `end` that has none yet.
void tine_schedule_mark(tine_schedule *schedule, uint64_t end, tine_writer *writer);

bool tine_schedule_is_paused(tine_schedule *schedule, uint64_t time);
bool tine_schedule_is_paused_throughout(tine_schedule *schedule, uint64_t start, uint64_t end);
// The first pause or resumption after `time`; UINT64_MAX if there is none yet.
uint64_t tine_schedule_next_switch(tine_schedule *schedule, uint64_t time);
uint64_t tine_schedule_paused_until(tine_schedule *schedule, uint64_t time);

#endif
