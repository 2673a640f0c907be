// How busy the physical cores were. Two threads on one core count once.
#ifndef TINE_PROFILE_CORES_H
#define TINE_PROFILE_CORES_H

#include "profile/result.h"

typedef struct {
    size_t count;
    double busy; // The mean number that ran the target, spinning or not, over the whole run.
    const char *why_not; // A clause; NULL if that was measured.
} tine_core_use;

tine_core_use tine_result_core_use(const tine_result *result);

#endif
