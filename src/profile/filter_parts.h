// Parts of a query's filters, for what has a thread or a tag and nothing else.
#ifndef TINE_PROFILE_FILTER_PARTS_H
#define TINE_PROFILE_FILTER_PARTS_H

#include "profile/query_state.h"

// Both accept NULL `filters`.
bool tine_filters_pass_thread(const tine_filters *filters, tine_thread_id thread);
bool tine_filters_pass_tag(const tine_filters *filters, uint32_t tag);

#endif
