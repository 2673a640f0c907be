// Which package a file is from.
#include "binary/installed.h"

#include "base/os/file.h"
#include "base/text.h"

#define DPKG_LISTS "/var/lib/dpkg/info"

enum {
    LIST_LIMIT = 64 << 20
};

// /lib is now a link to /usr/lib, and a package may list its files under either.
static const char *without_usr(const char *path)
{
    return tine_text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
}

static bool lists(const tine_buffer *list, const char *path)
{
    TINE_AUTO_FREE char *bare = tine_format("\n%s\n", without_usr(path));
    TINE_AUTO_FREE char *full = tine_format("\n/usr%s\n", without_usr(path));
    return list->count && (memmem(list->items, list->count, bare, strlen(bare)) ||
                           memmem(list->items, list->count, full, strlen(full)));
}

// Debian makes NAME-dbgsym for every package, but for these few, which keep the older NAME-dbg.
static const char *debian_command(const char *list_name, tine_arena *arena)
{
    size_t size = strlen(list_name) - strlen(".list");
    size = TINE_MIN(size, strcspn(list_name, ":"));
    TINE_AUTO_FREE char *package = tine_copy_bytes(list_name, size);
    if (strcmp(package, "libc6") == 0)
        return "sudo apt install libc6-dbg";
    const char *python = strstr(package, "python3.");
    if (python)
        return tine_arena_format(arena, "sudo apt install %.*s-dbg", (int)strcspn(python, "-"),
                                 python);
    return tine_arena_format(arena, "sudo apt install %s-dbgsym (from the debug repository)",
                             package);
}

static bool may_be_packaged(const char *path)
{
    static const char *const folders[] = {"/lib", "/bin/", "/sbin/", "/opt/"};
    for (size_t i = 0; path && i < TINE_COUNT(folders); i++)
        if (tine_text_starts_with(without_usr(path), folders[i]))
            return true;
    return false;
}

void tine_installed_debug_commands(const char *const *paths, size_t count, tine_arena *arena,
                                   const char **commands)
{
    TINE_AUTO_VEC TINE_VEC(size_t) open = {0};
    for (size_t i = 0; i < count; i++)
        if (may_be_packaged(paths[i]))
            TINE_PUSH(&open, i);
    TINE_AUTO_TEXT_LIST names = {0};
    TINE_AUTO_BUFFER list = {0};
    if (open.count)
        tine_error_free(tine_folder_list(DPKG_LISTS, &names));
    TINE_EACH (name, &names) {
        if (!open.count || !tine_text_ends_with(*name, ".list"))
            continue;
        TINE_AUTO_FREE char *file = tine_path_join(DPKG_LISTS, *name);
        list.count = 0;
        tine_error_free(tine_file_read(file, LIST_LIMIT, &list));
        for (size_t i = open.count; i-- > 0;) {
            if (lists(&list, paths[open.items[i]])) {
                commands[open.items[i]] = debian_command(*name, arena);
                open.items[i] = open.items[--open.count];
            }
        }
    }
    if (names.count || tine_file_examine("/usr/bin/dnf").kind == TINE_FILE_MISSING)
        return;
    TINE_EACH (index, &open) {
        TINE_AUTO_FREE char *quoted = tine_text_quoted(paths[*index]);
        commands[*index] =
            tine_arena_format(arena, "sudo dnf debuginfo-install $(rpm -qf %s)", quoted);
    }
}
