// The functions of the keys of tasks and frames, for the table in keys.c.
#ifndef TINE_PROFILE_KEYS_TASKS_H
#define TINE_PROFILE_KEYS_TASKS_H

#include "profile/keys.h"

#define TINE_DECLARE_KEY(name)                                                   \
    uint64_t tine_##name##_identity(tine_query *query, const tine_point *point); \
    const char *tine_##name##_text(tine_query *query, const tine_point *point, tine_buffer *scratch)

TINE_DECLARE_KEY(task_type);
TINE_DECLARE_KEY(task_domain);
TINE_DECLARE_KEY(task_stack);
TINE_DECLARE_KEY(frame_number);
TINE_DECLARE_KEY(frame_domain);

// By the name of any of its tasks.
bool tine_task_stack_spelled(tine_query *query, const tine_point *point, const char *value);

#endif
