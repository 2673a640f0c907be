// Offers the OMPT agent to a target that tine launches, and records what it found.
#ifndef TINE_COLLECT_LINUX_OMPT_H
#define TINE_COLLECT_LINUX_OMPT_H

#include "collect/linux/backend.h"

typedef struct tine_ompt tine_ompt;

// Sets two variables in our environment, for the target to inherit, and says so. Call it before any
// thread starts. The caller owns *out.
tine_error *tine_ompt_offer(tine_progress *progress, tine_ompt **out);
// Accepts NULL.
void tine_ompt_free(tine_ompt *ompt);

// Call it once, when no sample can come any more. Accepts a NULL `ompt`.
void tine_ompt_record(const tine_ompt *ompt, const tine_job *job);

#endif
