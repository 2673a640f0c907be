// Whether a folder is what it seems to be.
#include "base/os/file.h"

#include <errno.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

// No call sets the time of a file's last change.
bool tine_file_seal(const char *path, tine_buffer *to)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        status = (struct stat){0};
    tine_buffer_printf(to, "%ju %jd.%09ld\n", (uintmax_t)status.st_ino,
                       (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    return !status.st_uid || status.st_uid == geteuid();
}

static int find_link(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)path, (void)status, (void)walk;
    errno = EACCES;
    // A folder that cannot be listed may still be passed through.
    return type == FTW_SL ? 1 : type == FTW_DNR ? -1 : 0;
}

tine_error *tine_folder_refuse_links(const char *path)
{
    enum {
        OPEN_FOLDERS = 16
    };
    int found = nftw(path, find_link, OPEN_FOLDERS, FTW_PHYS);
    if (found < 0)
        return tine_error_os(errno, "cannot look through %s", path);
    if (!found)
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_DENIED, "%s holds a symbolic link, which could lead to any file", path),
        "list the links with find -type l, and remove them or put copies in their place");
}
