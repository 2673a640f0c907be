// The self-check's workloads for the two memory analyses, and its verdict on them.
#ifndef TINE_SESSION_KNOWN_MEMORY_H
#define TINE_SESSION_KNOWN_MEMORY_H

#include "collect/offers.h"
#include "profile/query.h"

// Both return false, having done nothing, for any other analysis.
bool tine_known_memory_run(const char *analysis);
bool tine_known_memory_judge(tine_query *query, tine_arena *arena, tine_offer *verdict);

#endif
