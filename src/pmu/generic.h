// The events that the kernel knows by one number on every CPU, and vendors' names for them.
#ifndef TINE_PMU_GENERIC_H
#define TINE_PMU_GENERIC_H

#include "base/memory.h"

// perf_event's own numbers.
enum tine_event_type {
    TINE_TYPE_HARDWARE,
    TINE_TYPE_SOFTWARE,
    TINE_TYPE_TRACEPOINT,
    TINE_TYPE_CACHE,
};

typedef struct {
    const char *name;
    enum tine_event_type type;
    uint32_t config;
    const char *summary;
    const char *const *other_names; // Ends with NULL. May be NULL.
    bool is_time;                   // It counts nanoseconds.
    bool is_in_kernel;              // It happens only there, so user code alone would count 0.
} tine_generic_event;

// Ends with a zeroed row.
extern const tine_generic_event tine_generic_events[];

// By any of its names, in any letter case; NULL if there is none.
const tine_generic_event *tine_generic_event_named(const char *name);
// The same for what perf or tine calls the samples of one: "cpu_core/cycles/u", "cycles:pp".
const tine_generic_event *tine_generic_event_labelled(const char *label);

#endif
