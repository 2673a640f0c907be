// Makes one trace from those of a job's ranks, reading them one at a time. Binaries, frames and
// stacks that ranks share are stored once.
#ifndef TINE_TRACE_MERGE_H
#define TINE_TRACE_MERGE_H

#include "base/progress.h"
#include "trace/trace.h"

// Past this many samples in all, a rank's samples of one thread and stack are folded together.
#define TINE_MERGE_SAMPLES (1u << 20)

// Whether the job `dir` has no trace of its own yet, so that each reader has to merge.
bool tine_merge_is_due(const char *dir);

// As tine_trace_read(), for such a job.
tine_error *tine_merge_read(const char *dir, enum tine_trace_part part, tine_trace **out);

// Gives the job its trace. Refuses while a rank is still being collected.
tine_error *tine_merge_store(const char *dir, tine_progress *progress);

#endif
