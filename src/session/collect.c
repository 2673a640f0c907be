#include "session/collect.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "session/job.h"
#include "trace/job.h"
#include "trace/result_dir.h"

#include <time.h>
#include <unistd.h>

static void describe_request(const tine_collect_request *request, tine_manifest *manifest)
{
    char started[32];
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime(&(time_t){time(NULL)}));
    manifest->started = tine_arena_copy(&manifest->arena, started);
    manifest->tine_version = TINE_VERSION;
    manifest->analysis = request->analysis;
    TINE_EACH (knob, &request->knobs)
        TINE_PUSH(&manifest->knobs, *knob);
}

static tine_error *write_manifest(tine_session_job *j)
{
    tine_collection_describe(j->collection, j->manifest);
    return tine_manifest_write(j->dir, j->manifest);
}

// The directory is a result that opens before anything slow is tried.
tine_error *tine_session_job_begin(tine_session_job *j)
{
    tine_error *err;
    if ((err = tine_writer_create(j->dir, &j->writer)) || (err = write_manifest(j)))
        return tine_error_remedy(
            err, "name a directory that you can write, with room to spare, with -r DIR");
    tine_log_open(&j->log, j->dir);
    tine_writer_limit_samples(j->writer, j->request->plan.sample_limit);
    if ((err = tine_collection_open(j->collection, j->dir, j->writer)) || (err = write_manifest(j)))
        return err;
    tine_result_dir_claim(j->dir);
    tine_log_write(&j->log, "collector %s: %s", j->manifest->collector,
                   j->manifest->collector_reason);
    tine_writer_wall_start(j->writer, tine_clock_wall());
    err = tine_collection_start(j->collection);
    if (!err && j->request->on_start)
        j->request->on_start(j->request->context, j->manifest);
    if (!err && j->request->on_recording && !(err = tine_writer_flush(j->writer)))
        j->request->on_recording(j->request->context, j->dir);
    return err;
}

tine_error *tine_session_job_finalize(tine_session_job *j)
{
    tine_finalize_options options = j->request->finalize;
    TINE_AUTO_VEC tine_open_module_list modules = {0};
    tine_collection_list_modules(j->collection, &modules);
    options.held = (__typeof__(options.held)){0};
    options.progress = &j->log.progress;
    TINE_EACH (module, &modules)
        TINE_PUSH(&options.held, (tine_held_module){module->module, module->file, module->root});
    tine_error *err = tine_finalize(j->dir, &options);
    TINE_RELEASE(&options.held);
    if (err)
        tine_error_remedy(err, "the samples are safe; to name them, run: tine finalize -r %s",
                          j->dir);
    return err;
}

void tine_session_job_discard(tine_session_job *j, bool keeps_dir)
{
    static const char *const files[] = {TINE_MANIFEST_FILE, TINE_TRACE_FILE, TINE_LOG_FILE,
                                        TINE_ORIGIN_FILE};
    for (size_t i = 0; i < TINE_COUNT(files); i++) {
        TINE_AUTO_FREE char *path = tine_path_join(j->dir, files[i]);
        if (j->writer) // Otherwise the files are another collection's, which got here first.
            tine_error_free(tine_file_remove(path));
    }
    // It stays if the target has put files there. On Windows a file may stay until it is closed.
    if (!keeps_dir && j->writer && rmdir(j->dir) != 0)
        j->emptied = TINE_TAKE(j->dir);
    free(TINE_TAKE(j->dir));
}

tine_error *tine_session_job_conclude(tine_session_job *j, tine_error *ending, bool keeps_dir)
{
    tine_error *err = ending;
    if (err && err->code == TINE_CANCELLED) {
        tine_progress_notice(j->request->finalize.progress, "%s, and %s is removed", err->cause,
                             j->dir);
        tine_error_free(TINE_TAKE(err));
        tine_session_job_discard(j, keeps_dir);
    } else {
        tine_error *failure = tine_session_job_finalize(j);
        tine_error_free(err ? failure : NULL);
        err = err ? err : failure;
    }
    if (err)
        tine_log_write(&j->log, "%s", err->cause);
    return err;
}

void tine_session_job_init(tine_session_job *j, const tine_collect_request *request)
{
    *j = (tine_session_job){.request = request,
                            .log = tine_log_make(request->finalize.progress),
                            .manifest = TINE_NEW(tine_manifest)};
    describe_request(request, j->manifest);
}

void tine_session_job_release(tine_session_job *j)
{
    if (j->dir)
        tine_result_dir_claim(j->dir);
    tine_collection_free(j->collection);
    tine_writer_free(j->writer);
    tine_manifest_free(j->manifest);
    tine_log_close(&j->log);
    if (j->emptied)
        rmdir(j->emptied);
    free(j->emptied);
}

static tine_error *run(tine_session_job *j, int *status)
{
    const tine_collect_request *request = j->request;
    bool dir_was_there = tine_file_examine(request->result_pattern).kind == TINE_FILE_FOLDER;
    tine_error *err;
    if ((err = tine_collection_create(&request->plan, &j->log.progress, &j->collection)) ||
        (err = tine_result_dir_create(request->result_pattern, request->suffix, &j->dir)))
        return err;
    if ((err = tine_session_job_begin(j))) {
        tine_session_job_discard(j, dir_was_there);
        return err;
    }

    err = tine_session_job_conclude(j, tine_collection_run(j->collection), dir_was_there);
    *status = tine_collection_finish(j->collection);
    return err;
}

tine_error *tine_session_collect(const tine_collect_request *request, tine_collect_outcome *outcome)
{
    tine_session_job j;
    tine_session_job_init(&j, request);
    *outcome = (tine_collect_outcome){0};
    tine_error *err = run(&j, &outcome->status);
    outcome->dir = j.dir;
    tine_session_job_release(&j);
    return err;
}
