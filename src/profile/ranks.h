// Compares the ranks of a parallel job.
#ifndef TINE_PROFILE_RANKS_H
#define TINE_PROFILE_RANKS_H

#include "profile/keys.h"
#include "trace/job.h"

// The rank that `thread` belongs to; NULL if none.
const tine_job_rank *tine_rank_of_thread(const tine_trace *trace, tine_thread_id thread);

// NULL if the result has ranks; else an error that says how to get them.
tine_error *tine_result_check_ranks(const tine_result *result);

// One quantity across the ranks. A rank that has none of it counts as 0.
typedef struct {
    uint64_t sum, least, most;
    size_t ranks;
    const tine_job_rank *least_at, *most_at; // The first of equals.
} tine_spread;

static inline double tine_spread_mean(const tine_spread *spread)
{
    return spread->ranks ? (double)spread->sum / (double)spread->ranks : 0;
}

// What the slowest rank would save if all had the same.
static inline double tine_spread_imbalance(const tine_spread *spread)
{
    return (double)spread->most - tine_spread_mean(spread);
}

// Of the main event, but for `mpi_wait`.
typedef struct {
    const tine_job_rank *rank;
    uint64_t all, mpi;
    uint64_t mpi_wait; // Blocked in a call of MPI. Only a result with waits has any.
} tine_rank_time;

// Sums of the selection, for the ranks that its filters keep.
typedef struct {
    TINE_VEC(tine_rank_time) ranks;
    tine_spread all, mpi, outside;
    size_t hosts;
} tine_rank_times;

void tine_query_rank_times(tine_query *query, const tine_selection *selection,
                           tine_rank_times *out);
void tine_rank_times_release(tine_rank_times *times);
#define TINE_AUTO_RANK_TIMES __attribute__((cleanup(tine_rank_times_release))) tine_rank_times

typedef struct {
    tine_point point; // From which tine_key_text() gives the group's keys.
    tine_spread spread;
} tine_spread_row;
typedef TINE_VEC(tine_spread_row) tine_spread_rows;

// The main event of each group across the ranks of `times`, the largest imbalance first. Time
// inside MPI belongs to the MPI function that the program called.
void tine_query_spreads(tine_query *query, const tine_grouping *grouping,
                        const tine_rank_times *times, tine_spread_rows *to);

#endif
