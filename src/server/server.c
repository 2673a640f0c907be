// Finds the route of a request, and turns errors into answers.
#include "base/os/file.h"
#include "base/os/path.h"
#include "profile/finalize.h"
#include "server/state.h"
#include "server/system.h"
#include "trace/result_dir.h"
#include "view/page.h"

#include <strings.h>

#define JSON_TYPE "application/json"

static tine_error *find_folder(tine_server *server, const char *path)
{
    TINE_AUTO_FREE char *result = NULL;
    if (tine_file_examine(path).kind != TINE_FILE_FOLDER || tine_result_dir_is_result(path)) {
        tine_error *err = tine_result_dir_find(path, &result);
        if (err)
            return err;
    }
    server->folder = tine_path_absolute(result ? result : path);
    if (!server->folder)
        return tine_error_new(TINE_DENIED, "cannot tell where %s is", path);
    if (result) {
        char *slash = strrchr(server->folder, '/');
        server->opened = tine_copy(slash + 1);
        slash[slash == strchr(server->folder, '/')] = '\0'; // A root keeps its slash.
    }
    return NULL;
}

static void keep_dir(tine_text_list *to, const char *dir)
{
    char *absolute = tine_path_absolute(dir);
    TINE_PUSH(to, absolute ? absolute : tine_copy(dir));
}

static tine_error *set_search_dirs(tine_server *server, const tine_search_dirs *search)
{
    tine_finalize_options options = {0};
    options.search_dirs.items = search->binaries.items;
    options.search_dirs.count = search->binaries.count;
    options.source_search_dirs.items = search->sources.items;
    options.source_search_dirs.count = search->sources.count;
    tine_error *err = tine_finalize_check(&options);
    if (err)
        return err;
    pthread_mutex_lock(&server->lock);
    tine_text_list_release(&server->search_dirs);
    tine_text_list_release(&server->source_search_dirs);
    TINE_EACH (dir, &search->binaries)
        keep_dir(&server->search_dirs, *dir);
    TINE_EACH (dir, &search->sources)
        keep_dir(&server->source_search_dirs, *dir);
    pthread_mutex_unlock(&server->lock);
    return NULL;
}

tine_error *tine_server_open(const tine_server_options *options, tine_server **out)
{
    TINE_AUTO(tine_server) server = TINE_NEW(tine_server);
    pthread_mutex_init(&server->lock, NULL);
    server->options = (tine_server_options){.target_options = options->target_options,
                                            .split_words = options->split_words};
    server->project = tine_project_new();
    server->jobs = tine_jobs_new();
    tine_error *err;
    if ((err = find_folder(server, options->path)) ||
        (err = set_search_dirs(server, &options->search)) ||
        (err = tine_secret_make(&server->token)))
        return err;
    *out = TINE_TAKE(server);
    return NULL;
}

void tine_server_free(tine_server *server)
{
    if (!server)
        return;
    tine_jobs_free(server->jobs);
    tine_project_free(server->project);
    tine_text_list_release(&server->search_dirs);
    tine_text_list_release(&server->source_search_dirs);
    pthread_mutex_destroy(&server->lock);
    free(server->folder);
    free(server->opened);
    free(server);
}

const char *tine_server_token(const tine_server *server)
{
    return server->token.text;
}

void tine_response_release(tine_response *response)
{
    free(response->policy);
    TINE_RELEASE(&response->body);
    *response = (tine_response){0};
}

static void put_json(tine_response *response, json_t *answer)
{
    TINE_AUTO_FREE char *text = json_dumps(answer, JSON_REAL_PRECISION(12));
    if (!text)
        tine_memory_exhausted();
    tine_buffer_printf(&response->body, "%s\n", text);
    json_decref(answer);
}

void tine_response_fail(tine_response *response, unsigned status, tine_error *err)
{
    static const unsigned statuses[] = {
        [TINE_USAGE] = 400,   [TINE_NOT_FOUND] = 404,   [TINE_EXISTS] = 409, [TINE_DENIED] = 403,
        [TINE_CORRUPT] = 422, [TINE_UNSUPPORTED] = 422, [TINE_LIMIT] = 422,
    };
    if (!status)
        status =
            err->code < TINE_COUNT(statuses) && statuses[err->code] ? statuses[err->code] : 500;
    tine_response_release(response);
    *response = (tine_response){status, .content_type = JSON_TYPE};
    put_json(response, json_pack("{s{soso}}", "error", "cause", tine_json_text(err->cause),
                                 "remedy", tine_json_text(err->remedy)));
    tine_error_free(err);
}

