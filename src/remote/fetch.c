#include "remote/fetch.h"

#include "base/map.h"
#include "base/os/file.h"
#include "binary/binary.h"
#include "binary/fetched.h"
#include "trace/trace.h"

#include <errno.h>
#include <inttypes.h>

enum {
    // A larger one waits for the end, so that sending it takes no CPU time from the target.
    LARGEST_EARLY = 32 << 20
};

struct tine_fetch {
    const char *dir;
    const tine_finalize_options *options;
    char *archive;
    tine_map asked_early; // By module.
    TINE_VEC(tine_want) wants;
    size_t served;
    tine_arena arena;

    // The file that is coming.
    uint64_t left;
    char *path, *draft;
    tine_appender *file; // NULL if it cannot be stored.
};

tine_fetch *tine_fetch_new(const char *dir, const tine_finalize_options *options)
{
    tine_fetch *fetch = TINE_NEW(tine_fetch);
    *fetch = (tine_fetch){dir, options, .archive = tine_path_join(dir, TINE_ARCHIVED_BINARIES)};
    return fetch;
}

static void drop_file(tine_fetch *fetch)
{
    tine_appender_free(TINE_TAKE(fetch->file));
    if (fetch->draft)
        tine_error_free(tine_file_remove(fetch->draft));
    free(TINE_TAKE(fetch->draft));
    free(TINE_TAKE(fetch->path));
}

void tine_fetch_free(tine_fetch *fetch)
{
    if (!fetch)
        return;
    drop_file(fetch);
    free(fetch->archive);
    tine_map_release(&fetch->asked_early);
    TINE_RELEASE(&fetch->wants);
    tine_arena_release(&fetch->arena);
    free(fetch);
}

// Stripping keeps a build id, so a smaller copy may lack the names that the target's has.
static unsigned lacking_binary(tine_finder *finder, const tine_module *module)
{
    TINE_AUTO_FREE char *found = tine_binary_locate(finder, module);
    TINE_AUTO_FREE char *cached = tine_fetched_path(module->build_id, TINE_ROLE_BINARY);
    bool is_poorer = found && cached && strcmp(found, cached) == 0 &&
                     tine_file_examine(cached).size < module->file_size;
    return !found || is_poorer ? 1u << TINE_ROLE_BINARY : 0;
}

static unsigned lacking_debug_files(tine_finder *finder, const tine_module *module)
{
    TINE_AUTO(tine_binary)
    binary = tine_binary_open(finder, &(tine_binary_request){.module = module});
    tine_binary_survey(binary);
    enum tine_name_status status = tine_binary_status(binary);
    if (status == TINE_NAMES_COMPLETE)
        return 0;
    TINE_AUTO_FREE char *cached = tine_fetched_path(module->build_id, TINE_ROLE_DEBUG);
    bool has_debug_file =
        status == TINE_NAMES_PARTIAL ||
        (status == TINE_NAMES_NO_LINES && cached && tine_file_examine(cached).size);
    return (has_debug_file ? 0 : 1u << TINE_ROLE_DEBUG) | 1u << TINE_ROLE_SHARED_DEBUG |
           1u << TINE_ROLE_SPLIT_DEBUG;
}

static void ask_for(tine_fetch *fetch, tine_want want, tine_buffer *to)
{
    tine_bytes *id = &want.module.build_id;
    want.module.path = tine_arena_copy(&fetch->arena, want.module.path);
    id->data = tine_arena_copy_bytes(&fetch->arena, id->data, id->size);
    TINE_PUSH(&fetch->wants, want);
    tine_want_put(to, &want);
}

