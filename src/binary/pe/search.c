#include "binary/pe/search.h"

#include "base/os/file.h"
#include "base/text.h"
#include "binary/download.h"
#include "binary/pe/symbol_path.h"
#include "binary/windows_path.h"

// One file that is being looked for.
typedef struct {
    tine_pe_files *files;
    tine_finder *finder;
    const tine_binary_request *request;
    enum tine_file_role role;
    const char *name, *key; // In a symbol store.
    bool is_found;
    tine_map tried;
    tine_arena arena;
} hunt;

static void release_hunt(hunt *h)
{
    tine_map_release(&h->tried);
    tine_arena_release(&h->arena);
}
#define AUTO_HUNT __attribute__((cleanup(release_hunt))) hunt

static const char *keep(tine_pe_files *files, const char *text)
{
    return tine_strings_get(&files->strings, tine_strings_intern(&files->strings, text));
}

static void note(hunt *h, const char *path, enum tine_file_outcome outcome)
{
    TINE_PUSH(&h->files->places, (tine_place){keep(h->files, path), h->role, outcome});
}

static bool is_due(hunt *h, const char *path)
{
    uint32_t fresh = (uint32_t)h->tried.count + 1;
    return !h->is_found &&
           tine_map_intern(&h->tried, (uintptr_t)keep(h->files, path), 0, fresh) == fresh;
}

// An archived copy has lost the time of the original.
static bool has_same_time(const hunt *h, const char *path)
{
    const char *archive = tine_finder_settings(h->finder)->archive;
    return path && (tine_file_examine(path).modified == h->request->module->modified ||
                    (archive && tine_text_starts_with(path, archive)));
}

// `path` is NULL for a download.
static enum tine_file_outcome judge_binary(const hunt *h, const tine_pe *pe, const char *path)
{
    const tine_pe_identity *wanted = &h->files->identity, *own = &pe->identity;
    uint64_t size = h->request->module->file_size;
    bool is_same;
    if (tine_pe_identity_has_pdb(wanted))
        is_same = memcmp(wanted->guid, own->guid, sizeof own->guid) == 0 &&
                  wanted->age == own->age &&
                  (!wanted->timestamp || wanted->timestamp == own->timestamp);
    else // Some linkers leave the timestamp 0, and then only the file's own time tells.
        is_same = wanted->timestamp == own->timestamp && (!size || size == pe->bytes.size) &&
                  (wanted->timestamp || has_same_time(h, path));
    is_same &= !wanted->image_size || wanted->image_size == own->image_size;
    return pe->is_cut ? TINE_OUTCOME_CORRUPT
           : is_same  ? TINE_OUTCOME_USED
                      : TINE_OUTCOME_OTHER_BUILD;
}

// Takes `file` over if it is the best so far. With a NULL `path` it only judges.
static enum tine_file_outcome consider(hunt *h, tine_bytes *file, const char *path)
{
    tine_pe_files *files = h->files;
    bool is_binary = h->role == TINE_ROLE_BINARY;
    TINE_AUTO(tine_pe) pe = is_binary ? tine_pe_over(*file, TINE_PE_ON_DISK) : NULL;
    TINE_AUTO(tine_pdb) pdb = is_binary ? NULL : tine_pdb_over(*file);
    enum tine_file_outcome outcome = pe    ? judge_binary(h, pe, path)
                                     : pdb ? tine_pdb_judge(pdb, &files->identity)
                                           : TINE_OUTCOME_CORRUPT;
    if (!path || !tine_outcome_gives_names(outcome) || (outcome != TINE_OUTCOME_USED && files->pdb))
        return outcome;
    h->is_found = outcome == TINE_OUTCOME_USED;
    if (is_binary) {
        files->pe = TINE_TAKE(pe);
        files->pe_file = *file;
        files->binary_path = keep(files, path);
    } else {
        tine_pdb_free(files->pdb);
        tine_file_unmap(&files->pdb_file);
        files->pdb = TINE_TAKE(pdb);
        files->pdb_file = *file;
        files->pdb_outcome = outcome;
    }
    *file = (tine_bytes){0};
    return outcome;
}

// For a path that the user gave, or that lies in a folder which the user gave.
static void try_file(hunt *h, const char *path)
{
    if (!is_due(h, path))
        return;
    TINE_AUTO_MAPPING file = {0};
    TINE_AUTO(tine_error) err = tine_file_map(path, &file);
    if (!err)
        note(h, path, consider(h, &file, path));
    else if (err->code != TINE_DENIED && tine_file_examine(path).kind != TINE_FILE_REGULAR)
        note(h, path, TINE_OUTCOME_MISSING);
    else
        note(h, path, TINE_OUTCOME_UNREADABLE);
}

// Whether a path that a result or a binary gave may be looked at.
static bool is_safe(hunt *h, const char *path)
{
    if (tine_windows_is_remote(path) && is_due(h, path))
        note(h, path, TINE_OUTCOME_NOT_OPENED);
    return !tine_windows_is_remote(path) && !h->is_found &&
           tine_windows_is_plain_name(tine_text_base_name(path));
}

