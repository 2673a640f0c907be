// A real-time session of the kernel's events. It changes the machine's sampling intervals, and puts
// them back.
#ifndef TINE_COLLECT_ETW_WINDOWS_SESSION_H
#define TINE_COLLECT_ETW_WINDOWS_SESSION_H

#include "collect/etw/windows/leftovers.h"
#include "collect/plan.h"

#include <evntcons.h>

typedef struct {
    uint32_t number, interval;
    const char *name;
} tine_etw_profile_source;

// A zeroed one is closed.
typedef struct {
    HANDLE claim; // Only one tine at a time may set the intervals.
    TRACEHANDLE controller, consumer;
    tine_etw_leftovers *leftovers;
    tine_etw_profile_source sources[TINE_ETW_MOST_SOURCES]; // The timer is the first.
    size_t source_count;
    tine_error *no_counters; // Why the plan's wish for them was not met. May be NULL.
    uint32_t lost_events, lost_buffers;
} tine_etw_session;

// Events wait for ProcessTrace() on `consumer`, which hands them to `take` with the clock's raw
// ticks. Close the session after an error too.
tine_error *tine_etw_session_open(tine_etw_session *session, const tine_plan *plan,
                                  tine_etw_leftovers *leftovers, PEVENT_RECORD_CALLBACK take,
                                  void *context);
// ProcessTrace() returns once it has delivered the rest. Fills in what was lost.
void tine_etw_session_stop(tine_etw_session *session);
void tine_etw_session_close(tine_etw_session *session);

#endif
