// Turns the system call of a blocked thread into an object of the trace. For one thread of ours.
#ifndef TINE_COLLECT_WAITS_OBJECTS_H
#define TINE_COLLECT_WAITS_OBJECTS_H

#include "base/strings.h"
#include "collect/waits/calls.h"

// Set the first three; the rest starts zeroed.
typedef struct {
    tine_writer *writer;
    tine_modules *modules;
    const tine_tasks *tasks;

    tine_map ids;
    tine_strings names;
    tine_map descriptors; // By process and number.
} tine_objects;

void tine_objects_release(tine_objects *objects);

// The tasks must not change meanwhile.
tine_object_id tine_objects_find(tine_objects *objects, const tine_task_thread *thread,
                                 const tine_system_call *call);

// For the waits of a thread that has no user side.
tine_object_id tine_objects_kernel(tine_objects *objects);

// A descriptor may be closed and its number used again, so call this between batches of waits.
void tine_objects_forget_descriptors(tine_objects *objects);

#endif
