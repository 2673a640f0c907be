// A named pipe, called after the result's folder. It leaves nothing behind when the collector is
// killed. By default only its owner and administrators may write to one.
#include "collect/windows/control.h"

#include "base/os/file.h"

#include <inttypes.h>

enum {
    REQUEST_WAIT_MS = 1000,
    REPLY_WAIT_MS = 10000,
    LONGEST_REQUEST = 1 + TINE_MARK_LABEL_LIMIT
};

struct tine_control {
    wchar_t *name;
    HANDLE pipe; // The instance that the next sender gets.
    OVERLAPPED connecting;
};

static wchar_t *pipe_name(const char *dir)
{
    tine_file_info info = tine_file_examine(dir);
    TINE_AUTO_FREE char *name =
        tine_format("\\\\.\\pipe\\tine-1-%" PRIx64 "-%" PRIx64, info.device, info.inode);
    return tine_wide(name);
}

// Reads or writes one message. Gives its size; 0 after a failure, or `wait_ms`.
static DWORD transfer(HANDLE pipe, bool writes, void *message, DWORD size, DWORD wait_ms)
{
    TINE_AUTO_HANDLE done = CreateEventW(NULL, TRUE, FALSE, NULL);
    OVERLAPPED operation = {.hEvent = done};
    if (!done || (!(writes ? WriteFile(pipe, message, size, NULL, &operation)
                           : ReadFile(pipe, message, size, NULL, &operation)) &&
                  GetLastError() != ERROR_IO_PENDING))
        return 0;
    if (WaitForSingleObject(done, wait_ms) != WAIT_OBJECT_0)
        CancelIoEx(pipe, &operation);
    return GetOverlappedResult(pipe, &operation, &size, TRUE) ? size : 0;
}

static bool offer_instance(tine_control *control, DWORD flags)
{
    control->connecting = (OVERLAPPED){.hEvent = control->connecting.hEvent};
    ResetEvent(control->connecting.hEvent);
    HANDLE pipe = CreateNamedPipeW(
        control->name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
        PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS,
        PIPE_UNLIMITED_INSTANCES, sizeof(tine_control_status), LONGEST_REQUEST, 0, NULL);
    if (pipe == INVALID_HANDLE_VALUE)
        return false;
    control->pipe = pipe;
    if (ConnectNamedPipe(pipe, &control->connecting) || GetLastError() != ERROR_IO_PENDING)
        SetEvent(control->connecting.hEvent); // A sender was quicker.
    return true;
}

tine_error *tine_control_listen(const char *dir, tine_control **out)
{
    tine_control *control = TINE_NEW(tine_control);
    control->name = pipe_name(dir);
    control->connecting.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL);
    if (control->connecting.hEvent && offer_instance(control, FILE_FLAG_FIRST_PIPE_INSTANCE)) {
        *out = control;
        return NULL;
    }
    tine_error *err = tine_error_windows(GetLastError(), "cannot listen for -command");
    tine_control_free(control);
    return err;
}

void tine_control_free(tine_control *control)
{
    if (!control)
        return;
    if (control->pipe && CancelIoEx(control->pipe, &control->connecting))
        GetOverlappedResult(control->pipe, &control->connecting, &(DWORD){0}, TRUE);
    tine_handle_close(&control->pipe);
    tine_handle_close(&control->connecting.hEvent);
    free(control->name);
    free(control);
}

HANDLE tine_control_event(const tine_control *control)
{
    return control->connecting.hEvent;
}

bool tine_control_accept(tine_control *control, tine_control_request *out)
{
    if (WaitForSingleObject(control->connecting.hEvent, 0) != WAIT_OBJECT_0)
        return false;
    TINE_AUTO_HANDLE connection = TINE_TAKE(control->pipe);
    offer_instance(control, 0);
    uint8_t message[LONGEST_REQUEST];
    DWORD size = transfer(connection, false, message, sizeof message, REQUEST_WAIT_MS);
    if (!size || message[0] >= TINE_CONTROL_VERBS)
        return false;
    *out = (tine_control_request){.verb = message[0], .connection = TINE_TAKE(connection)};
    memcpy(out->label, message + 1, size - 1);
    return true;
}

void tine_control_reply(const tine_control_request *request, const tine_control_status *status)
{
    tine_control_status copy = *status;
    transfer(request->connection, true, &copy, sizeof copy, REQUEST_WAIT_MS);
}

// Whoever holds the name may learn who we are, and may not act as us.
static HANDLE reach(const char *dir)
{
    TINE_AUTO_FREE wchar_t *name = pipe_name(dir);
    HANDLE pipe;
    do
        pipe = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
                           FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION,
                           NULL);
    while (pipe == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PIPE_BUSY &&
           WaitNamedPipeW(name, REPLY_WAIT_MS));
    return pipe;
}

tine_error *tine_control_send(const char *dir, enum tine_control_verb verb, const char *label,
                              tine_control_status *out)
{
    TINE_AUTO_BUFFER message = {0};
    tine_error *err = tine_control_encode(verb, label, &message);
    if (err)
        return err;
    TINE_AUTO_HANDLE pipe = reach(dir);
    if (pipe == INVALID_HANDLE_VALUE && GetLastError() == ERROR_ACCESS_DENIED)
        return tine_error_remedy(
            tine_error_new(TINE_DENIED, "the collector of %s is elevated, or another user's", dir),
            "give the command as that user, or as administrator");
    if (pipe == INVALID_HANDLE_VALUE ||
        !transfer(pipe, true, message.items, (DWORD)message.count, REPLY_WAIT_MS) ||
        transfer(pipe, false, out, sizeof *out, REPLY_WAIT_MS) != sizeof *out)
        return tine_control_explain_silence(dir);
    transfer(pipe, false, &(char){0}, 1, INFINITE);
    return NULL;
}
