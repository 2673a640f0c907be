// HTTP, by libmicrohttpd. It is loaded only now: with GnuTLS it would slow the start of every
// command.
#include "server/system.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <microhttpd.h>
#include <signal.h>
#include <unistd.h>

#define LIBRARY "libmicrohttpd.so.12"
// clang-format off
#define FUNCTIONS(ROW) \
    ROW(start_daemon) ROW(stop_daemon) ROW(lookup_connection_value) ROW(get_connection_values) \
    ROW(create_response_from_buffer) ROW(add_response_header) ROW(queue_response) \
    ROW(destroy_response)
// clang-format on

enum {
    CONNECTION_LIMIT = 128,
    IDLE_SECONDS = 300,
    KEPT_BLOCK = 16 << 20
};

struct tine_listener {
#define DECLARE(name) __typeof__(MHD_##name) *name;
    FUNCTIONS(DECLARE)
    tine_server *server;
    struct MHD_Daemon *daemon;
    uint16_t port;
    sigset_t endings;
};

typedef struct {
    tine_request request;
    tine_buffer body;
} pending;

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    tine_request *request = context;
    if (*name)
        TINE_PUSH(&request->query, (tine_setting){name, value ? value : ""});
    return MHD_YES;
}

static enum MHD_Result send_response(const tine_listener *l, struct MHD_Connection *connection,
                                     tine_response *response)
{
    TINE_AUTO_FREE char *policy =
        tine_format("%s; frame-ancestors 'none'",
                    response->policy ? response->policy : "default-src 'none'; sandbox");
    TINE_AUTO_FREE char *disposition =
        response->filename ? tine_format("attachment; filename=\"%s\"", response->filename) : NULL;
    const char *const headers[][2] = {
        {"Content-Type", response->content_type},
        {"Content-Disposition", disposition},
        {"Content-Security-Policy", policy},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"}, // The address holds the token.
        {"Cache-Control", "no-store"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cross-Origin-Opener-Policy", "same-origin"},
        {"WWW-Authenticate", response->status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL},
    };
    struct MHD_Response *reply = l->create_response_from_buffer(
        response->body.count, TINE_TAKE(response->body.items), MHD_RESPMEM_MUST_FREE);
    if (!reply)
        tine_memory_exhausted();
    for (size_t i = 0; i < TINE_COUNT(headers); i++)
        if (headers[i][1])
            l->add_response_header(reply, headers[i][0], headers[i][1]);
    enum MHD_Result result = l->queue_response(connection, response->status, reply);
    l->destroy_response(reply);
    tine_response_release(response);
    return result;
}

// Refuses what it can before any of a body is read.
static enum MHD_Result take_head(const tine_listener *l, struct MHD_Connection *connection,
                                 tine_request *request)
{
#define HEADER(name) l->lookup_connection_value(connection, MHD_HEADER_KIND, name)
    request->host = HEADER("Host");
    request->origin = HEADER("Origin");
    request->authorization = HEADER("Authorization");
    request->content_type = HEADER("Content-Type");
    l->get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, request);
    tine_response refusal = {0};
    if (!tine_server_admits(l->server, request, &refusal))
        return send_response(l, connection, &refusal);
    const char *length = HEADER("Content-Length");
    if (!length || strtoull(length, NULL, 10) <= TINE_BODY_LIMIT)
        return MHD_YES;
    tine_response_fail(
        &refusal, 413,
        tine_error_new(TINE_LIMIT, "the body is over the limit of %d bytes", TINE_BODY_LIMIT));
    return send_response(l, connection, &refusal);
}

// Called for the head, for each piece of the body, and then once more.
static enum MHD_Result take(void *context, struct MHD_Connection *connection, const char *path,
                            const char *method, const char *version, const char *piece,
                            size_t *size, void **state)
{
    (void)version;
    const tine_listener *l = context;
    pending *p = *state;
    if (!p) {
        *state = p = TINE_NEW(pending);
        p->request = (tine_request){.method = method, .path = path};
        return take_head(l, connection, &p->request);
    }
    if (*size > TINE_BODY_LIMIT - p->body.count) // In chunks, with no length given.
        return MHD_NO;
    if (*size) {
        tine_buffer_append(&p->body, piece, *size);
        *size = 0;
        return MHD_YES;
    }
    p->request.body = tine_buffer_bytes(&p->body);
    tine_response response = {0};
    tine_server_answer(l->server, &p->request, &response);
    return send_response(l, connection, &response);
}

static void forget(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode code)
{
    (void)context, (void)connection, (void)code;
    pending *p = TINE_TAKE(*state);
    if (!p)
        return;
    TINE_RELEASE(&p->request.query);
    TINE_RELEASE(&p->body);
    free(p);
}

static tine_error *load(tine_listener *l)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
#define LACKS(name) || !(l->name = (__typeof__(l->name))dlsym(library, "MHD_" #name))
    if (!library FUNCTIONS(LACKS))
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "cannot load " LIBRARY ", which serves the page"),
            "install it; on Debian and Ubuntu: sudo apt install libmicrohttpd12; or write the "
            "result as one page: tine export html -o profile.html");
    return NULL;
}

static tine_error *bind_loopback(tine_listener *l, int *out)
{
    struct sockaddr_in address = {AF_INET, htons(l->port), {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &size) == 0) {
        l->port = ntohs(address.sin_port);
        *out = fd;
        return NULL;
    }
    tine_error *err = tine_error_os(errno, "cannot listen on 127.0.0.1:%u", l->port);
    if (fd >= 0)
        close(fd);
    return l->port ? tine_error_remedy(err, "give another -port, or none for any that is free")
                   : err;
}

tine_error *tine_listener_open(tine_server *server, uint16_t port, tine_listener **out)
{
    TINE_AUTO(tine_listener) l = TINE_NEW(tine_listener);
    l->server = server;
    l->port = port;
    int fd = -1;
    tine_error *err = load(l);
    if (err || (err = bind_loopback(l, &fd)))
        return err;

    // A question takes tens of megabytes, and pages from the system would cost half of its time.
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, KEPT_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 16 * KEPT_BLOCK);

    // One that is ignored, as under nohup, stays so.
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&l->endings);
    for (size_t i = 0; i < TINE_COUNT(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&l->endings, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &l->endings, NULL);
    l->daemon = l->start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, take, l,
        MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTION_LIMIT,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)TINE_HEAD_LIMIT, MHD_OPTION_NOTIFY_COMPLETED, forget, NULL, MHD_OPTION_END);
    if (!l->daemon)
        return tine_error_os(errno, "cannot start serving");
    *out = TINE_TAKE(l);
    return NULL;
}

void tine_listener_free(tine_listener *listener)
{
    if (listener && listener->daemon)
        listener->stop_daemon(listener->daemon);
    free(listener);
}

uint16_t tine_listener_port(const tine_listener *listener)
{
    return listener->port;
}

void tine_listener_wait(tine_listener *listener)
{
    sigwait(&listener->endings, &(int){0});
    pthread_sigmask(SIG_UNBLOCK, &listener->endings, NULL);
}
