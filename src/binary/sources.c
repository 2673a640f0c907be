#include "binary/sources.h"

#include "base/os/file.h"
#include "base/text.h"
#include "binary/digest.h"
#include "binary/windows_path.h"

#include <zlib.h>

// Appends `text` with `ending` in place of each of its line endings.
static void change_endings(tine_bytes text, const char *ending, tine_buffer *to)
{
    for (size_t at = 0; at < text.size;) {
        const uint8_t *stop = memchr(text.data + at, '\n', text.size - at);
        size_t size = stop ? (size_t)(stop - text.data) - at : text.size - at;
        tine_buffer_append(to, text.data + at, size - (stop && size && stop[-1] == '\r'));
        tine_buffer_puts(to, stop ? ending : "");
        at += size + 1;
    }
}

// Carriage returns do not count, so a checkout on Windows is the same text.
static uint32_t sum_text(tine_bytes text)
{
    uLong sum = 0;
    for (size_t at = 0; at < text.size;) {
        const uint8_t *stop = memchr(text.data + at, '\r', text.size - at);
        size_t size = stop ? (size_t)(stop - text.data) - at : text.size - at;
        sum = crc32_z(sum, text.data + at, size);
        at += size + 1;
    }
    return (uint32_t)sum;
}

static bool has_fingerprint(tine_bytes text, tine_fingerprint fingerprint)
{
    if (fingerprint.kind == TINE_FINGERPRINT_CRC)
        return sum_text(text) == fingerprint.value;
    static const char *const endings[] = {"\r\n", "\n"};
    bool is_same = tine_digest(fingerprint.kind, text) == fingerprint.value;
    for (size_t i = 0; !is_same && i < TINE_COUNT(endings); i++) {
        TINE_AUTO_BUFFER changed = {0};
        change_endings(text, endings[i], &changed);
        is_same = tine_digest(fingerprint.kind, tine_buffer_bytes(&changed)) == fingerprint.value;
    }
    return is_same;
}

static bool read_text(const char *path, tine_buffer *to)
{
    TINE_AUTO(tine_error) err = tine_file_read(path, TINE_SOURCE_LIMIT, to);
    return !err;
}

// On the system where it was written.
static bool is_absolute(const char *path)
{
    return *path == '/' || tine_windows_has_drive(path);
}

tine_fingerprint tine_source_fingerprint(const char *path, uint64_t built)
{
    // What a relative path finds depends on where tine runs, and proves nothing.
    tine_file_info info = is_absolute(path) ? tine_file_examine(path) : (tine_file_info){0};
    TINE_AUTO_BUFFER text = {0};
    if (info.kind != TINE_FILE_REGULAR || !info.size || info.modified > built ||
        !read_text(path, &text))
        return (tine_fingerprint){0};
    return (tine_fingerprint){TINE_FINGERPRINT_CRC, sum_text(tine_buffer_bytes(&text))};
}

static enum tine_source_state judge(const char *path, uint64_t built, tine_fingerprint fingerprint)
{
    tine_file_info info = tine_file_examine(path);
    TINE_AUTO_BUFFER text = {0};
    if (info.kind != TINE_FILE_REGULAR)
        return TINE_SOURCE_MISSING;
    if (!fingerprint.kind)
        return built && info.modified > built ? TINE_SOURCE_NEWER : TINE_SOURCE_CURRENT;
    if (!read_text(path, &text))
        return TINE_SOURCE_MISSING;
    return has_fingerprint(tine_buffer_bytes(&text), fingerprint) ? TINE_SOURCE_CURRENT
                                                                  : TINE_SOURCE_CHANGED;
}

enum tine_source_state tine_source_judge(const char *path, uint64_t built,
                                         tine_fingerprint fingerprint)
{
    return tine_windows_is_remote(path) ? TINE_SOURCE_MISSING : judge(path, built, fingerprint);
}

