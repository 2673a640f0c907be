#include "collect/windows/backend.h"

void tine_job_note(const tine_job *job, const char *text, const char *remedy)
{
    tine_writer_note(job->writer, &(tine_note){text, remedy});
    tine_progress_notice(job->progress, "%s%s%s", text, remedy ? "; " : "", remedy ? remedy : "");
}

// The suspend sampler needs no rights and changes no setting, so it serves wherever it can.
static bool wants_session(const tine_job *job)
{
    const tine_plan *plan = job->plan;
    return plan->collector == TINE_COLLECTOR_PERF ||
           (plan->collector == TINE_COLLECTOR_AUTO &&
            (plan->wants_hardware || job->target.kind == TINE_TARGET_SYSTEM));
}

tine_error *tine_backend_choose(tine_job *job, const tine_backend **backend, tine_sampler **sampler,
                                char **reason)
{
    if (job->plan->needs_events)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "this needs perf_event, which only Linux has"),
            "on Windows, collect hotspots, with -knob sampling-mode=hw for cycles and "
            "instructions");
    *backend = wants_session(job) ? &tine_backend_etw : &tine_backend_suspend;
    TINE_AUTO(tine_error) refusal = (*backend)->open(job, sampler);
    if (!refusal) {
        if (job->plan->wants_hardware && *backend == &tine_backend_suspend)
            tine_job_note(job, "sampling-mode=hw: the suspend sampler runs on a timer",
                          "leave out -knob collector");
        if (job->plan->finds_data && *backend == &tine_backend_etw)
            tine_job_note(job, "ETW's samples have no registers, so they name no memory objects",
                          "profile one program, and leave out -knob collector");
        *reason = tine_copy((*sampler)->description);
        return NULL;
    }
    if (*backend == &tine_backend_suspend || job->plan->collector != TINE_COLLECTOR_AUTO)
        return TINE_TAKE(refusal);
    bool is_narrowed = job->target.kind == TINE_TARGET_SYSTEM;
    if (is_narrowed && !job->target.program)
        return tine_error_context(TINE_TAKE(refusal), "only ETW can sample the whole system");
    if (is_narrowed) {
        job->target.kind = TINE_TARGET_LAUNCH;
        *job->target.description = '\0'; // The manifest has borrowed it.
    }

    *backend = &tine_backend_suspend;
    tine_error *err = (*backend)->open(job, sampler);
    if (err)
        return err;
    TINE_AUTO_FREE char *text =
        tine_format("using the suspend sampler, which runs on a timer%s: %s",
                    is_narrowed ? " and sees only the program" : "", refusal->cause);
    tine_job_note(job, text, refusal->remedy);
    *reason = tine_format("%s; not ETW: %s", (*sampler)->description, refusal->cause);
    return NULL;
}
