#include "session/rank.h"

#include "base/os/file.h"
#include "base/text.h"
#include "trace/merge.h"
#include "trace/result_dir.h"

#include <unistd.h>

// The job is described as its first rank to start is. Ranks that race here replace each other's.
static void describe_job(void *context, const tine_manifest *manifest)
{
    if (!tine_result_dir_is_result(context)) // After a failure, the next rank tries.
        tine_error_free(tine_manifest_write(context, manifest));
}

// A job of which no rank left a result, as when the program does not exist, leaves nothing.
static bool remove_if_empty(const char *dir)
{
    TINE_AUTO_VEC tine_rank_numbers numbers = {0};
    tine_ranks_list(dir, &numbers);
    TINE_EACH (number, &numbers) {
        TINE_AUTO_FREE char *folder = tine_ranks_folder(dir, *number);
        if (tine_result_dir_is_result(folder))
            return false;
    }
    TINE_AUTO_FREE char *ranks = tine_path_join(dir, TINE_RANKS_FOLDER);
    TINE_AUTO_FREE char *manifest = tine_path_join(dir, TINE_MANIFEST_FILE);
    tine_error_free(tine_folder_remove(ranks));
    tine_error_free(tine_file_remove(manifest));
    rmdir(dir);
    return true;
}

static tine_error *finish_job(const char *dir, const tine_finalize_options *options)
{
    tine_error *err = tine_merge_store(dir, options->progress);
    if (!err && !options->is_deferred)
        err = tine_finalize(dir, options);
    TINE_AUTO_FREE char *quoted = tine_text_quoted(dir);
    return err ? tine_error_remedy(
                     err, "the samples are safe; to merge and name them, run: tine finalize -r %s",
                     quoted)
               : NULL;
}

tine_error *tine_session_collect_rank(const tine_collect_request *request,
                                      const tine_rank_seat *seat, tine_collect_outcome *outcome)
{
    *outcome = (tine_collect_outcome){0};
    TINE_AUTO_FREE char *dir = NULL;
    tine_error *err = tine_ranks_join(request->result_pattern, request->suffix, seat, &dir);
    if (err)
        return err;
    TINE_AUTO_FREE char *folder = tine_ranks_folder(dir, seat->number);
    tine_collect_request own = *request;
    own.result_pattern = folder;
    own.finalize.is_deferred = true;
    own.on_start = describe_job;
    own.context = dir;
    err = tine_session_collect(&own, outcome);
    free(TINE_TAKE(outcome->dir));
    if (!tine_ranks_leave(dir, seat) || remove_if_empty(dir))
        return err;
    tine_error *failure = finish_job(dir, &request->finalize);
    outcome->dir = TINE_TAKE(dir);
    tine_error_free(err ? failure : NULL);
    return err ? err : failure;
}

static void add_status(tine_control_status *all, const tine_control_status *one)
{
    all->elapsed = TINE_MAX(all->elapsed, one->elapsed);
    all->paused = TINE_MIN(all->paused, one->paused);
    all->samples += one->samples;
    all->lost += one->lost;
    all->bytes += one->bytes;
    all->target_pid = 0;
    all->is_paused &= one->is_paused;
    all->was_paused &= one->was_paused;
}

tine_error *tine_session_command(const char *dir, enum tine_control_verb verb, const char *label,
                                 tine_control_status *out)
{
    TINE_AUTO_FREE char *parent = tine_path_join(dir, "..");
    TINE_AUTO_FREE char *rotation = tine_path_absolute(parent);
    if (rotation && tine_result_dir_is_rotation(rotation))
        return tine_control_send(rotation, verb, label, out);
    if (!tine_ranks_are_in(dir))
        return tine_control_send(dir, verb, label, out);
    TINE_AUTO_VEC tine_rank_numbers numbers = {0};
    tine_ranks_list(dir, &numbers);
    TINE_AUTO(tine_error) failure = NULL;
    size_t reached = 0;
    TINE_EACH (number, &numbers) {
        TINE_AUTO_FREE char *folder = tine_ranks_folder(dir, *number);
        tine_control_status one = {0};
        TINE_AUTO(tine_error) err = tine_control_send(folder, verb, label, &one);
        if (!err && reached++)
            add_status(out, &one);
        else if (!err)
            *out = one;
        else if (!failure && err->code != TINE_NOT_FOUND)
            failure = TINE_TAKE(err);
    }
    if (failure)
        return tine_error_context(TINE_TAKE(failure), "only %zu of the ranks got the command",
                                  reached);
    return reached ? NULL : tine_error_new(TINE_NOT_FOUND, "no rank is running in %s", dir);
}
