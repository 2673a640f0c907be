// The input is a request to a server of tests/results. Its lines are the path, the Host, the Origin
// and the Authorization, then parameters as NAME=VALUE; from a { on, it is the body of a POST.
#include "fuzz/fuzz.h"

#include "cli/collection.h"
#include "cli/option_file.h"
#include "server/server.h"

#include <jansson.h>

static tine_server *open_server(void)
{
    tine_server_options options = {.path = "tests/results",
                                   .target_options = tine_target_options,
                                   .split_words = tine_option_file_parse};
    tine_server *server = NULL;
    if (tine_server_open(&options, &server))
        abort(); // Run it from the top of the tree.
    return server;
}

static const char *next_line(char **text)
{
    return *text ? strsep(text, "\n") : NULL;
}

static void check(tine_response *response)
{
    if (strcmp(response->content_type, "application/json") == 0) {
        json_auto_t *answer = json_loadb((char *)response->body.items, response->body.count,
                                         JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
        if (!answer || (response->status != 200) != (json_object_get(answer, "error") != NULL))
            abort();
    }
    tine_response_release(response);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tine_server *server;
    if (!server)
        server = open_server();
    const uint8_t *body = size ? memchr(data, '{', size) : NULL;
    size_t head_size = body ? (size_t)(body - data) : size;
    TINE_AUTO_FREE char *head = tine_copy_bytes(data, head_size);
    char *text = head;
    tine_request request = {.method = body ? "POST" : "GET",
                            .content_type = "application/json",
                            .body = {body, size - head_size}};
    request.path = next_line(&text);
    request.host = next_line(&text);
    request.origin = next_line(&text);
    request.authorization = next_line(&text);
    while (text) {
        char *value = (char *)next_line(&text);
        const char *name = strsep(&value, "=");
        if (*name)
            TINE_PUSH(&request.query, (tine_setting){name, value ? value : ""});
    }

    tine_response response = {0};
    if (tine_server_admits(server, &request, &response))
        abort(); // It cannot have the token.
    check(&response);
    // These would run programs, and read folders all over the machine.
    if (!body || (!strstr(request.path, "jobs") && !strstr(request.path, "search-dirs"))) {
        tine_server_answer(server, &request, &response);
        check(&response);
    }
    TINE_RELEASE(&request.query);
    return 0;
}
