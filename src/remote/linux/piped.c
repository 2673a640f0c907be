#include "base/os/clock.h"
#include "remote/message.h"
#include "remote/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct tine_piped {
    pid_t pid; // 0 once it has ended.
    int status;
    int input, output, errors;
};

// ssh leaves alone the signals that it finds ignored. It stays in our process group, since only
// there can it ask for a password.
_Noreturn static void become(const char *const *words, const int ends[3], int report)
{
    static const int ours[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < TINE_COUNT(ours); i++)
        signal(ours[i], SIG_IGN);
    signal(SIGALRM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int fd = 0; fd < 3; fd++)
        dup2(ends[fd], fd);
    execvp(words[0], (char *const *)words);
    send(report, &errno, sizeof errno, MSG_NOSIGNAL);
    _exit(127);
}

tine_error *tine_piped_start(const char *const *words, tine_piped **out)
{
    enum {
        REPORT = 3,
        PAIRS
    };
    int ours[PAIRS], theirs[PAIRS], made = 0, errnum = 0;
    for (int pair[2]; made < PAIRS && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0;
         made++) {
        ours[made] = pair[0];
        theirs[made] = pair[1];
    }
    pid_t pid = made == PAIRS ? fork() : -1;
    if (pid == 0)
        become(words, theirs, theirs[REPORT]);
    errnum = pid < 0 ? errno : 0;
    for (int i = 0; i < made; i++)
        close(theirs[i]);
    while (pid > 0 && recv(ours[REPORT], &errnum, sizeof errnum, 0) < 0 && errno == EINTR)
        continue;
    if (pid > 0 && !errnum) {
        close(ours[REPORT]);
        *out = TINE_NEW(tine_piped);
        **out = (tine_piped){pid, -1, ours[0], ours[1], ours[2]};
        return NULL;
    }
    if (pid > 0)
        waitpid(pid, NULL, 0);
    for (int i = 0; i < made; i++)
        close(ours[i]);
    return tine_error_os(errnum, "cannot run %s", words[0]);
}

static void reap(tine_piped *piped, int options)
{
    int status = 0;
    if (!piped->pid || waitpid(piped->pid, &status, options) == 0)
        return;
    piped->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    piped->pid = 0;
}

static bool take(int *fd, tine_buffer *to)
{
    TINE_RESERVE(to, TINE_PIECE_SIZE);
    ssize_t got = *fd < 0 ? 0 : recv(*fd, to->items + to->count, TINE_PIECE_SIZE, MSG_DONTWAIT);
    if (got > 0) {
        to->count += (size_t)got;
    } else if (*fd >= 0 && (!got || (errno != EAGAIN && errno != EINTR))) {
        close(*fd);
        *fd = -1;
    }
    return got > 0;
}

// The end of the pipes proves nothing either way: a ControlMaster holds them after ssh has gone,
// and ssh closes its output before it says what went wrong.
bool tine_piped_read(tine_piped *piped, uint64_t wait, tine_buffer *output, tine_buffer *errors)
{
    reap(piped, WNOHANG);
    struct pollfd watched[] = {{piped->output, POLLIN, 0}, {piped->errors, POLLIN, 0}};
    bool is_ending = !piped->pid || piped->output < 0;
    poll(watched, TINE_COUNT(watched), is_ending ? 1 : (int)(wait / TINE_MILLISECOND));
    bool has_output = take(&piped->output, output), has_errors = take(&piped->errors, errors);
    return piped->pid || has_output || has_errors;
}

bool tine_piped_write(tine_piped *piped, tine_bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t wrote = send(piped->input, bytes.data + done, bytes.size - done, MSG_NOSIGNAL);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return true;
}

void tine_piped_close_input(tine_piped *piped)
{
    shutdown(piped->input, SHUT_WR);
}

int tine_piped_end(tine_piped *piped)
{
    // At this signal, a prompt for a password gives the terminal its echo back.
    static const int signals[] = {SIGALRM, SIGKILL};
    for (size_t i = 0; i < TINE_COUNT(signals) && piped->pid; i++) {
        kill(piped->pid, signals[i]);
        for (uint64_t end = tine_clock_now() + TINE_SECOND; piped->pid && tine_clock_now() < end;
             reap(piped, WNOHANG))
            tine_clock_sleep(TINE_MILLISECOND);
    }
    shutdown(piped->input, SHUT_RDWR); // Frees a writer, whoever else holds the other end.
    return piped->status;
}

void tine_piped_free(tine_piped *piped)
{
    const int fds[] = {piped->input, piped->output, piped->errors};
    for (size_t i = 0; i < TINE_COUNT(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    free(piped);
}