static void try_below(hunt *h, const char *folder, const char *relative, bool only_if_there)
{
    TINE_AUTO_FREE char *path = h->is_found ? NULL : tine_windows_join(folder, relative);
    if (path && (!only_if_there || tine_file_examine(path).kind != TINE_FILE_MISSING))
        try_file(h, path);
}

static void try_beside(hunt *h, const char *path)
{
    size_t size = (size_t)(tine_text_base_name(path) - path);
    const char *folder = tine_arena_copy_bytes(&h->arena, path, size);
    if (size && path[size - 1] == '\\')
        try_file(h, tine_arena_format(&h->arena, "%s%s", folder, h->name));
    else if (size)
        try_below(h, folder, h->name, false);
}

static void try_search_folders(hunt *h, const char *path)
{
    TINE_AUTO_VEC tine_paths paths = {0};
    if (!h->is_found)
        tine_finder_match_any_case(h->finder, path, &paths);
    TINE_EACH (match, &paths)
        try_file(h, *match);
    const tine_finder_options *settings = tine_finder_settings(h->finder);
    for (size_t i = 0; !h->is_found && i < settings->dir_count; i++) {
        TINE_AUTO_FREE char *shown = tine_path_join(settings->dirs[i], "**");
        note(h, shown, TINE_OUTCOME_MISSING);
    }
}

static void try_remembered(hunt *h)
{
    const tine_places *places = h->request->earlier_places;
    for (size_t i = 0; places && i < places->count; i++) {
        const tine_place *place = &places->items[i];
        if (place->role == h->role && tine_outcome_gives_names(place->outcome) &&
            is_safe(h, place->path))
            try_file(h, place->path);
    }
}

// A large store spreads its files over folders named for their first two characters.
static char *place_in_store(hunt *h, const char *store)
{
    TINE_AUTO_FREE char *marker = tine_windows_join(store, "index2.txt");
    bool has_tiers = tine_file_examine(marker).kind == TINE_FILE_REGULAR && *h->name != '.';
    const char *tier = has_tiers ? tine_arena_format(&h->arena, "%.2s/", h->name) : "";
    return tine_windows_join(
        store, tine_arena_format(&h->arena, "%s%s/%s/%s", tier, h->name, h->key, h->name));
}

static void try_store(hunt *h, const char *store)
{
    TINE_AUTO_FREE char *path = h->is_found ? NULL : place_in_store(h, store);
    if (path)
        try_file(h, path);
}

// Debuggers also look in a subfolder that is named for the binary's extension.
static void try_folder(hunt *h, const char *folder)
{
    const char *extension = strrchr(tine_text_base_name(h->request->module->path), '.');
    try_below(h, folder, h->name, false);
    if (extension && tine_windows_is_plain_name(extension + 1)) {
        const char *longer = tine_arena_format(&h->arena, "symbols/%s/%s", extension + 1, h->name);
        try_below(h, folder, longer + strlen("symbols/"), true);
        try_below(h, folder, longer, true);
    }
    TINE_AUTO_FREE char *stored = place_in_store(h, folder);
    if (tine_file_examine(stored).kind != TINE_FILE_MISSING)
        try_file(h, stored);
}

static const char *url_of(hunt *h, const char *server)
{
    TINE_AUTO_BUFFER name = {0};
    for (const unsigned char *at = (const unsigned char *)h->name; *at; at++) {
        char folded = tine_windows_fold((char)*at);
        bool is_plain =
            (folded >= 'a' && folded <= 'z') || (*at >= '0' && *at <= '9') || strchr("-._", *at);
        tine_buffer_printf(&name, is_plain ? "%c" : "%%%02X", *at);
    }
    const char *text = tine_buffer_string(&name);
    return tine_arena_format(&h->arena, "%s%s%s/%s/%s", server,
                             tine_text_ends_with(server, "/") ? "" : "/", text, h->key, text);
}

// The rest of an address may hold a password, and results are passed around.
static const char *host_of(hunt *h, const char *server)
{
    const char *start = strstr(server, "://") + 3, *at = strrchr(start, '@');
    const char *host = at ? at + 1 : start;
    return tine_arena_format(&h->arena, "%.*s%.*s", (int)(start - server), server,
                             (int)strcspn(host, "/?#"), host);
}

static enum tine_file_outcome fetch(hunt *h, const tine_symbol_place *server, const char *path)
{
    tine_progress *progress = tine_finder_settings(h->finder)->progress;
    tine_download download = {url_of(h, server->where),
                              tine_arena_format(&h->arena, "Downloading %s", h->name),
                              .progress = progress};
    enum tine_file_outcome outcome = tine_download_run(&download);
    tine_bytes file = tine_buffer_bytes(&download.contents);
    if (outcome == TINE_OUTCOME_USED)
        outcome = consider(h, &file, NULL);
    else if (outcome != TINE_OUTCOME_MISSING && outcome != TINE_OUTCOME_TOO_LARGE)
        tine_finder_give_up_on(h->finder, server->where, outcome);
    TINE_AUTO(tine_error)
    err = tine_outcome_gives_names(outcome) ? tine_archive_write(path, file) : NULL;
    TINE_RELEASE(&download.contents);
    if (err)
        tine_progress_notice(
            progress, "%s; name a cache that you may write to, as in srv*CACHE*URL", err->cause);
    return err ? TINE_OUTCOME_UNREADABLE : outcome;
}

