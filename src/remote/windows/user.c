#include "base/os/path.h"
#include "base/os/windows/process.h"
#include "collect/windows/control.h"
#include "remote/message.h"
#include "remote/system.h"

#include <stdatomic.h>

const char *const tine_own_linux_processor = NULL;

char *tine_own_path(void)
{
    return tine_path_use_slashes(tine_own_program());
}

struct tine_user {
    tine_control *control;        // NULL once it has left.
    tine_control_request request; // Its connection is NULL unless it awaits a reply.
    TINE_VEC(HANDLE) held;
};

static atomic_int interrupts;

static BOOL WINAPI count_interrupt(DWORD event)
{
    bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    interrupts += is_key;
    return is_key;
}

tine_error *tine_user_open(const char *dir, tine_user **out)
{
    TINE_AUTO_FREE tine_user *user = TINE_NEW(tine_user);
    tine_error *err = tine_control_listen(dir, &user->control);
    if (err)
        return err;
    SetConsoleCtrlHandler(count_interrupt, TRUE);
    *out = TINE_TAKE(user);
    return NULL;
}

int tine_user_signal(tine_user *user)
{
    (void)user;
    if (!interrupts)
        return 0;
    interrupts--;
    return TINE_SIGNAL_INTERRUPT;
}

// A console cannot be asked whether a whole line is there, so it counts as empty.
bool tine_user_input(tine_user *user, tine_buffer *to)
{
    (void)user;
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    DWORD type = GetFileType(input), size = TINE_PIECE_SIZE;
    if (type != FILE_TYPE_DISK &&
        (type != FILE_TYPE_PIPE || !PeekNamedPipe(input, NULL, 0, NULL, &size, NULL)))
        return false;
    if (!size)
        return true;
    TINE_RESERVE(to, TINE_PIECE_SIZE);
    if (!ReadFile(input, to->items + to->count, TINE_PIECE_SIZE, &size, NULL))
        return false;
    to->count += size;
    return size > 0;
}

bool tine_user_command(tine_user *user, enum tine_control_verb *verb, const char **label)
{
    bool is_taken = !user->request.connection && tine_control_accept(user->control, &user->request);
    *verb = user->request.verb;
    *label = user->request.label;
    return is_taken;
}

void tine_user_reply(tine_user *user, const tine_control_status *status, bool holds)
{
    if (status && user->request.connection)
        tine_control_reply(&user->request, status);
    if (holds)
        TINE_PUSH(&user->held, TINE_TAKE(user->request.connection));
    tine_handle_close(&user->request.connection);
}

void tine_user_leave(tine_user *user)
{
    tine_user_reply(user, NULL, false);
    tine_control_free(TINE_TAKE(user->control));
    SetConsoleCtrlHandler(count_interrupt, FALSE);
}

void tine_user_free(tine_user *user)
{
    if (!user)
        return;
    tine_user_leave(user);
    TINE_EACH (connection, &user->held)
        tine_handle_close(connection);
    TINE_RELEASE(&user->held);
    free(user);
}
