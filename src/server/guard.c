// Who may ask. The server starts programs, so another user of the machine and another page in the
// browser must both be kept out.
#include "server/state.h"

#include <strings.h>

// A page that has pointed its own name at 127.0.0.1 still sends that name. The port is free, since
// a tunnel may have another.
static bool is_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < TINE_COUNT(names); i++) {
        size_t size = strlen(names[i]);
        uint64_t port;
        if (strncasecmp(host, names[i], size) == 0 &&
            (!host[size] || (host[size] == ':' && tine_text_to_integer(host + size + 1, &port))))
            return true;
    }
    return false;
}

static bool is_own_origin(const tine_request *request)
{
    static const char scheme[] = "http://";
    return !request->origin || (tine_text_starts_with(request->origin, scheme) &&
                                strcasecmp(request->origin + strlen(scheme), request->host) == 0);
}

// Takes the same time however much of a guess is right.
static bool is_token(const tine_server *server, const char *guess)
{
    const char *token = server->token.text;
    size_t size = strlen(token);
    if (strlen(guess) != size)
        return false;
    volatile unsigned difference = 0;
    for (size_t i = 0; i < size; i++)
        difference |= (unsigned char)(token[i] ^ guess[i]);
    return !difference;
}

// Never a cookie, which a browser would send to every other port of this machine too.
static bool has_token(const tine_server *server, const tine_request *request)
{
    static const char scheme[] = "Bearer ";
    if (request->authorization && strncasecmp(request->authorization, scheme, strlen(scheme)) == 0)
        return is_token(server, request->authorization + strlen(scheme));
    TINE_EACH (parameter, &request->query)
        if (strcmp(parameter->name, "token") == 0)
            return is_token(server, parameter->value);
    return false;
}

bool tine_server_admits(const tine_server *server, const tine_request *request,
                        tine_response *refusal)
{
    const char *cause = NULL;
    unsigned status = 403;
    if (!is_loopback(request->host)) {
        cause = "the request is not addressed to 127.0.0.1 or localhost";
    } else if (!is_own_origin(request)) {
        cause = "the request comes from another site's page";
    } else if (!has_token(server, request)) {
        cause = "the token is missing, or is that of another run of tine gui";
        status = 401;
    }
    if (cause)
        tine_response_fail(refusal, status,
                           tine_error_remedy(tine_error_new(TINE_DENIED, "%s", cause),
                                             "open the whole address that tine gui printed; from "
                                             "another machine, through ssh -L"));
    return !cause;
}
