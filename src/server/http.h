// Between libmicrohttpd and the server. Each system's listener supplies the library and a socket.
#ifndef TINE_SERVER_HTTP_H
#define TINE_SERVER_HTTP_H

#include "server/server.h"

#include <microhttpd.h>

// clang-format off
#define TINE_HTTP_FUNCTIONS(ROW) \
    ROW(start_daemon) ROW(stop_daemon) ROW(lookup_connection_value) ROW(get_connection_values) \
    ROW(create_response_from_buffer) ROW(add_response_header) ROW(queue_response) \
    ROW(destroy_response)
// clang-format on

typedef struct {
#define TINE_HTTP_DECLARE(name) __typeof__(MHD_##name) *name;
    TINE_HTTP_FUNCTIONS(TINE_HTTP_DECLARE)
    tine_server *server;
    struct MHD_Daemon *daemon;
} tine_http;

// Serves from threads of its own, which borrow `http`. Takes over the socket.
bool tine_http_start(tine_http *http, MHD_socket listening);
// Waits for the requests in progress. Accepts one that has not started.
void tine_http_stop(tine_http *http);

#endif
