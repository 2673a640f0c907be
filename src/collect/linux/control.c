// The socket is abstract, and named after the result's inode. It leaves nothing behind when the
// collector is killed and works on any file system, and each end checks who the other is.
#include "collect/linux/control.h"

#include "base/os/file.h"
#include "trace/result_dir.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    REQUEST_WAIT_MS = 200,
    REPLY_WAIT_MS = 10000
};

static socklen_t address_of(const char *dir, struct sockaddr_un *out)
{
    tine_file_info info = tine_file_examine(dir);
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    int size = snprintf(out->sun_path + 1, sizeof out->sun_path - 1, "tine/1/%" PRIx64 "/%" PRIx64,
                        info.device, info.inode);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)size);
}

static bool peer_is(int connection, uid_t owner)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == owner || peer.uid == 0);
}

static ssize_t receive(int connection, void *to, size_t size, int wait_ms)
{
    if (poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, wait_ms) <= 0)
        return -1;
    return recv(connection, to, size, MSG_DONTWAIT);
}

tine_error *tine_control_listen(const char *dir, int *out)
{
    struct sockaddr_un address;
    socklen_t size = address_of(dir, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0) {
        *out = fd;
        return NULL;
    }
    tine_error *err = tine_error_os(errno, "cannot listen for -command");
    if (fd >= 0)
        close(fd);
    return err;
}

bool tine_control_accept(int listener, tine_control_request *out)
{
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0)
        return false;
    uint8_t message[1 + TINE_MARK_LABEL_LIMIT];
    ssize_t size = peer_is(connection, geteuid())
                       ? receive(connection, message, sizeof message, REQUEST_WAIT_MS)
                       : -1;
    if (size < 1 || message[0] >= TINE_CONTROL_VERBS) {
        close(connection);
        return false;
    }
    *out = (tine_control_request){.verb = message[0], .connection = connection};
    memcpy(out->label, message + 1, (size_t)size - 1);
    return true;
}

void tine_control_reply(const tine_control_request *request, const tine_control_status *status)
{
    send(request->connection, status, sizeof *status, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static tine_error *exchange(int fd, const char *dir, uid_t owner, tine_bytes message,
                            tine_control_status *out)
{
    struct sockaddr_un address;
    socklen_t size = address_of(dir, &address);
    if (connect(fd, (struct sockaddr *)&address, size) != 0 || !peer_is(fd, owner) ||
        send(fd, message.data, message.size, MSG_NOSIGNAL) < 0 ||
        receive(fd, out, sizeof *out, REPLY_WAIT_MS) != sizeof *out)
        return tine_control_explain_silence(dir);
    receive(fd, &(char){0}, 1, -1);
    return NULL;
}

tine_error *tine_control_send(const char *dir, enum tine_control_verb verb, const char *label,
                              tine_control_status *out)
{
    TINE_AUTO_FREE char *trace = tine_path_join(dir, TINE_TRACE_FILE);
    struct stat status;
    if (stat(trace, &status) != 0 && stat(dir, &status) != 0) // A rotation's folder has no trace.
        return tine_error_os(errno, "cannot examine %s", trace);
    if (geteuid() != status.st_uid && geteuid() != 0)
        return tine_error_remedy(
            tine_error_new(TINE_DENIED, "%s belongs to user %u, and only its owner may control it",
                           dir, status.st_uid),
            "give the command as that user");

    TINE_AUTO_BUFFER message = {0};
    tine_error *err = tine_control_encode(verb, label, &message);
    if (err)
        return err;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return tine_error_os(errno, "cannot reach the collector");
    err = exchange(fd, dir, status.st_uid, tine_buffer_bytes(&message), out);
    close(fd);
    return err;
}
