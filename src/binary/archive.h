// The layout of the copies that a result holds.
#ifndef TINE_BINARY_ARCHIVE_H
#define TINE_BINARY_ARCHIVE_H

#include "base/cursor.h"
#include "base/error.h"
#include "binary/provenance.h"
#include "trace/records.h"

// Inside a result. They hold KEY/NAME for each module's files, and each source file by its path.
#define TINE_ARCHIVE "archive"
#define TINE_ARCHIVED_BINARIES TINE_ARCHIVE "/binaries"
#define TINE_ARCHIVED_SOURCES TINE_ARCHIVE "/sources"

// The caller frees what these three return.

// The folder that holds `module`'s files in `binaries`.
char *tine_archive_folder(const char *binaries, const tine_module *module);
// Where the copy of one of those files belongs, given the `path` that it has now.
char *tine_archive_module_path(const char *binaries, const tine_module *module,
                               enum tine_file_role role, const char *path);
// `name` comes from a binary or a result, so the path never leads out of `folder`.
char *tine_archive_path(const char *folder, const char *name);

// Makes the folders too.
tine_error *tine_archive_write(const char *path, tine_bytes contents);

#endif
