#include "collect/windows/backend.h"

void tine_job_note(const tine_job *job, const char *text, const char *remedy)
{
    tine_writer_note(job->writer, &(tine_note){text, remedy});
    tine_progress_notice(job->progress, "%s%s%s", text, remedy ? "; " : "", remedy ? remedy : "");
}

tine_error *tine_backend_choose(tine_job *job, const tine_backend **backend, tine_sampler **sampler,
                                char **reason)
{
    if (job->plan->needs_events || job->plan->collector == TINE_COLLECTOR_PERF)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "this needs perf_event, which only Linux has"),
            "on Windows, collect hotspots or threading");
    if (job->plan->wants_hardware)
        tine_progress_notice(job->progress,
                             "warning: sampling-mode=hw: the suspend sampler runs on a timer");
    *backend = &tine_backend_suspend;
    tine_error *err = (*backend)->open(job, sampler);
    if (!err)
        *reason = tine_copy((*sampler)->description);
    return err;
}
