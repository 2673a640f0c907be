// Tells from what ssh said at which stage a connection failed.
#ifndef TINE_REMOTE_STAGES_H
#define TINE_REMOTE_STAGES_H

#include "remote/address.h"

// `status` is ssh's exit status, and `said` its standard error.
TINE_NEVER_NULL tine_error *tine_stage_explain(const tine_address *address, int status,
                                               const char *said);

#endif
