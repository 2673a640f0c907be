// The results in the project's folder: which there are, and the few that are held open.
#include "base/os/file.h"
#include "report/entry.h"
#include "server/state.h"
#include "server/system.h"
#include "trace/result_dir.h"
#include "view/page.h"

#include <inttypes.h>

enum {
    RESULTS_HELD = 3
};

typedef struct {
    char *stamp;
    tine_result *result;
    tine_viewer *viewer;
    uint64_t last_use;
} held_result;

typedef struct {
    char *stamp;
    tine_entry entry;
    tine_error *problem;
} listed_result;
typedef TINE_VEC(listed_result) listing;

struct tine_project {
    pthread_mutex_t held_lock; // For as long as a view takes.
    held_result held[RESULTS_HELD];
    uint64_t uses;

    pthread_mutex_t listed_lock;
    listing listed;
};

tine_project *tine_project_new(void)
{
    tine_project *project = TINE_NEW(tine_project);
    pthread_mutex_init(&project->held_lock, NULL);
    pthread_mutex_init(&project->listed_lock, NULL);
    return project;
}

static void let_go(held_result *held)
{
    free(held->stamp);
    tine_viewer_free(held->viewer);
    tine_result_free(held->result);
    *held = (held_result){0};
}

static void release_listing(listing *list)
{
    TINE_EACH (each, list) {
        free(each->stamp);
        tine_arena_release(&each->entry.arena);
        tine_error_free(each->problem);
    }
    TINE_RELEASE(list);
}

void tine_project_free(tine_project *project)
{
    for (size_t i = 0; i < RESULTS_HELD; i++)
        let_go(&project->held[i]);
    release_listing(&project->listed);
    pthread_mutex_destroy(&project->held_lock);
    pthread_mutex_destroy(&project->listed_lock);
    free(project);
}

// Changes whenever what was read from the result is out of date. The caller frees it.
static char *stamp_of(const char *dir)
{
    static const char *const files[] = {"", TINE_MANIFEST_FILE, TINE_SYMBOLS_FILE, TINE_TRACE_FILE};
    tine_buffer stamp = {0};
    for (size_t i = 0; i < TINE_COUNT(files); i++) {
        TINE_AUTO_FREE char *path = tine_path_join(dir, files[i]);
        tine_file_info info = tine_file_examine(path);
        tine_buffer_printf(&stamp, "%" PRIx64 " %" PRIx64 " %" PRIx64 " ", info.inode, info.size,
                           info.modified);
    }
    TINE_AUTO_FREE char *trace = tine_path_join(dir, TINE_TRACE_FILE);
    tine_buffer_printf(&stamp, "%d %s", tine_appender_is_active(trace), dir);
    return tine_buffer_finish(&stamp);
}

// A link could make a result from anywhere look like the project's.
static bool is_own_result(const char *dir)
{
    TINE_AUTO_FREE char *real = tine_path_absolute(dir);
    return real && strcmp(real, dir) == 0 && tine_entry_is_wanted(dir);
}

// The name is only ever compared with those in the folder, so it cannot lead out of it.
tine_error *tine_project_find(tine_exchange *x, const char *name, const char **out)
{
    TINE_AUTO_TEXT_LIST names = {0};
    tine_error *err = tine_folder_list(x->server->folder, &names);
    if (err)
        return err;
    TINE_EACH (each, &names) {
        TINE_AUTO_FREE char *shown = tine_text_escaped(*each);
        TINE_AUTO_FREE char *dir = tine_path_join(x->server->folder, *each);
        if (strcmp(shown, name) == 0 && is_own_result(dir)) {
            *out = tine_arena_copy(&x->arena, dir);
            return NULL;
        }
    }
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "%s holds no result called '%s'", x->server->folder, name),
        "choose one from the project's list");
}

static listed_result list_result(listing *earlier, const char *dir)
{
    listed_result listed = {.stamp = stamp_of(dir)};
    TINE_EACH (known, earlier) {
        if (known->stamp && strcmp(known->stamp, listed.stamp) == 0) {
            free(listed.stamp);
            listed = *known;
            *known = (listed_result){0};
            return listed;
        }
    }
    if ((listed.problem = tine_folder_refuse_links(dir)))
        tine_entry_fill(&listed.entry, dir, NULL, NULL);
    else
        listed.problem = tine_entry_read(&listed.entry, dir);
    return listed;
}

static const char *text_of(const listed_result *listed, enum tine_entry_field field)
{
    return listed->entry.fields[field].kind ? listed->entry.fields[field].text : "";
}

static int newest_first(const void *left, const void *right)
{
    int order = strcmp(text_of(right, TINE_ENTRY_STARTED), text_of(left, TINE_ENTRY_STARTED));
    return order ? order : strcmp(text_of(right, TINE_ENTRY_NAME), text_of(left, TINE_ENTRY_NAME));
}

