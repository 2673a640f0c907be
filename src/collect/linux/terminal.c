#include "collect/linux/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

tine_terminal tine_terminal_open(void)
{
    struct stat output;
    bool is_piped = fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
    return (tine_terminal){.fd = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                           .may_lend = getpgrp() == getpid() && !is_piped};
}

static void take_back(tine_terminal *terminal)
{
    sigset_t background_write, before;
    sigemptyset(&background_write);
    sigaddset(&background_write, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &background_write, &before);
    if (terminal->is_lent)
        tcsetpgrp(terminal->fd, getpgrp());
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    terminal->is_lent = false;
}

static int stopping_signal(pid_t child)
{
    siginfo_t info = {0};
    waitid(P_PID, (id_t)child, &info, WSTOPPED | WNOHANG | WNOWAIT);
    return info.si_pid && info.si_code == CLD_STOPPED ? info.si_status : 0;
}

// Returns once we have been continued. `whom` includes us.
static void stop_with(pid_t whom, int number)
{
    sigset_t one, before;
    sigemptyset(&one);
    sigaddset(&one, number);
    kill(whom, number);
    pthread_sigmask(SIG_UNBLOCK, &one, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool is_in_foreground(const tine_terminal *terminal)
{
    return tcgetpgrp(terminal->fd) == getpgrp();
}

static void lend(tine_terminal *terminal, pid_t child)
{
    if (!terminal->may_lend || getpgid(child) != child || !is_in_foreground(terminal) ||
        tcsetpgrp(terminal->fd, child) != 0)
        return;
    terminal->is_lent = true;
    // Any of them that reached for the terminal meanwhile has been stopped.
    kill(-child, SIGCONT);
}

bool tine_terminal_follow(tine_terminal *terminal, pid_t child)
{
    if (terminal->fd < 0 && !terminal->asked_stop)
        return false;
    lend(terminal, child);
    int stop = stopping_signal(child);
    // Whoever stops the target from outside will continue it, and knows nothing of us.
    bool is_job_control = terminal->asked_stop ||
                          (stop != SIGSTOP && (terminal->is_lent || is_in_foreground(terminal)));
    // A single look could fall between our SIGCONT and the target's.
    bool stays_stopped = stop && terminal->was_stopped;
    terminal->was_stopped = stop && !stays_stopped;
    if (!stays_stopped || !is_job_control)
        return true;
    take_back(terminal);
    // What stopped the target alone would have stopped the rest of a pipeline too.
    stop_with(terminal->asked_stop ? getpid() : 0,
              terminal->asked_stop ? terminal->asked_stop : stop);
    terminal->asked_stop = 0;
    lend(terminal, child);
    if (!terminal->is_lent && stopping_signal(child))
        kill(getpgid(child) == child ? -child : child, SIGCONT);
    return true;
}

void tine_terminal_close(tine_terminal *terminal)
{
    if (terminal->fd < 0)
        return;
    take_back(terminal);
    close(terminal->fd);
    terminal->fd = -1;
}
