// Runs tine's own commands for the page. Each is a process, so it does exactly what its command
// line says, and nothing that it does can take the server down.
#include "base/os/clock.h"
#include "base/os/file.h"
#include "server/state.h"
#include "server/system.h"
#include "session/rank.h"
#include "trace/result_dir.h"

enum {
    RUNNING_LIMIT = 16,
    JOB_LIMIT = 1000 // Each holds its output, and a target that outlives it holds a thread.
};

typedef struct {
    char *kind, *command_line;
    char *dir; // Of its result; NULL if it has none.
    tine_child *child;
} job;

struct tine_jobs {
    pthread_mutex_t lock;
    TINE_VEC(job) all; // A job's id is one above its place.
};

tine_jobs *tine_jobs_new(void)
{
    tine_jobs *jobs = TINE_NEW(tine_jobs);
    pthread_mutex_init(&jobs->lock, NULL);
    return jobs;
}

static bool is_collection(const job *j)
{
    return strcmp(j->kind, "collect") == 0;
}

// The folder was made for a collection, which may have failed to start or been cancelled.
static void remove_if_empty(const char *dir)
{
    TINE_AUTO_TEXT_LIST names = {0};
    TINE_AUTO(tine_error) err = tine_folder_list(dir, &names);
    if (!err && !names.count)
        tine_error_free(tine_folder_remove(dir));
}

static bool has_ended(job *j, int *status)
{
    if (!tine_child_has_ended(j->child, status))
        return false;
    if (j->dir && !tine_result_dir_is_result(j->dir)) {
        remove_if_empty(j->dir);
        free(TINE_TAKE(j->dir));
    }
    return true;
}

void tine_jobs_free(tine_jobs *jobs)
{
    TINE_EACH (j, &jobs->all) {
        int status;
        if (is_collection(j) && !has_ended(j, &status))
            tine_error_free(
                tine_control_send(j->dir, TINE_CONTROL_STOP, NULL, &(tine_control_status){0}));
        tine_child_free(j->child);
        if (j->dir)
            remove_if_empty(j->dir);
        free(j->kind);
        free(j->command_line);
        free(j->dir);
    }
    TINE_RELEASE(&jobs->all);
    pthread_mutex_destroy(&jobs->lock);
    free(jobs);
}

static json_t *describe_progress(const tine_control_status *status)
{
    return json_pack("{sssfsfsIsIsI}", "state", status->is_paused ? "paused" : "collecting",
                     "elapsed_time", (double)status->elapsed / TINE_SECOND, "paused_time",
                     (double)status->paused / TINE_SECOND, "samples", (json_int_t)status->samples,
                     "lost_samples", (json_int_t)status->lost, "trace_bytes",
                     (json_int_t)status->bytes);
}

// Lines stay lines; all else that a terminal would act on is escaped.
static json_t *describe_output(tine_buffer *output)
{
    TINE_AUTO_BUFFER text = {0};
    TINE_EACH (byte, output)
        *byte = !*byte || *byte == '\t' ? ' ' : *byte;
    for (char *line = tine_buffer_string(output); *line;) {
        size_t size = strcspn(line, "\n");
        bool is_whole = line[size];
        line[size - (size && line[size - 1] == '\r')] = '\0';
        line[size] = '\0';
        tine_text_escape(&text, line);
        tine_buffer_puts(&text, is_whole ? "\n" : "");
        line += size + is_whole;
    }
    return json_string(tine_buffer_string(&text));
}

// Warnings may come before it.
static json_t *find_self_check(const char *output)
{
    const char *start = *output == '{' ? output : strstr(output, "\n{");
    json_t *check = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    return check ? check : json_null();
}

// All but the progress. *collecting gets the result to ask for that, or NULL.
static json_t *describe(tine_exchange *x, size_t index, const char **collecting)
{
    job *j = &x->server->jobs->all.items[index];
    int status = 0;
    bool is_over = has_ended(j, &status);
    TINE_AUTO_BUFFER output = {0};
    tine_child_output(j->child, &output);
    json_t *check = is_over && strcmp(j->kind, "self-check") == 0
                        ? find_self_check(tine_buffer_string(&output))
                        : json_null();
    bool has_result = j->dir && tine_result_dir_is_result(j->dir);
    bool is_done = !status || (is_collection(j) && has_result) || !json_is_null(check);
    *collecting =
        !is_over && has_result && is_collection(j) ? tine_arena_copy(&x->arena, j->dir) : NULL;
    return json_pack("{sIsssosssososnsoso}", "id", (json_int_t)index + 1, "kind", j->kind,
                     "command_line", tine_json_text(j->command_line), "state",
                     !is_over  ? "running"
                     : is_done ? "finished"
                               : "failed",
                     "exit_status", is_over ? json_integer(status) : json_null(), "result",
                     tine_json_text(has_result ? strrchr(j->dir, '/') + 1 : NULL), "progress",
                     "output", describe_output(&output), "self_check", check);
}

