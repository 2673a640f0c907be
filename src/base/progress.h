// How a long job tells its front end where it is, and learns that the user wants it to stop.
#ifndef TINE_BASE_PROGRESS_H
#define TINE_BASE_PROGRESS_H

#include "base/error.h"
#include "base/vec.h"

// Any thread may call these. Text is raw: the front end escapes it.
typedef struct tine_progress {
    // Called often, so it must be cheap. `total` is 0 when unknown. False asks the job to stop.
    bool (*step)(struct tine_progress *self, const char *activity, uint64_t done, uint64_t total);
    // Something that the user should read now.
    void (*notice)(struct tine_progress *self, const char *text);
} tine_progress;

// Both accept a NULL `progress`. A step gives TINE_CANCELLED if the user asked to stop.
tine_error *tine_progress_step(tine_progress *progress, const char *activity, uint64_t done,
                               uint64_t total);
TINE_PRINTF(2, 3) void tine_progress_notice(tine_progress *progress, const char *format, ...);

// Keeps each distinct notice in `notices`, and never asks a job to stop. For one thread.
typedef struct {
    tine_progress progress;
    tine_text_list *notices;
} tine_notice_list;
tine_notice_list tine_notice_list_over(tine_text_list *notices);

#endif
