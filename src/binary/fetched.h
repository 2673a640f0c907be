// The cache of files that were fetched from remote targets. It is laid out like /usr/lib/debug.
#ifndef TINE_BINARY_FETCHED_H
#define TINE_BINARY_FETCHED_H

#include "base/cursor.h"
#include "binary/provenance.h"

// Where the file of that build id belongs, for the caller to free. NULL if this user has no cache,
// or the id is too short or too long to name a file.
char *tine_fetched_path(tine_bytes build_id, enum tine_file_role role);

#endif