static void put_results(tine_exchange *x, const tine_text_list *names, tine_printer *printer)
{
    tine_project *project = x->server->project;
    pthread_mutex_lock(&project->listed_lock);
    listing list = {0};
    TINE_EACH (name, names) {
        TINE_AUTO_FREE char *dir = tine_path_join(x->server->folder, *name);
        if (is_own_result(dir))
            TINE_PUSH(&list, list_result(&project->listed, dir));
    }
    TINE_SORT(&list, newest_first);
    release_listing(&project->listed);
    project->listed = list;
    tine_json_member(printer, "results");
    tine_json_open(printer, '[');
    TINE_EACH (each, &list) {
        tine_json_open(printer, '{');
        tine_entry_put(&each->entry, printer);
        tine_json_pair(printer, "problem",
                       each->problem ? TINE_TEXT(each->problem->cause) : TINE_EMPTY);
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
    pthread_mutex_unlock(&project->listed_lock);
}

tine_error *tine_route_project(tine_exchange *x)
{
    const tine_server *server = x->server;
    TINE_AUTO_TEXT_LIST names = {0};
    tine_error *err = tine_folder_list(server->folder, &names);
    if (err)
        return err;
    TINE_AUTO_FREE char *host = tine_machine_name();
    tine_report_request request = {.buffer = &x->response->body};
    tine_printer printer = {.job = &(tine_report_job){.request = &request}};
    tine_json_open(&printer, '{');
    tine_json_pair(&printer, "version", TINE_TEXT(TINE_VERSION));
    tine_json_pair(&printer, "folder", TINE_TEXT(server->folder));
    tine_json_pair(&printer, "host", TINE_TEXT(host));
    tine_json_pair(&printer, "opened", server->opened ? TINE_TEXT(server->opened) : TINE_EMPTY);
    tine_json_texts(&printer, "search_dirs", x->search.binaries.items, x->search.binaries.count);
    tine_json_texts(&printer, "source_search_dirs", x->search.sources.items,
                    x->search.sources.count);
    put_results(x, &names, &printer);
    tine_json_end(&printer);
    tine_printer_close(&printer);
    return NULL;
}

// Lends the viewer, until RESULTS_HELD others have been asked for.
static tine_error *hold(tine_project *project, const char *dir, tine_viewer **out)
{
    held_result *held = project->held;
    for (size_t i = 0; i < RESULTS_HELD; i++) {
        held_result *each = &project->held[i];
        if (each->result && strcmp(each->result->dir, dir) == 0) {
            held = each;
            break;
        }
        held = each->last_use < held->last_use ? each : held;
    }
    tine_error *err = tine_folder_refuse_links(dir); // Each time: the stamp omits the archive.
    if (err)
        return err;
    TINE_AUTO_FREE char *stamp = stamp_of(dir);
    if (!held->stamp || strcmp(held->stamp, stamp) != 0) {
        let_go(held);
        if ((err = tine_result_open(dir, &held->result)))
            return err;
        held->stamp = TINE_TAKE(stamp);
        held->viewer = tine_viewer_new(held->result);
    }
    held->last_use = ++project->uses;
    *out = held->viewer;
    return NULL;
}

static tine_error *read_view(tine_exchange *x, tine_view_request *request)
{
    tine_error *err = tine_view_request_start(x->rest, request);
    TINE_EACH (parameter, &x->request->query)
        if (!err && strcmp(parameter->name, "token") != 0)
            err = tine_view_request_set(request, parameter->name, parameter->value);
    request->search = x->search;
    return err;
}

tine_error *tine_route_view(tine_exchange *x)
{
    tine_project *project = x->server->project;
    TINE_AUTO_VIEW_REQUEST request = {0};
    const char *dir = NULL, *before = NULL;
    tine_error *err = tine_project_find(x, x->name, &dir);
    if (err || (err = read_view(x, &request)))
        return err;
    const char *earlier = tine_view_value(&request, "before").text;
    if (earlier && (err = tine_project_find(x, earlier, &before)))
        return err;
    if (tine_view_is_csv(&request))
        x->response->content_type = "text/csv; charset=utf-8";

    pthread_mutex_lock(&project->held_lock);
    tine_viewer *viewer = NULL;
    if (!(err = hold(project, dir, &viewer)) && before) {
        request.before = viewer; // Holding one that is live again would replace it.
        if (strcmp(before, dir) != 0)
            err = hold(project, before, &request.before);
    }
    if (!err)
        err = tine_view_write(viewer, &request, &x->response->body);
    pthread_mutex_unlock(&project->held_lock);
    return err;
}

tine_error *tine_route_export(tine_exchange *x)
{
    tine_project *project = x->server->project;
    TINE_AUTO_VIEW_REQUEST request = {0};
    const char *dir = NULL;
    x->rest = "summary"; // It takes a selection, as the export does.
    tine_error *err = tine_project_find(x, x->name, &dir);
    if (err || (err = read_view(x, &request)))
        return err;
    x->response->content_type = "text/html; charset=utf-8";
    x->response->filename = "profile.html";
    pthread_mutex_lock(&project->held_lock);
    tine_viewer *viewer = NULL;
    if (!(err = hold(project, dir, &viewer)))
        err = tine_page_export(viewer, &request.selection, &x->search, &x->response->body);
    pthread_mutex_unlock(&project->held_lock);
    return err;
}