static void try_server(hunt *h, const tine_symbol_place *server)
{
    // A PDB without lines in the cache is what this server has already sent.
    TINE_AUTO_FREE char *path = server->cache ? place_in_store(h, server->cache) : NULL;
    TINE_EACH (place, &h->files->places)
        if (path && tine_outcome_gives_names(place->outcome) && strcmp(place->path, path) == 0)
            return;
    enum tine_file_outcome outcome = tine_finder_server_state(h->finder, server->where);
    if (outcome == TINE_OUTCOME_USED)
        outcome = path ? fetch(h, server, path) : TINE_OUTCOME_UNREADABLE;
    if (!path || !tine_outcome_gives_names(outcome)) {
        note(h, host_of(h, server->where), outcome);
        return;
    }
    tine_map_remove(&h->tried, (uintptr_t)keep(h->files, path), 0);
    try_file(h, path);
}

static void try_symbol_path(hunt *h)
{
    TINE_AUTO_FREE char *caches = tine_download_cache();
    const char *cache = caches ? tine_arena_format(&h->arena, "%s/tine/symbols", caches) : NULL;
    const char *const texts[] = {tine_finder_symbol_path(h->finder), getenv("_NT_SYMBOL_PATH"),
                                 getenv("_NT_ALT_SYMBOL_PATH")};
    TINE_AUTO_VEC tine_symbol_places places = {0};
    for (size_t i = 0; i < TINE_COUNT(texts); i++)
        tine_symbol_path_parse(texts[i], cache, &h->arena, &places);
    TINE_EACH (place, &places) {
        if (h->is_found)
            return;
        if (place->kind == TINE_SYMBOL_FOLDER)
            try_folder(h, place->where);
        else if (place->kind == TINE_SYMBOL_STORE)
            try_store(h, place->where);
        else if (tine_finder_settings(h->finder)->use_servers)
            try_server(h, place);
    }
}

void tine_pe_files_find_binary(tine_pe_files *files, tine_finder *finder,
                               const tine_binary_request *request)
{
    const char *path = request->module->path;
    const tine_pe_identity *id = &files->identity;
    tine_pe_identity_load(request->module, &files->identity);
    AUTO_HUNT h = {files, finder, request, TINE_ROLE_BINARY, .name = tine_text_base_name(path)};
    h.key = tine_pe_identity_binary_key(id, &h.arena);
    if (!id->image_size && !id->timestamp && !tine_pe_identity_has_pdb(id)) {
        note(&h, path, TINE_OUTCOME_MISSING);
        return;
    }
    if (request->file)
        try_file(&h, request->file);
    if (is_safe(&h, path))
        try_file(&h, path);
    try_search_folders(&h, path);
    try_remembered(&h);
    if (tine_windows_is_plain_name(h.name))
        try_symbol_path(&h);
    if (files->pe)
        files->identity = files->pe->identity;
}

void tine_pe_files_find_pdb(tine_pe_files *files, tine_finder *finder,
                            const tine_binary_request *request)
{
    const char *binary = request->module->path, *base = tine_text_base_name(binary);
    const char *path = files->identity.pdb_path ? files->identity.pdb_path : "";
    AUTO_HUNT h = {files, finder, request, .role = TINE_ROLE_DEBUG};
    // MinGW's linker writes a GUID with no path, as a build id.
    files->has_pdb_name = tine_pe_identity_has_pdb(&files->identity) && (*path || !files->pe);
    if (!files->has_pdb_name)
        return;
    // The name becomes part of paths that are written to, so a strange one is not used.
    const char *dot = strrchr(base, '.');
    if (!tine_windows_is_plain_name(tine_text_base_name(path)))
        path = tine_arena_format(&h.arena, "%.*s.pdb", dot ? (int)(dot - base) : 255, base);
    h.name = tine_text_base_name(path);
    h.key = tine_pe_identity_pdb_key(&files->identity, &h.arena);
    if (!tine_windows_is_plain_name(h.name))
        return;
    if (h.name != path && is_safe(&h, path))
        try_file(&h, path);
    if (files->binary_path)
        try_beside(&h, files->binary_path);
    if (!tine_windows_is_remote(binary))
        try_beside(&h, binary);
    try_search_folders(&h, path);
    try_remembered(&h);
    try_symbol_path(&h);
}

void tine_pe_files_release(tine_pe_files *files)
{
    tine_pdb_free(files->pdb);
    tine_pe_free(files->pe);
    tine_file_unmap(&files->pdb_file);
    tine_file_unmap(&files->pe_file);
    TINE_RELEASE(&files->places);
    tine_strings_release(&files->strings);
}
