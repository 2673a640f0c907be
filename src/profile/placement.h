// How often threads moved from one CPU to another.
#ifndef TINE_PROFILE_PLACEMENT_H
#define TINE_PROFILE_PLACEMENT_H

#include "profile/query.h"

// Whether every move was recorded. Otherwise only those that show from one sample to the next are.
bool tine_result_has_every_migration(const tine_result *result);

// For each thread of the trace, its moves onto a selected CPU at a selected time. The caller frees
// it.
uint64_t *tine_query_migrations(tine_query *query);

#endif
