// Fetches files from the debuginfod servers that the user has set.
#ifndef TINE_BINARY_LINUX_SERVERS_H
#define TINE_BINARY_LINUX_SERVERS_H

#include "binary/finder.h"
#include "binary/provenance.h"

// NULL if there are none, or `finder` may not ask them.
const char *tine_servers_named(const tine_finder *finder);

// Gives TINE_OUTCOME_USED and sets *out, the path in the cache, for the caller to free; or says
// why not. `name` is for the progress line.
enum tine_file_outcome tine_servers_fetch(tine_finder *finder, enum tine_file_role role,
                                          tine_bytes build_id, const char *name, char **out);

#endif
