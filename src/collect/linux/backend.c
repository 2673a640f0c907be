#include "collect/linux/backend.h"

void tine_job_note(const tine_job *job, const char *text, const char *remedy)
{
    tine_writer_note(job->writer, &(tine_note){text, remedy});
    tine_progress_notice(job->progress, "%s%s%s", text, remedy ? "; " : "", remedy ? remedy : "");
}

void tine_job_write_intervals(tine_job *job, const tine_interval_list *intervals)
{
    if (!intervals->count)
        return;
    uint64_t start = intervals->items[0].start, end = intervals->items[intervals->count - 1].end;
    if (!tine_schedule_is_paused(&job->schedule, start) &&
        tine_schedule_next_switch(&job->schedule, start) >= end) {
        tine_writer_intervals(job->writer, intervals->items, intervals->count);
        return;
    }
    TINE_EACH (whole, intervals) {
        for (tine_thread_interval part = *whole; part.start < whole->end; part.start = part.end) {
            part.end = TINE_MIN(tine_schedule_next_switch(&job->schedule, part.start), whole->end);
            part.count = part.start == whole->start ? whole->count : 0;
            bool has_wake = whole->woken >= part.start && whole->woken <= part.end;
            part.woken = has_wake ? whole->woken : 0;
            part.waker.index = has_wake ? whole->waker.index : 0;
            if (!tine_schedule_is_paused(&job->schedule, part.start))
                tine_writer_intervals(job->writer, &part, 1);
        }
    }
}

static tine_error *join_refusals(tine_error *perf, const tine_error *ptrace)
{
    tine_error *err =
        tine_error_new(perf->code, "no collector can run: %s; and %s", perf->cause, ptrace->cause);
    bool has_both = perf->remedy && ptrace->remedy && strcmp(perf->remedy, ptrace->remedy) != 0;
    if (has_both)
        return tine_error_remedy(err, "for perf_event, %s. Or, for ptrace, %s", perf->remedy,
                                 ptrace->remedy);
    return perf->remedy || ptrace->remedy
               ? tine_error_remedy(err, "%s", perf->remedy ? perf->remedy : ptrace->remedy)
               : err;
}

static tine_error *open_best(tine_job *job, const tine_backend **backend, tine_sampler **sampler,
                             char **reason)
{
    enum tine_collector_choice choice = job->plan->collector;
    if (choice == TINE_COLLECTOR_PTRACE && job->plan->needs_events)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "the ptrace collector cannot count events"),
            "leave out -knob collector=ptrace");
    *backend = choice == TINE_COLLECTOR_PTRACE ? &tine_backend_ptrace : &tine_backend_perf;
    TINE_AUTO(tine_error) refusal = (*backend)->open(job, sampler);
    if (!refusal) {
        *reason = tine_format("%s%s", choice == TINE_COLLECTOR_AUTO ? "" : "chosen by the knob; ",
                              (*sampler)->description);
        return NULL;
    }
    if (choice != TINE_COLLECTOR_AUTO || job->target.kind == TINE_TARGET_SYSTEM ||
        job->plan->scope == TINE_SCOPE_CPU || job->plan->needs_events)
        return TINE_TAKE(refusal);

    *backend = &tine_backend_ptrace;
    TINE_AUTO(tine_error) second_refusal = (*backend)->open(job, sampler);
    if (second_refusal)
        return join_refusals(refusal, second_refusal);
    *reason =
        tine_format("%s; %s. perf_event would sample 5 times as often without stopping threads%s%s",
                    refusal->cause, (*sampler)->description, refusal->remedy ? ": " : "",
                    refusal->remedy ? refusal->remedy : "");
    return NULL;
}

tine_error *tine_backend_choose(tine_job *job, const tine_backend **backend, tine_sampler **sampler,
                                char **reason)
{
    tine_error *err = open_best(job, backend, sampler, reason);
    if (!err && job->plan->wants_hardware && *backend == &tine_backend_ptrace)
        tine_progress_notice(job->progress, "warning: sampling-mode=hw: the ptrace collector reads "
                                            "no hardware counters, so tine samples on a timer");
    return err;
}
