// What /proc tells of a blocked thread, which goes on sleeping.
#ifndef TINE_COLLECT_WAITS_LOOK_H
#define TINE_COLLECT_WAITS_LOOK_H

#include "collect/waits/calls.h"

typedef struct {
    tine_system_call call; // Without its `arch`, until tine_look_capture().
    uint64_t sp, pc;
} tine_look;

// From the text of /proc/TID/syscall. False if the thread is running, or has no user side.
bool tine_look_parse(const char *text, tine_look *out);

// For a recorder that reads on in the thread's memory. What it finds holds only if the thread stays
// off the CPU from the look until it is done.
tine_capture tine_look_capture(tine_look *look, const tine_task_thread *thread, uint64_t time);

#endif
