// The self-check's verdict on the analyses that count events.
#ifndef TINE_SESSION_KNOWN_COUNTS_H
#define TINE_SESSION_KNOWN_COUNTS_H

#include "collect/offers.h"
#include "profile/result.h"

// False, with `verdict` as it was, for a result of any other analysis.
bool tine_known_counts_judge(const tine_result *result, tine_arena *arena, tine_offer *verdict);

#endif
