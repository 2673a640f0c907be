// What this machine offers a profiler.
#ifndef TINE_COLLECT_OFFERS_H
#define TINE_COLLECT_OFFERS_H

#include "base/arena.h"
#include "base/vec.h"

enum tine_readiness {
    TINE_READY,
    TINE_LIMITED,
    TINE_UNAVAILABLE,
    TINE_BROKEN
};

typedef struct {
    const char *name;
    enum tine_readiness readiness;
    const char *detail;
    const char *remedy; // NULL if it is ready.
} tine_offer;

typedef TINE_VEC(tine_offer) tine_offers;

// Appends one for each thing probed. Their text is in `arena`.
void tine_offers_probe(tine_arena *arena, tine_offers *to);

#endif
