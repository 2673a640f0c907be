#include "binary/finder.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/strings.h"
#include "base/text.h"
#include "binary/windows_path.h"

#include <pthread.h>

enum {
    FILE_LIMIT = 1 << 22,
    KEEP_LIMIT = 256 << 20, // Bytes.
};

// Few files are ever wanted, and whole paths for all would take several times the memory.
typedef struct {
    const char *folder; // NULL once `name` is the whole path.
    const char *name;
    uint32_t earlier; // The file before it that has its name, counting from 1.
} listed_file;

typedef struct {
    const char *path;
    tine_bytes id;
} identified_file;

struct tine_finder {
    tine_finder_options options;
    const char *symbol_path;
    pthread_mutex_t lock; // For all below.
    tine_arena arena;
    bool is_listed, is_identified;
    TINE_VEC(listed_file) files;
    TINE_VEC(identified_file) identified; // Few files have an id, and each module looks at these.
    tine_strings names;
    tine_map last_of_name, server_states;
    uint64_t first_request, kept_bytes;
};

static const char *absolute_copy(tine_arena *arena, const char *path)
{
    TINE_AUTO_FREE char *absolute = path ? tine_path_absolute(path) : NULL;
    return tine_arena_copy(arena, absolute);
}

bool tine_finder_is_symbol_path(const char *dir)
{
    TINE_AUTO_FREE char *folded = tine_windows_folded(dir);
    return tine_text_starts_with(folded, "srv*") || tine_text_starts_with(folded, "symsrv*") ||
           tine_text_starts_with(folded, "cache*");
}

tine_finder *tine_finder_new(const tine_finder_options *options)
{
    tine_finder *finder = TINE_NEW(tine_finder);
    pthread_mutex_init(&finder->lock, NULL);
    const char **dirs = tine_arena_alloc(&finder->arena, options->dir_count, sizeof *dirs);
    size_t count = 0;
    finder->symbol_path = "";
    for (size_t i = 0; i < options->dir_count; i++) {
        const char *dir = options->dirs[i];
        if (tine_finder_is_symbol_path(dir)) {
            finder->symbol_path =
                tine_arena_format(&finder->arena, "%s;%s", finder->symbol_path, dir);
            continue;
        }
        // Resolving /proc/PID/root/usr would turn a container's folder into ours.
        const char *absolute = *dir != '/' ? absolute_copy(&finder->arena, dir) : NULL;
        dirs[count++] = absolute ? absolute : tine_arena_copy(&finder->arena, dir);
    }
    finder->options = *options;
    finder->options.dirs = dirs;
    finder->options.dir_count = count;
    finder->options.archive = absolute_copy(&finder->arena, options->archive);
    finder->options.keep_in = tine_arena_copy(&finder->arena, options->keep_in);
    return finder;
}

void tine_finder_free(tine_finder *finder)
{
    if (!finder)
        return;
    pthread_mutex_destroy(&finder->lock);
    tine_arena_release(&finder->arena);
    TINE_RELEASE(&finder->files);
    TINE_RELEASE(&finder->identified);
    tine_strings_release(&finder->names);
    tine_map_release(&finder->last_of_name);
    tine_map_release(&finder->server_states);
    free(finder);
}

const tine_finder_options *tine_finder_settings(const tine_finder *finder)
{
    return &finder->options;
}

const char *tine_finder_symbol_path(const tine_finder *finder)
{
    return finder->symbol_path;
}

static uint32_t folded_name(tine_finder *finder, const char *path)
{
    TINE_AUTO_FREE char *name = tine_windows_folded(tine_text_base_name(path));
    return tine_strings_intern(&finder->names, name).index;
}

static bool may_go_on(tine_finder *finder, uint64_t done, uint64_t total)
{
    TINE_AUTO(tine_error)
    stop = tine_progress_step(finder->options.progress, "Searching folders", done, total);
    return !stop;
}

