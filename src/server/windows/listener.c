#include "server/http.h"
#include "server/system.h"

#include "collect/windows/interrupts.h"

struct tine_listener {
    tine_http http;
    uint16_t port;
};

static tine_error *bind_loopback(tine_listener *l, SOCKET *out)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(l->port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int size = sizeof address;
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    SOCKET s = WSASocketW(AF_INET, SOCK_STREAM, 0, NULL, 0,
                          WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    // Without the option, another program could bind the port too, and be sent the token.
    if (s != INVALID_SOCKET &&
        setsockopt(s, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (char *)&(BOOL){TRUE}, sizeof(BOOL)) == 0 &&
        bind(s, (struct sockaddr *)&address, size) == 0 && listen(s, SOMAXCONN) == 0 &&
        getsockname(s, (struct sockaddr *)&address, &size) == 0) {
        l->port = ntohs(address.sin_port);
        *out = s;
        return NULL;
    }
    tine_error *err =
        tine_error_windows((DWORD)WSAGetLastError(), "cannot listen on 127.0.0.1:%u", l->port);
    if (s != INVALID_SOCKET)
        closesocket(s);
    return l->port ? tine_error_remedy(err, "give another -port, or none for any that is free")
                   : err;
}

tine_error *tine_listener_open(tine_server *server, uint16_t port, tine_listener **out)
{
#define LINKED(name) .name = MHD_##name,
    TINE_AUTO(tine_listener) l = TINE_NEW(tine_listener);
    *l = (tine_listener){{TINE_HTTP_FUNCTIONS(LINKED).server = server}, port};
    SOCKET listening = INVALID_SOCKET;
    tine_error *err = bind_loopback(l, &listening);
    if (err)
        return err;
    tine_interrupts_take();
    if (!tine_http_start(&l->http, listening))
        return tine_error_windows(GetLastError(), "cannot start serving");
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
    (void)listener;
    WaitForSingleObject(tine_interrupts_event(), INFINITE);
    tine_interrupts_give_back();
}
