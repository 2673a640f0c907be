#include "collect/record/jit_owner.h"

#include "base/os/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// A file's times come from a clock that lags by up to a tick.
#define CLOCK_SLACK (10 * TINE_MILLISECOND)
// A FIFO must not make us wait, nor a link lead us to a file that the target may not read.
#define CAREFULLY (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY)

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * TINE_SECOND + (uint64_t)now.tv_nsec;
}

static uint64_t start_of(uint32_t pid)
{
    enum {
        FIELDS_AFTER_NAME = 20
    };
    TINE_AUTO_FREE char *stat = tine_proc_text("/proc/%u/stat", pid);
    const char *at = stat ? strrchr(stat, ')') : NULL;
    for (size_t i = 0; at && i < FIELDS_AFTER_NAME; i++)
        at = strchr(at + 1, ' ');
    // One that is gone already was born since we last looked.
    uint64_t age = at ? read_clock(CLOCK_BOOTTIME) -
                            strtoull(at, NULL, 10) * (TINE_SECOND / (uint64_t)sysconf(_SC_CLK_TCK))
                      : TINE_SECOND;
    return read_clock(CLOCK_REALTIME) - age - CLOCK_SLACK;
}

// Held open, since a container's mounts go when its last process does, and Java writes only then.
static int open_tmp(int root)
{
    struct open_how how = {O_PATH | O_DIRECTORY | O_CLOEXEC, 0, RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root, "/tmp", &how, sizeof how);
    return fd >= 0 ? fd : openat(root, "tmp", (int)how.flags | O_NOFOLLOW);
}

tine_jit_owner tine_jit_owner_make(uint32_t pid, uint32_t tid, int root, const char *map_path)
{
    return (tine_jit_owner){.pid = pid,
                            .user = (uint32_t)tine_proc_status(tid, "Uid:", geteuid()),
                            .started = start_of(pid),
                            .folder = root < 0 ? -1 : open_tmp(root),
                            .is_elsewhere = root >= 0,
                            .map_path = tine_copy(map_path)};
}

tine_jit_owner tine_jit_owner_recorded(uint32_t pid, const char *map_path)
{
    return (tine_jit_owner){pid, geteuid(), .folder = -1, .map_path = tine_copy(map_path)};
}

void tine_jit_owner_release(tine_jit_owner *owner)
{
    if (owner->folder >= 0)
        close(owner->folder);
    owner->folder = -1;
    free(TINE_TAKE(owner->map_path));
}

bool tine_jit_owner_is_alive(const tine_jit_owner *owner)
{
    return kill((pid_t)owner->pid, 0) == 0 || errno != ESRCH;
}

// From `folder`, which an absolute path ignores.
static const char *map_place(const tine_jit_owner *owner)
{
    return owner->is_elsewhere ? tine_text_base_name(owner->map_path) : owner->map_path;
}

uint64_t tine_jit_owner_map_inode(const tine_jit_owner *owner)
{
    struct stat info;
    return fstatat(owner->folder, map_place(owner), &info, AT_SYMLINK_NOFOLLOW) ? 0 : info.st_ino;
}

static tine_error *check_map(const tine_jit_owner *owner, const struct stat *info)
{
    if (!S_ISREG(info->st_mode) || info->st_nlink > 1)
        return tine_error_new(TINE_DENIED, "it is a link, or no regular file");
    // A server may have given up its privileges since we first saw it.
    if (info->st_uid && info->st_uid != owner->user &&
        info->st_uid != tine_proc_status(owner->pid, "Uid:", 0))
        return tine_error_new(TINE_DENIED, "it belongs to user %u, and the process to user %u",
                              info->st_uid, owner->user);
    return NULL;
}

tine_error *tine_jit_owner_open_map(const tine_jit_owner *owner, int *out)
{
    // Looked at first, since even opening a device can do harm; and again, since it may be swapped.
    struct stat info;
    tine_error *err = NULL;
    if (!fstatat(owner->folder, map_place(owner), &info, AT_SYMLINK_NOFOLLOW) &&
        (err = check_map(owner, &info)))
        return err;
    int fd = openat(owner->folder, map_place(owner), CAREFULLY);
    if (fd < 0)
        return tine_error_os(errno, "it cannot be opened");
    err = fstat(fd, &info) ? tine_error_os(errno, "it cannot be read") : check_map(owner, &info);
    if (err)
        close(fd);
    else
        *out = fd;
    return err;
}

bool tine_jit_is_dump(const char *path)
{
    return tine_text_ends_with(path, ".dump") &&
           tine_text_starts_with(tine_text_base_name(path), "jit-");
}

int tine_jit_open_dump(uint32_t tid, const char *path, const tine_mapping *mapping)
{
    TINE_AUTO_FREE char *in_root = tine_format("/proc/%u/root%s", tid, path);
    struct stat info, opened;
    if (lstat(in_root, &info) || !S_ISREG(info.st_mode))
        return -1;
    bool is_theirs = mapping->inode ? info.st_ino == mapping->inode
                                    : info.st_uid == tine_proc_status(tid, "Uid:", -1);
    int fd = is_theirs ? open(in_root, CAREFULLY) : -1;
    if (fd < 0 ||
        (!fstat(fd, &opened) && opened.st_ino == info.st_ino && opened.st_dev == info.st_dev))
        return fd;
    close(fd);
    return -1;
}
