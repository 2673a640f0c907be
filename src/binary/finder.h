// The places, beyond a system's usual ones, in which files are looked for. Threads may share one.
#ifndef TINE_BINARY_FINDER_H
#define TINE_BINARY_FINDER_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/progress.h"
#include "base/vec.h"
#include "binary/archive.h"

#define TINE_MICROSOFT_SYMBOLS "srv*https://msdl.microsoft.com/download/symbols"

typedef struct tine_finder tine_finder;
typedef TINE_VEC(const char *) tine_paths;

typedef struct {
    const char *archive;     // Searched first. May be NULL or absent.
    const char *const *dirs; // Each is searched with all below it.
    size_t dir_count;
    bool use_servers;        // Whether the servers that the user has set are asked.
    tine_progress *progress; // May be NULL.
    const char *keep_in;     // Where tine_finder_keep() puts its copies; NULL to make none.
} tine_finder_options;

// Copies what `options` points to, but for `progress`. Folders are listed when first needed.
TINE_NEVER_NULL tine_finder *tine_finder_new(const tine_finder_options *options);
// Accepts NULL.
void tine_finder_free(tine_finder *finder);
TINE_DEFINE_AUTO(tine_finder)

// Whether one of `dirs` is no folder but an entry as in _NT_SYMBOL_PATH, such as srv*CACHE*URL.
bool tine_finder_is_symbol_path(const char *dir);

// Its `dirs` are the folders alone.
const tine_finder_options *tine_finder_settings(const tine_finder *finder);
// The rest of them, with semicolons between.
const char *tine_finder_symbol_path(const tine_finder *finder);

// Appends the files that have the last part of `path` for a name, those that share the most of its
// trailing parts first. They are borrowed from `finder`. In a Windows path case does not count.
void tine_finder_match(tine_finder *finder, const char *path, tine_paths *to);
void tine_finder_match_any_case(tine_finder *finder, const char *path, tine_paths *to);

// Appends the files of any name for which `identify` gives `id`. It is called once for each file.
typedef tine_bytes tine_identifier(const char *path, tine_arena *arena);
void tine_finder_match_id(tine_finder *finder, tine_identifier *identify, tine_bytes id,
                          tine_paths *to);

// How asking a symbol server last failed, or TINE_OUTCOME_USED. One that is down costs one wait.
enum tine_file_outcome tine_finder_server_state(tine_finder *finder, const char *url);
void tine_finder_give_up_on(tine_finder *finder, const char *url, enum tine_file_outcome why);

// The clock's time when a server was first asked, which this call may be.
uint64_t tine_finder_first_request(tine_finder *finder);

// Copies a file that will be out of reach once the collection is over. A failure is a notice.
void tine_finder_keep(tine_finder *finder, const tine_module *module, enum tine_file_role role,
                      const char *path, tine_bytes contents);

#endif
