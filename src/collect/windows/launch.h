// Starts the target as a shell would have, and ends it.
#ifndef TINE_COLLECT_WINDOWS_LAUNCH_H
#define TINE_COLLECT_WINDOWS_LAUNCH_H

#include "base/progress.h"
#include "collect/windows/guard.h"
#include "collect/windows/target.h"

// The file of the plan's program, for the caller to free.
tine_error *tine_launch_find(const tine_plan *plan, char **out);

// Makes the process, which runs nothing until it is released.
tine_error *tine_launch_create(const tine_plan *plan, tine_guard *guard, tine_target *target);
// Lets it run, or if `is_wanted` is false, removes it.
void tine_launch_release(const tine_target *target, tine_guard *guard, bool is_wanted);

// Closes its windows, or terminates it if it has none. False if it is still running afterwards.
bool tine_launch_end(const tine_target *target, tine_progress *progress);

#endif
