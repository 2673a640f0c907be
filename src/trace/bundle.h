// A result as one file, which is what the legacy API's .tb5 holds.
#ifndef TINE_TRACE_BUNDLE_H
#define TINE_TRACE_BUNDLE_H

#include "base/cursor.h"
#include "base/error.h"

#define TINE_BUNDLE_SUFFIX ".tb5"

// Whether the file is one, or by its name ought to be. `bytes` may be empty.
bool tine_bundle_is_meant(const char *path, tine_bytes bytes);

// A file that is at `path` already gets ".old" after its name.
tine_error *tine_bundle_pack(const char *dir, const char *path);

// Each is the contents of a file of the result, and has no data if the result lacks it.
typedef struct {
    tine_bytes files[4];
} tine_bundle;
// Borrows from `bytes`.
tine_error *tine_bundle_parse(tine_bytes bytes, tine_bundle *out);
// Makes the folder `dir` hold those files and no others of a result.
tine_error *tine_bundle_unpack(const tine_bundle *bundle, const char *dir);

// Gives the folder beside `path` that holds its files, and fills that unless it is up to date. The
// caller frees *out.
tine_error *tine_bundle_open(const char *path, char **out);

#endif
