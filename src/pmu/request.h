// A list of events as users and analyses write it. docs/events.md has the options.
//
//   cycles:sa=2000003,{cpu/event=0xd1,umask=0x20/:pp,instructions:count},@memory_bound:optional
//
// Braces make a group, which is counted at the same moments; options after them apply to each
// member.
// @METRIC stands for what that metric's formulas need on this machine.
#ifndef TINE_PMU_REQUEST_H
#define TINE_PMU_REQUEST_H

#include "base/error.h"
#include "pmu/machine.h"

enum {
    TINE_MOST_REQUESTS = 256,
    TINE_PRECISE_IF_OFFERED = -1
};

typedef struct {
    const char *name;
    const char *label; // The name, with the options that change what is counted.
    const char *terms; // For fields of the PMU: "cmask=1,inv".
    uint32_t group;    // Equal for the members of one, which are neighbours.
    uint64_t period;   // 0 leaves it to the collector.
    int precise;
    bool is_only_counted;
    bool is_user_only, is_kernel_only;
    bool skips_stacks;
    bool wants_data;  // The address, its source and the latency.
    bool is_optional; // The collection goes on without it.
} tine_event_request;
typedef TINE_VEC(tine_event_request) tine_event_requests;

// Appends to `to`, leaving out an optional event that it already holds. The text belongs to
// `machine`. The periods of metrics' events are for a sample in each `interval` nanoseconds.
tine_error *tine_event_requests_parse(tine_pmu_machine *machine, const char *list,
                                      uint64_t interval, tine_event_requests *to);

#endif