void tine_fetch_ask(tine_fetch *fetch, enum tine_fetch_round round, tine_buffer *to)
{
    TINE_AUTO(tine_trace) trace = NULL;
    // Finalization will report a trace that cannot be read.
    tine_error_free(tine_trace_read(fetch->dir, TINE_TRACE_WITHOUT_SAMPLES, &trace));
    TINE_AUTO(tine_finder)
    finder =
        tine_finder_new(&(tine_finder_options){.archive = fetch->archive,
                                               .dirs = fetch->options->search_dirs.items,
                                               .dir_count = fetch->options->search_dirs.count});
    for (uint32_t i = 1; trace && i < trace->modules.count; i++) {
        const tine_module *module = &trace->modules.items[i];
        if (module->kind != TINE_MODULE_FILE ||
            (round == TINE_FETCH_EARLY &&
             (module->file_size > LARGEST_EARLY || tine_map_get(&fetch->asked_early, i, 0))))
            continue;
        tine_map_set(&fetch->asked_early, i, 0, 1);
        unsigned roles = round == TINE_FETCH_DEBUG_FILES ? lacking_debug_files(finder, module)
                                                         : lacking_binary(finder, module);
        if (roles)
            ask_for(fetch, (tine_want){roles, *module}, to);
    }
}

// Takes `path`.
static tine_error *create_file(tine_fetch *fetch, char *path)
{
    drop_file(fetch);
    fetch->path = path;
    fetch->draft = tine_format("%s.%" PRIx64 ".tmp", path, tine_clock_now());
    TINE_AUTO_FREE char *folder = tine_copy_bytes(path, (size_t)(strrchr(path, '/') - path));
    tine_error_free(tine_folder_create(folder));
    return tine_appender_create(fetch->draft, &fetch->file);
}

static tine_error *begin_file(tine_fetch *fetch, const tine_module *module,
                              const tine_sent_file *sent)
{
    if (sent->size > TINE_FETCH_LIMIT)
        return tine_error_new(TINE_LIMIT,
                              "%s is over the limit of %" PRIu64
                              " GB; copy it here, and give its folder with -search-dir",
                              sent->path, TINE_FETCH_LIMIT >> 30);
    tine_bytes id = sent->role == TINE_ROLE_SHARED_DEBUG ? sent->build_id : module->build_id;
    char *cached = sent->role == TINE_ROLE_SPLIT_DEBUG ? NULL : tine_fetched_path(id, sent->role);
    TINE_AUTO(tine_error) no_cache = cached ? create_file(fetch, cached) : NULL;
    if (cached && !no_cache)
        return NULL;
    return create_file(fetch,
                       tine_archive_module_path(fetch->archive, module, sent->role, sent->path));
}

static tine_error *add_to_file(tine_fetch *fetch, tine_bytes bytes)
{
    tine_error *err = fetch->file ? tine_appender_write(fetch->file, bytes) : NULL;
    if (err || fetch->left || !fetch->file)
        return err;
    tine_appender_free(TINE_TAKE(fetch->file));
    return rename(fetch->draft, fetch->path) == 0
               ? NULL
               : tine_error_os(errno, "cannot replace %s", fetch->path);
}

bool tine_fetch_take(tine_fetch *fetch, const tine_message *message)
{
    if (!tine_fetch_is_waiting(fetch) || (message->type == TINE_MESSAGE_DATA) != (fetch->left > 0))
        return false;
    const tine_want *want = &fetch->wants.items[fetch->served];
    TINE_AUTO(tine_error) err = NULL;
    tine_sent_file sent;
    if (message->type == TINE_MESSAGE_SERVED) {
        fetch->served++;
    } else if (message->type == TINE_MESSAGE_DATA && message->body.size <= fetch->left) {
        fetch->left -= message->body.size;
        err = add_to_file(fetch, message->body);
    } else if (message->type == TINE_MESSAGE_FILE && tine_sent_file_get(message->body, &sent) &&
               want->roles >> sent.role & 1) {
        fetch->left = sent.size > TINE_FETCH_LIMIT ? 0 : sent.size;
        err = begin_file(fetch, &want->module, &sent);
    } else {
        return false;
    }
    if (err)
        tine_progress_notice(fetch->options->progress, "warning: %s will lack names: %s",
                             want->module.path, err->cause);
    if (err || !fetch->left)
        drop_file(fetch);
    return true;
}

bool tine_fetch_is_waiting(const tine_fetch *fetch)
{
    return fetch->served < fetch->wants.count;
}
