#include "profile/finalize.h"

#include "base/os/file.h"
#include "binary/archive.h"
#include "profile/symbols_table.h"
#include "trace/gpu.h"
#include "trace/result_dir.h"

static tine_error *check_folders(const char *option, const char *const *dirs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!tine_finder_is_symbol_path(dirs[i]) &&
            tine_file_examine(dirs[i]).kind == TINE_FILE_MISSING)
            return tine_error_remedy(
                tine_error_new(TINE_NOT_FOUND, "%s %s does not exist", option, dirs[i]),
                "name a folder that holds the files, at any depth");
    return NULL;
}

tine_error *tine_finalize_check(const tine_finalize_options *options)
{
    tine_error *err =
        check_folders("-search-dir", options->search_dirs.items, options->search_dirs.count);
    return err ? err
               : check_folders("-source-search-dir", options->source_search_dirs.items,
                               options->source_search_dirs.count);
}

// What a stranger's links lead to would be named or copied into the result, or be written to.
static tine_error *refuse_foreign_links(const char *dir)
{
    TINE_AUTO_FREE char *real = tine_result_dir_is_local(dir) ? NULL : tine_path_absolute(dir);
    return real ? tine_folder_refuse_links(real) : NULL;
}

// The trace is not trusted, so it gives no part of a path but a number.
static tine_error *unpack_gpu_sources(const char *dir, const tine_trace *trace)
{
    TINE_EACH (source, &tine_trace_gpu(trace)->sources) {
        TINE_AUTO_FREE char *path =
            tine_format("%s/" TINE_ARCHIVED_SOURCES TINE_GPU_SOURCE_FOLDER "/" TINE_GPU_SOURCE_NAME,
                        dir, (unsigned long long)source->hash);
        tine_file_info earlier = tine_file_examine(path);
        if (earlier.kind == TINE_FILE_REGULAR && earlier.size == source->text.count)
            continue;
        tine_error *err = tine_archive_write(path, tine_buffer_bytes(&source->text));
        if (err)
            return err;
    }
    return NULL;
}

tine_error *tine_finalize(const char *dir, const tine_finalize_options *options)
{
    TINE_AUTO(tine_trace) trace = NULL;
    tine_error *err;
    if ((err = refuse_foreign_links(dir)) ||
        (err = tine_trace_read(dir, TINE_TRACE_WITHOUT_SAMPLES, &trace)) ||
        (err = unpack_gpu_sources(dir, trace)))
        return err;
    TINE_AUTO_NAME_TABLES tables = {0};
    TINE_AUTO(tine_error) unusable = tine_name_tables_read(dir, trace, &tables);
    // Names that are only out of this user's reach must not be replaced by fewer.
    if (unusable && unusable->code != TINE_CORRUPT)
        return TINE_TAKE(unusable);
    if (unusable)
        tine_progress_notice(options->progress, "%s, so its names are not kept", unusable->cause);
    enum tine_resolve_scope scope = options->is_deferred ? TINE_RESOLVE_FLEETING : TINE_RESOLVE_ALL;
    err = tine_name_tables_resolve(dir, trace, options, scope, &tables);
    bool has_news = !options->is_deferred;
    TINE_EACH (table, &tables)
        has_news |= table->sites.count > 0;
    return err || !has_news ? err : tine_name_tables_write(dir, trace, &tables);
}
