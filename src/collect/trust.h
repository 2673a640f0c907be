// Decides whether the outer part of a stack, read some time after its sample, can be believed.
//
// The evidence is a second read of the same place, a random time later. If it differs, a third
// tells a lasting change from a flicker. A flicker counts as a wrong stack: the sample could have
// fallen in one unseen. A lasting change counts by the chance that it came within the lag.
// Evidence is kept for each seam: the code in which the sample's own copy ran out.
#ifndef TINE_COLLECT_TRUST_H
#define TINE_COLLECT_TRUST_H

#include "base/map.h"
#include "base/vec.h"

enum tine_recheck {
    TINE_RECHECK_SAME,
    TINE_RECHECK_CHANGED,
    TINE_RECHECK_FLICKERED
};

typedef struct {
    double checks, flickers;
    double changes, time_watched; // Their ratio is the rate of lasting change.
    double changes_within_lag;
} tine_evidence;

// A zeroed one trusts nothing yet.
typedef struct {
    TINE_VEC(tine_evidence) seams;
    tine_map positions; // From 1.
    tine_evidence pool; // Of the seams that have too little to be judged alone.
} tine_trust;

// `lag` ran from the sample to the first read, and `delay` from there to the second.
void tine_trust_observe(tine_trust *trust, uint64_t seam, enum tine_recheck outcome, uint64_t lag,
                        uint64_t delay);

// Whether the seam has been steady for so long that fewer of its reads need a second.
bool tine_trust_is_settled(const tine_trust *trust, uint64_t seam);

// Whether it flickers so much that no haste would get its tails accepted.
bool tine_trust_is_hopeless(const tine_trust *trust, uint64_t seam);

// Call these three in turn for each batch of samples.
void tine_trust_review(tine_trust *trust);
// `is_bracketed` if a read just before the sample gave the same as the read after it.
bool tine_trust_accepts(const tine_trust *trust, uint64_t seam, uint64_t lag, bool is_bracketed);
// Fades the evidence, since programs move through phases.
void tine_trust_age(tine_trust *trust);

void tine_trust_release(tine_trust *trust);

#endif
