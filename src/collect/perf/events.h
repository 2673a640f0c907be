// The kernel's side of the perf collector: its events and their rings.
//
// Each CPU has two rings. One takes the samples. The other takes the changes to tasks and
// mappings, which a flood of samples then cannot crowd out. For waits it has one for switches, and
// with privilege one for the stacks at switches and wake-ups.
#ifndef TINE_COLLECT_PERF_EVENTS_H
#define TINE_COLLECT_PERF_EVENTS_H

#include "base/map.h"
#include "collect/linux/backend.h"
#include "collect/perf/ring.h"
#include "collect/perf/tracepoints.h"

typedef TINE_VEC(int) tine_descriptors;
typedef struct tine_perf_counters tine_perf_counters;

typedef struct {
    uint32_t number;
    tine_ring samples; // Absent on a CPU outside the mask.
    tine_ring changes;
    tine_ring switches, wait_stacks; // Absent unless asked for.
    _Atomic int64_t unseen;          // Time that the drains have spent here between samples.
} tine_perf_cpu;

typedef struct {
    struct perf_event_attr sampler, watcher;
    struct perf_event_attr switcher, stacker, waker;
    bool has_timer, has_wait_stacks, has_wakers;
    tine_perf_counters *counters; // The events that the plan names.
    tine_tracepoints tracepoints;
    tine_error
        *why_no_wakers; // NULL unless they were wanted and privilege was not all that lacked.
    bool is_cpu_wide;
    bool is_short_of_memory; // The rings are smaller than the rate calls for.
    size_t ring_size, switch_ring_size, stack_ring_size;
    TINE_VEC(tine_perf_cpu) cpus;
    tine_descriptors samplers, watchers, switchers;
    tine_descriptors stackers; // With the wakers.
    tine_map attached;         // By tid.
    tine_map pins;             // From a tid to a descriptor plus 1.
    tine_map creators;         // By tid.
} tine_perf_events;

// Finds out what the kernel allows, and maps the rings. Release `out` after an error too.
tine_error *tine_perf_events_open(tine_job *job, tine_perf_events *out);
void tine_perf_events_release(tine_perf_events *events);

// Puts the events that are not CPU-wide on every thread of a process, and what it starts inherits
// them. A process that has ended is no error.
tine_error *tine_perf_events_attach(tine_perf_events *events, uint32_t pid);

void tine_perf_events_enable(tine_perf_events *events, bool is_enabled);
// The same for the stacks at switches and wake-ups. The switches themselves are always recorded.
void tine_perf_events_enable_stacks(tine_perf_events *events, bool is_enabled);

// On a switch between tasks whose events were all inherited alike, the kernel swaps the two sets of
// events. That spares it stopping and starting the timer, which costs microseconds in a virtual
// machine, but a parent's half-run timer can then die with a short-lived child. So once a thread
// has lost a child it gets a pin: one event that is not inherited, which ends the swapping.
void tine_perf_events_saw_start(tine_perf_events *events, uint32_t tid, uint32_t creator);
void tine_perf_events_saw_exit(tine_perf_events *events, uint32_t tid);

// What these events have dropped so far, including what no record has reported yet; 0 if the kernel
// cannot say.
uint64_t tine_perf_events_lost(const tine_perf_events *events, const tine_descriptors *which);

enum tine_perf_ability {
    TINE_PERF_CPU_WIDE = 1 << 0,
    TINE_PERF_KERNEL = 1 << 1,
    TINE_PERF_CYCLES = 1 << 2
};

// Whether the kernel lets us sample, with the abilities `wanted`: an errno, or 0.
int tine_perf_probe(unsigned wanted);

#endif