// NULL if there is no such job.
static json_t *report_on(tine_exchange *x, size_t index)
{
    tine_jobs *jobs = x->server->jobs;
    const char *collecting = NULL;
    pthread_mutex_lock(&jobs->lock);
    json_t *answer = index < jobs->all.count ? describe(x, index, &collecting) : NULL;
    pthread_mutex_unlock(&jobs->lock);
    if (collecting) {
        tine_control_status status;
        TINE_AUTO(tine_error)
        err = tine_control_send(collecting, TINE_CONTROL_STATUS, NULL, &status);
        if (!err)
            json_object_set_new(answer, "progress", describe_progress(&status));
    }
    return answer;
}

static tine_error *check_room(tine_jobs *jobs)
{
    size_t running = 0;
    TINE_EACH (j, &jobs->all)
        running += !has_ended(j, &(int){0});
    if (running >= RUNNING_LIMIT)
        return tine_error_remedy(
            tine_error_new(TINE_LIMIT, "%d jobs are running, which is the limit", RUNNING_LIMIT),
            "stop one first");
    if (jobs->all.count >= JOB_LIMIT)
        return tine_error_remedy(tine_error_new(TINE_LIMIT,
                                                "this server has run %d jobs, which is the limit",
                                                JOB_LIMIT),
                                 "start tine gui again");
    return NULL;
}

static tine_error *start(tine_exchange *x, tine_job_plan *plan)
{
    tine_server *server = x->server;
    tine_error *err = check_room(server->jobs);
    if (err)
        return err;
    TINE_AUTO_FREE char *dir = plan->result ? tine_path_join(server->folder, plan->result) : NULL;
    if (plan->suffix) { // Named now, so that the page can follow it.
        TINE_AUTO_FREE char *pattern = tine_path_join(server->folder, TINE_RESULT_PATTERN);
        if ((err = tine_result_dir_create(pattern, plan->suffix, &dir)))
            return err;
        plan->result = tine_arena_copy(&x->arena, strrchr(dir, '/') + 1);
    }
    TINE_AUTO_VEC tine_choices words = {0};
    TINE_AUTO_FREE char *line = tine_job_plan_words(plan, &words);
    tine_child *child = NULL;
    if (!(err = tine_child_start(server->folder, &words, &child)))
        TINE_PUSH(&server->jobs->all,
                  (job){tine_copy(plan->kind), TINE_TAKE(line), TINE_TAKE(dir), child});
    else if (dir)
        remove_if_empty(dir);
    return err;
}

tine_error *tine_route_start_job(tine_exchange *x)
{
    tine_jobs *jobs = x->server->jobs;
    TINE_AUTO_JOB_PLAN plan = {0};
    tine_error *err = tine_job_plan_read(x, &plan);
    if (err)
        return err;
    pthread_mutex_lock(&jobs->lock);
    size_t index = jobs->all.count;
    err = start(x, &plan);
    pthread_mutex_unlock(&jobs->lock);
    return err ? err : tine_exchange_reply(x, report_on(x, index));
}

tine_error *tine_route_jobs(tine_exchange *x)
{
    json_t *list = json_array();
    for (json_t *each; (each = report_on(x, json_array_size(list)));)
        json_array_insert_new(list, 0, each);
    return tine_exchange_reply(x, json_pack("{so}", "jobs", list));
}

tine_error *tine_route_job(tine_exchange *x)
{
    uint64_t id;
    json_t *answer = tine_text_to_integer(x->name, &id) ? report_on(x, (size_t)id - 1) : NULL;
    return answer ? tine_exchange_reply(x, answer)
                  : tine_error_new(TINE_NOT_FOUND, "there is no job '%s'", x->name);
}

tine_error *tine_route_control(tine_exchange *x)
{
    // In the order of tine_control_verb.
    const tine_parameter verbs = {
        .kind = TINE_PARAMETER_CHOICE,
        .choices = TINE_CHOICES("pause", "resume", "stop", "detach", "cancel", "mark", "status")};
    const char *command = "", *label = NULL, *dir = NULL;
    tine_value verb;
    tine_control_status status;
    tine_error *err;
    if ((err = tine_body_check(x, TINE_CHOICES("command", "label"))) ||
        (err = tine_body_text(x, "command", &command)) ||
        (err = tine_body_text(x, "label", &label)) ||
        (err = tine_parameter_parse(&verbs, "command", command, &verb)) ||
        (err = tine_project_find(x, x->name, &dir)) || (err = tine_folder_refuse_links(dir)) ||
        (err = tine_session_command(dir, (enum tine_control_verb)verb.integer, label, &status)))
        return err;
    return tine_exchange_reply(x, json_pack("{so}", "progress", describe_progress(&status)));
}
