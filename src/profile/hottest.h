// The hottest functions among samples that no filter could name, such as those of serial time.
#ifndef TINE_PROFILE_HOTTEST_H
#define TINE_PROFILE_HOTTEST_H

#include "profile/query.h"

typedef struct {
    const tine_function *function;
    uint64_t weight;
} tine_hot_function;
typedef TINE_VEC(tine_hot_function) tine_hot_functions;

// Appends the functions of the main event's selected samples that `keeps`, heaviest first.
void tine_query_hottest(tine_query *query, bool (*keeps)(const void *context, size_t sample),
                        const void *context, tine_hot_functions *to);

#endif
