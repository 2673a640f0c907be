// The self-check's verdict on the hpc-performance analysis.
#ifndef TINE_SESSION_KNOWN_WIDTHS_H
#define TINE_SESSION_KNOWN_WIDTHS_H

#include "collect/offers.h"
#include "profile/result.h"

tine_error *tine_known_widths_judge(const tine_result *result, tine_arena *arena,
                                    tine_offer *verdict);

#endif
