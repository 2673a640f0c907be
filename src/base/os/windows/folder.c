#include "base/os/windows/folder.h"

#include "base/os/file.h"
#include "base/os/path.h"
#include "base/os/random.h"
#include "base/os/windows/open.h"

static DWORD create(const char *path)
{
    TINE_AUTO_FREE wchar_t *wide = tine_wide_path(path);
    return CreateDirectoryW(wide, NULL) ? ERROR_SUCCESS : GetLastError();
}

tine_error *tine_folder_create(const char *path)
{
    // A drive or a share cannot be made, so only the failure of the last part counts.
    TINE_AUTO_FREE char *partial = tine_path_use_slashes(tine_copy(path));
    DWORD failure = create(path);
    for (char *at = partial; failure == ERROR_PATH_NOT_FOUND && (at = strchr(at + !!*at, '/'));) {
        *at = '\0';
        if (at[1 + strspn(at + 1, "/")])
            create(partial);
        *at = '/';
    }
    if (failure == ERROR_PATH_NOT_FOUND)
        failure = create(path);
    return failure ? tine_error_windows(failure, "cannot create %s", path) : NULL;
}

tine_error *tine_folder_create_temporary(const char *prefix, char **out)
{
    wchar_t wide[MAX_PATH + 1] = {0};
    GetTempPathW(TINE_COUNT(wide), wide);
    TINE_AUTO_FREE char *folder = tine_narrow(wide);
    tine_secret secret;
    tine_error *err = tine_secret_make(&secret);
    if (err)
        return err;
    TINE_AUTO_FREE char *path = tine_format("%s%s%.12s", folder, prefix, secret.text);
    if ((err = tine_folder_create(path)))
        return tine_error_remedy(err, "set TMP to a folder that you can write");
    *out = TINE_TAKE(path);
    return NULL;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

tine_error *tine_folder_list(const char *path, tine_text_list *to)
{
    TINE_AUTO_FREE char *pattern = tine_path_join(path, "*");
    TINE_AUTO_FREE wchar_t *wide = tine_wide_path(pattern);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileExW(wide, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL, 0);
    if (search == INVALID_HANDLE_VALUE) // The root of an empty drive has not even a "."
        return GetLastError() == ERROR_FILE_NOT_FOUND
                   ? NULL
                   : tine_error_windows(GetLastError(), "cannot list %s", path);
    do {
        if (wcscmp(entry.cFileName, L".") != 0 && wcscmp(entry.cFileName, L"..") != 0)
            TINE_PUSH(to, tine_narrow(entry.cFileName));
    } while (FindNextFileW(search, &entry));
    DWORD last = GetLastError();
    FindClose(search);
    TINE_SORT(to, by_name);
    return last == ERROR_NO_MORE_FILES ? NULL : tine_error_windows(last, "cannot list %s", path);
}

typedef struct {
    bool is_folder, is_link;
} entry_kind;

// Files that OneDrive or deduplication manages are reparse points too, and lead nowhere else.
static entry_kind kind_of(const char *path)
{
    TINE_AUTO_HANDLE file =
        tine_open_existing(path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
    FILE_ATTRIBUTE_TAG_INFO tag = {0};
    if (!GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag))
        return (entry_kind){.is_folder = tine_file_examine(path).kind == TINE_FILE_FOLDER};
    return (entry_kind){tag.FileAttributes & FILE_ATTRIBUTE_DIRECTORY,
                        tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
                            IsReparseTagNameSurrogate(tag.ReparseTag)};
}

// Visits all that is below `path`, and then `path`. Never follows a link.
static tine_error *walk(const char *path, tine_error *(*visit)(const char *path, entry_kind kind))
{
    entry_kind kind = kind_of(path);
    TINE_AUTO_TEXT_LIST names = {0};
    tine_error *err = kind.is_folder && !kind.is_link ? tine_folder_list(path, &names) : NULL;
    for (size_t i = 0; !err && i < names.count; i++) {
        TINE_AUTO_FREE char *inner = tine_path_join(path, names.items[i]);
        err = walk(inner, visit);
    }
    return err ? err : visit(path, kind);
}

static tine_error *remove_entry(const char *path, entry_kind kind)
{
    TINE_AUTO_FREE wchar_t *wide = tine_wide_path(path);
    return (kind.is_folder ? RemoveDirectoryW : DeleteFileW)(wide)
               ? NULL
               : tine_error_windows(GetLastError(), "cannot remove %s", path);
}

tine_error *tine_folder_remove(const char *path)
{
    return walk(path, remove_entry);
}

static tine_error *refuse_link(const char *path, entry_kind kind)
{
    if (!kind.is_link)
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_DENIED, "%s is a link, which could lead to any file", path),
        "list the links with dir /AL /S, and remove them or put copies in their place");
}

tine_error *tine_folder_refuse_links(const char *path)
{
    return walk(path, refuse_link);
}
