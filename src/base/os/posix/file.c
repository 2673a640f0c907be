#include "base/os/file.h"

#include "base/os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct tine_appender {
    int fd;
    off_t size;
    char *path;
};

tine_file_info tine_file_examine(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (tine_file_info){.kind = TINE_FILE_MISSING};
    return (tine_file_info){
        .kind = S_ISREG(status.st_mode)   ? TINE_FILE_REGULAR
                : S_ISDIR(status.st_mode) ? TINE_FILE_FOLDER
                                          : TINE_FILE_OTHER,
        .size = (uint64_t)status.st_size,
        .modified =
            (uint64_t)status.st_mtim.tv_sec * TINE_SECOND + (uint64_t)status.st_mtim.tv_nsec,
        .device = status.st_dev,
        .inode = status.st_ino,
    };
}

// Paths come from untrusted results, and merely opening a device can have effects.
static tine_error *open_regular(const char *path, int *fd, size_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return tine_error_os(errno, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return tine_error_new(TINE_FAILED, "cannot read %s: it is not a regular file", path);
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (*fd < 0)
        return tine_error_os(errno, "cannot open %s", path);
    *size = fstat(*fd, &status) == 0 ? (size_t)status.st_size : 0;
    return NULL;
}

tine_error *tine_file_read(const char *path, size_t limit, tine_buffer *to)
{
    int fd = -1;
    size_t size = 0, start = to->count;
    tine_error *err = open_regular(path, &fd, &size);
    if (err)
        return err;
    // Files under /proc claim to be empty, so only a read finds the end.
    ssize_t got = 1;
    while (got != 0 && !err) {
        if (TINE_MAX(size, to->count - start) > limit) {
            err = tine_error_new(TINE_LIMIT, "%s is over the limit of %zu bytes", path, limit);
            break;
        }
        TINE_RESERVE(to, to->count == start ? size + 4096 : 4096);
        got = read(fd, to->items + to->count, to->capacity - to->count);
        if (got >= 0)
            to->count += (size_t)got;
        else if (errno != EINTR)
            err = tine_error_os(errno, "cannot read %s", path);
    }
    close(fd);
    if (err)
        to->count = start;
    return err;
}

tine_error *tine_file_map(const char *path, tine_bytes *out)
{
    int fd = -1;
    size_t size = 0;
    tine_error *err = open_regular(path, &fd, &size);
    if (err)
        return err;
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (data == MAP_FAILED)
        err = tine_error_os(errno, "cannot map %s", path);
    else
        *out = (tine_bytes){data, size};
    close(fd);
    return err;
}

void tine_file_unmap(tine_bytes *mapping)
{
    if (mapping->data)
        munmap((void *)mapping->data, mapping->size);
    *mapping = (tine_bytes){0};
}

static uintptr_t page_size;

static void replace_lost_page(int number, siginfo_t *info, void *context)
{
    (void)context;
    void *page = (void *)((uintptr_t)info->si_addr & ~(page_size - 1));
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (info->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ | PROT_WRITE, flags, -1, 0) != page) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void tine_file_survive_truncation(void)
{
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

tine_error *tine_file_replace(const char *path, tine_bytes contents)
{
    TINE_AUTO_FREE char *draft =
        tine_format("%s.%llx.tmp", path, (unsigned long long)tine_clock_now());
    tine_appender *appender = NULL;
    tine_error *err = tine_appender_create(draft, &appender);
    if (err)
        return err;
    err = tine_appender_write(appender, contents);
    tine_appender_free(appender);
    if (!err && rename(draft, path) != 0)
        err = tine_error_os(errno, "cannot replace %s", path);
    if (err)
        unlink(draft);
    return err;
}

tine_error *tine_file_remove(const char *path)
{
    return unlink(path) == 0 ? NULL : tine_error_os(errno, "cannot remove %s", path);
}

tine_error *tine_appender_create(const char *path, tine_appender **out)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return tine_error_os(errno, "cannot create %s", path);
    // The lock only informs readers, so a file system without locks is no reason to fail.
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    *out = TINE_NEW(tine_appender);
    **out = (tine_appender){.fd = fd, .path = tine_copy(path)};
    return NULL;
}

tine_error *tine_appender_write(tine_appender *appender, tine_bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t wrote = write(appender->fd, bytes.data + done, bytes.size - done);
        if (wrote >= 0) {
            done += (size_t)wrote;
        } else if (errno != EINTR) {
            tine_error *err = tine_error_os(errno, "cannot write %s", appender->path);
            if (ftruncate(appender->fd, appender->size) != 0)
                tine_error_context(err, "a partial record is left behind");
            return err;
        }
    }
    // NFS tells of a full disk or quota only when a descriptor is closed.
    int copy = fcntl(appender->fd, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0 && close(copy) != 0 && errno != EINTR)
        return tine_error_os(errno, "cannot write %s", appender->path);
    appender->size += (off_t)bytes.size;
    return NULL;
}

void tine_appender_free(tine_appender *appender)
{
    if (!appender)
        return;
    close(appender->fd);
    free(appender->path);
    free(appender);
}

bool tine_appender_is_active(const char *path)
{
    int fd = -1;
    size_t size = 0;
    TINE_AUTO(tine_error) err = open_regular(path, &fd, &size);
    if (err)
        return false;
    struct flock lock = {.l_type = F_RDLCK};
    bool locked = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return locked;
}
