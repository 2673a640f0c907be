// Runs a collection: flushes the trace, keeps the totals, and answers Ctrl-C and commands.
#include "base/os/windows/console.h"
#include "collect/agents/system.h"
#include "collect/limit.h"
#include "collect/windows/interrupts.h"
#include "collect/windows/launch.h"
#include "collect/windows/state.h"

// Ctrl-C is the target's to answer, unless it comes this often within INSISTENCE of the last.
#define INSISTENCE (2 * TINE_SECOND)
enum {
    PRESSES_TO_DETACH = 3
};

enum outcome {
    GOING_ON,
    TARGET_ENDED,
    STOPPED,
    DETACHED,
    CANCELLED,
    LEFT_RUNNING // By a limit, or at its own wish. We still wait for one that we launched.
};

typedef struct {
    tine_collection *collection;
    tine_job *job;
    enum outcome outcome;
    tine_error *failure;
    bool is_paused, covers_kernel, lacks_accounts;
    uint64_t resume_at, flush_at, flushed_bytes;
    uint64_t last_press;
    unsigned presses;
} recording;

static uint64_t growth(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

void tine_collection_take_stock(tine_collection *collection, bool is_discarded)
{
    const tine_job *job = &collection->job;
    tine_cpu_time now = tine_target_cpu(&job->target, !job->plan->skip_children);
    collection->backend->tend(collection->sampler, &now);
    if (!is_discarded) {
        collection->counted.user += growth(collection->last_reading.user, now.user);
        collection->counted.system += growth(collection->last_reading.system, now.system);
    }
    collection->last_reading = now;
}

static tine_totals totals_at(recording *r, uint64_t time)
{
    return (tine_totals){time,
                         tine_schedule_paused_until(&r->job->schedule, time),
                         r->collection->counted.user,
                         r->collection->counted.system,
                         tine_clock_own_cpu(),
                         .flags = (r->lacks_accounts ? 0 : TINE_TOTALS_HAS_CPU) |
                                  TINE_TOTALS_HAS_COLLECTOR |
                                  (r->covers_kernel ? TINE_TOTALS_KERNEL_SAMPLED : 0)};
}

static void flush(recording *r)
{
    const tine_job *job = r->job;
    tine_schedule_mark(&r->job->schedule, UINT64_MAX, job->writer);
    tine_totals totals = totals_at(r, tine_job_now(job));
    tine_writer_totals(job->writer, &totals);
    r->failure = tine_writer_flush(job->writer);
    r->flush_at = totals.elapsed + TINE_FLUSH_INTERVAL;
    uint64_t bytes = tine_writer_count(job->writer).bytes;
    bool is_full = job->plan->data_limit && 2 * bytes - r->flushed_bytes > job->plan->data_limit;
    r->flushed_bytes = bytes;
    if (is_full)
        tine_job_note(
            job, "the data limit ended the collection; the target was left running",
            "raise it with -data-limit MB (0 for none), or use a longer sampling-interval");
    if (is_full || r->failure || tine_sample_limit_is_reached(job->plan, job->writer))
        r->outcome = LEFT_RUNNING;
}

static void set_paused(recording *r, bool is_paused)
{
    r->resume_at = UINT64_MAX;
    if (r->is_paused == is_paused)
        return;
    tine_collection_take_stock(r->collection, r->is_paused);
    r->is_paused = is_paused;
    tine_schedule_set(&r->job->schedule, tine_job_now(r->job), is_paused);
    tine_schedule_mark(&r->job->schedule, UINT64_MAX, r->job->writer);
}

// The program waits for each, since the back ends must hear of a pause.
static void follow_orders(recording *r)
{
    tine_orders *orders = tine_channel_orders(r->collection->channel);
    if (!orders)
        return;
    tine_shared_silence();
    enum tine_order order = tine_orders_next(orders, &(uint64_t){0});
    if (order == TINE_ORDER_DETACH) {
        r->outcome = LEFT_RUNNING; // The program goes on once the channel closes.
    } else if (order != TINE_ORDER_NONE) {
        set_paused(r, order == TINE_ORDER_PAUSE);
        tine_orders_acknowledge(orders, false);
        tine_shared_ring(); // There may be more.
    }
    if (tine_orders_are_many(orders) && !r->lacks_accounts) {
        r->lacks_accounts = true;
        tine_orders_note_many(r->job->writer);
    }
}

static void obey(recording *r, const tine_control_request *request)
{
    tine_control_status status = {.collector_pid = GetCurrentProcessId(),
                                  .target_pid = r->job->target.pid,
                                  .was_paused = r->is_paused};
    switch (request->verb) {
    case TINE_CONTROL_PAUSE:
    case TINE_CONTROL_RESUME:
        set_paused(r, request->verb == TINE_CONTROL_PAUSE);
        break;
    case TINE_CONTROL_MARK:
        tine_writer_mark(r->job->writer,
                         &(tine_mark){tine_job_now(r->job), TINE_MARK_USER, request->label});
        break;
    case TINE_CONTROL_STATUS:
        break;
    default:
        r->outcome = request->verb == TINE_CONTROL_STOP     ? STOPPED
                     : request->verb == TINE_CONTROL_DETACH ? DETACHED
                                                            : CANCELLED;
    }
    tine_writer_counts counts = tine_writer_count(r->job->writer);
    status.elapsed = tine_job_now(r->job);
    status.paused = tine_schedule_paused_until(&r->job->schedule, status.elapsed);
    status.samples = counts.samples;
    status.lost = counts.lost;
    status.bytes = counts.bytes;
    status.is_paused = r->is_paused;
    tine_control_reply(request, &status);
    if (r->outcome == GOING_ON)
        CloseHandle(request->connection);
    else
        r->collection->commander = request->connection;
}

static void count_press(recording *r)
{
    uint64_t now = tine_job_now(r->job);
    bool has_launched = r->job->target.program;
    r->presses = now - r->last_press < INSISTENCE ? r->presses + 1 : 1;
    r->last_press = now;
    if (r->presses == PRESSES_TO_DETACH - 1)
        tine_progress_notice(r->job->progress, "the target got Ctrl-C and is still running; press "
                                               "it again now to end the collection without it");
    if (has_launched && r->presses < PRESSES_TO_DETACH && !tine_interrupts_are_final())
        return;
    r->outcome = DETACHED;
    r->collection->status = has_launched ? (int)STATUS_CONTROL_C_EXIT : 0;
}

// Sleeps until `deadline`, or until something may have happened.
static void wait_until(recording *r, uint64_t deadline)
{
    HANDLE watched[4] = {tine_interrupts_event()};
    DWORD count = 1;
    if (r->job->target.process)
        watched[count++] = r->job->target.process;
    if (r->collection->control)
        watched[count++] = tine_control_event(r->collection->control);
    if (r->collection->channel && r->collection->sampler)
        watched[count++] = (HANDLE)tine_shared_alarm();
    uint64_t span = growth(tine_job_now(r->job), deadline) + TINE_MILLISECOND - 1;
    if (WaitForMultipleObjects(count, watched, FALSE, (DWORD)(span / TINE_MILLISECOND)) ==
        WAIT_OBJECT_0)
        count_press(r);
}

static void tend(recording *r)
{
    tine_collection_take_stock(r->collection, r->is_paused);
    flush(r);
    if (!r->job->target.program) // A launched target owns the console.
        tine_error_free(tine_progress_step(r->job->progress, "collecting (Ctrl-C ends it)",
                                           tine_job_now(r->job), r->job->plan->duration));
}

static void take_a_turn(recording *r)
{
    uint64_t end_at = r->job->plan->duration ? r->job->plan->duration : UINT64_MAX;
    wait_until(r, TINE_MIN(TINE_MIN(r->flush_at, r->resume_at), end_at));
    uint64_t now = tine_job_now(r->job);
    tine_control_request request;
    if (tine_target_has_ended(&r->job->target))
        r->outcome = TARGET_ENDED;
    else if (r->outcome != GOING_ON)
        return;
    else if (now >= end_at)
        r->outcome = STOPPED;
    else if (now >= r->resume_at)
        set_paused(r, false);
    else if (now >= r->flush_at)
        tend(r);
    else if (r->collection->control && tine_control_accept(r->collection->control, &request))
        obey(r, &request);
    if (r->outcome == GOING_ON)
        follow_orders(r);
}

static DWORD exit_code(const tine_target *target)
{
    DWORD code = 0;
    GetExitCodeProcess(target->process, &code);
    return code;
}

static void conclude(recording *r)
{
    tine_collection *collection = r->collection;
    const tine_target *target = &r->job->target;
    tine_collection_take_stock(collection, r->is_paused);
    uint64_t end = tine_job_now(r->job);
    tine_channel_stop(collection->channel, end);
    collection->backend->close(TINE_TAKE(collection->sampler), end);
    tine_control_free(TINE_TAKE(collection->control));

    r->lacks_accounts |= tine_sample_limit_explain(r->job->plan, r->job->writer);
    tine_totals totals = totals_at(r, end);
    totals.ending = r->outcome == TARGET_ENDED ? TINE_ENDING_EXITED : TINE_ENDING_STOPPED;
    totals.status = r->outcome == TARGET_ENDED ? exit_code(target) : 0;
    tine_writer_totals(r->job->writer, &totals);
    if (!r->failure)
        r->failure = tine_writer_flush(r->job->writer);
    if (!target->program)
        return;
    if (r->outcome == STOPPED || r->outcome == CANCELLED)
        collection->waits_for_child = tine_launch_end(target, r->job->progress);
    if (r->outcome == DETACHED)
        collection->waits_for_child = false;
    if (!collection->waits_for_child)
        tine_progress_notice(r->job->progress, "the target (pid %u) is left running", target->pid);
}

tine_error *tine_collection_run(tine_collection *collection)
{
    const tine_plan *plan = collection->job.plan;
    recording r = {collection, &collection->job,
                   .is_paused = plan->start_paused || plan->resume_after,
                   .covers_kernel = collection->sampler->covers_kernel,
                   .resume_at = plan->resume_after ? plan->resume_after : UINT64_MAX};
    for (flush(&r); r.outcome == GOING_ON;)
        take_a_turn(&r);
    conclude(&r);
    tine_interrupts_give_back();
    if (r.outcome != LEFT_RUNNING)
        tine_console_borrow();
    if (r.failure)
        return tine_error_remedy(
            tine_error_context(r.failure, "the collection ended, and what it had written is kept"),
            "free some room, or put the result elsewhere with -r DIR");
    return r.outcome == CANCELLED ? tine_error_new(TINE_CANCELLED, "the collection was cancelled")
                                  : NULL;
}

int tine_collection_finish(tine_collection *collection)
{
    recording r = {collection, .job = &collection->job};
    if (!collection->waits_for_child)
        return collection->status;
    tine_interrupts_take();
    while (!tine_target_has_ended(&r.job->target) && r.outcome == GOING_ON)
        wait_until(&r, tine_job_now(r.job) + TINE_SECOND);
    tine_interrupts_give_back();
    tine_console_borrow();
    return r.outcome == GOING_ON ? (int)exit_code(&r.job->target) : collection->status;
}
