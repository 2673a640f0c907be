#include "trace/result_dir.h"

#include "base/os/file.h"
#include "base/os/path.h"
#include "base/text.h"
#include "trace/bundle.h"

#include <ctype.h>

#define SUFFIX_FIELD "{at}"

typedef struct {
    char *folder; // Empty, or ends with a slash.
    char *name;   // The pattern's last part.
} split_path;

static void release_split(split_path *path)
{
    free(path->folder);
    free(path->name);
}
#define AUTO_SPLIT __attribute__((cleanup(release_split))) split_path

static split_path split(const char *path)
{
    size_t end = strlen(path);
    while (end > 1 && tine_path_is_separator(path[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && !tine_path_is_separator(path[start - 1]))
        start--;
    return (split_path){tine_copy_bytes(path, start), tine_copy_bytes(path + start, end - start)};
}

// The counter that makes `pattern` give `name`, for any suffix; -1 if there is none.
static long match(const char *pattern, const char *name)
{
    enum {
        MOST_DIGITS = 9
    };
    long counter = -1;
    while (*pattern) {
        if (*pattern == '@') {
            size_t width = strspn(pattern, "@"), digits = strspn(name, "0123456789");
            if (digits < width || digits > MOST_DIGITS)
                return -1;
            counter = strtol(name, NULL, 10);
            pattern += width;
            name += digits;
        } else if (tine_text_starts_with(pattern, SUFFIX_FIELD)) {
            pattern += strlen(SUFFIX_FIELD);
            while (islower((unsigned char)*name))
                name++;
        } else if (*pattern++ != *name++) {
            return -1;
        }
    }
    return *name ? -1 : counter;
}

static char *expand(const split_path *pattern, long counter, const char *suffix)
{
    tine_buffer path = {0};
    tine_buffer_puts(&path, pattern->folder);
    for (const char *at = pattern->name; *at;) {
        size_t width = strspn(at, "@");
        if (width) {
            tine_buffer_printf(&path, "%0*ld", (int)width, counter);
            at += width;
        } else if (tine_text_starts_with(at, SUFFIX_FIELD)) {
            tine_buffer_puts(&path, suffix);
            at += strlen(SUFFIX_FIELD);
        } else {
            TINE_PUSH(&path, (uint8_t)*at++);
        }
    }
    return tine_buffer_finish(&path);
}

// The highest counter in use, or -1. With `newest`, only results count, and it gets that one.
static long highest_counter(const split_path *pattern, char **newest)
{
    TINE_AUTO_TEXT_LIST names = {0};
    tine_error_free(tine_folder_list(*pattern->folder ? pattern->folder : ".", &names));
    long highest = -1;
    TINE_EACH (name, &names) {
        long counter = match(pattern->name, *name);
        if (counter <= highest)
            continue;
        TINE_AUTO_FREE char *path = tine_path_join(pattern->folder, *name);
        if (newest && !tine_result_dir_is_result(path) && !tine_result_dir_is_rotation(path))
            continue;
        highest = counter;
        if (newest) {
            free(*newest);
            *newest = TINE_TAKE(path);
        }
    }
    return highest;
}

long tine_result_dir_highest(const char *pattern)
{
    AUTO_SPLIT parts = split(pattern);
    return highest_counter(&parts, NULL);
}

char *tine_result_dir_name(const char *pattern, long counter, const char *suffix)
{
    AUTO_SPLIT parts = split(pattern);
    return expand(&parts, counter, suffix);
}

static bool is_empty_folder(const char *path)
{
    TINE_AUTO_TEXT_LIST names = {0};
    TINE_AUTO(tine_error) err = tine_folder_list(path, &names);
    return !err && !names.count;
}

tine_error *tine_result_dir_create(const char *pattern, const char *suffix, char **out)
{
    AUTO_SPLIT parts = split(pattern);
    bool has_counter = strchr(parts.name, '@');
    for (long counter = has_counter ? highest_counter(&parts, NULL) + 1 : 0;; counter++) {
        TINE_AUTO_FREE char *path = expand(&parts, counter, suffix);
        tine_error *err = tine_folder_create(path);
        if (err && err->code != TINE_EXISTS)
            return tine_error_remedy(tine_error_context(err, "no place for the result"),
                                     "name a directory that you can write with -r DIR");
        bool exists = err != NULL;
        tine_error_free(err);
        if (exists && has_counter)
            continue; // Another collection took this number first.
        if (exists && !is_empty_folder(path)) {
            err = tine_error_new(TINE_EXISTS,
                                 "%s already exists, and a result is never overwritten", path);
            return tine_error_remedy(
                err,
                "give another name with -r DIR, leave -r out for the next free name, or remove it");
        }
        *out = TINE_TAKE(path);
        return NULL;
    }
}

bool tine_result_dir_is_result(const char *path)
{
    TINE_AUTO_FREE char *manifest = tine_path_join(path, TINE_MANIFEST_FILE);
    return *path && tine_file_examine(manifest).kind != TINE_FILE_MISSING;
}

bool tine_result_dir_is_rotation(const char *path)
{
    TINE_AUTO_FREE char *marker = tine_path_join(path, TINE_ROTATION_FILE);
    return tine_file_examine(marker).kind == TINE_FILE_REGULAR;
}

// NULL if there is none yet. Frees `rotation`.
static char *newest_period(char *rotation)
{
    AUTO_SPLIT parts = {tine_path_join(rotation, ""), tine_copy(TINE_PERIOD_PATTERN)};
    char *newest = NULL;
    highest_counter(&parts, &newest);
    free(rotation);
    return newest;
}

tine_error *tine_result_dir_find(const char *pattern, char **out)
{
    AUTO_SPLIT parts = split(pattern);
    enum tine_file_kind kind = tine_file_examine(pattern).kind;
    char *found = NULL;
    if (kind == TINE_FILE_REGULAR && tine_bundle_is_meant(pattern, (tine_bytes){0}))
        return tine_bundle_open(pattern, out);
    if (tine_result_dir_is_result(pattern) || tine_result_dir_is_rotation(pattern))
        found = tine_format("%s%s", parts.folder, parts.name);
    else if (strchr(parts.name, '@'))
        highest_counter(&parts, &found);
    else if ((kind == TINE_FILE_REGULAR || tine_text_ends_with(parts.name, ".vtune")) &&
             tine_result_dir_is_result(parts.folder))
        found = tine_copy_bytes(parts.folder, strlen(parts.folder) - 1);
    if (found && tine_result_dir_is_rotation(found))
        found = newest_period(found);
    if (found) {
        *out = found;
        return NULL;
    }
    tine_error *err;
    if (strchr(parts.name, '@'))
        err = tine_error_new(TINE_NOT_FOUND, "there is no result in %s",
                             *parts.folder ? parts.folder : "this directory");
    else if (kind == TINE_FILE_MISSING)
        err = tine_error_new(TINE_NOT_FOUND,
                             "there is no result at %s: it does not exist or cannot be read",
                             pattern);
    else
        err = tine_error_new(TINE_NOT_FOUND,
                             "%s is not a tine result: it has no readable " TINE_MANIFEST_FILE,
                             pattern);
    return tine_error_remedy(
        err, "name a result with -r DIR, or make one: tine -collect hotspots -- ./app");
}

// Of the files that can name others. The trace comes last, and is left out while it grows.
static bool seal(const char *dir, bool takes_trace, tine_buffer *to)
{
    static const char *const files[] = {TINE_MANIFEST_FILE, TINE_SYMBOLS_FILE, TINE_TRACE_FILE};
    bool is_own = true;
    for (size_t i = 0; i < TINE_COUNT(files) - !takes_trace; i++) {
        TINE_AUTO_FREE char *path = tine_path_join(dir, files[i]);
        is_own &= tine_file_seal(path, to);
    }
    return is_own;
}

void tine_result_dir_claim(const char *dir)
{
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_ORIGIN_FILE);
    TINE_AUTO_BUFFER text = {0};
    if (seal(dir, true, &text)) // Without the file, the result is only trusted less.
        tine_error_free(tine_file_replace(path, tine_buffer_bytes(&text)));
}

bool tine_result_dir_is_local(const char *dir)
{
    enum {
        ORIGIN_LIMIT = 1024
    };
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_ORIGIN_FILE);
    TINE_AUTO_FREE char *trace = tine_path_join(dir, TINE_TRACE_FILE);
    TINE_AUTO_BUFFER stored = {0};
    TINE_AUTO_BUFFER now = {0};
    TINE_AUTO(tine_error) err = tine_file_read(path, ORIGIN_LIMIT, &stored);
    return !err && seal(dir, !tine_appender_is_active(trace), &now) &&
           tine_text_starts_with(tine_buffer_string(&stored), tine_buffer_string(&now));
}
