#include "collect/linux/signals.h"

#include "base/os/clock.h"
#include "collect/linux/proc.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WITNESS_WAIT_MS = 30
};

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

// kill(2) does not tell its receiver whether it was aimed at the process or at its group. A signal
// for us alone has to be passed on to the target, and one for the group must not arrive twice. So
// an idle process stays in the group, and says on request whether it got the signal too.
_Noreturn static void serve_as_witness(int connection)
{
    prctl(PR_SET_NAME, "signal-witness");
    tine_id_list fds = {0};
    tine_proc_own_descriptors(&fds);
    TINE_EACH (fd, &fds)
        if ((int)*fd != connection)
            close((int)*fd);
    for (uint8_t number; read(connection, &number, 1) == 1;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        uint8_t got =
            sigtimedwait(&one, NULL,
                         &(struct timespec){.tv_nsec = WITNESS_WAIT_MS * TINE_MILLISECOND}) > 0;
        if (write(connection, &got, 1) != 1)
            break;
    }
    _exit(0);
}

static void start_witness(tine_signals *signals)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    signals->witness = fork();
    if (signals->witness == 0) {
        close(ends[0]);
        serve_as_witness(ends[1]);
    }
    close(ends[1]);
    signals->to_witness = ends[0];
}

static bool was_witnessed(const tine_signals *signals, uint8_t number)
{
    enum {
        PATIENCE_MS = 1000
    };
    uint8_t got = 0;
    return signals->witness > 0 && send(signals->to_witness, &number, 1, MSG_NOSIGNAL) == 1 &&
           poll(&(struct pollfd){.fd = signals->to_witness, .events = POLLIN}, 1, PATIENCE_MS) ==
               1 &&
           read(signals->to_witness, &got, 1) == 1 && got;
}

tine_error *tine_signals_take(bool has_child, tine_signals *out)
{
    static const int wanted[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    tine_signals signals = {.to_witness = -1};
    sigemptyset(&signals.taken);
    for (size_t i = 0; i < TINE_COUNT(wanted); i++)
        if (!is_ignored(wanted[i]))
            sigaddset(&signals.taken, wanted[i]);
    // These would end or stop us, and are meant for the target.
    for (int number = 1; has_child && number <= SIGRTMAX; number++)
        if ((number == SIGALRM || number == SIGPWR || number >= SIGRTMIN ||
             tine_signal_stops(number)) &&
            !is_ignored(number))
            sigaddset(&signals.taken, number);
    signals.fd = signalfd(-1, &signals.taken, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals.fd < 0)
        return tine_error_os(errno, "cannot watch for signals");

    // The ptrace sampler waits for SIGCHLD, which is lost unless every thread blocks it.
    sigset_t blocked = signals.taken;
    sigaddset(&blocked, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &blocked, &signals.original_mask);
    // While it is ignored, children vanish with their statuses.
    signals.ignored_children = is_ignored(SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    if (has_child)
        start_witness(&signals);
    *out = signals;
    return NULL;
}

void tine_signals_lend(const tine_signals *signals, bool is_lent)
{
    // What came while the collection was ending was meant for it, not for what follows.
    for (struct signalfd_siginfo late; is_lent && read(signals->fd, &late, sizeof late) > 0;)
        continue;
    pthread_sigmask(is_lent ? SIG_SETMASK : SIG_BLOCK,
                    is_lent ? &signals->original_mask : &signals->taken, NULL);
}

void tine_signals_release(tine_signals *signals)
{
    tine_signals_lend(signals, true);
    close(signals->fd);
    if (signals->to_witness >= 0)
        close(signals->to_witness);
    if (signals->witness > 0) {
        kill(signals->witness, SIGKILL);
        waitpid(signals->witness, NULL, 0);
    }
}

void tine_signals_restore(const tine_signals *signals)
{
    if (signals->ignored_children)
        signal(SIGCHLD, SIG_IGN);
    // A handler of ours would swallow a Ctrl-C that is already waiting.
    if (sigismember(&signals->taken, SIGINT))
        signal(SIGINT, SIG_DFL);
    sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}

bool tine_signals_next(tine_signals *signals, tine_signal *out)
{
    struct signalfd_siginfo info;
    if (read(signals->fd, &info, sizeof info) != sizeof info)
        return false;
    *out = (tine_signal){(int)info.ssi_signo, (pid_t)info.ssi_pid,
                         was_witnessed(signals, (uint8_t)info.ssi_signo)};
    return true;
}
