// Finds the binaries of a recording from elsewhere. Unwinding needs them during the import.
#ifndef TINE_INTERCHANGE_PERF_FILES_H
#define TINE_INTERCHANGE_PERF_FILES_H

#include "base/strings.h"
#include "interchange/import.h"

// Zeroed but for `folders`, it is ready.
typedef struct {
    tine_import_folders folders;
    tine_strings questions;
    TINE_VEC(const char *) answers; // By question.
    tine_arena arena;
} tine_perf_files;

// The file with this build id in one of the folders, by its whole path or its name. `path` itself
// if that is the right file, or if there is none. Borrowed.
const char *tine_perf_files_find(tine_perf_files *files, const char *path, tine_bytes build_id);

void tine_perf_files_release(tine_perf_files *files);

#endif
