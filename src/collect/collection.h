// One collection, from finding or starting the target to learning how it ended.
#ifndef TINE_COLLECT_COLLECTION_H
#define TINE_COLLECT_COLLECTION_H

#include "base/progress.h"
#include "collect/plan.h"
#include "trace/manifest.h"
#include "trace/writer.h"

typedef struct tine_collection tine_collection;

// Checks the plan and finds the target. A program to launch is not run yet. Borrows both arguments.
tine_error *tine_collection_create(const tine_plan *plan, tine_progress *progress,
                                   tine_collection **out);
// Never ends a target that has started. Accepts NULL.
void tine_collection_free(tine_collection *collection);
TINE_DEFINE_AUTO(tine_collection)

// Chooses a collector and readies it to write to the result `dir`. Borrows `writer`.
tine_error *tine_collection_open(tine_collection *collection, const char *dir, tine_writer *writer);

// Fills in the target, the machine and, once there is one, the collector.
void tine_collection_describe(const tine_collection *collection, tine_manifest *manifest);

// Lets the target run. After an error nothing was collected.
tine_error *tine_collection_start(tine_collection *collection);

// Records until the target ends or something stops the collection, and completes the trace.
// TINE_CANCELLED if the user asked for the result to be thrown away.
tine_error *tine_collection_run(tine_collection *collection);

// A module that samples hit, by paths that work for as long as the collection exists.
typedef struct {
    tine_module_id module;
    const char *file, *root; // Either may be NULL.
} tine_open_module;
typedef TINE_VEC(tine_open_module) tine_open_module_list;
void tine_collection_list_modules(tine_collection *collection, tine_open_module_list *to);

// Waits for a launched target that outlasted the recording, unless it was let go. Gives its status
// as a shell would, or 0.
int tine_collection_finish(tine_collection *collection);

#endif
