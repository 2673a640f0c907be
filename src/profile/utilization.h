// How many CPUs did effective work at each moment. Every thread counts, whatever the filters.
#ifndef TINE_PROFILE_UTILIZATION_H
#define TINE_PROFILE_UTILIZATION_H

#include "profile/query.h"

// No CPU, up to 50% of them, up to 85%, and more.
enum tine_band {
    TINE_BAND_IDLE,
    TINE_BAND_POOR,
    TINE_BAND_OK,
    TINE_BAND_IDEAL,
    TINE_BANDS,
};

enum tine_band tine_band_of(size_t busy, size_t cpus);
// "Idle", "Poor", "Ok" or "Ideal".
const char *tine_band_name(enum tine_band band);

// Whether the result has what this needs: times, CPUs, and CPU time of known kinds.
bool tine_result_has_utilization(const tine_result *result);

// Times are nanoseconds within the query's range of time, less pauses.
typedef struct {
    TINE_VEC(uint64_t) times; // With 0 CPUs busy, with 1, and so on up to all the machine's.
    uint64_t bands[TINE_BANDS];
    uint64_t elapsed;
    double effective; // Over `elapsed`, this is the mean number of busy CPUs.
} tine_utilization;

// For a result that has utilization. The caller releases `out->times` with TINE_RELEASE.
void tine_query_utilization(tine_query *query, tine_utilization *out);

#endif
