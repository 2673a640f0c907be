#include "base/os/file.h"
#include "collect/linux/control.h"
#include "collect/linux/signals.h"
#include "remote/message.h"
#include "remote/system.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#ifdef __aarch64__
const char *const tine_own_linux_processor = "aarch64";
#else
const char *const tine_own_linux_processor = "x86_64";
#endif

char *tine_own_path(void)
{
    return tine_path_absolute("/proc/self/exe");
}

struct tine_user {
    tine_signals signals;
    bool has_left;
    int listener;
    tine_control_request request; // Its connection is -1 unless it awaits a reply.
    TINE_VEC(int) held;
};

tine_error *tine_user_open(const char *dir, tine_user **out)
{
    TINE_AUTO_FREE tine_user *user = TINE_NEW(tine_user);
    user->request.connection = -1;
    tine_error *err = tine_control_listen(dir, &user->listener);
    if (err)
        return err;
    if ((err = tine_signals_take(false, &user->signals))) {
        close(user->listener);
        return err;
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    *out = TINE_TAKE(user);
    return NULL;
}

int tine_user_signal(tine_user *user)
{
    tine_signal got;
    return tine_signals_next(&user->signals, &got) ? got.number : 0;
}

bool tine_user_input(tine_user *user, tine_buffer *to)
{
    (void)user;
    // Reading a terminal from the background would stop us.
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    if ((foreground > 0 && foreground != getpgrp()) ||
        poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) <= 0)
        return true;
    TINE_RESERVE(to, TINE_PIECE_SIZE);
    ssize_t got = read(STDIN_FILENO, to->items + to->count, TINE_PIECE_SIZE);
    to->count += got > 0 ? (size_t)got : 0;
    return got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
}

bool tine_user_command(tine_user *user, enum tine_control_verb *verb, const char **label)
{
    if (user->request.connection >= 0 || !tine_control_accept(user->listener, &user->request))
        return false;
    *verb = user->request.verb;
    *label = user->request.label;
    return true;
}

void tine_user_reply(tine_user *user, const tine_control_status *status, bool holds)
{
    if (user->request.connection < 0)
        return;
    if (status)
        tine_control_reply(&user->request, status);
    if (holds)
        TINE_PUSH(&user->held, user->request.connection);
    else
        close(user->request.connection);
    user->request.connection = -1;
}

void tine_user_leave(tine_user *user)
{
    if (user->has_left)
        return;
    user->has_left = true;
    tine_user_reply(user, NULL, false);
    close(user->listener);
    tine_signals_release(&user->signals);
}

void tine_user_free(tine_user *user)
{
    if (!user)
        return;
    tine_user_leave(user);
    TINE_EACH (connection, &user->held)
        close(*connection);
    TINE_RELEASE(&user->held);
    free(user);
}
