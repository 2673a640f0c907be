// The states of threads where no switches are recorded. The scheduler's books say how long each
// thread ran and was ready; the rest is waiting, and goes to where the thread was seen blocked.
// Nothing here stops a thread.
#ifndef TINE_COLLECT_SUSPEND_STATES_H
#define TINE_COLLECT_SUSPEND_STATES_H

#include "collect/suspend/snapshot.h"
#include "collect/waits/objects.h"

typedef struct tine_states tine_states;

// Borrows both. `interval` is the time between looks at a thread.
tine_states *tine_states_create(tine_roster *roster, tine_snapshots *snapshots, uint64_t interval);
// Ends every thread's intervals with the collection. Accepts NULL.
void tine_states_finish(tine_states *states);

// Looks at the threads whose turn it is, and returns when to come again.
uint64_t tine_states_look(tine_states *states);

#endif
