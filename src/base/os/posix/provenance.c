// Whether a folder is what it seems to be.
#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

char *tine_file_birthmark(const char *path)
{
    const unsigned wanted = STATX_INO | STATX_BTIME | STATX_UID;
    struct statx status;
    if (statx(AT_FDCWD, path, 0, wanted, &status) != 0 || (status.stx_mask & wanted) != wanted ||
        !status.stx_btime.tv_sec || (status.stx_uid && status.stx_uid != geteuid()))
        return NULL;
    return tine_format("%llu %lld.%09u\n", status.stx_ino, status.stx_btime.tv_sec,
                       status.stx_btime.tv_nsec);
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