tine_error *tine_exchange_reply(tine_exchange *x, json_t *answer)
{
    put_json(x->response, answer);
    return NULL;
}

tine_error *tine_body_check(const tine_exchange *x, const char *const *names)
{
    TINE_AUTO_VEC tine_choices known = {0};
    for (; *names; names++)
        TINE_PUSH(&known, *names);
    const char *name;
    json_t *value;
    json_object_foreach(x->body, name, value)
    {
        bool is_known = false;
        TINE_EACH (each, &known)
            is_known |= strcmp(*each, name) == 0;
        if (!is_known)
            return tine_suggest("member", name, &known);
    }
    return NULL;
}

tine_error *tine_body_text(const tine_exchange *x, const char *name, const char **out)
{
    const json_t *value = json_object_get(x->body, name);
    if (json_is_string(value))
        *out = json_string_value(value);
    else if (value && !json_is_null(value))
        return tine_error_new(TINE_USAGE, "'%s' must be a string", name);
    return NULL;
}

static tine_error *route_page(tine_exchange *x)
{
    tine_secret nonce;
    tine_error *err = tine_secret_make(&nonce);
    if (err)
        return err;
    tine_page_write(nonce.text, &x->response->body);
    x->response->content_type = "text/html; charset=utf-8";
    x->response->policy = tine_page_policy(nonce.text, "'self'");
    return NULL;
}

static tine_error *route_processes(tine_exchange *x)
{
    return tine_exchange_reply(x, json_pack("{so}", "processes", tine_machine_processes()));
}

static void copy_search_dirs(tine_exchange *x)
{
    x->search.binaries.count = x->search.sources.count = 0;
    pthread_mutex_lock(&x->server->lock);
    TINE_EACH (dir, &x->server->search_dirs)
        TINE_PUSH(&x->search.binaries, tine_arena_copy(&x->arena, *dir));
    TINE_EACH (dir, &x->server->source_search_dirs)
        TINE_PUSH(&x->search.sources, tine_arena_copy(&x->arena, *dir));
    pthread_mutex_unlock(&x->server->lock);
}

// One that is relative is so to the project, as it is for a job.
static tine_error *read_dirs(tine_exchange *x, const char *name, tine_choices *to)
{
    const json_t *list = json_object_get(x->body, name);
    to->count = list ? 0 : to->count;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *dir = json_string_value(json_array_get(list, i));
        if (dir && *dir)
            TINE_PUSH(to, tine_path_is_absolute(dir) || tine_finder_is_symbol_path(dir)
                              ? dir
                              : tine_arena_format(&x->arena, "%s/%s", x->server->folder, dir));
    }
    if (!list || (json_is_array(list) && to->count == json_array_size(list)))
        return NULL;
    return tine_error_new(TINE_USAGE, "'%s' must be a list of folders", name);
}

static json_t *list_dirs(const tine_choices *dirs)
{
    json_t *list = json_array();
    TINE_EACH (dir, dirs)
        json_array_append_new(list, tine_json_text(*dir));
    return list;
}

static tine_error *route_search_dirs(tine_exchange *x)
{
    tine_error *err;
    if ((err = tine_body_check(x, TINE_CHOICES("search_dirs", "source_search_dirs"))) ||
        (err = read_dirs(x, "search_dirs", &x->search.binaries)) ||
        (err = read_dirs(x, "source_search_dirs", &x->search.sources)) ||
        (err = set_search_dirs(x->server, &x->search)))
        return err;
    copy_search_dirs(x);
    return tine_exchange_reply(x, json_pack("{soso}", "search_dirs", list_dirs(&x->search.binaries),
                                            "source_search_dirs", list_dirs(&x->search.sources)));
}