static void add_file(tine_finder *finder, const char *folder, const char *name)
{
    uint32_t folded = folded_name(finder, name);
    TINE_PUSH(&finder->files,
              (listed_file){folder, tine_arena_copy(&finder->arena, name),
                            .earlier = tine_map_get(&finder->last_of_name, folded, 0)});
    tine_map_set(&finder->last_of_name, folded, 0, (uint32_t)finder->files.count);
}

// For the caller to free.
static char *join(const char *folder, const char *name)
{
    return folder ? tine_path_join(folder, name) : tine_copy(name);
}

// Borrowed from `finder`.
static const char *path_of(tine_finder *finder, listed_file *file)
{
    if (file->folder) {
        TINE_AUTO_FREE char *path = join(TINE_TAKE(file->folder), file->name);
        file->name = tine_arena_copy(&finder->arena, path);
    }
    return file->name;
}

// Links are followed, so `seen` keeps a folder from being entered twice.
static void add_entry(tine_finder *finder, const char *folder, const char *name, tine_map *seen,
                      tine_paths *queue)
{
    TINE_AUTO_FREE char *path = join(folder, name);
    tine_file_info info = tine_file_examine(path);
    uint32_t fresh = (uint32_t)seen->count + 1;
    if (info.kind == TINE_FILE_REGULAR)
        add_file(finder, folder, name);
    else if (info.kind == TINE_FILE_FOLDER &&
             tine_map_intern(seen, info.inode, (uint32_t)info.device, fresh) == fresh)
        TINE_PUSH(queue, tine_arena_copy(&finder->arena, path));
}

static void list_tree(tine_finder *finder, const char *top, tine_map *seen)
{
    TINE_AUTO_VEC tine_paths queue = {0};
    add_entry(finder, NULL, top, seen, &queue);
    size_t listed = 0;
    bool is_cut = false;
    for (size_t next = 0; next < queue.count && !is_cut; next++) {
        TINE_AUTO_TEXT_LIST names = {0};
        tine_error_free(tine_folder_list(queue.items[next], &names));
        is_cut = names.count > FILE_LIMIT - listed;
        for (size_t i = 0; i < names.count && listed < FILE_LIMIT; i++) {
            if (!may_go_on(finder, listed++, 0))
                return;
            add_entry(finder, queue.items[next], names.items[i], seen, &queue);
        }
    }
    if (is_cut)
        tine_progress_notice(
            finder->options.progress,
            "only the first %d files under %s were searched; name a smaller folder", FILE_LIMIT,
            top);
}

