// The collection of one rank of a parallel job.
#ifndef TINE_SESSION_RANK_H
#define TINE_SESSION_RANK_H

#include "collect/command.h"
#include "session/collect.h"
#include "trace/ranks.h"

// As tine_session_collect(). The last rank to end merges and finalizes the job's result, and only
// its `outcome` has a `dir`.
tine_error *tine_session_collect_rank(const tine_collect_request *request,
                                      const tine_rank_seat *seat, tine_collect_outcome *outcome);

// As tine_control_send(). For a job it goes to each rank that is running, and gives their sums.
tine_error *tine_session_command(const char *dir, enum tine_control_verb verb, const char *label,
                                 tine_control_status *out);

#endif
