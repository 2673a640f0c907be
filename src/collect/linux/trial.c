#include "collect/linux/trial.h"

#include "base/memory.h"
#include "base/os/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static tine_trial await(pid_t pid, uint64_t limit)
{
    uint64_t start = tine_clock_now();
    for (uint64_t spent = 0; spent < limit; spent = tine_clock_now() - start) {
        // Not reaped yet, so that the group's id stays ours until the group is killed.
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid)
            return (tine_trial){info.si_code == CLD_EXITED ? TINE_TRIAL_RETURNED
                                                           : TINE_TRIAL_KILLED,
                                info.si_status};
        tine_clock_sleep(TINE_MIN(spent / 4 + 50 * TINE_MICROSECOND, 10 * TINE_MILLISECOND));
    }
    return (tine_trial){TINE_TRIAL_TIMED_OUT, 0};
}

tine_trial tine_trial_run(int (*function)(const void *argument), const void *argument,
                          uint64_t limit)
{
    void (*handler)(int) = signal(SIGCHLD, SIG_DFL); // While it is ignored there is no status.
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0) {
        setpgid(0, 0);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        _exit(function(argument));
    }
    tine_trial trial = {TINE_TRIAL_NOT_STARTED, errno};
    if (pid > 0) {
        setpgid(pid, pid);
        trial = await(pid, limit);
        kill(-pid, SIGKILL);
        waitpid(pid, NULL, WNOHANG);
    }
    signal(SIGCHLD, handler);
    return trial;
}

int tine_trial_probe(int (*probe)(const void *argument), const void *argument)
{
    if (prctl(PR_GET_SECCOMP) <= 0)
        return probe(argument);
    tine_trial trial = tine_trial_run(probe, argument, TINE_SECOND);
    return trial.end == TINE_TRIAL_KILLED || trial.end == TINE_TRIAL_TIMED_OUT ? EPERM
                                                                               : trial.status;
}
