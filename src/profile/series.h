// What a result measured over time for no one thread: the heap in use, and the traffic to DRAM.
#ifndef TINE_PROFILE_SERIES_H
#define TINE_PROFILE_SERIES_H

#include "profile/result.h"

// A value from `time` until the next. NAN where nothing was measured.
typedef struct {
    uint64_t time;
    double value;
} tine_step;
typedef TINE_VEC(tine_step) tine_steps;

typedef struct {
    char title[48];
    bool is_rate; // In bytes a second; else in bytes.
    tine_steps steps;
    double total; // Of a rate: the bytes in all.
} tine_series;

// A zeroed one is empty.
typedef TINE_VEC(tine_series) tine_series_list;

void tine_series_of_result(const tine_result *result, tine_series_list *to);
void tine_series_list_release(tine_series_list *list);
#define TINE_AUTO_SERIES __attribute__((cleanup(tine_series_list_release))) tine_series_list

// For each of `count` equal bins: the mean of a rate, or the highest of a level. The caller frees
// it.
double *tine_series_bins(const tine_series *series, uint64_t begin, uint64_t end, size_t count);

// The ways in which memory controllers count reads and writes. Ends with a row of NULLs.
typedef struct {
    const char *read, *write;
} tine_traffic_events;
extern const tine_traffic_events tine_traffic_choices[];

#endif