static void consider(tine_source *best, const char *path, uint64_t built,
                     tine_fingerprint fingerprint)
{
    enum tine_source_state state = judge(path, built, fingerprint);
    // Without a fingerprint, age is no reason to prefer a file that matches less of the path.
    if (state > best->state && (fingerprint.kind || best->state == TINE_SOURCE_MISSING))
        *best = (tine_source){state, path};
}

tine_source tine_source_find(tine_finder *finder, const char *file, uint64_t built,
                             tine_fingerprint fingerprint)
{
    tine_source best = {tine_source_judge(file, built, fingerprint), file};
    TINE_AUTO_VEC tine_paths matches = {0};
    if (best.state != TINE_SOURCE_CURRENT)
        tine_finder_match(finder, file, &matches);
    TINE_EACH (path, &matches)
        consider(&best, *path, built, fingerprint);
    const char *name = tine_text_base_name(file);
    if (best.state == TINE_SOURCE_MISSING && fingerprint.kind && tine_windows_has_drive(file) &&
        judge(name, built, fingerprint) == TINE_SOURCE_CURRENT)
        return (tine_source){TINE_SOURCE_CURRENT, name};
    return best.state == TINE_SOURCE_MISSING ? (tine_source){0} : best;
}

// What follows `folder` in `path`, from its slash on; NULL if it is not inside.
static const char *below(const char *path, const char *folder)
{
    size_t size = folder && strcmp(folder, "/") != 0 ? strlen(folder) : 0;
    return folder && strncmp(path, folder, size) == 0 && path[size] == '/' ? path + size : NULL;
}

// A search folder may be a stranger's too, with links that lead out of it.
static bool is_confined(const tine_finder_options *folders, const char *path)
{
    TINE_AUTO_FREE char *real = tine_path_absolute(path);
    bool is_inside = real && below(real, folders->archive);
    for (size_t i = 0; real && i < folders->dir_count; i++) {
        const char *rest = below(real, folders->dirs[i]);
        is_inside |= rest && !strstr(rest, "/.");
    }
    return is_inside;
}

tine_source tine_source_find_confined(tine_finder *finder, const char *file, uint64_t built,
                                      tine_fingerprint fingerprint)
{
    tine_source best = {0};
    TINE_AUTO_VEC tine_paths matches = {0};
    tine_finder_match(finder, file, &matches);
    TINE_EACH (path, &matches)
        if (is_confined(tine_finder_settings(finder), *path))
            consider(&best, *path, built, fingerprint);
    return best.path ? best : (tine_source){TINE_SOURCE_WITHHELD, NULL};
}

// Removes the last part of `path`, unless that would go above `floor`.
static bool drop_part(tine_buffer *path, size_t floor)
{
    if (path->count <= floor)
        return false;
    do
        path->count--;
    while (path->count > floor && path->items[path->count - 1] != '/');
    return true;
}

static char *simplify(const char *path)
{
    tine_buffer result = {0};
    if (*path == '/')
        tine_buffer_puts(&result, "/");
    size_t floor = result.count;
    for (const char *part = path; *part; part += *part == '/') {
        size_t size = strcspn(part, "/");
        bool is_up = size == 2 && part[0] == '.' && part[1] == '.';
        if (size && !(size == 1 && *part == '.') &&
            !(is_up && (drop_part(&result, floor) || *path == '/'))) {
            tine_buffer_append(&result, part, size);
            tine_buffer_puts(&result, "/");
            floor = is_up ? result.count : floor;
        }
        part += size;
    }
    result.count -= result.count > 1;
    return tine_buffer_finish(&result);
}

char *tine_source_path(const char *folder, const char *file)
{
    TINE_AUTO_FREE char *joined = tine_path_join(is_absolute(file) || !folder ? "" : folder, file);
    TINE_AUTO_FREE char *simple = simplify(joined);
    // After a link, ".." is not the folder that the text suggests: /bin/../include is one such.
    if (*joined == '/' && strstr(joined, "/../") &&
        tine_file_examine(simple).kind == TINE_FILE_MISSING) {
        char *real = tine_path_absolute(joined);
        if (real)
            return real;
    }
    return TINE_TAKE(simple);
}
