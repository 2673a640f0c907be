// Turns a plan's lists of events into what the kernel has agreed to open.
#ifndef TINE_COLLECT_PERF_STREAMS_H
#define TINE_COLLECT_PERF_STREAMS_H

#include "collect/cpu_list.h"
#include "pmu/encoding.h"
#include "pmu/request.h"

#include <linux/perf_event.h>

// One request on one PMU.
typedef struct {
    const tine_event_request *request;
    tine_encoding encoding;
    struct perf_event_attr attr;
    tine_cpu_list cpus;  // Those of its PMU; empty for all.
    size_t leader;       // Of its group: itself, or an earlier one.
    tine_error *why_not; // NULL if it opens.
} tine_stream;

// A zeroed one is empty.
typedef struct {
    tine_pmu_machine machine;
    tine_event_requests requests;
    TINE_VEC(tine_stream) list; // Those of one request are neighbours.
} tine_streams;

typedef struct {
    uint64_t interval; // Nanoseconds between samples, for events without a period.
    bool skips_stacks, excludes_kernel;
    bool is_cpu_wide, skips_children;
    uint64_t read_format;
} tine_stream_settings;

// Reads the machine and tries each event. An error is about a list, or an event that is not
// optional.
tine_error *tine_streams_resolve(const char *const *lists, size_t count,
                                 const tine_stream_settings *settings, tine_streams *to);
void tine_streams_release(tine_streams *streams);
#define TINE_AUTO_STREAMS __attribute__((cleanup(tine_streams_release))) tine_streams

static inline bool tine_stream_is_uncore(const tine_stream *stream)
{
    return stream->encoding.unit && stream->encoding.unit->is_uncore;
}

// A descriptor, or -1 with errno.
int tine_perf_open(const struct perf_event_attr *attr, int tid, int cpu, int leader);

#endif
