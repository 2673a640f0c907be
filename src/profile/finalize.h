// Names every frame of a result, and stores the names in it.
#ifndef TINE_PROFILE_FINALIZE_H
#define TINE_PROFILE_FINALIZE_H

#include "base/progress.h"
#include "base/vec.h"
#include "trace/records.h"

// A module as the collector still holds it, after its path has gone or come to mean another file.
typedef struct {
    tine_module_id module;
    const char *file; // Opens the very file that was mapped. May be NULL.
    const char *root; // The target's root directory, if it is not ours. May be NULL.
} tine_held_module;

typedef struct {
    TINE_VEC(tine_held_module) held;
    TINE_VEC(const char *) search_dirs;
    TINE_VEC(const char *) source_search_dirs;
    tine_progress *progress; // May be NULL.
    bool is_deferred;  // Names only the held modules that a later finalization could not find.
    bool names_kernel; // Even so, since the result is for another machine.
} tine_finalize_options;

// Refuses a search folder that does not exist. For the front end to call before a long job.
tine_error *tine_finalize_check(const tine_finalize_options *options);

// Replaces the result's symbols in one step, and keeps each name that nothing found now betters.
// Held files that would be out of reach afterwards are copied into its archive.
// After an error or a cancellation it is as it was.
tine_error *tine_finalize(const char *dir, const tine_finalize_options *options);

#endif
