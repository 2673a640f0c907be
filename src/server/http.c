#include "server/http.h"

enum {
    CONNECTION_LIMIT = 128,
    IDLE_SECONDS = 300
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

static enum MHD_Result send_response(const tine_http *l, struct MHD_Connection *connection,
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
static enum MHD_Result take_head(const tine_http *l, struct MHD_Connection *connection,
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
    const tine_http *l = context;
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

bool tine_http_start(tine_http *http, MHD_socket listening)
{
    http->daemon = http->start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, take, http,
        MHD_OPTION_LISTEN_SOCKET, listening, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)CONNECTION_LIMIT, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)TINE_HEAD_LIMIT, MHD_OPTION_NOTIFY_COMPLETED,
        forget, NULL, MHD_OPTION_END);
    return http->daemon;
}

void tine_http_stop(tine_http *http)
{
    if (http->daemon)
        http->stop_daemon(TINE_TAKE(http->daemon));
}
