// Files and folders. The build links one system's implementation.
#ifndef TINE_BASE_OS_FILE_H
#define TINE_BASE_OS_FILE_H

#include "base/buffer.h"
#include "base/error.h"

enum tine_file_kind {
    TINE_FILE_MISSING,
    TINE_FILE_REGULAR,
    TINE_FILE_FOLDER,
    TINE_FILE_OTHER
};

typedef struct {
    enum tine_file_kind kind;
    uint64_t size;
    uint64_t modified;      // Nanoseconds since 1970.
    uint64_t device, inode; // Together they identify the file.
} tine_file_info;

// Follows links. What cannot be examined is missing.
tine_file_info tine_file_examine(const char *path);

// Whether two files have one size and one time, as a file and a faithful copy of it do.
static inline bool tine_file_looks_same(const char *path, const char *other)
{
    tine_file_info a = tine_file_examine(path), b = tine_file_examine(other);
    return a.kind == b.kind && a.size == b.size && a.modified == b.modified;
}

// Appends a line that only this very file, as it is now, can give: nobody can foresee it, and a
// copy or any write changes it. False if the file belongs to another ordinary user.
bool tine_file_seal(const char *path, tine_buffer *to);
// Fails if `path`, or anything below it, is a link.
tine_error *tine_folder_refuse_links(const char *path);

// Appends a regular file to `to`. Refuses one of over `limit` bytes, and never waits on a pipe.
tine_error *tine_file_read(const char *path, size_t limit, tine_buffer *to);

// Maps a regular file, read-only. Release it with tine_file_unmap().
tine_error *tine_file_map(const char *path, tine_bytes *out);
// Accepts an empty mapping, and leaves one.
void tine_file_unmap(tine_bytes *mapping);
#define TINE_AUTO_MAPPING __attribute__((cleanup(tine_file_unmap))) tine_bytes

// From now on, the lost part of a mapped file that someone shortens reads as zeros, where it
// would otherwise kill this process. For the front end to call once.
void tine_file_survive_truncation(void);

// Readers see the old contents or the new, whenever this process dies.
tine_error *tine_file_replace(const char *path, tine_bytes contents);
tine_error *tine_file_remove(const char *path);

// A file that only grows.
typedef struct tine_appender tine_appender;

// Fails with TINE_EXISTS rather than touch an existing file. Holds a lock until it is freed.
tine_error *tine_appender_create(const char *path, tine_appender **out);
// Hands all of `bytes` to the system, or leaves the file as it was.
tine_error *tine_appender_write(tine_appender *appender, tine_bytes bytes);
// Accepts NULL.
void tine_appender_free(tine_appender *appender);
// Whether a living process has an appender on `path`.
bool tine_appender_is_active(const char *path);

// Makes missing parents too. Fails with TINE_EXISTS if `path` exists, so one of two racers wins.
tine_error *tine_folder_create(const char *path);
// Appends the names in the folder, sorted, without "." and "..".
tine_error *tine_folder_list(const char *path, tine_text_list *to);
// Removes the folder and all below it. Links are removed, never followed.
tine_error *tine_folder_remove(const char *path);

// "FOLDER/NAME", for the caller to free.
static inline char *tine_path_join(const char *folder, const char *name)
{
    size_t size = strlen(folder);
    return tine_format("%s%s%s", folder, size && folder[size - 1] != '/' ? "/" : "", name);
}

// With links resolved, for the caller to free. NULL if `path` does not exist.
char *tine_path_absolute(const char *path);

#endif
