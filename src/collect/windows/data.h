// Estimates the data that a sampled thread waited for, and records the memory that it lies in.
#ifndef TINE_COLLECT_WINDOWS_DATA_H
#define TINE_COLLECT_WINDOWS_DATA_H

#include "collect/pe/walk.h"
#include "collect/windows/roster.h"
#include "unwind/access.h"

typedef struct {
    uint64_t start, end;
    uint64_t checked; // When Windows last said that it was there.
    tine_process_id process;
} tine_data_region;

// A zeroed one is ready.
typedef struct {
    tine_access_estimator estimator;
    tine_data_region regions[64]; // Those that were recorded last.
    size_t turn;
} tine_data_finder;

// `leaf` is the innermost site of `capture`. The thread may be running again by now.
tine_access tine_data_find(tine_data_finder *finder, tine_watched *thread,
                           const tine_pe_capture *capture, const tine_pe_site *leaf);
void tine_data_finder_release(tine_data_finder *finder);

#endif
