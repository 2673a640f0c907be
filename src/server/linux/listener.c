// HTTP, by libmicrohttpd. It is loaded only now: with GnuTLS it would slow the start of every
// command.
#include "server/http.h"
#include "server/system.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#define LIBRARY "libmicrohttpd.so.12"

enum {
    KEPT_BLOCK = 16 << 20
};

struct tine_listener {
    tine_http http;
    uint16_t port;
    sigset_t endings;
};

static tine_error *load(tine_listener *l)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
#define LACKS(name) || !(l->http.name = (__typeof__(l->http.name))dlsym(library, "MHD_" #name))
    if (!library TINE_HTTP_FUNCTIONS(LACKS))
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
    l->http.server = server;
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
    if (!tine_http_start(&l->http, fd))
        return tine_error_os(errno, "cannot start serving");
    *out = TINE_TAKE(l);
    return NULL;
}

void tine_listener_free(tine_listener *listener)
{
    if (listener)
        tine_http_stop(&listener->http);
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
