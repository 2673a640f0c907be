#include "profile/symbols_files.h"

#include "base/os/file.h"
#include "base/text.h"
#include "trace/gpu_kinds.h"

struct tine_result_files {
    const tine_trace *trace;
    const tine_symbols *symbols;
    tine_finder *binary_finder, *source_finder;
    TINE_VEC(tine_binary *) binaries; // By module.
    bool is_confined;
};

tine_result_files *tine_result_files_new(const char *dir, const tine_trace *trace,
                                         const tine_symbols *symbols,
                                         const tine_finalize_options *options)
{
    static const tine_finalize_options defaults;
    options = options ? options : &defaults;
    TINE_AUTO_FREE char *binaries = tine_path_join(dir, TINE_ARCHIVED_BINARIES);
    TINE_AUTO_FREE char *sources = tine_path_join(dir, TINE_ARCHIVED_SOURCES);
    tine_result_files *files = TINE_NEW(tine_result_files);
    files->trace = trace;
    files->symbols = symbols;
    files->binary_finder = tine_finder_new(
        &(tine_finder_options){binaries, options->search_dirs.items, options->search_dirs.count,
                               .use_servers = true, options->progress});
    files->source_finder = tine_finder_new(
        &(tine_finder_options){sources, options->source_search_dirs.items,
                               options->source_search_dirs.count, .progress = options->progress});
    TINE_EXTEND(&files->binaries, trace->modules.count);
    return files;
}

void tine_result_files_free(tine_result_files *files)
{
    if (!files)
        return;
    TINE_EACH (binary, &files->binaries)
        tine_binary_free(*binary);
    TINE_RELEASE(&files->binaries);
    tine_finder_free(files->binary_finder);
    tine_finder_free(files->source_finder);
    free(files);
}

void tine_result_files_confine(tine_result_files *files)
{
    files->is_confined = true;
}

static tine_error *explain_lack(const tine_module *module, const tine_binary *binary)
{
    const char *why = "it was not found";
    enum tine_name_status absence = tine_binary_explain_absence(tine_binary_places(binary));
    if (tine_binary_status(binary) == TINE_NAMES_OTHER_SYSTEM)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "tine.exe cannot read the code of %s", module->path),
            "open this result with tine on Linux");
    if (absence == TINE_NAMES_OTHER_BUILD)
        why = "the file there now is another build";
    else if (absence == TINE_NAMES_UNREADABLE)
        why = "it may not be read";
    else if (absence == TINE_NAMES_CORRUPT)
        why = "it is damaged";
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "cannot read the code of %s: %s", module->path, why),
        "add -search-dir with a folder that holds the build that was profiled");
}

tine_error *tine_result_files_binary(tine_result_files *files, tine_module_id id, tine_binary **out)
{
    const tine_module *module = &files->trace->modules.items[id.index];
    if (module->kind != TINE_MODULE_FILE && module->kind != TINE_MODULE_IMAGE)
        return tine_error_new(TINE_UNSUPPORTED, "the result does not hold the code of %s",
                              *module->path ? module->path : "an unknown module");
    tine_binary **binary = &files->binaries.items[id.index];
    if (!*binary)
        *binary = tine_binary_open(
            files->binary_finder,
            &(tine_binary_request){.module = module,
                                   .earlier_places =
                                       &files->symbols->modules.items[id.index].places});
    if (!tine_binary_segments(*binary)->count)
        return explain_lack(module, *binary);
    *out = *binary;
    return NULL;
}

static tine_source_print known_source(const tine_result_files *files, tine_module_id module,
                                      const char *file)
{
    TINE_EACH (source, &files->symbols->modules.items[module.index].sources)
        if (strcmp(source->file, file) == 0)
            return *source;
    return (tine_source_print){.path = file};
}

bool tine_result_files_can_check(const tine_result_files *files, tine_module_id module,
                                 const char *file)
{
    return files->trace->modules.items[module.index].modified ||
           known_source(files, module, file).fingerprint.kind;
}

tine_source tine_result_files_source(tine_result_files *files, tine_module_id module,
                                     const char *file)
{
    tine_source_print known = known_source(files, module, file);
    tine_fingerprint fingerprint = known.fingerprint;
    uint64_t built = files->trace->modules.items[module.index].modified;
    // A device's program is named after its text, so it is never newer than its code.
    if (tine_text_starts_with(file, TINE_GPU_SOURCE_FOLDER "/"))
        built = INT64_MAX;
    if (files->is_confined)
        return tine_source_find_confined(files->source_finder, file, built, fingerprint);
    tine_source found = tine_source_find(files->source_finder, file, built, fingerprint);
    if (found.state == TINE_SOURCE_CURRENT)
        return found;
    tine_source earlier = {tine_source_judge(known.path, built, fingerprint), known.path};
    return earlier.state > found.state ? earlier : found;
}
