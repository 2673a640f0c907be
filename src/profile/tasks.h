// Which task and which frame each sample, interval and slice falls in.
#ifndef TINE_PROFILE_TASKS_H
#define TINE_PROFILE_TASKS_H

#include "base/strings.h"
#include "profile/tags.h"

// A kind of task, inside those that were open around it.
typedef struct {
    uint32_t outer; // Always lower; 0 for none.
    tine_string_id name, domain;
} tine_task_path;

// A value of TINE_TAG_TASK is a place in `paths`. One of TINE_TAG_FRAME is one above the place of a
// slice. Zeroed for a trace without slices.
typedef struct {
    TINE_VEC(tine_task_path) paths;
    uint32_t *slice_tags;
    bool has_tasks, has_frames;
} tine_task_places;

// Of those that are open at a moment, the one that began last counts: a task on its own thread, and
// a frame throughout its process.
void tine_task_places_find(const tine_trace *trace, tine_tags *tags, tine_task_places *out);
void tine_task_places_release(tine_task_places *places);

#endif
