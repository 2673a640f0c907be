// A whole import: make the result, read the file into it, finalize.
#ifndef TINE_SESSION_IMPORT_H
#define TINE_SESSION_IMPORT_H

#include "interchange/import.h"
#include "profile/finalize.h"

typedef struct {
    char *dir; // For the caller to free. NULL if no result is left.
    uint64_t samples;
} tine_import_outcome;

// Fills `outcome` even after an error: a damaged file leaves a result with what came before the
// damage. `pattern` is as in trace/result_dir.h.
tine_error *tine_session_import(const tine_import_request *request, const char *pattern,
                                const tine_finalize_options *finalize,
                                tine_import_outcome *outcome);

#endif
