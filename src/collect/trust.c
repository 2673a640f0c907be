#include "collect/trust.h"

#define MOST_WRONG 0.004      // The share of accepted stacks that may be wrong.
#define MOST_SINGLE_RISK 0.05 // A sample that was read late is judged by its own lag too.
#define CHECKS_TO_STAND_ALONE 200
#define FEWEST_CHECKS 8
#define FADING 0.85

static void add(tine_evidence *to, const tine_evidence *more, double factor)
{
    to->checks += more->checks * factor;
    to->flickers += more->flickers * factor;
    to->changes += more->changes * factor;
    to->time_watched += more->time_watched * factor;
    to->changes_within_lag += more->changes_within_lag * factor;
}

void tine_trust_observe(tine_trust *trust, uint64_t seam, enum tine_recheck outcome, uint64_t lag,
                        uint64_t delay)
{
    uint32_t position =
        tine_map_intern(&trust->positions, seam, 0, (uint32_t)trust->seams.count + 1);
    TINE_EXTEND(&trust->seams, position);
    bool changed = outcome == TINE_RECHECK_CHANGED;
    tine_evidence seen = {
        .checks = 1,
        .flickers = outcome == TINE_RECHECK_FLICKERED,
        .changes = changed,
        .time_watched = (double)delay,
        .changes_within_lag = !changed      ? 0
                              : lag < delay ? (double)lag / (double)delay
                                            : 1,
    };
    add(&trust->seams.items[position - 1], &seen, 1);
}

static tine_evidence evidence_of(const tine_trust *trust, uint64_t seam)
{
    uint32_t position = tine_map_get(&trust->positions, seam, 0);
    return position ? trust->seams.items[position - 1] : (tine_evidence){0};
}

bool tine_trust_is_settled(const tine_trust *trust, uint64_t seam)
{
    tine_evidence own = evidence_of(trust, seam);
    return own.checks >= 2 * CHECKS_TO_STAND_ALONE &&
           own.flickers + own.changes_within_lag < MOST_WRONG / 4 * own.checks;
}

bool tine_trust_is_hopeless(const tine_trust *trust, uint64_t seam)
{
    tine_evidence own = evidence_of(trust, seam);
    return own.checks >= CHECKS_TO_STAND_ALONE / 2.0 && own.flickers > 25 * MOST_WRONG * own.checks;
}

void tine_trust_review(tine_trust *trust)
{
    trust->pool = (tine_evidence){0};
    TINE_EACH (seam, &trust->seams)
        if (seam->checks < CHECKS_TO_STAND_ALONE)
            add(&trust->pool, seam, 1);
}

static bool is_steady(const tine_evidence *evidence, uint64_t lag, bool is_bracketed)
{
    double wrong = evidence->flickers + (is_bracketed ? 0 : evidence->changes_within_lag);
    bool is_too_late = !is_bracketed &&
                       evidence->changes * (double)lag > MOST_SINGLE_RISK * evidence->time_watched;
    return wrong <= MOST_WRONG * evidence->checks && !is_too_late;
}

bool tine_trust_accepts(const tine_trust *trust, uint64_t seam, uint64_t lag, bool is_bracketed)
{
    tine_evidence own = evidence_of(trust, seam);
    // A clean record means little while it is short, unless the other short ones are clean too.
    return is_steady(&own, lag, is_bracketed) &&
           (own.checks >= CHECKS_TO_STAND_ALONE ||
            (trust->pool.checks >= FEWEST_CHECKS && is_steady(&trust->pool, lag, is_bracketed)));
}

void tine_trust_age(tine_trust *trust)
{
    TINE_EACH (seam, &trust->seams) {
        tine_evidence fresh = *seam;
        add(seam, &fresh, FADING - 1);
    }
}

void tine_trust_release(tine_trust *trust)
{
    TINE_RELEASE(&trust->seams);
    tine_map_release(&trust->positions);
}
