#include "collect/agents/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int alarm_fd = -1;

static void close_alarm(void)
{
    if (alarm_fd >= 0)
        close(alarm_fd);
    alarm_fd = -1;
}

tine_error *tine_shared_create(tine_channel_memory **out)
{
    int fd = memfd_create(TINE_CHANNEL_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    bool is_made = fd >= 0 && ftruncate(fd, sizeof **out) == 0 &&
                   fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
    int known = is_made ? fcntl(fd, F_DUPFD_CLOEXEC, TINE_CHANNEL_DESCRIPTOR) : -1;
    if (known > TINE_CHANNEL_DESCRIPTOR)
        errno = EBUSY;
    else if (known >= 0)
        alarm_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    void *memory = alarm_fd >= 0
                       ? mmap(NULL, sizeof **out, PROT_READ | PROT_WRITE, MAP_SHARED, known, 0)
                       : MAP_FAILED;
    tine_error *err = NULL;
    if (memory == MAP_FAILED)
        err = tine_error_remedy(
            tine_error_os(errno, "cannot make %zu MB of memory to share with the target",
                          sizeof **out >> 20),
            "raise ulimit -f, -v or -n");
    else
        *out = memory;
    if (fd >= 0)
        close(fd);
    if (err && known >= 0)
        close(known);
    if (err)
        close_alarm();
    return err;
}

void tine_shared_free(tine_channel_memory *memory)
{
    // A target that lives on keeps its mapping, which must not keep the pages.
    madvise(memory, sizeof *memory, MADV_REMOVE);
    munmap(memory, sizeof *memory);
    close(TINE_CHANNEL_DESCRIPTOR);
    close_alarm();
}

void tine_shared_wait(tine_channel_memory *memory, uint32_t seen, uint64_t span)
{
    syscall(SYS_futex, &memory->calls, FUTEX_WAIT, seen,
            &(struct timespec){(time_t)(span / TINE_SECOND), (long)(span % TINE_SECOND)}, NULL, 0);
}

void tine_shared_wake(tine_channel_memory *memory)
{
    syscall(SYS_futex, &memory->calls, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

intptr_t tine_shared_alarm(void)
{
    return alarm_fd;
}

void tine_shared_ring(void)
{
    eventfd_write(alarm_fd, 1);
}

void tine_shared_silence(void)
{
    eventfd_read(alarm_fd, &(eventfd_t){0});
}

bool tine_shared_is_alive(uint32_t pid, uint32_t tid)
{
    return syscall(SYS_tgkill, pid, tid, 0) == 0 || errno == EPERM;
}
