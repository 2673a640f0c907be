// tine-guard.exe waits for this process to end, and then undoes what it left: Windows would keep a
// thread suspended, and a kernel session running, for ever.
#ifndef TINE_COLLECT_WINDOWS_GUARD_H
#define TINE_COLLECT_WINDOWS_GUARD_H

#include "collect/etw/windows/leftovers.h"

#include <stdatomic.h>

// Memory that both processes map.
typedef struct {
    _Atomic uint32_t unstarted_tid; // The first thread of a launched program, until it is released.
    _Atomic uint32_t held_tid;      // From just before SuspendThread to just after ResumeThread.
    _Atomic uint32_t own_holds;     // The suspend count that the target itself gave that thread.
    tine_etw_leftovers etw;
} tine_guard;

// It is run as: tine-guard.exe PID NAME. The memory has that name, and the event that it sets once
// it is watching has this after it.
#define TINE_GUARD_READY L"-ready"

// Always sets *out, which lasts as long as this process. After an error nobody watches it.
tine_error *tine_guard_start(tine_guard **out);

#endif
