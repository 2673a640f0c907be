#include "session/rotation.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "collect/linux/renewal.h"
#include "interchange/export.h"
#include "session/job.h"
#include "trace/result_dir.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#define PPROF_FOLDER "pprof"

typedef struct {
    size_t number;
    uint64_t size;
} kept_period;

typedef struct {
    const tine_collect_request *request;
    const tine_rotation *rotation;
    char *dir;
    size_t periods;
    TINE_VEC(kept_period) kept; // The oldest first.
} rotator;

typedef struct {
    rotator *owner;
    size_t number;
    tine_plan plan;
    tine_session_job job;
} period;

// The caller frees what these two return.
static char *period_folder(const rotator *r, size_t number)
{
    TINE_AUTO_FREE char *pattern = tine_path_join(r->dir, TINE_PERIOD_PATTERN);
    return tine_result_dir_name(pattern, (long)number, "");
}

static char *pprof_path(const rotator *r, size_t number)
{
    TINE_AUTO_FREE char *pattern =
        tine_path_join(r->dir, PPROF_FOLDER "/" TINE_PERIOD_PATTERN ".pb.gz");
    return tine_result_dir_name(pattern, (long)number, "");
}

// Whatever watches the folder never sees half a file.
static tine_error *publish(const period *p, tine_export *prepared)
{
    TINE_AUTO_FREE char *draft = tine_path_join(p->job.dir, "pprof.tmp");
    TINE_AUTO_FREE char *path = pprof_path(p->owner, p->number);
    FILE *file = fopen(draft, "wbe");
    if (!file)
        return tine_error_os(errno, "cannot write %s", draft);
    tine_error *err = tine_export_write(prepared, file);
    bool has_failed = ferror(file);
    has_failed |= fclose(file) != 0;
    if (!err && (has_failed || rename(draft, path) != 0))
        err = tine_error_os(errno, "cannot write %s", path);
    if (err)
        unlink(draft);
    return err;
}

static tine_error *export_period(const period *p)
{
    tine_export_request request = {.dir = p->job.dir};
    bool has_host = false;
    TINE_EACH (label, &p->owner->rotation->labels) {
        TINE_PUSH(&request.labels, *label);
        has_host |= strcmp(label->name, "host") == 0;
    }
    if (!has_host)
        TINE_PUSH(&request.labels, (tine_setting){"host", p->job.manifest->host});
    tine_export *prepared = NULL;
    tine_error *err;
    if (!(err = tine_exporter_find("pprof", &request.format)) &&
        !(err = tine_export_prepare(&request, &prepared)))
        err = publish(p, prepared);
    tine_export_free(prepared);
    TINE_RELEASE(&request.labels);
    return err;
}

static void keep(const period *p)
{
    rotator *r = p->owner;
    TINE_PUSH(&r->kept, (kept_period){p->number, tine_writer_count(p->job.writer).bytes});
    uint64_t size = 0, limit = r->request->plan.data_limit;
    TINE_EACH (each, &r->kept)
        size += each->size;
    while (r->kept.count > r->rotation->kept || (r->kept.count > 1 && limit && size > limit)) {
        TINE_AUTO_FREE char *folder = period_folder(r, r->kept.items[0].number);
        TINE_AUTO_FREE char *pprof = pprof_path(r, r->kept.items[0].number);
        tine_error_free(tine_folder_remove(folder));
        tine_error_free(tine_file_remove(pprof)); // Whoever uploads them may have removed it.
        size -= r->kept.items[0].size;
        memmove(r->kept.items, r->kept.items + 1, --r->kept.count * sizeof *r->kept.items);
    }
}

static void free_period(period *p)
{
    tine_session_job_release(&p->job);
    free(p->job.dir);
    free(p);
}

// Runs beside the next period. A failure here ends nothing.
static void *wind_up(void *context)
{
    period *p = context;
    p->job.log.next = NULL;
    TINE_AUTO(tine_error) err = tine_session_job_finalize(&p->job);
    if (err || (err = export_period(p)))
        tine_progress_notice(p->owner->request->finalize.progress,
                             "warning: %s has no pprof file: %s", p->job.dir, err->cause);
    keep(p);
    free_period(p);
    return NULL;
}

static period *new_period(rotator *r)
{
    period *p = TINE_NEW(period);
    *p = (period){r, r->periods++, .plan = r->request->plan};
    p->plan.period = r->rotation->period;
    p->plan.control_dir = r->dir;
    tine_session_job_init(&p->job, r->request);
    return p;
}

