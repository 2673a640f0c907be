#include "profile/finalize_archive.h"

#include "base/os/file.h"
#include "base/text.h"
#include "profile/symbols_files.h"
#include "trace/result_dir.h"

typedef struct {
    const tine_trace *trace;
    const tine_symbols *symbols;
    tine_result_files *files;
    tine_progress *progress;
    char *dir; // Absolute, as the paths of files found in it are.
    tine_strings packed;
    tine_archive_counts counts;
} packer;

// Copies `from`, unless it is the archive's own copy, and counts it once.
static tine_error *pack(packer *p, const char *from, const char *to, uint64_t *count)
{
    TINE_AUTO_FREE char *archive = tine_path_join(p->dir, TINE_ARCHIVE "/");
    bool is_there = tine_text_starts_with(from, archive);
    size_t before = p->packed.texts.count;
    if (tine_strings_intern(&p->packed, is_there ? from : to).index <= before)
        return NULL;
    TINE_AUTO_MAPPING contents = {0};
    tine_error *err = tine_progress_step(p->progress, "Archiving", before, 0);
    if (err || (err = tine_file_map(from, &contents)) ||
        (!is_there && (err = tine_archive_write(to, contents))))
        return err;
    ++*count;
    p->counts.bytes += contents.size;
    return NULL;
}

// Split files are found only when an address in them is looked up.
static void look_up_frames(const packer *p, tine_module_id module, tine_binary *binary)
{
    const tine_binary_frame *chain;
    uint64_t address;
    TINE_EACH (frame, &p->trace->frames)
        if (frame->module.index == module.index &&
            tine_binary_address(binary, tine_frame_site(frame), &address))
            tine_binary_lookup(binary, address, &chain);
}

static tine_error *pack_module(packer *p, tine_module_id id)
{
    const tine_module *module = &p->trace->modules.items[id.index];
    tine_binary *binary = NULL;
    TINE_AUTO(tine_error) lack = tine_result_files_binary(p->files, id, &binary);
    if (lack) {
        tine_progress_notice(p->progress, "%s; %s", lack->cause, lack->remedy ? lack->remedy : "");
        return NULL;
    }
    look_up_frames(p, id, binary);
    TINE_AUTO_FREE char *archive = tine_path_join(p->dir, TINE_ARCHIVED_BINARIES);
    const char *own = "";
    tine_error *err = NULL;
    TINE_EACH (place, tine_binary_places(binary)) {
        bool is_binary = place->role == TINE_ROLE_BINARY;
        if (err || !tine_outcome_gives_names(place->outcome) || strcmp(place->path, own) == 0)
            continue;
        own = is_binary ? place->path : own;
        TINE_AUTO_FREE char *to =
            tine_archive_module_path(archive, module, place->role, place->path);
        err = pack(p, place->path, to, is_binary ? &p->counts.binaries : &p->counts.debug_files);
    }
    return err;
}

static tine_error *pack_source(packer *p, tine_module_id module, const char *file)
{
    tine_source source = tine_result_files_source(p->files, module, file);
    if (!source.path || tine_file_examine(source.path).size > TINE_SOURCE_LIMIT) {
        bool is_withheld = source.state == TINE_SOURCE_WITHHELD;
        p->counts.withheld_sources += is_withheld;
        p->counts.missing_sources += !is_withheld;
        return NULL;
    }
    if (source.state != TINE_SOURCE_CURRENT)
        tine_progress_notice(p->progress,
                             "%s has changed since the build; it is archived as it is now",
                             source.path);
    TINE_AUTO_FREE char *folder = tine_path_join(p->dir, TINE_ARCHIVED_SOURCES);
    TINE_AUTO_FREE char *to = tine_archive_path(folder, file);
    return pack(p, source.path, to, &p->counts.sources);
}

static tine_error *pack_all(packer *p)
{
    tine_error *err = NULL;
    for (uint32_t id = 0; !err && id < p->trace->modules.count; id++)
        if (p->trace->modules.items[id].kind == TINE_MODULE_FILE &&
            p->symbols->modules.items[id].places.count)
            err = pack_module(p, (tine_module_id){id});
    TINE_AUTO_MAP seen = {0};
    TINE_EACH (location, &p->symbols->locations) {
        uint32_t fresh = (uint32_t)seen.count + 1;
        if (!err && *location->file &&
            tine_map_intern(&seen, (uintptr_t)location->file, 0, fresh) == fresh)
            err = pack_source(p, p->symbols->functions.items[location->function.index].module,
                              location->file);
    }
    return err;
}

tine_error *tine_archive(const char *dir, const tine_finalize_options *options,
                         tine_archive_counts *out)
{
    TINE_AUTO(tine_trace) trace = NULL;
    TINE_AUTO(tine_symbols) symbols = NULL;
    tine_error *err = tine_finalize(dir, options);
    if (err || (err = tine_trace_read(dir, TINE_TRACE_WITHOUT_SAMPLES, &trace)) ||
        (err = tine_symbols_load(dir, trace, &symbols)))
        return err;
    TINE_AUTO(tine_result_files) files = tine_result_files_new(dir, trace, symbols, options);
    if (!tine_result_dir_is_local(dir))
        tine_result_files_confine(files);
    TINE_AUTO_FREE char *absolute = tine_path_absolute(dir);
    if (!absolute)
        return tine_error_new(TINE_NOT_FOUND, "%s has gone", dir);
    packer p = {trace, symbols, files, options->progress, .dir = absolute};
    err = pack_all(&p);
    tine_strings_release(&p.packed);
    if (!err)
        *out = p.counts;
    return err;
}
