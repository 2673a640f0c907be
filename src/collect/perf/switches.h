// A thread that turns the records of switches into intervals, and looks at the blocked threads
// whose stack or object those records leave open.
#ifndef TINE_COLLECT_PERF_SWITCHES_H
#define TINE_COLLECT_PERF_SWITCHES_H

#include "collect/perf/changes.h"

typedef struct tine_switches tine_switches;

// Borrows `changes`.
tine_error *tine_switches_start(tine_changes *changes, tine_switches **out);

// No record from before this time is still to come.
uint64_t tine_switches_progress(const tine_switches *switches);

// Ends every interval with the collection, and frees `switches`.
void tine_switches_stop(tine_switches *switches);

#endif
