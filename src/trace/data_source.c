#include "trace/data_source.h"

enum {
    LEVEL_SHIFT = 5,
    LEVEL_MISS = 1 << 2,
    LEVEL_FIRST = 3, // The bit of L1.
    NUMBER_SHIFT = 33,
    REMOTE_SHIFT = 37,
    HOPS_SHIFT = 43,
    HOPS_WITHIN_NODE = 1,
};

static enum tine_data_source by_level(uint64_t source)
{
    static const enum tine_data_source numbered[16] = {
        [1] = TINE_SOURCE_L1,           [2] = TINE_SOURCE_L2,
        [3] = TINE_SOURCE_L3,           [4] = TINE_SOURCE_L4,
        [5] = TINE_SOURCE_FILL_BUFFER,  [6] = TINE_SOURCE_SOME_CACHE,
        [8] = TINE_SOURCE_UNCACHED,     [9] = TINE_SOURCE_CXL,
        [10] = TINE_SOURCE_IO,          [11] = TINE_SOURCE_SOME_CACHE,
        [12] = TINE_SOURCE_FILL_BUFFER, [13] = TINE_SOURCE_LOCAL_DRAM,
        [14] = TINE_SOURCE_PERSISTENT};
    // Older kernels have a bit for each level, and no number.
    static const enum tine_data_source flagged[] = {
        TINE_SOURCE_L1,          TINE_SOURCE_FILL_BUFFER,  TINE_SOURCE_L2,
        TINE_SOURCE_L3,          TINE_SOURCE_LOCAL_DRAM,   TINE_SOURCE_REMOTE_DRAM,
        TINE_SOURCE_REMOTE_DRAM, TINE_SOURCE_REMOTE_CACHE, TINE_SOURCE_REMOTE_CACHE,
        TINE_SOURCE_IO,          TINE_SOURCE_UNCACHED};
    enum tine_data_source found = numbered[source >> NUMBER_SHIFT & 15];
    for (unsigned i = 0; !found && i < sizeof flagged / sizeof *flagged; i++)
        if (source >> (LEVEL_SHIFT + LEVEL_FIRST + i) & 1)
            found = flagged[i];
    return found;
}

enum tine_data_source tine_data_source_of(uint64_t source)
{
    enum tine_data_source found = by_level(source);
    bool is_miss = source >> LEVEL_SHIFT & LEVEL_MISS;
    bool is_remote = source >> REMOTE_SHIFT & 1 && (source >> HOPS_SHIFT & 7) != HOPS_WITHIN_NODE;
    if (is_remote && found == TINE_SOURCE_LOCAL_DRAM)
        return TINE_SOURCE_REMOTE_DRAM;
    if (is_remote && found && found <= TINE_SOURCE_SOME_CACHE)
        return TINE_SOURCE_REMOTE_CACHE;
    return !is_miss                  ? found
           : found == TINE_SOURCE_L1 ? TINE_SOURCE_PAST_L1
           : found == TINE_SOURCE_L2 ? TINE_SOURCE_PAST_L2
           : found == TINE_SOURCE_L3 ? TINE_SOURCE_PAST_L3
                                     : found;
}

const char *tine_data_source_name(enum tine_data_source source)
{
    static const char *const names[TINE_SOURCES] = {
        [TINE_SOURCE_NONE] = "[Unknown]",
        [TINE_SOURCE_L1] = "L1",
        [TINE_SOURCE_FILL_BUFFER] = "Fill Buffer",
        [TINE_SOURCE_L2] = "L2",
        [TINE_SOURCE_L3] = "L3",
        [TINE_SOURCE_L4] = "L4",
        [TINE_SOURCE_SOME_CACHE] = "Other Cache",
        [TINE_SOURCE_PAST_L1] = "L1 Miss",
        [TINE_SOURCE_PAST_L2] = "L2 Miss",
        [TINE_SOURCE_IO] = "I/O",
        [TINE_SOURCE_UNCACHED] = "Uncached",
        [TINE_SOURCE_PAST_L3] = "L3 Miss",
        [TINE_SOURCE_LOCAL_DRAM] = "Local DRAM",
        [TINE_SOURCE_PERSISTENT] = "Persistent Memory",
        [TINE_SOURCE_CXL] = "CXL",
        [TINE_SOURCE_REMOTE_CACHE] = "Remote Cache",
        [TINE_SOURCE_REMOTE_DRAM] = "Remote DRAM",
    };
    return names[source];
}
