#include "base/os/file.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <sys/stat.h>

tine_error *tine_folder_create(const char *path)
{
    TINE_AUTO_FREE char *partial = tine_copy(path);
    for (char *at = partial; *at; at++) {
        bool has_more = at[strspn(at, "/")] != '\0';
        if (*at != '/' || at == partial || !has_more)
            continue;
        *at = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            return tine_error_os(errno, "cannot create %s", partial);
        *at = '/';
    }
    return mkdir(path, 0777) == 0 ? NULL : tine_error_os(errno, "cannot create %s", path);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

tine_error *tine_folder_list(const char *path, tine_text_list *to)
{
    DIR *folder = opendir(path);
    if (!folder)
        return tine_error_os(errno, "cannot list %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            TINE_PUSH(to, tine_copy(entry->d_name));
    closedir(folder);
    TINE_SORT(to, by_name);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

tine_error *tine_folder_remove(const char *path)
{
    enum {
        OPEN_FOLDERS = 16
    };
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) != 0)
        return tine_error_os(errno, "cannot remove %s", path);
    return NULL;
}

char *tine_path_absolute(const char *path)
{
    return realpath(path, NULL);
}
