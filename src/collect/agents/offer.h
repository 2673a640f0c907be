// Puts an agent in our own environment, for the target that we are about to launch to inherit.
// Call these before any thread starts.
#ifndef TINE_COLLECT_AGENTS_OFFER_H
#define TINE_COLLECT_AGENTS_OFFER_H

#include "base/error.h"

// The path of the library for `name`, such as "ompt": in agents/ beside tine, or in ../lib/tine.
// `user` says what needs it, for the error. The caller frees *out.
tine_error *tine_agent_find(const char *name, const char *user, char **out);

enum tine_agent_place {
    TINE_AGENT_ALONE, // Replaces the variable's value.
    TINE_AGENT_FIRST, // In a list with colons.
    TINE_AGENT_LAST,
};

// Fails if a list cannot hold `path`.
tine_error *tine_agent_offer(const char *variable, const char *path, enum tine_agent_place place);
bool tine_agent_was_offered(void);

#endif
