#include "binary/linux/search.h"

#include "base/os/file.h"
#include "base/text.h"
#include "binary/fetched.h"
#include "binary/linux/root.h"
#include "binary/linux/servers.h"
#include "binary/sources.h"

#include <libdeflate.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define IN_ROOT " (in the target's root)"

// One file that is being looked for.
typedef struct hunt {
    tine_search *search;
    enum tine_file_role role;
    enum tine_file_outcome (*judge)(struct hunt *hunt, tine_elf *elf, const char *path);
    tine_bytes build_id;
    const uint32_t *checksum; // From .gnu_debuglink.
    tine_split_check *check;
    void *context;

    tine_map tried;
    tine_elf *found;
    const char *found_at;
    tine_elf *second_best; // A debug file with symbols and no lines.
} hunt;

static const char *keep(tine_search *search, const char *text)
{
    return tine_strings_get(&search->strings, tine_strings_intern(&search->strings, text));
}

void tine_search_note(tine_search *search, const char *path, enum tine_file_role role,
                      enum tine_file_outcome outcome)
{
    TINE_PUSH(&search->places, (tine_place){keep(search, path), role, outcome});
}

void tine_search_remember(tine_search *search, const tine_place *place)
{
    if (place->outcome == TINE_OUTCOME_USED && *place->path == '/' &&
        !tine_text_ends_with(place->path, IN_ROOT))
        TINE_PUSH(&search->remembered,
                  (tine_place){keep(search, place->path), place->role, place->outcome});
}

void tine_search_release(tine_search *search)
{
    TINE_RELEASE(&search->remembered);
    TINE_RELEASE(&search->places);
    tine_strings_release(&search->strings);
}

// Opens `path`, and notes it under the name `shown`. If only the target has it there, `known_as` is
// its path for the target.
static void try_as(hunt *h, const char *path, const char *shown, const char *known_as)
{
    tine_search *search = h->search;
    uint32_t fresh = (uint32_t)h->tried.count + 1;
    if (h->found || tine_map_intern(&h->tried, (uintptr_t)keep(search, path), 0, fresh) != fresh)
        return;
    TINE_AUTO(tine_elf) elf = NULL;
    enum tine_file_outcome outcome = tine_elf_open(path, &elf);
    if (elf)
        outcome = h->judge(h, elf, path);
    tine_search_note(search, shown, h->role, outcome);
    if (!elf ||
        (outcome != TINE_OUTCOME_USED && (outcome != TINE_OUTCOME_NO_LINES || h->second_best)))
        return;
    if (known_as && !tine_file_looks_same(path, known_as))
        tine_finder_keep(search->finder, search->module, h->role, known_as, elf->bytes);
    if (outcome == TINE_OUTCOME_USED) {
        h->found = TINE_TAKE(elf);
        h->found_at = keep(search, known_as ? known_as : path);
    } else {
        h->second_best = TINE_TAKE(elf);
    }
}

static void try_file(hunt *h, const char *path)
{
    try_as(h, path, path, NULL);
}

// In the target's root, and then in ours.
TINE_PRINTF(2, 3) static void try_path(hunt *h, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *path = tine_vformat(format, args);
    va_end(args);
    const char *root = h->search->root;
    TINE_AUTO_FREE char *real = root && *path == '/' ? tine_root_resolve(root, path) : NULL;
    if (real) {
        TINE_AUTO_FREE char *inside = tine_format("%s%s", root, real);
        TINE_AUTO_FREE char *shown = tine_format("%s" IN_ROOT, path);
        try_as(h, inside, shown, real);
    }
    try_file(h, path);
}

static void try_all(hunt *h, const tine_paths *paths)
{
    TINE_EACH (path, paths)
        try_file(h, *path);
}

static void try_name(hunt *h, const char *path)
{
    TINE_AUTO_VEC tine_paths paths = {0};
    if (!h->found)
        tine_finder_match(h->search->finder, path, &paths);
    try_all(h, &paths);
}

// `name` keeps out the split files of other units, and may be NULL.
static void try_remembered(hunt *h, const char *name)
{
    TINE_EACH (place, &h->search->remembered)
        if (!h->found && place->role == h->role &&
            (!name || tine_text_ends_with(place->path, tine_text_base_name(name))))
            try_file(h, place->path);
}

