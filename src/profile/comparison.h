// The groups of several results side by side, matched by name so that a rebuild does not matter.
#ifndef TINE_PROFILE_COMPARISON_H
#define TINE_PROFILE_COMPARISON_H

#include "profile/keys.h"
#include "profile/statistics.h"

typedef struct {
    const char **texts; // One for each key.
    const char *module; // Empty unless a key needs it to tell rows apart.
    bool is_unsampled;
    // One for each run, those before first. Then the same for each of the comparison's `cpus`.
    tine_sum *sums;
    double *steady_variances; // One for each run; infinite where they were not worked out.
} tine_compared;

typedef struct {
    size_t before, after; // Runs.
    TINE_VEC(tine_compared) rows;
    tine_sum *wholes; // One for each run.

    TINE_VEC(uint16_t) cpus; // In order; empty without a split by CPU.

    tine_event event; // What every run is measured by.
    bool is_cpu_time, is_hardware;
    bool is_timed; // A measure of waits, which has no sampling error.
    tine_arena arena;
} tine_comparison;

typedef struct {
    const char *const *dirs; // Those before, then those after.
    size_t before, after;
    tine_query *const *queries; // Of one run a side, with the selection. NULL to open them.
    const char *event; // Its name. NULL for the one that a table of the first would rank by.
    bool wants_steady_variances; // They take another pass over the samples.
    const tine_selection *selection;
    const tine_grouping *grouping;
    tine_progress *progress; // Hears of results that are not whole. May be NULL.
} tine_comparison_request;

// Opens one result at a time. Fails if one has no samples, or measures something else than the
// first. The caller owns *out, which may borrow text from the `queries`.
tine_error *tine_compare(const tine_comparison_request *request, tine_comparison **out);

// Accepts NULL.
void tine_comparison_free(tine_comparison *comparison);
TINE_DEFINE_AUTO(tine_comparison)

// The key whose text stands for `key` in every run: a thread's name, since its id changes.
const tine_key *tine_comparison_key(const tine_key *key);
// A function's name as it is matched: without such as ".constprop.0". It is `text` itself,
// or belongs to `arena`.
const char *tine_without_clone_suffixes(const char *text, tine_arena *arena);

#endif
