// The binaries and source files of a result, from its archive, the search folders or where they
// ran.
#ifndef TINE_PROFILE_SYMBOLS_FILES_H
#define TINE_PROFILE_SYMBOLS_FILES_H

#include "binary/sources.h"
#include "profile/finalize.h"
#include "profile/symbols.h"

// Threads do not share one.
typedef struct tine_result_files tine_result_files;

// Borrows `trace` and `symbols`. Of `options`, which may be NULL, it uses the search folders.
TINE_NEVER_NULL tine_result_files *tine_result_files_new(const char *dir, const tine_trace *trace,
                                                         const tine_symbols *symbols,
                                                         const tine_finalize_options *options);
// Accepts NULL. Ends the life of everything borrowed from `files`.
void tine_result_files_free(tine_result_files *files);
TINE_DEFINE_AUTO(tine_result_files)

// From now on, source files come only from the archive and the search folders.
void tine_result_files_confine(tine_result_files *files);

// Lends the module's binary, opened once. If its code cannot be had, the error says why and what
// to do.
tine_error *tine_result_files_binary(tine_result_files *files, tine_module_id id,
                                     tine_binary **out);

// Finds `file`, as a location in `module` names it. The path is borrowed from `file` or `files`.
tine_source tine_result_files_source(tine_result_files *files, tine_module_id module,
                                     const char *file);
// Whether a checksum or the time of the build can tell that the file has changed.
bool tine_result_files_can_check(const tine_result_files *files, tine_module_id module,
                                 const char *file);

#endif