static tine_bytes identify(const char *path, tine_arena *arena)
{
    TINE_AUTO(tine_elf) elf = NULL;
    if (tine_elf_open(path, &elf) != TINE_OUTCOME_USED || !elf->build_id.size)
        return (tine_bytes){0};
    return (tine_bytes){tine_arena_copy_bytes(arena, elf->build_id.data, elf->build_id.size),
                        elf->build_id.size};
}

static void try_build_id_folder(hunt *h, const char *folder, const char *ending)
{
    if (h->build_id.size < 2)
        return;
    TINE_AUTO_BUFFER hex = {0};
    tine_text_hex(&hex, h->build_id);
    const char *id = tine_buffer_string(&hex);
    try_path(h, "%s/.build-id/%.2s/%s%s", folder, id, id + 2, ending);
}

// perf record copies binaries here, and perf archive takes them to another machine.
static void try_perf_cache(hunt *h)
{
    const char *home = getenv("HOME");
    TINE_AUTO_FREE char *cache = tine_format("%s/.debug", home ? home : "");
    if (tine_file_examine(cache).kind == TINE_FILE_FOLDER)
        try_build_id_folder(h, cache, "/elf");
}

static void try_fetched(hunt *h)
{
    TINE_AUTO_FREE char *path = tine_fetched_path(h->build_id, h->role);
    if (path && tine_file_examine(path).kind == TINE_FILE_REGULAR)
        try_file(h, path);
}

// Whatever a file is called in the search folders, then in what remote targets have sent, and then
// on the servers.
static void try_anywhere(hunt *h)
{
    tine_search *search = h->search;
    try_remembered(h, NULL);
    TINE_AUTO_VEC tine_paths paths = {0};
    if (!h->found && h->build_id.size)
        tine_finder_match_id(search->finder, identify, h->build_id, &paths);
    try_all(h, &paths);
    try_fetched(h);
    const tine_finder_options *settings = tine_finder_settings(search->finder);
    for (size_t i = 0; !h->found && i < settings->dir_count; i++) {
        TINE_AUTO_FREE char *shown = tine_path_join(settings->dirs[i], "**");
        tine_search_note(search, shown, h->role, TINE_OUTCOME_MISSING);
    }
    const char *servers = tine_servers_named(search->finder);
    if (h->found || !servers || !h->build_id.size)
        return;
    TINE_AUTO_FREE char *path = NULL;
    enum tine_file_outcome outcome = tine_servers_fetch(
        search->finder, h->role, h->build_id, tine_text_base_name(search->module->path), &path);
    // The addresses are left out, since they may hold passwords and results are passed around.
    if (outcome == TINE_OUTCOME_USED)
        try_file(h, path);
    else
        tine_search_note(search, "$DEBUGINFOD_URLS", h->role, outcome);
}

static tine_elf *finish(hunt *h)
{
    tine_map_release(&h->tried);
    if (!h->found)
        return h->second_best;
    tine_elf_free(h->second_best);
    return h->found;
}

static bool same_id(tine_bytes a, tine_bytes b)
{
    return a.size == b.size && a.size && memcmp(a.data, b.data, a.size) == 0;
}

static bool has_id(const tine_elf *elf, tine_bytes id)
{
    return same_id(elf->build_id, id);
}

// An archived copy is in a folder named for the time of the original.
static bool is_same_file(const tine_search *search, const char *path)
{
    const tine_module *module = search->module;
    tine_file_info info = tine_file_examine(path);
    const char *archive = tine_finder_settings(search->finder)->archive;
    TINE_AUTO_FREE char *folder = archive ? tine_archive_folder(archive, module) : NULL;
    bool is_archived = folder && tine_text_starts_with(path, folder) &&
                       path[strlen(folder)] == '/' && !strstr(path + strlen(folder), "/../");
    return info.size == module->file_size && (info.modified == module->modified || is_archived);
}

