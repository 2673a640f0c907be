#include "collect/waits/calls.h"

enum {
    NONE = -2
};

// The numbers are written out, as one machine runs programs of two architectures.
static const tine_call_facts calls[] = {
    {"futex", TINE_OBJECT_FUTEX, 202, 98, 240},
    {"futex_time64", TINE_OBJECT_FUTEX, NONE, NONE, 422},
    {"semop", TINE_OBJECT_SEMAPHORE, 65, 193, NONE},
    {"semtimedop", TINE_OBJECT_SEMAPHORE, 220, 192, NONE},
    {"nanosleep", TINE_OBJECT_SLEEP, 35, 101, 162},
    {"clock_nanosleep", TINE_OBJECT_SLEEP, 230, 115, 267},
    {"clock_nanosleep_time64", TINE_OBJECT_SLEEP, NONE, NONE, 407},
    {"poll", TINE_OBJECT_POLL, 7, NONE, 168},
    {"ppoll", TINE_OBJECT_POLL, 271, 73, 309},
    {"ppoll_time64", TINE_OBJECT_POLL, NONE, NONE, 414},
    {"select", TINE_OBJECT_POLL, 23, NONE, 82},
    {"_newselect", TINE_OBJECT_POLL, NONE, NONE, 142},
    {"pselect6", TINE_OBJECT_POLL, 270, 72, 308},
    {"pselect6_time64", TINE_OBJECT_POLL, NONE, NONE, 413},
    {"epoll_wait", TINE_OBJECT_POLL, 232, NONE, 256},
    {"epoll_pwait", TINE_OBJECT_POLL, 281, 22, 319},
    {"epoll_pwait2", TINE_OBJECT_POLL, 441, 441, 441},
    {"io_getevents", TINE_OBJECT_POLL, 208, 4, 247},
    {"io_pgetevents", TINE_OBJECT_POLL, 333, 292, 385},
    {"io_uring_enter", TINE_OBJECT_POLL, 426, 426, 426},
    {"read", TINE_OBJECT_FILE, 0, 63, 3},
    {"write", TINE_OBJECT_FILE, 1, 64, 4},
    {"readv", TINE_OBJECT_FILE, 19, 65, 145},
    {"writev", TINE_OBJECT_FILE, 20, 66, 146},
    {"pread64", TINE_OBJECT_FILE, 17, 67, 180},
    {"pwrite64", TINE_OBJECT_FILE, 18, 68, 181},
    {"preadv", TINE_OBJECT_FILE, 295, 69, 333},
    {"pwritev", TINE_OBJECT_FILE, 296, 70, 334},
    {"preadv2", TINE_OBJECT_FILE, 327, 286, 378},
    {"pwritev2", TINE_OBJECT_FILE, 328, 287, 379},
    {"sendfile", TINE_OBJECT_FILE, 40, 71, 187},
    {"splice", TINE_OBJECT_FILE, 275, 76, 313},
    {"tee", TINE_OBJECT_FILE, 276, 77, 315},
    {"vmsplice", TINE_OBJECT_FILE, 278, 75, 316},
    {"copy_file_range", TINE_OBJECT_FILE, 326, 285, 377},
    {"fsync", TINE_OBJECT_FILE, 74, 82, 118},
    {"fdatasync", TINE_OBJECT_FILE, 75, 83, 148},
    {"sync_file_range", TINE_OBJECT_FILE, 277, 84, 314},
    {"syncfs", TINE_OBJECT_FILE, 306, 267, 344},
    {"flock", TINE_OBJECT_FILE, 73, 32, 143},
    {"fcntl", TINE_OBJECT_FILE, 72, 25, 55},
    {"ioctl", TINE_OBJECT_FILE, 16, 29, 54},
    {"ftruncate", TINE_OBJECT_FILE, 77, 46, 93},
    {"fallocate", TINE_OBJECT_FILE, 285, 47, 324},
    {"getdents64", TINE_OBJECT_FILE, 217, 61, 220},
    {"accept", TINE_OBJECT_FILE, 43, 202, NONE},
    {"accept4", TINE_OBJECT_FILE, 288, 242, 364},
    {"connect", TINE_OBJECT_FILE, 42, 203, 362},
    {"recvfrom", TINE_OBJECT_FILE, 45, 207, 371},
    {"recvmsg", TINE_OBJECT_FILE, 47, 212, 372},
    {"recvmmsg", TINE_OBJECT_FILE, 299, 243, 337},
    {"sendto", TINE_OBJECT_FILE, 44, 206, 369},
    {"sendmsg", TINE_OBJECT_FILE, 46, 211, 370},
    {"sendmmsg", TINE_OBJECT_FILE, 307, 269, 345},
    {"wait4", TINE_OBJECT_CHILD, 61, 260, 114},
    {"waitid", TINE_OBJECT_CHILD, 247, 95, 284},
    {"waitpid", TINE_OBJECT_CHILD, NONE, NONE, 7},
    {"vfork", TINE_OBJECT_CHILD, 58, NONE, 190},
    {"pause", TINE_OBJECT_SIGNAL, 34, NONE, 29},
    {"rt_sigsuspend", TINE_OBJECT_SIGNAL, 130, 133, 179},
    {"rt_sigtimedwait", TINE_OBJECT_SIGNAL, 128, 137, 177},
    {"open", TINE_OBJECT_CALL, 2, NONE, 5},
    {"openat", TINE_OBJECT_CALL, 257, 56, 295},
    {"openat2", TINE_OBJECT_CALL, 437, 437, 437},
    {"close", TINE_OBJECT_CALL, 3, 57, 6},
    {"newfstatat", TINE_OBJECT_CALL, 262, 79, NONE},
    {"statx", TINE_OBJECT_CALL, 332, 291, 383},
    {"unlink", TINE_OBJECT_CALL, 87, NONE, 10},
    {"unlinkat", TINE_OBJECT_CALL, 263, 35, 301},
    {"rename", TINE_OBJECT_CALL, 82, NONE, 38},
    {"renameat", TINE_OBJECT_CALL, 264, 38, 302},
    {"renameat2", TINE_OBJECT_CALL, 316, 276, 353},
    {"mkdir", TINE_OBJECT_CALL, 83, NONE, 39},
    {"mkdirat", TINE_OBJECT_CALL, 258, 34, 296},
    {"sync", TINE_OBJECT_CALL, 162, 81, 36},
    {"msync", TINE_OBJECT_CALL, 26, 227, 144},
    {"mmap", TINE_OBJECT_CALL, 9, 222, 90},
    {"munmap", TINE_OBJECT_CALL, 11, 215, 91},
    {"mprotect", TINE_OBJECT_CALL, 10, 226, 125},
    {"mremap", TINE_OBJECT_CALL, 25, 216, 163},
    {"madvise", TINE_OBJECT_CALL, 28, 233, 219},
    {"brk", TINE_OBJECT_CALL, 12, 214, 45},
    {"clone", TINE_OBJECT_CALL, 56, 220, 120},
    {"clone3", TINE_OBJECT_CALL, 435, 435, 435},
    {"execve", TINE_OBJECT_CALL, 59, 221, 11},
    {"exit", TINE_OBJECT_CALL, 60, 93, 1},
    {"exit_group", TINE_OBJECT_CALL, 231, 94, 252},
    {"membarrier", TINE_OBJECT_CALL, 324, 283, 375},
    {"sched_setaffinity", TINE_OBJECT_CALL, 203, 122, 241},
    {"futex_waitv", TINE_OBJECT_CALL, 449, 449, 449},
    {"msgrcv", TINE_OBJECT_CALL, 70, 188, 401},
    {"msgsnd", TINE_OBJECT_CALL, 69, 189, 400},
    {"mq_timedreceive", TINE_OBJECT_CALL, 243, 183, 280},
    {"mq_timedsend", TINE_OBJECT_CALL, 242, 182, 279},
    {"restart_syscall", TINE_OBJECT_CALL, 219, 128, 0},
};

const tine_call_facts *tine_call_find(const tine_system_call *call)
{
    for (const tine_call_facts *each = calls; each < calls + TINE_COUNT(calls); each++)
        if (call->number == (call->arch == TINE_ARCH_AARCH64 ? each->aarch64
                             : call->arch == TINE_ARCH_X86   ? each->x86
                                                             : each->x86_64))
            return each;
    return NULL;
}

tine_system_call tine_call_of_capture(const tine_capture *capture, int32_t number)
{
    // By DWARF's numbers: rdi, rsi, rdx; ebx, ecx, edx; x0, x1, x2.
    static const uint8_t registers[][TINE_CALL_ARGUMENTS] = {[TINE_ARCH_X86_64] = {5, 4, 1},
                                                             [TINE_ARCH_X86] = {3, 1, 2},
                                                             [TINE_ARCH_AARCH64] = {0, 1, 2}};
    tine_system_call call = {.arch = capture->isa->arch, .number = number};
    for (size_t i = 0; i < TINE_CALL_ARGUMENTS; i++)
        call.arguments[i] = capture->registers.value[registers[call.arch][i]];
    return call;
}
