#include "collect/suspend/transfer.h"

#include "collect/linux/proc.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

// The kernel's own limit on one call.
#define LARGEST_TRANSFER UINT64_C(0x7ffff000)

static bool is_blocking(uint32_t tid, int fd)
{
    TINE_AUTO_FREE char *text = tine_proc_text("/proc/%u/fdinfo/%d", tid, fd);
    const char *flags = text ? strstr(text, "flags:") : NULL;
    return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

static bool is_endless_device(uint32_t tid, int fd)
{
    enum {
        MEMORY_DEVICES = 1,
        ZERO = 5,
        RANDOM = 8,
        URANDOM = 9
    };
    TINE_AUTO_FREE char *path = tine_format("/proc/%u/fd/%d", tid, fd);
    // The link's text comes first, as stat on a network file could block while the thread is held.
    TINE_AUTO_FREE char *name = tine_proc_link("%s", path);
    struct stat info;
    if (!name || !strstr(name, "/dev/") || stat(path, &info) != 0 || !S_ISCHR(info.st_mode) ||
        major(info.st_rdev) != MEMORY_DEVICES)
        return false;
    unsigned number = minor(info.st_rdev);
    return number == ZERO || number == RANDOM || number == URANDOM;
}

static uint64_t size_of_pieces(uint32_t tid, uint64_t address, uint64_t count)
{
    struct iovec pieces[IOV_MAX];
    size_t wanted = TINE_MIN(count, (uint64_t)IOV_MAX) * sizeof *pieces;
    size_t got = tine_proc_read_memory(tid, address, pieces, wanted) / sizeof *pieces;
    uint64_t size = 0;
    for (size_t i = 0; i < got; i++)
        size += pieces[i].iov_len;
    return size;
}

static uint64_t size_of_message(uint32_t tid, uint64_t address)
{
    struct msghdr message = {0};
    tine_proc_read_memory(tid, address, &message, sizeof message);
    return size_of_pieces(tid, (uintptr_t)message.msg_iov, message.msg_iovlen);
}

// The size that a call on a blocking descriptor waits for; 0 if it takes what there is.
static uint64_t size_awaited(uint32_t tid, const tine_call *call)
{
    const uint64_t *argument = call->arguments;
    switch (call->number) {
    case SYS_write:
        return argument[2];
    case SYS_writev:
        return size_of_pieces(tid, argument[1], argument[2]);
    case SYS_sendto:
        return argument[3] & MSG_DONTWAIT ? 0 : argument[2];
    case SYS_sendmsg:
        return argument[2] & MSG_DONTWAIT ? 0 : size_of_message(tid, argument[1]);
    case SYS_recvfrom:
        return argument[3] & MSG_WAITALL ? argument[2] : 0;
    case SYS_recvmsg:
        return argument[2] & MSG_WAITALL ? size_of_message(tid, argument[1]) : 0;
    default:
        return 0;
    }
}

static bool falls_short(const tine_call *call, uint64_t size)
{
    return call->result < TINE_MIN(size, LARGEST_TRANSFER);
}

enum tine_transfer tine_transfer_judge(uint32_t tid, const tine_call *call)
{
    // Before Linux 5.18 getrandom gave no more than this.
    const uint64_t most_random = (32 << 20) - 1;
    int fd = (int)call->arguments[0];
    if (call->number == SYS_getrandom)
        return falls_short(call, TINE_MIN(call->arguments[1], most_random))
                   ? TINE_TRANSFER_REPEATABLE
                   : TINE_TRANSFER_USUAL;
    if (call->number == SYS_read && falls_short(call, call->arguments[2]) &&
        is_endless_device(tid, fd))
        return TINE_TRANSFER_REPEATABLE;
    return falls_short(call, size_awaited(tid, call)) && is_blocking(tid, fd) ? TINE_TRANSFER_CUT
                                                                              : TINE_TRANSFER_USUAL;
}
