#include "trace/bundle.h"

#include "base/os/file.h"
#include "base/text.h"
#include "trace/result_dir.h"

#include <inttypes.h>

#define MAGIC "TINEPAK1"
#define SOURCE_FILE "source.txt"

// The manifest makes a folder a result, so it comes last.
static const char *const names[] = {TINE_TRACE_FILE, TINE_SYMBOLS_FILE, TINE_LOG_FILE,
                                    TINE_MANIFEST_FILE};
_Static_assert(TINE_COUNT(names) == TINE_COUNT((tine_bundle){0}.files), "a place for each file");

static bool has_magic(tine_bytes bytes)
{
    return bytes.size >= strlen(MAGIC) && memcmp(bytes.data, MAGIC, strlen(MAGIC)) == 0;
}

bool tine_bundle_is_meant(const char *path, tine_bytes bytes)
{
    return has_magic(bytes) || tine_text_ends_with(path, TINE_BUNDLE_SUFFIX) ||
           tine_text_ends_with(path, ".tb6") || tine_text_ends_with(path, ".tb7");
}

tine_error *tine_bundle_pack(const char *dir, const char *path)
{
    TINE_AUTO_BUFFER bytes = {0};
    tine_buffer_puts(&bytes, MAGIC);
    for (size_t i = 0; i < TINE_COUNT(names); i++) {
        TINE_AUTO_FREE char *file = tine_path_join(dir, names[i]);
        TINE_AUTO_MAPPING contents = {0};
        if (!tine_file_examine(file).size)
            continue;
        tine_error *err = tine_file_map(file, &contents);
        if (err)
            return err;
        tine_buffer_text(&bytes, names[i]);
        tine_buffer_blob(&bytes, contents);
    }
    if (tine_file_examine(path).kind == TINE_FILE_REGULAR) {
        TINE_AUTO_FREE char *older = tine_format("%s.old", path);
        TINE_AUTO_MAPPING contents = {0};
        tine_error *err = tine_file_map(path, &contents);
        if (err || (err = tine_file_replace(older, contents)))
            return err;
    }
    return tine_file_replace(path, tine_buffer_bytes(&bytes));
}

tine_error *tine_bundle_parse(tine_bytes bytes, tine_bundle *out)
{
    if (!has_magic(bytes))
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "tine did not write it, and cannot read Intel's own "
                                             ".tb5, .tb6 and .tb7 files, whose format is private"),
            "open it with VTune; or link the program with tine's libVtuneApi, and run it again");
    tine_bundle bundle = {0};
    tine_cursor c = tine_cursor_over(bytes);
    for (tine_cursor_seek(&c, strlen(MAGIC)); tine_cursor_left(&c);) {
        const char *name = tine_cursor_text(&c);
        tine_bytes contents = tine_cursor_blob(&c);
        for (size_t i = 0; i < TINE_COUNT(names); i++)
            if (strcmp(name, names[i]) == 0)
                bundle.files[i] = contents;
    }
    if (c.failed || !bundle.files[0].size || !bundle.files[TINE_COUNT(names) - 1].size)
        return tine_error_remedy(
            tine_error_new(TINE_CORRUPT, "it is damaged or cut short at offset %zu", c.pos),
            "copy or record it again");
    *out = bundle;
    return NULL;
}

tine_error *tine_bundle_unpack(const tine_bundle *bundle, const char *dir)
{
    tine_error *err = NULL;
    for (size_t i = 0; i < TINE_COUNT(names) && !err; i++) {
        TINE_AUTO_FREE char *file = tine_path_join(dir, names[i]);
        if (bundle->files[i].size)
            err = tine_file_replace(file, bundle->files[i]);
        else
            tine_error_free(tine_file_remove(file));
    }
    return err;
}

// The folder says which file it came from, so that one which is the user's own is left alone.
static tine_error *refresh(const tine_bundle *bundle, const char *stamp, const char *dir)
{
    TINE_AUTO_FREE char *source = tine_path_join(dir, SOURCE_FILE);
    TINE_AUTO_BUFFER stored = {0};
    TINE_AUTO(tine_error) unread = tine_file_read(source, 1024, &stored);
    if (!unread && strcmp(tine_buffer_string(&stored), stamp) == 0)
        return NULL;
    tine_error *err;
    if (unread) {
        TINE_AUTO_TEXT_LIST present = {0};
        TINE_AUTO(tine_error) absent = tine_folder_list(dir, &present);
        err = absent          ? tine_folder_create(dir)
              : present.count ? tine_error_new(TINE_EXISTS, "%s is in the way", dir)
                              : NULL;
        if (err)
            return err;
    }
    if ((err = tine_folder_refuse_links(dir)) ||
        (err = tine_file_replace(source, (tine_bytes){0})) ||
        (err = tine_bundle_unpack(bundle, dir)))
        return err;
    return tine_file_replace(source, (tine_bytes){(const uint8_t *)stamp, strlen(stamp)});
}

tine_error *tine_bundle_open(const char *path, char **out)
{
    tine_file_info info = tine_file_examine(path);
    TINE_AUTO_MAPPING bytes = {0};
    tine_bundle bundle;
    tine_error *err = tine_file_map(path, &bytes);
    if (err)
        return err;
    if ((err = tine_bundle_parse(bytes, &bundle)))
        return tine_error_context(err, "%s", path);
    TINE_AUTO_FREE char *dir = tine_format("%s.unpacked", path);
    TINE_AUTO_FREE char *stamp =
        tine_format("size %" PRIu64 ", time %" PRIu64 ", file %" PRIu64 "\n", info.size,
                    info.modified, info.inode);
    if ((err = refresh(&bundle, stamp, dir))) {
        TINE_AUTO_FREE char *quoted = tine_text_quoted(path);
        return tine_error_remedy(tine_error_context(err, "cannot unpack %s", path),
                                 "make a result of it elsewhere: tine import %s -r DIR", quoted);
    }
    *out = TINE_TAKE(dir);
    return NULL;
}
