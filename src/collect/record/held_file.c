#include "collect/record/held_file.h"

#include "collect/linux/proc.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_COPY = 32 << 20
};

tine_map tine_held_file_mounts(void)
{
    tine_map mounts = {0};
    TINE_AUTO_FREE char *text = tine_proc_text("/proc/self/mountinfo");
    char *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        tine_map_set(&mounts, strtoull(line, NULL, 10), 0, 1);
    return mounts;
}

int tine_held_file_open(const char *path, const tine_map *mounts)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct statx info;
    // A file without links, such as a memfd, is on no mount that the list could hold.
    if (fd < 0 || !mounts ||
        statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_MNT_ID, &info) ||
        !(info.stx_mask & STATX_MNT_ID) || tine_map_get(mounts, info.stx_mnt_id, 0) ||
        !info.stx_nlink || info.stx_size > LARGEST_COPY)
        return fd;
    int copy = memfd_create("copy", MFD_CLOEXEC);
    bool is_copied =
        copy >= 0 && sendfile(copy, fd, &(off_t){0}, info.stx_size) == (ssize_t)info.stx_size;
    if (is_copied) {
        struct timespec modified = {info.stx_mtime.tv_sec, info.stx_mtime.tv_nsec};
        futimens(copy, (struct timespec[]){modified, modified});
    }
    if (copy >= 0)
        close(is_copied ? fd : copy);
    return is_copied ? copy : fd;
}

bool tine_held_file_may_stay_open(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd < limit.rlim_cur / 4 * 3;
}
