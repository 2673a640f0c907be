// What the `source` of an access says. Its bits are those of perf_event's perf_mem_data_src.
#ifndef TINE_TRACE_DATA_SOURCE_H
#define TINE_TRACE_DATA_SOURCE_H

#include <stdbool.h>
#include <stdint.h>

enum tine_data_source {
    TINE_SOURCE_NONE,
    TINE_SOURCE_L1,
    TINE_SOURCE_FILL_BUFFER, // The line was on its way already.
    TINE_SOURCE_L2,
    TINE_SOURCE_L3,
    TINE_SOURCE_L4,
    TINE_SOURCE_SOME_CACHE,
    TINE_SOURCE_PAST_L1, // Only that it missed there is known.
    TINE_SOURCE_PAST_L2,
    TINE_SOURCE_IO,
    TINE_SOURCE_UNCACHED,
    // The rest missed the last level of the cache.
    TINE_SOURCE_PAST_L3,
    TINE_SOURCE_LOCAL_DRAM,
    TINE_SOURCE_PERSISTENT,
    TINE_SOURCE_CXL,
    // The rest came from another NUMA node.
    TINE_SOURCE_REMOTE_CACHE,
    TINE_SOURCE_REMOTE_DRAM,
    TINE_SOURCES,
};

enum tine_data_source tine_data_source_of(uint64_t source);
// "L1", "Local DRAM", ...
const char *tine_data_source_name(enum tine_data_source source);

static inline bool tine_data_source_is_load(uint64_t source)
{
    return source >> 1 & 1;
}

static inline bool tine_data_source_is_store(uint64_t source)
{
    return source >> 2 & 1;
}

// Another core had changed the line, and gave it up.
static inline bool tine_data_source_is_contended(uint64_t source)
{
    return source >> 23 & 1;
}

#endif
