// Judges a result of the built-in workload.
#ifndef TINE_SESSION_KNOWN_ANSWER_H
#define TINE_SESSION_KNOWN_ANSWER_H

#include "collect/offers.h"

// Fills in all of *verdict but its name. The text is in `arena`. `is_default` if the
// collector was left to tine, so that anything but the best is a limitation.
void tine_known_answer_judge(const char *dir, bool is_default, tine_arena *arena,
                             tine_offer *verdict);

#endif
