// The browser app with its data, in one file.
#include "base/os/file.h"
#include "interchange/export.h"
#include "trace/result_dir.h"
#include "view/page.h"

static tine_error *write_html(const tine_export_job *job)
{
    const tine_export_request *request = job->request;
    tine_search_dirs search = {0};
    search.sources.items = request->source_search_dirs.items;
    search.sources.count = request->source_search_dirs.count;
    if (!tine_result_dir_is_local(job->result->dir) && !search.sources.count)
        tine_progress_notice(job->progress,
                             "note: %s was not collected here and could name any file, so source "
                             "comes only from its archive; add -source-search-dir DIR for more",
                             job->result->dir);
    TINE_AUTO(tine_viewer) viewer = tine_viewer_new(job->result);
    TINE_AUTO_BUFFER page = {0};
    tine_error *err = tine_page_export(viewer, &request->selection, &search, &page);
    if (!err)
        fwrite(page.items, 1, page.count, job->to);
    return err;
}

static tine_error *check(const tine_export_request *request)
{
    if (request->event)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "the html format holds every event"),
                                 "leave -event out");
    TINE_AUTO_FREE char *dir = tine_path_absolute(request->dir);
    return tine_folder_refuse_links(dir ? dir : request->dir);
}

const tine_exporter tine_exporter_html = {
    .name = "html",
    .summary = "one page with the summary, trees, flame graph and hot source, for a bug report",
    .takes_events = true,
    .check = check,
    .write = write_html,
};