// In a pattern, * stands for one part of a path, and a final ** for the rest.
static const struct route {
    const char *method, *pattern;
    tine_error *(*answer)(tine_exchange *x);
} routes[] = {
    {"GET", "/", route_page},
    {"GET", "/api/v1/project", tine_route_project},
    {"GET", "/api/v1/analyses", tine_route_analyses},
    {"GET", "/api/v1/processes", route_processes},
    {"POST", "/api/v1/search-dirs", route_search_dirs},
    {"POST", "/api/v1/command-line", tine_route_command_line},
    {"POST", "/api/v1/jobs", tine_route_start_job},
    {"GET", "/api/v1/jobs", tine_route_jobs},
    {"GET", "/api/v1/jobs/*", tine_route_job},
    {"POST", "/api/v1/results/*/control", tine_route_control},
    {"GET", "/api/v1/results/*/export.html", tine_route_export},
    {"GET", "/api/v1/results/*", tine_route_view},
    {"GET", "/api/v1/results/*/**", tine_route_view},
};

static bool matches(tine_exchange *x, const char *pattern)
{
    const char *path = x->request->path;
    x->rest = "";
    for (; *pattern; pattern++) {
        if (strcmp(pattern, "**") == 0) {
            x->rest = path;
            return true;
        }
        if (*pattern == '*') {
            size_t size = strcspn(path, "/");
            x->name = tine_arena_copy_bytes(&x->arena, path, size);
            path += size;
        } else if (*path++ != *pattern) {
            return false;
        }
    }
    return !*path;
}

// A form on another site cannot send this type.
static tine_error *read_body(tine_exchange *x, unsigned *status)
{
    const char *type = x->request->content_type;
    if (!type || strncasecmp(type, JSON_TYPE, strlen(JSON_TYPE)) != 0 ||
        !strchr("; ", type[strlen(JSON_TYPE)])) {
        *status = 415;
        return tine_error_new(TINE_USAGE, "a POST needs Content-Type: " JSON_TYPE);
    }
    tine_bytes body = x->request->body;
    json_error_t problem;
    x->body = json_loadb(body.size ? (const char *)body.data : "", body.size,
                         JSON_REJECT_DUPLICATES, &problem);
    if (json_is_object(x->body))
        return NULL;
    return tine_error_new(TINE_USAGE, "the body is not a JSON object%s%s", x->body ? "" : ": ",
                          x->body ? "" : problem.text);
}

static tine_error *follow(tine_exchange *x, const struct route *route, unsigned *status)
{
    bool takes_query = route->answer == tine_route_view || route->answer == tine_route_export ||
                       route->answer == route_page;
    TINE_EACH (parameter, &x->request->query)
        if (!takes_query && strcmp(parameter->name, "token") != 0)
            return tine_error_new(TINE_USAGE, "unknown parameter '%s'", parameter->name);
    tine_error *err = strcmp(route->method, "POST") == 0 ? read_body(x, status) : NULL;
    if (err)
        return err;
    copy_search_dirs(x);
    *x->response = (tine_response){200, .content_type = JSON_TYPE};
    return route->answer(x);
}

static tine_error *dispatch(tine_exchange *x, unsigned *status)
{
    const char *method = NULL;
    for (const struct route *route = routes; route < routes + TINE_COUNT(routes); route++) {
        if (!matches(x, route->pattern))
            continue;
        if (strcmp(route->method, x->request->method) == 0)
            return follow(x, route, status);
        method = route->method;
    }
    if (!method)
        return tine_error_new(TINE_NOT_FOUND, "there is no route %s", x->request->path);
    *status = 405;
    return tine_error_new(TINE_USAGE, "%s takes %s, not %s", x->request->path, method,
                          x->request->method);
}

void tine_server_answer(tine_server *server, const tine_request *request, tine_response *response)
{
    tine_exchange x = {.server = server, request, response};
    unsigned status = 0;
    tine_error *err = dispatch(&x, &status);
    if (err)
        tine_response_fail(response, status, err);
    json_decref(x.body);
    TINE_RELEASE(&x.search.binaries);
    TINE_RELEASE(&x.search.sources);
    tine_arena_release(&x.arena);
}

void tine_server_prepare(tine_server *server)
{
    if (!server->opened)
        return;
    TINE_AUTO_FREE char *name = tine_text_escaped(server->opened);
    TINE_AUTO_FREE char *path = tine_format("/api/v1/results/%s", name);
    tine_response response = {0};
    tine_server_answer(server, &(tine_request){.method = "GET", path}, &response);
    tine_response_release(&response);
}
