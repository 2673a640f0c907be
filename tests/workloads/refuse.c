// refuse perf|ptrace|both|kill|hang COMMAND...: runs a command under a seccomp filter, as a
// container does. `kill` kills whoever calls perf_event_open, and `hang` stalls every exec after
// ours.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fcntl.h>

#define ANSWER(call, action) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const char *mode = argv[1];
    bool hangs = strcmp(mode, "hang") == 0;
    unsigned denied = SECCOMP_RET_ERRNO | EPERM;
    unsigned perf = strcmp(mode, "kill") == 0              ? SECCOMP_RET_KILL_PROCESS
                    : strcmp(mode, "ptrace") == 0 || hangs ? SECCOMP_RET_ALLOW
                                                           : denied;
    unsigned trace =
        strcmp(mode, "ptrace") == 0 || strcmp(mode, "both") == 0 ? denied : SECCOMP_RET_ALLOW;
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ANSWER(SYS_perf_event_open, perf),
        ANSWER(SYS_ptrace, trace),
        ANSWER(SYS_process_vm_readv, trace),
        ANSWER(SYS_execve, hangs ? SECCOMP_RET_USER_NOTIF : SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                            hangs ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0, &program);
    if (listener < 0)
        return 2;
    if (hangs) // The command keeps it open, and never answers.
        fcntl((int)listener, F_SETFD, 0);
    syscall(SYS_execveat, AT_FDCWD, argv[2], argv + 2, environ, 0);
    return 127;
}
