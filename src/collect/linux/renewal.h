// Goes on from a collection whose period is over, with a new one of the same target. Each has its
// own trace and its own tables, so nothing grows however long they go on.
#ifndef TINE_COLLECT_LINUX_RENEWAL_H
#define TINE_COLLECT_LINUX_RENEWAL_H

#include "collect/collection.h"

// After tine_collection_run(): whether only the plan's `period` ended it.
bool tine_collection_goes_on(const tine_collection *collection);

// Stands for tine_collection_create(). The new one takes over the target, the signals, the commands
// and the agents' channel; `old` keeps its modules. It fills `plan` with what is left to do, and
// borrows it.
TINE_NEVER_NULL tine_collection *tine_collection_renew(tine_collection *old, tine_plan *plan,
                                                       tine_progress *progress);

// Whether the target has ended, which may be why a renewed collection could not start.
bool tine_collection_has_lost_target(const tine_collection *collection);

#endif
