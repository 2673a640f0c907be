#include "interchange/perf/files.h"

#include "base/os/file.h"
#include "binary/binary.h"

static const char *find_binary(tine_locator *locator, const char *path, tine_bytes build_id)
{
    tine_perf_files *files = (tine_perf_files *)locator;
    tine_module module = {.kind = TINE_MODULE_FILE, .path = path, .build_id = build_id};
    TINE_AUTO_FREE char *found = build_id.size ? tine_binary_locate(files->finder, &module) : NULL;
    return tine_arena_copy(&files->arena, found);
}

// Only its name ties a map to a process, so ours must not pass for another machine's.
static const char *find_map(tine_locator *locator, const char *path)
{
    tine_perf_files *files = (tine_perf_files *)locator;
    TINE_AUTO_VEC tine_paths matches = {0};
    tine_finder_match(files->finder, path, &matches);
    if (matches.count)
        return matches.items[0];
    bool is_here = tine_file_examine(path).kind != TINE_FILE_MISSING;
    return is_here && tine_perf_kernel_is_running(files->kernel) ? path : NULL;
}

tine_perf_files tine_perf_files_make(const tine_import_job *job, tine_perf_kernel *kernel)
{
    tine_finder_options options = {.dirs = job->search_dirs.items,
                                   .dir_count = job->search_dirs.count,
                                   .progress = job->progress};
    return (tine_perf_files){{find_binary, find_map}, kernel, .finder = tine_finder_new(&options)};
}

void tine_perf_files_release(tine_perf_files *files)
{
    tine_finder_free(files->finder);
    tine_arena_release(&files->arena);
}
