// What the files of the server share.
#ifndef TINE_SERVER_STATE_H
#define TINE_SERVER_STATE_H

#include "base/json.h"
#include "base/os/random.h"
#include "server/server.h"

#include <pthread.h>

typedef struct tine_project tine_project;
typedef struct tine_jobs tine_jobs;

struct tine_server {
    tine_server_options options; // Without its folders.
    tine_secret token;
    char *folder; // With no link in it.
    char *opened; // The name of a result there, or NULL.
    tine_project *project;
    tine_jobs *jobs;

    pthread_mutex_t lock; // For these two.
    tine_text_list search_dirs, source_search_dirs;
};

// One request that is being answered.
typedef struct {
    tine_server *server;
    const tine_request *request;
    tine_response *response;
    const char *name, *rest; // What the route's * and ** stand for.
    json_t *body;            // Of a POST.
    tine_search_dirs search; // The server's, when the request came.
    tine_arena arena;
} tine_exchange;

// server.c

// Takes `answer`, and returns NULL.
tine_error *tine_exchange_reply(tine_exchange *x, json_t *answer);
// Fails on a member of the body that is not in `names`, which end with NULL.
tine_error *tine_body_check(const tine_exchange *x, const char *const *names);
// *out stays as it is if the member is absent or null.
tine_error *tine_body_text(const tine_exchange *x, const char *name, const char **out);

// project.c

TINE_NEVER_NULL tine_project *tine_project_new(void);
void tine_project_free(tine_project *project);
// The path of the project's result that the API calls `name`. It belongs to the exchange.
tine_error *tine_project_find(tine_exchange *x, const char *name, const char **out);
tine_error *tine_route_project(tine_exchange *x);
tine_error *tine_route_view(tine_exchange *x);
tine_error *tine_route_export(tine_exchange *x);

// commands.c

typedef struct {
    const char *kind;
    const char *suffix; // Of the result that it will make; NULL if it makes none.
    const char *result; // The one that it works on, or NULL.
    tine_choices options, program;
} tine_job_plan;

// Reads the body of a job. The text belongs to the exchange. Release `plan` after an error too.
tine_error *tine_job_plan_read(tine_exchange *x, tine_job_plan *plan);
void tine_job_plan_release(tine_job_plan *plan);
#define TINE_AUTO_JOB_PLAN __attribute__((cleanup(tine_job_plan_release))) tine_job_plan
// Appends the arguments of tine, and returns them as a command line for the caller to free.
char *tine_job_plan_words(const tine_job_plan *plan, tine_choices *to);
tine_error *tine_route_analyses(tine_exchange *x);
tine_error *tine_route_command_line(tine_exchange *x);

// jobs.c

TINE_NEVER_NULL tine_jobs *tine_jobs_new(void);
void tine_jobs_free(tine_jobs *jobs);
tine_error *tine_route_start_job(tine_exchange *x);
tine_error *tine_route_jobs(tine_exchange *x);
tine_error *tine_route_job(tine_exchange *x);
tine_error *tine_route_control(tine_exchange *x);

#endif
