// Answers the requests of docs/http-api.md, whatever carries them.
#ifndef TINE_SERVER_SERVER_H
#define TINE_SERVER_SERVER_H

#include "base/arena.h"
#include "base/suggest.h"
#include "trace/manifest.h"
#include "view/view.h"

enum {
    TINE_BODY_LIMIT = 64 << 10,
    TINE_HEAD_LIMIT = 256 << 10, // The URL and the headers.
};

typedef struct {
    const char *path; // A result, or a folder of results.
    tine_search_dirs search;
    // What the command line knows: the options that say what to collect, and how words are quoted.
    const tine_parameter *target_options;
    tine_error *(*split_words)(tine_bytes text, tine_arena *arena, tine_choices *to);
} tine_server_options;

// Threads may share one.
typedef struct tine_server tine_server;

// The caller owns *out.
tine_error *tine_server_open(const tine_server_options *options, tine_server **out);
// Stops the jobs that it started, and waits for them. Accepts NULL.
void tine_server_free(tine_server *server);
TINE_DEFINE_AUTO(tine_server)

const char *tine_server_token(const tine_server *server);

// Reads the result that was named, if one was, so that it is ready when a browser asks.
void tine_server_prepare(tine_server *server);

// It borrows its text, which is decoded. A header that is absent is NULL.
typedef struct {
    const char *method, *path;
    TINE_VEC(tine_setting) query;
    const char *host, *origin, *authorization, *content_type;
    tine_bytes body;
} tine_request;

// A zeroed one is ready to be filled.
typedef struct {
    unsigned status;
    const char *content_type;
    char *policy;         // Its Content-Security-Policy, or NULL for one that allows nothing.
    const char *filename; // If a browser should save it and not show it; else NULL.
    tine_buffer body;
} tine_response;
void tine_response_release(tine_response *response);

// Says whether the sender may ask at all, from the head alone, and fills `refusal` if not.
bool tine_server_admits(const tine_server *server, const tine_request *request,
                        tine_response *refusal);
// For a request that it admits.
void tine_server_answer(tine_server *server, const tine_request *request, tine_response *response);

// Makes `response` say `err`, which it frees. With a `status` of 0, the error's code decides.
void tine_response_fail(tine_response *response, unsigned status, tine_error *err);

#endif
