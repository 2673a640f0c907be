// The one collection that a program may have started on itself.
#ifndef TINE_AGENTS_API_SESSION_H
#define TINE_AGENTS_API_SESSION_H

#include <stdbool.h>
#include <stddef.h>

// As tine_start(). `is_sampled` has a place for each -event among the options, or is NULL.
int tine_session_start(const char *analysis, const char *result, const char *const *options,
                       bool *is_sampled, size_t event_count);

#endif
