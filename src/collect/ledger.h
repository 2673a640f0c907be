// Turns looks at one thread, and its CPU time, into samples and intervals.
//
// A clock says how much a thread ran, and not where: what it used since the last look may belong to
// a burst that is over. So the time of a stretch of looks is shared among those that found the
// thread awake, by the time that each stands for. That also evens out a clock that moves in steps.
#ifndef TINE_COLLECT_LEDGER_H
#define TINE_COLLECT_LEDGER_H

#include "trace/writer.h"

enum tine_seen {
    TINE_SEEN_AWAKE,
    TINE_SEEN_BLOCKED,
    TINE_SEEN_IN_KERNEL, // In a call that may work or wait. It gets no more than the system time.
};

typedef struct {
    uint64_t start, end; // From the look before to this one.
    uint64_t claim;      // The CPU time that it stands for on average; 0 if it is no sample.
    enum tine_seen seen;
    enum tine_stack_quality quality;
    tine_stack_id stack;
    tine_object_id object; // Unless it is awake.
    tine_access access;
} tine_sighting;

// Set the first four fields of a zeroed one, and push to `sightings` in order of time.
typedef struct {
    tine_writer *writer;
    tine_event_id event;
    tine_thread_id thread;
    bool has_intervals;
    TINE_VEC(tine_sighting) sightings;
    uint64_t owed;             // Used, and not yet given to a sample.
    tine_thread_interval last; // That was written.
} tine_ledger;

// Writes and forgets the sightings, during which the thread used `used`, `system` of it in the
// kernel.
void tine_ledger_settle(tine_ledger *ledger, uint64_t used, uint64_t system);

#endif