static enum tine_file_outcome judge_binary(hunt *h, tine_elf *elf, const char *path)
{
    if (h->build_id.size ? !has_id(elf, h->build_id) : !is_same_file(h->search, path))
        return elf->is_damaged && !elf->build_id.size ? TINE_OUTCOME_CORRUPT
                                                      : TINE_OUTCOME_OTHER_BUILD;
    if (!tine_elf_has_code(elf))
        return elf->is_damaged ? TINE_OUTCOME_CORRUPT : TINE_OUTCOME_NO_CODE;
    // A damaged copy may give some names, but a whole one may yet turn up.
    if (elf->is_damaged && !h->context)
        h->context = (void *)keep(h->search, path);
    return elf->is_damaged ? TINE_OUTCOME_CORRUPT : TINE_OUTCOME_USED;
}

tine_elf *tine_search_binary(tine_search *search, const char *held)
{
    const tine_module *module = search->module;
    hunt h = {search, TINE_ROLE_BINARY, judge_binary, .build_id = module->build_id};
    if (held)
        try_as(&h, held, module->path, module->path);
    try_path(&h, "%s", module->path);
    try_name(&h, module->path);
    try_build_id_folder(&h, DEBUG_FOLDER, "");
    try_perf_cache(&h);
    try_anywhere(&h);
    if (!h.found && h.context && tine_elf_open(h.context, &h.found) == TINE_OUTCOME_USED)
        h.found_at = h.context;
    search->binary_path = h.found_at;
    return finish(&h);
}

enum tine_file_outcome tine_search_judge_debug(const tine_elf *elf)
{
    if (tine_elf_find(elf, ".debug_info") && tine_elf_find(elf, ".debug_line"))
        return TINE_OUTCOME_USED;
    if (elf->is_damaged)
        return TINE_OUTCOME_CORRUPT;
    return tine_elf_find_type(elf, SHT_SYMTAB) ? TINE_OUTCOME_NO_LINES : TINE_OUTCOME_STRIPPED;
}

static enum tine_file_outcome judge_debug(hunt *h, tine_elf *elf, const char *path)
{
    (void)path;
    bool is_same = has_id(elf, h->build_id);
    if (h->checksum && !(h->build_id.size && elf->build_id.size))
        is_same = libdeflate_crc32(0, elf->bytes.data, elf->bytes.size) == *h->checksum;
    if (!is_same)
        return elf->is_damaged && !elf->build_id.size ? TINE_OUTCOME_CORRUPT
                                                      : TINE_OUTCOME_OTHER_BUILD;
    return tine_search_judge_debug(elf);
}

// With its slash, or empty. The caller frees it.
static char *folder_of(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return tine_copy_bytes(slash ? path : "", slash ? (size_t)(slash - path) + 1 : 0);
}

// Beside the binary, where it is now and where it ran.
static void try_beside(hunt *h, const char *subfolder, const char *name)
{
    const char *paths[] = {h->search->debug_path, h->search->binary_path, h->search->module->path};
    for (size_t i = 0; i < TINE_COUNT(paths); i++) {
        TINE_AUTO_FREE char *folder = folder_of(paths[i]);
        if (*folder)
            try_path(h, "%s%s%s", folder, subfolder, name);
    }
}

tine_elf *tine_search_debug(tine_search *search, tine_elf *binary)
{
    const tine_module *module = search->module;
    tine_cursor link =
        tine_cursor_over(binary ? tine_elf_read_named(binary, ".gnu_debuglink") : (tine_bytes){0});
    const char *name = tine_text_base_name(tine_cursor_text(&link));
    tine_cursor_take(&link, -link.pos & 3);
    uint32_t checksum = tine_cursor_le32(&link);
    hunt h = {search, TINE_ROLE_DEBUG, judge_debug, binary ? binary->build_id : module->build_id,
              .checksum = link.failed ? NULL : &checksum};
    if (search->binary_path) // The binary itself has been judged.
        tine_map_set(&h.tried, (uintptr_t)keep(search, search->binary_path), 0, 1);

    try_build_id_folder(&h, DEBUG_FOLDER, ".debug");
    TINE_AUTO_FREE char *folder = folder_of(module->path);
    if (h.checksum && *name) {
        try_beside(&h, "", name);
        try_beside(&h, ".debug/", name);
        try_path(&h, DEBUG_FOLDER "%s%s", folder, name);
        TINE_AUTO_FREE char *path = tine_path_join(folder, name);
        try_name(&h, path);
    } else if (h.build_id.size && module->kind == TINE_MODULE_FILE) {
        try_path(&h, "%s.debug", module->path);
        try_path(&h, DEBUG_FOLDER "%s.debug", module->path);
    }
    if (h.build_id.size)
        try_name(&h, module->path);
    if (h.build_id.size || h.checksum)
        try_anywhere(&h);
    search->debug_path = h.found_at;
    return finish(&h);
}

