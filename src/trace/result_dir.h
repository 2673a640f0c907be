// Naming, making and finding result directories.
#ifndef TINE_TRACE_RESULT_DIR_H
#define TINE_TRACE_RESULT_DIR_H

#include "base/error.h"
#include "base/vec.h"

#define TINE_MANIFEST_FILE "manifest.json"
#define TINE_TRACE_FILE "trace.bin"
#define TINE_SYMBOLS_FILE "symbols.bin"
#define TINE_LOG_FILE "log.txt"
#define TINE_ORIGIN_FILE "origin.txt"

// In the last part of a pattern, a run of @ stands for a counter of at least that many digits,
// and {at} for the analysis's suffix.
#define TINE_RESULT_PATTERN "r@@@{at}"

// A folder with this file holds a result for each period of one collection, named by that pattern.
#define TINE_ROTATION_FILE "rotation.txt"
#define TINE_PERIOD_PATTERN "@@@@@@"
bool tine_result_dir_is_rotation(const char *path);

// Makes an empty directory, with the counter one above the highest in use. A name without a
// counter may be an existing directory only if that is empty. The caller frees *out.
tine_error *tine_result_dir_create(const char *pattern, const char *suffix, char **out);

// The highest counter of `pattern` that is in use; -1 if none is.
long tine_result_dir_highest(const char *pattern);
// The path that `pattern` gives for `counter`, for the caller to free.
char *tine_result_dir_name(const char *pattern, long counter, const char *suffix);

// Finds the result that `pattern` names: with a counter, the highest. A file in a result stands
// for the result, a bundle for its unpacked copy, and a rotation for its newest period. The caller
// frees *out.
tine_error *tine_result_dir_find(const char *pattern, char **out);

bool tine_result_dir_is_result(const char *path);

// Notes that the result's files, as they are now, were written here. No copy can show that.
void tine_result_dir_claim(const char *dir);
// Whether they were, by this user or by root. Only then are the paths in it known to be honest.
bool tine_result_dir_is_local(const char *dir);

#endif
