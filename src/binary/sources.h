// Finds source files, and tells whether they are still what was compiled.
#ifndef TINE_BINARY_SOURCES_H
#define TINE_BINARY_SOURCES_H

#include "binary/finder.h"

// Larger files get no fingerprint, and are not archived.
#define TINE_SOURCE_LIMIT ((size_t)256 << 20)

enum tine_source_state {
    TINE_SOURCE_MISSING,
    TINE_SOURCE_CHANGED,  // It differs from what was compiled, or was there at finalization.
    TINE_SOURCE_NEWER,    // It was written after the binary, and its earlier text is not known.
    TINE_SOURCE_CURRENT,  // It has the fingerprint, or else is no newer than the binary.
    TINE_SOURCE_WITHHELD, // It was not looked for where the result says that it is.
};

typedef struct {
    enum tine_source_state state;
    const char *path; // Where it is. NULL if it is missing.
} tine_source;

// Sums up the text of a file that was last written at or before `built`. Any other has none.
tine_fingerprint tine_source_fingerprint(const char *path, uint64_t built);

// Of the file at `path`, which a result or a binary named: one on the network counts as missing.
enum tine_source_state tine_source_judge(const char *path, uint64_t built,
                                         tine_fingerprint fingerprint);

// Tries `file` itself and the files that `finder` matches to it; a current one wins. For a
// Windows path, a file in the current folder counts if it has the name and the fingerprint. The
// path is borrowed from `file` or `finder`.
tine_source tine_source_find(tine_finder *finder, const char *file, uint64_t built,
                             tine_fingerprint fingerprint);

// The same for a result that is not trusted. Only a file that really lies in one of the folders of
// `finder` counts, and not a hidden one.
tine_source tine_source_find_confined(tine_finder *finder, const char *file, uint64_t built,
                                      tine_fingerprint fingerprint);

// Resolves "." and ".." in a path that a compiler wrote, after `folder` if it is relative. The
// caller frees it.
char *tine_source_path(const char *folder, const char *file);

#endif