typedef struct {
    const char *name; // NULL if there is no link.
    tine_bytes id;
} shared_link;

// DWARF 5's form of the link. The shared file has one too, with the same id and no name.
static shared_link read_supplement(tine_elf *elf)
{
    tine_cursor c = tine_cursor_over(tine_elf_read_named(elf, ".debug_sup"));
    tine_cursor_take(&c, 3);
    shared_link link = {.name = tine_cursor_text(&c)};
    link.id = tine_cursor_blob(&c);
    return c.failed ? (shared_link){0} : link;
}

static shared_link read_shared_link(tine_elf *elf)
{
    tine_cursor c = tine_cursor_over(tine_elf_read_named(elf, ".gnu_debugaltlink"));
    const char *name = tine_cursor_text(&c);
    return c.failed ? read_supplement(elf)
                    : (shared_link){name, {c.data + c.pos, tine_cursor_left(&c)}};
}

static enum tine_file_outcome judge_shared(hunt *h, tine_elf *elf, const char *path)
{
    (void)path;
    if (elf->is_damaged)
        return TINE_OUTCOME_CORRUPT;
    shared_link own = read_supplement(elf);
    bool is_same =
        has_id(elf, h->build_id) || (own.name && !*own.name && same_id(own.id, h->build_id));
    return is_same ? TINE_OUTCOME_USED : TINE_OUTCOME_OTHER_BUILD;
}

tine_elf *tine_search_shared(tine_search *search, tine_elf *debug, bool *is_needed)
{
    shared_link link = read_shared_link(debug);
    const char *name = link.name;
    *is_needed = name;
    if (!name)
        return NULL;
    hunt h = {search, TINE_ROLE_SHARED_DEBUG, judge_shared, .build_id = link.id};
    if (*name == '/') {
        try_path(&h, "%s", name);
    } else {
        // The name is relative to the real debug file, and a build-id folder holds only a link.
        TINE_AUTO_FREE char *real =
            search->debug_path ? tine_path_absolute(search->debug_path) : NULL;
        TINE_AUTO_FREE char *folder = folder_of(real);
        if (real)
            try_path(&h, "%s%s", folder, name);
        try_beside(&h, "", name);
    }
    try_build_id_folder(&h, DEBUG_FOLDER, ".debug");
    try_name(&h, name);
    try_anywhere(&h);
    return finish(&h);
}

static enum tine_file_outcome judge_split(hunt *h, tine_elf *elf, const char *path)
{
    (void)path;
    return elf->is_damaged ? TINE_OUTCOME_CORRUPT : h->check(elf, h->context);
}

tine_elf *tine_search_split(tine_search *search, const char *folder, const char *name,
                            tine_split_check *check, void *context)
{
    hunt h = {search, TINE_ROLE_SPLIT_DEBUG, judge_split, .check = check, .context = context};
    TINE_AUTO_FREE char *path = tine_source_path(folder, name);
    try_path(&h, "%s", path);
    if (*name != '/')
        try_beside(&h, "", name);
    try_beside(&h, "", tine_text_base_name(name));
    try_name(&h, path);
    try_remembered(&h, name);
    return finish(&h);
}

tine_elf *tine_search_package(tine_search *search, tine_split_check *check, void *context)
{
    hunt h = {search, TINE_ROLE_SPLIT_DEBUG, judge_split, .check = check, .context = context};
    TINE_AUTO_FREE char *path = tine_format("%s.dwp", search->module->path);
    try_beside(&h, "", tine_text_base_name(path));
    if (search->debug_path)
        try_path(&h, "%s.dwp", search->debug_path);
    if (search->binary_path)
        try_path(&h, "%s.dwp", search->binary_path);
    try_name(&h, path);
    try_remembered(&h, ".dwp");
    return finish(&h);
}