static void list_once(tine_finder *finder)
{
    if (finder->is_listed)
        return;
    finder->is_listed = true;
    TINE_AUTO_MAP seen = {0};
    if (finder->options.archive)
        list_tree(finder, finder->options.archive, &seen);
    for (size_t i = 0; i < finder->options.dir_count; i++)
        list_tree(finder, finder->options.dirs[i], &seen);
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

static size_t shared_parts(const char *a, const char *b, bool any_case)
{
    size_t i = strlen(a), j = strlen(b), parts = 0;
    for (; i && j; i--, j--) {
        if (is_separator(a[i - 1]) && is_separator(b[j - 1]))
            parts++;
        else if (any_case ? tine_windows_fold(a[i - 1]) != tine_windows_fold(b[j - 1])
                          : a[i - 1] != b[j - 1])
            return parts;
    }
    return parts + ((!i || is_separator(a[i - 1])) && (!j || is_separator(b[j - 1])));
}

typedef struct {
    size_t parts;
    uint32_t file;
} match;

static int by_fit(const void *left, const void *right)
{
    const match *a = left, *b = right;
    return a->parts != b->parts ? TINE_ORDER(b->parts, a->parts) : TINE_ORDER(a->file, b->file);
}

static void match_name(tine_finder *finder, const char *path, bool any_case, tine_paths *to)
{
    TINE_AUTO_VEC TINE_VEC(match) matches = {0};
    pthread_mutex_lock(&finder->lock);
    list_once(finder);
    uint32_t name = folded_name(finder, path);
    for (uint32_t file = tine_map_get(&finder->last_of_name, name, 0); file;
         file = finder->files.items[file - 1].earlier) {
        size_t parts =
            shared_parts(path, path_of(finder, &finder->files.items[file - 1]), any_case);
        if (parts)
            TINE_PUSH(&matches, (match){parts, file});
    }
    TINE_SORT(&matches, by_fit);
    TINE_EACH (found, &matches)
        TINE_PUSH(to, path_of(finder, &finder->files.items[found->file - 1]));
    pthread_mutex_unlock(&finder->lock);
}

void tine_finder_match(tine_finder *finder, const char *path, tine_paths *to)
{
    match_name(finder, path, tine_windows_has_drive(path) || strchr(path, '\\'), to);
}

void tine_finder_match_any_case(tine_finder *finder, const char *path, tine_paths *to)
{
    match_name(finder, path, true, to);
}

void tine_finder_match_id(tine_finder *finder, tine_identifier *identify, tine_bytes id,
                          tine_paths *to)
{
    pthread_mutex_lock(&finder->lock);
    list_once(finder);
    size_t count = finder->files.count;
    for (size_t i = 0; !finder->is_identified && i < count && may_go_on(finder, i, count); i++) {
        listed_file *file = &finder->files.items[i];
        TINE_AUTO_FREE char *path = join(file->folder, file->name);
        tine_bytes own = identify(path, &finder->arena);
        if (own.size)
            TINE_PUSH(&finder->identified, (identified_file){path_of(finder, file), own});
    }
    finder->is_identified = true;
    TINE_EACH (file, &finder->identified)
        if (file->id.size == id.size && memcmp(file->id.data, id.data, id.size) == 0)
            TINE_PUSH(to, file->path);
    pthread_mutex_unlock(&finder->lock);
}

enum tine_file_outcome tine_finder_server_state(tine_finder *finder, const char *url)
{
    pthread_mutex_lock(&finder->lock);
    uint32_t id = tine_strings_intern(&finder->names, url).index;
    enum tine_file_outcome state = tine_map_get(&finder->server_states, id, 0);
    pthread_mutex_unlock(&finder->lock);
    return state;
}

void tine_finder_give_up_on(tine_finder *finder, const char *url, enum tine_file_outcome why)
{
    pthread_mutex_lock(&finder->lock);
    tine_map_set(&finder->server_states, tine_strings_intern(&finder->names, url).index, 0, why);
    pthread_mutex_unlock(&finder->lock);
}

uint64_t tine_finder_first_request(tine_finder *finder)
{
    pthread_mutex_lock(&finder->lock);
    if (!finder->first_request)
        finder->first_request = tine_clock_now();
    uint64_t time = finder->first_request;
    pthread_mutex_unlock(&finder->lock);
    return time;
}

void tine_finder_keep(tine_finder *finder, const tine_module *module, enum tine_file_role role,
                      const char *path, tine_bytes contents)
{
    if (!finder->options.keep_in)
        return;
    pthread_mutex_lock(&finder->lock);
    bool fits = contents.size <= KEEP_LIMIT - finder->kept_bytes;
    finder->kept_bytes += fits ? contents.size : 0;
    pthread_mutex_unlock(&finder->lock);
    TINE_AUTO_FREE char *to = tine_archive_module_path(finder->options.keep_in, module, role, path);
    TINE_AUTO(tine_error)
    err = fits ? tine_archive_write(to, contents)
               : tine_error_new(TINE_LIMIT, "such copies stop at %d MB", KEEP_LIMIT >> 20);
    if (err)
        tine_progress_notice(finder->options.progress,
                             "%s goes with the target, and the result has no copy: %s; its names "
                             "are stored, but the assembly view will need -search-dir",
                             path, err->cause);
}
