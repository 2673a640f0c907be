// The kernel's records of a perf.data, decompressed and in order of time.
#ifndef TINE_INTERCHANGE_PERF_RECORDS_H
#define TINE_INTERCHANGE_PERF_RECORDS_H

#include "interchange/perf/header.h"

// The types of record that perf adds to the kernel's.
enum {
    TINE_PERF_ATTR = 64,
    TINE_PERF_TRACING_DATA = 66,
    TINE_PERF_BUILD_ID = 67,
    TINE_PERF_ROUND_END = 68,
    TINE_PERF_AUXTRACE = 71,
    TINE_PERF_EVENT_UPDATE = 78,
    TINE_PERF_FEATURE = 80,
    TINE_PERF_COMPRESSED = 81,
    TINE_PERF_COMPRESSED_ALIGNED = 83,
    TINE_PERF_TYPES_END = 256, // Far above any in use: a larger one is damage.
};

enum {
    TINE_PERF_HEAD_SIZE = 8
};

typedef struct {
    uint32_t type;
    uint16_t misc;
    uint16_t event;  // Its place among the header's.
    uint64_t time;   // 0 if it has none, as in one that perf made up from /proc.
    uint64_t offset; // In the file: its own, or that of the compressed record in which it ends.
    tine_bytes body; // Valid during the call that is given it.
} tine_perf_record;

typedef struct tine_perf_sink {
    // False if the record is malformed.
    bool (*take)(struct tine_perf_sink *self, const tine_perf_record *record);
} tine_perf_sink;

// Gives `sink` every record before the first damage. Those that describe the recording go to
// `header` first.
tine_error *tine_perf_records_read(const tine_import_job *job, const tine_perf_layout *layout,
                                   tine_perf_header *header, tine_perf_sink *sink);

#endif