static tine_error *begin(period *p)
{
    // What there is to say about the collector has been said, and goes to the period's log.
    tine_progress *progress = p->job.log.next;
    p->job.log.next = p->number ? NULL : progress;
    p->job.dir = period_folder(p->owner, p->number);
    tine_error *err = tine_folder_create(p->job.dir);
    if (err || (err = tine_session_job_begin(&p->job)))
        tine_session_job_discard(&p->job, false);
    p->job.log.next = progress;
    return err;
}

static tine_error *conclude(period *p, tine_error *ending)
{
    tine_error *err = tine_session_job_conclude(&p->job, ending, false);
    if (!p->job.dir)
        return err;
    keep(p);
    return err ? err : export_period(p);
}

// Leaves the last period in *current.
static tine_error *rotate(rotator *r, period **current, char **last_dir)
{
    tine_error *ending = tine_collection_run((*current)->job.collection);
    while (tine_collection_goes_on((*current)->job.collection)) {
        period *old = *current, *p = *current = new_period(r);
        p->job.collection =
            tine_collection_renew(old->job.collection, &p->plan, &p->job.log.progress);
        free(*last_dir);
        *last_dir = tine_copy(old->job.dir);
        tine_error *err = begin(p);
        pthread_t helper;
        bool has_helper = !err && pthread_create(&helper, NULL, wind_up, old) == 0;
        if (!has_helper)
            wind_up(old);
        if (err && tine_collection_has_lost_target(p->job.collection))
            tine_error_free(TINE_TAKE(err));
        if (!p->job.dir)
            return err;
        ending = tine_collection_run(p->job.collection);
        if (has_helper)
            pthread_join(helper, NULL);
    }
    tine_error *err = conclude(*current, ending);
    free(*last_dir);
    *last_dir = tine_copy((*current)->job.dir);
    return err;
}

static tine_error *lay_out(const rotator *r)
{
    TINE_AUTO_FREE char *marker = tine_path_join(r->dir, TINE_ROTATION_FILE);
    TINE_AUTO_FREE char *pprof = tine_path_join(r->dir, PPROF_FOLDER);
    TINE_AUTO_FREE char *text =
        tine_format("A result every %g s; the latest %zu are kept.\n",
                    (double)r->rotation->period / TINE_SECOND, r->rotation->kept);
    tine_error *err = tine_folder_create(pprof); // Of two that race for a folder, one fails here.
    return err ? err : tine_file_replace(marker, (tine_bytes){(const uint8_t *)text, strlen(text)});
}

static void remove_if_empty(const rotator *r, bool keeps_dir)
{
    TINE_AUTO_FREE char *marker = tine_path_join(r->dir, TINE_ROTATION_FILE);
    TINE_AUTO_FREE char *pprof = tine_path_join(r->dir, PPROF_FOLDER);
    if (r->kept.count || rmdir(pprof) != 0)
        return;
    unlink(marker);
    if (!keeps_dir)
        rmdir(r->dir);
}

tine_error *tine_session_rotate(const tine_collect_request *request, const tine_rotation *rotation,
                                tine_collect_outcome *outcome)
{
    *outcome = (tine_collect_outcome){0};
    if (request->plan.heap || request->plan.offers_ompt)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE,
                           "-rotate cannot go with an agent for the heap or for OpenMP"),
            "leave one of them out");
    bool dir_was_there = tine_file_examine(request->result_pattern).kind == TINE_FILE_FOLDER;
    rotator r = {.request = request, .rotation = rotation};
    tine_error *err = tine_result_dir_create(request->result_pattern, request->suffix, &r.dir);
    if (err || (err = lay_out(&r))) {
        free(r.dir);
        return err;
    }
    period *p = new_period(&r);
    if (!(err = tine_collection_create(&p->plan, &p->job.log.progress, &p->job.collection)) &&
        !(err = begin(p))) {
        if (request->plan.gpu)
            tine_progress_notice(request->finalize.progress,
                                 "warning: only the first period has OpenCL calls");
        err = rotate(&r, &p, &outcome->dir);
        outcome->status = tine_collection_finish(p->job.collection);
    }
    free_period(p);
    remove_if_empty(&r, dir_was_there);
    TINE_RELEASE(&r.kept);
    free(r.dir);
    return err;
}
