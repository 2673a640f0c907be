// Runs a collection: flushes the trace, keeps the totals, and answers signals and commands.
#include "collect/agents/system.h"
#include "collect/limit.h"
#include "collect/linux/control.h"
#include "collect/linux/engines.h"
#include "collect/linux/restraints.h"
#include "collect/linux/state.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#define FLUSH_DELAY (20 * TINE_MILLISECOND) // For the back end to hand over what it holds.
#define EXIT_POLL_INTERVAL (5 * TINE_MILLISECOND)
#define TIME_TO_TERMINATE (3 * TINE_SECOND)
#define TERMINAL_INTERVAL (20 * TINE_MILLISECOND)
// A process that we did not launch takes its last reading with it when it exits.
#define READING_INTERVAL (50 * TINE_MILLISECOND)
// Ctrl-C is the target's to answer, unless it comes this often within INSISTENCE of the last.
#define INSISTENCE (2 * TINE_SECOND)
enum {
    INTERRUPTIONS_TO_DETACH = 3,
    MOST_READ_OFTEN = 16
};

enum outcome {
    GOING_ON,
    TARGET_ENDED,
    STOPPED,
    DETACHED,
    CANCELLED,
    PERIOD_OVER,
    LEFT_RUNNING // By a limit, or at its own wish. We still wait for one that we launched.
};

typedef struct {
    tine_collection *collection;
    tine_job *job;
    enum outcome outcome;
    tine_error *failure;
    bool is_paused; // As the sampler and the accounts have it.
    uint64_t end;   // 0 unless the target has chosen it.
    uint64_t resume_at, flush_at;
    uint64_t last_interruption;
    unsigned interruptions;
    uint64_t flushed_bytes;
    tine_id_list following;
    tine_restraints restraints;
    tine_engines engines;
} recording;

static uint64_t elapsed(const recording *r)
{
    return tine_job_time(r->job, tine_clock_now());
}

void tine_collection_account(tine_collection *collection, const tine_id_list *pids,
                             bool is_discarded)
{
    const tine_job *job = &collection->job;
    tine_cpu_time now = job->target.kind == TINE_TARGET_SYSTEM
                            ? tine_accounts_read_system(&job->sampled_cpus)
                            : tine_accounts_read(&collection->accounts, pids);
    // A reading can dip while a child's time moves to its parent; the sums wrap back afterwards.
    if (!is_discarded) {
        collection->counted.user += now.user - collection->last_reading.user;
        collection->counted.system += now.system - collection->last_reading.system;
    }
    collection->last_reading = now;
}

static void take_stock(recording *r)
{
    r->following.count = 0;
    r->collection->backend->tend(r->collection->sampler, &r->following);
    tine_collection_account(r->collection, &r->following, r->is_paused);
    if (!r->job->plan->gpu)
        return;
    r->engines.counts_from_zero = r->job->target.kind == TINE_TARGET_LAUNCH;
    tine_engines_look(&r->engines, &r->following);
    tine_engines_settle(&r->engines, elapsed(r), r->is_paused, r->job->writer);
}

static uint64_t at_least_zero(uint64_t sum)
{
    return sum > INT64_MAX ? 0 : sum;
}

static tine_totals totals_at(recording *r, uint64_t time)
{
    return (tine_totals){
        .elapsed = time,
        .paused = tine_schedule_paused_until(&r->job->schedule, time),
        .user_cpu = at_least_zero(r->collection->counted.user),
        .system_cpu = at_least_zero(r->collection->counted.system),
        .collector_cpu = tine_clock_own_cpu() - r->collection->earlier_cpu,
        .flags = r->collection->flags,
    };
}

static void flush(recording *r)
{
    tine_modules_name_generated(r->job->modules, r->job->origin, false);
    tine_schedule_mark(&r->job->schedule, UINT64_MAX, r->job->writer);
    tine_totals totals = totals_at(r, elapsed(r));
    tine_writer_totals(r->job->writer, &totals);
    r->failure = tine_writer_flush(r->job->writer);
    r->flush_at = (totals.elapsed / TINE_FLUSH_INTERVAL + 1) * TINE_FLUSH_INTERVAL + FLUSH_DELAY;

    // Stops while there is room for another chunk like the last, so the limit is not passed.
    uint64_t bytes = tine_writer_count(r->job->writer).bytes, limit = r->job->plan->data_limit;
    bool is_full = limit && bytes + (bytes - r->flushed_bytes) > limit;
    r->flushed_bytes = bytes;
    if (is_full && !r->failure) {
        TINE_AUTO_FREE char *text = tine_format(
            "the data limit ended the collection after %.1f s; the target was left running",
            (double)totals.elapsed / TINE_SECOND);
        tine_job_note(
            r->job, text,
            "raise it with -data-limit MB (0 for none), or use a longer sampling-interval");
    }
    if (is_full || r->failure || tine_sample_limit_is_reached(r->job->plan, r->job->writer))
        r->outcome = LEFT_RUNNING;
}

// A pause holds from `asked`, and a resumption from when the sampler is ready.
static void set_paused(recording *r, bool is_paused, uint64_t asked)
{
    const tine_orders *orders = tine_channel_orders(r->collection->channel);
    r->resume_at = UINT64_MAX;
    if (is_paused)
        tine_schedule_set(&r->job->schedule, asked, true);
    if (r->is_paused != is_paused && !(orders && orders->only_filters)) {
        take_stock(r);
        r->collection->backend->pause(r->collection->sampler, is_paused);
        r->is_paused = is_paused;
    }
    if (!is_paused)
        tine_schedule_set(&r->job->schedule, elapsed(r), false);
}

static void follow_orders(recording *r)
{
    tine_collection *collection = r->collection;
    tine_orders *orders = tine_channel_orders(collection->channel);
    if (!orders)
        return;
    tine_shared_silence();
    uint64_t time;
    enum tine_order order = tine_orders_next(orders, &time);
    if (order != TINE_ORDER_NONE) {
        set_paused(r, order != TINE_ORDER_RESUME, time);
        tine_shared_ring(); // There may be more.
    }
    if (order == TINE_ORDER_DETACH) {
        r->outcome = LEFT_RUNNING;
        r->end = time - time % TINE_MICROSECOND;
        return; // The program goes on once the channel closes.
    }
    if (tine_orders_are_many(orders) && collection->flags & TINE_TOTALS_HAS_CPU) {
        collection->flags &= ~(uint32_t)TINE_TOTALS_HAS_CPU;
        tine_orders_note_many(r->job->writer);
    }
    tine_orders_acknowledge(orders, !r->is_paused && !collection->sampler->polls_tasks &&
                                        !r->job->plan->event_count);
}

static void obey(recording *r, const tine_control_request *request)
{
    static const enum outcome outcomes[TINE_CONTROL_VERBS] = {[TINE_CONTROL_STOP] = STOPPED,
                                                              [TINE_CONTROL_DETACH] = DETACHED,
                                                              [TINE_CONTROL_CANCEL] = CANCELLED};
    bool was_paused = tine_schedule_catch_up(&r->job->schedule);
    if (request->verb == TINE_CONTROL_PAUSE || request->verb == TINE_CONTROL_RESUME)
        set_paused(r, request->verb == TINE_CONTROL_PAUSE, elapsed(r));
    else if (request->verb == TINE_CONTROL_MARK)
        tine_writer_mark(r->job->writer, &(tine_mark){elapsed(r), TINE_MARK_USER, request->label});
    tine_schedule_mark(&r->job->schedule, UINT64_MAX, r->job->writer);
    r->outcome = outcomes[request->verb];

    tine_totals totals = totals_at(r, elapsed(r));
    tine_writer_counts counts = tine_writer_count(r->job->writer);
    tine_control_reply(
        request, &(tine_control_status){totals.elapsed, totals.paused, counts.samples, counts.lost,
                                        counts.bytes, (uint32_t)getpid(), r->job->target.pid,
                                        tine_schedule_catch_up(&r->job->schedule), was_paused});
    if (r->outcome == GOING_ON)
        close(request->connection);
    else
        r->collection->commander = request->connection;
}

static void count_interruption(recording *r, int number)
{
    uint64_t now = elapsed(r);
    r->interruptions = now - r->last_interruption < INSISTENCE ? r->interruptions + 1 : 1;
    r->last_interruption = now;
    if (r->interruptions == INTERRUPTIONS_TO_DETACH - 1)
        tine_progress_notice(r->job->progress,
                             "the target got the signal and is still running; press Ctrl-C again "
                             "now to end the collection without it");
    if (r->interruptions == INTERRUPTIONS_TO_DETACH) {
        r->outcome = DETACHED;
        r->collection->detaching_signal = number;
    }
}

// A launched target gets each signal once, and decides for itself whether to end.
static void pass_on_signals(recording *r)
{
    pid_t child = r->collection->child.pid;
    for (tine_signal got; tine_signals_next(&r->collection->signals, &got);) {
        if (!child) {
            if (got.number != SIGUSR1 && got.number != SIGUSR2)
                r->outcome = DETACHED;
            continue;
        }
        pid_t group = getpgid(child);
        bool is_message = got.number == SIGUSR1 || got.number == SIGUSR2 || got.number >= SIGRTMIN;
        if (!got.reached_group) // The target's message to its parent is for ours.
            kill(is_message && got.sender == child ? getppid() : child, got.number);
        else if (group != getpgrp() && got.sender != child && getpgrp() == getpid())
            kill(group == child ? -child : child, got.number); // Alone, it would lead this group.
        if (tine_signal_stops(got.number))
            r->collection->child.terminal.asked_stop = got.number;
        if (got.sender != child && (got.number == SIGINT || got.number == SIGTERM))
            count_interruption(r, got.number);
    }
}

static bool has_target_ended(const recording *r)
{
    if (r->collection->child.pid)
        return tine_child_has_exited(&r->collection->child);
    if (r->job->target.pid)
        return !tine_target_is_alive(&r->job->target);
    return false;
}

// Sleeps until `deadline`, or until something may have happened.
static void wait_until(const recording *r, uint64_t deadline)
{
    tine_collection *collection = r->collection;
    uint64_t now = elapsed(r), span = deadline > now ? deadline - now : 0;
    if (r->job->target.pid && collection->exit_fd < 0)
        span = TINE_MIN(span, EXIT_POLL_INTERVAL);
    if (collection->child.pid &&
        tine_terminal_follow(&collection->child.terminal, collection->child.pid))
        span = TINE_MIN(span, TERMINAL_INTERVAL);
    struct pollfd watched[] = {{collection->signals.fd, POLLIN, 0},
                               {collection->listener, POLLIN, 0},
                               {collection->exit_fd, POLLIN, 0},
                               {(int)tine_shared_alarm(), POLLIN, 0}};
    ppoll(watched, TINE_COUNT(watched),
          &(struct timespec){(time_t)(span / TINE_SECOND), (long)(span % TINE_SECOND)}, NULL);
}

static void tend(recording *r)
{
    take_stock(r);
    flush(r);
    if (tine_target_is_group(&r->job->target) && !r->following.count && r->outcome == GOING_ON)
        r->outcome = TARGET_ENDED;
    if (!r->collection->child.pid) // A launched target owns the terminal.
        tine_error_free(tine_progress_step(r->job->progress, "collecting (Ctrl-C ends it)",
                                           elapsed(r), r->job->plan->duration));
}

static void take_a_turn(recording *r)
{
    uint64_t stop_at = r->job->plan->duration ? r->job->plan->duration : UINT64_MAX;
    uint64_t end_at = r->job->plan->period ? TINE_MIN(r->job->plan->period, stop_at) : stop_at;
    uint64_t deadline =
        TINE_MIN(TINE_MIN(r->flush_at, r->resume_at), TINE_MIN(end_at, r->restraints.due));
    bool reads_often =
        r->job->target.kind == TINE_TARGET_PID && r->following.count <= MOST_READ_OFTEN;
    wait_until(r, reads_often ? TINE_MIN(deadline, elapsed(r) + READING_INTERVAL) : deadline);
    if (reads_often)
        tine_collection_account(r->collection, &r->following, r->is_paused);
    tine_control_request request;
    if (has_target_ended(r))
        r->outcome = TARGET_ENDED;
    else if (elapsed(r) >= end_at)
        r->outcome = elapsed(r) >= stop_at ? STOPPED : PERIOD_OVER;
    else if (elapsed(r) >= r->resume_at)
        set_paused(r, false, 0);
    else if (elapsed(r) >= r->flush_at)
        tend(r);
    else if (elapsed(r) >= r->restraints.due)
        tine_restraints_look(&r->restraints, r->job, &r->following);
    else if (tine_control_accept(r->collection->listener, &request))
        obey(r, &request);
    if (r->outcome == GOING_ON)
        follow_orders(r);
    if (r->outcome == GOING_ON)
        pass_on_signals(r);
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * TINE_SECOND + (uint64_t)time.tv_usec * TINE_MICROSECOND;
}

// Reaping gives the child's CPU time to the microsecond, with that of all that it waited for.
static void reap(recording *r)
{
    tine_collection *collection = r->collection;
    tine_child *child = &collection->child;
    tine_id_list only_child = {&r->job->target.pid, 1, 1};
    tine_collection_account(collection, &only_child, r->is_paused);
    tine_child_reap(child);
    if (!collection->accounts.counts_children)
        return;
    tine_accounts_close(
        &collection->accounts, r->job->target.pid,
        (tine_cpu_time){nanoseconds(child->usage.ru_utime), nanoseconds(child->usage.ru_stime)});
    tine_collection_account(collection, &(tine_id_list){0}, r->is_paused);
}

// As in VTune, stopping a collection ends the program that it launched: but by asking, never by
// force.
static void terminate_child(recording *r)
{
    tine_collection *collection = r->collection;
    tine_child *child = &collection->child;
    tine_progress_notice(
        r->job->progress,
        "the collection is over, so the program that it launched (pid %d) gets SIGTERM",
        child->pid);
    TINE_AUTO_VEC tine_id_list family = {0};
    tine_target_list(&(tine_target){.kind = TINE_TARGET_LAUNCH,
                                    .pid = (uint32_t)child->pid,
                                    .follows_children = true},
                     &family);
    TINE_EACH (pid, &family)
        kill((pid_t)*pid, SIGTERM);
    for (uint64_t end = elapsed(r) + TIME_TO_TERMINATE;
         !tine_child_has_exited(child) && elapsed(r) < end;)
        tine_clock_sleep(EXIT_POLL_INTERVAL);
    collection->waits_for_child = tine_child_has_exited(child);
    if (collection->waits_for_child)
        tine_child_reap(child);
    if (collection->waits_for_child && WIFSIGNALED(child->wait_status) &&
        WTERMSIG(child->wait_status) == SIGTERM)
        child->wait_status = 0;
}

static void stop_listening(tine_collection *collection)
{
    if (collection->listener >= 0)
        close(collection->listener);
    collection->listener = -1;
}

static void conclude(recording *r)
{
    tine_collection *collection = r->collection;
    tine_child *child = &collection->child;
    uint64_t end = r->end ? r->end : elapsed(r);
    atomic_store(&r->job->end, end);
    take_stock(r);
    tine_channel_suspend(collection->channel, end);
    tine_schedule_mark(&r->job->schedule, end, r->job->writer);
    collection->backend->close(TINE_TAKE(collection->sampler));
    if (r->outcome != PERIOD_OVER) // Only now, since a pause must hold for the last samples too.
        tine_channel_stop(collection->channel, end);
    tine_restraints_look(&r->restraints, r->job, &r->following);
    tine_ompt_record(collection->ompt, r->job);
    if (r->outcome != PERIOD_OVER)
        stop_listening(collection);

    if (child->pid && r->outcome != LEFT_RUNNING && r->outcome != PERIOD_OVER)
        tine_terminal_close(&child->terminal);
    bool has_exited = child->pid && r->outcome == TARGET_ENDED;
    if (has_exited)
        reap(r);
    if (tine_sample_limit_explain(r->job->plan, r->job->writer))
        collection->flags &= ~(uint32_t)TINE_TOTALS_HAS_CPU;
    tine_totals totals = totals_at(r, end);
    totals.ending = !has_exited                       ? TINE_ENDING_STOPPED
                    : WIFSIGNALED(child->wait_status) ? TINE_ENDING_SIGNALED
                                                      : TINE_ENDING_EXITED;
    totals.status = (uint32_t)(WIFSIGNALED(child->wait_status) ? WTERMSIG(child->wait_status)
                                                               : WEXITSTATUS(child->wait_status));
    tine_writer_totals(r->job->writer, &totals);
    if (!r->failure)
        r->failure = tine_writer_flush(r->job->writer);

    if (child->pid && (r->outcome == STOPPED || r->outcome == CANCELLED))
        terminate_child(r);
    // Only now, since Java writes its map as it exits.
    tine_modules_name_generated(r->job->modules, r->job->origin, true);
    if (!r->failure)
        r->failure = tine_writer_flush(r->job->writer);
    if (r->outcome == DETACHED)
        collection->waits_for_child = false;
    if (child->pid && !collection->waits_for_child)
        tine_progress_notice(r->job->progress, "the target (pid %d) is left running", child->pid);
}

tine_error *tine_collection_run(tine_collection *collection)
{
    tine_job *job = &collection->job;
    recording r = {
        .collection = collection,
        .job = job,
        .is_paused = tine_schedule_is_paused(&job->schedule, 0),
        .resume_at = job->plan->resume_after && !collection->was_ordered ? job->plan->resume_after
                                                                         : UINT64_MAX,
    };
    flush(&r);
    while (r.outcome == GOING_ON)
        take_a_turn(&r);
    conclude(&r);
    TINE_RELEASE(&r.following);
    tine_restraints_release(&r.restraints);
    tine_engines_release(&r.engines);
    collection->goes_on = r.outcome == PERIOD_OVER && !r.failure;
    collection->awaits_resume = r.resume_at != UINT64_MAX;
    if (!collection->goes_on)
        tine_signals_lend(&collection->signals, true);
    if (r.outcome == CANCELLED && !r.failure)
        return tine_error_new(TINE_CANCELLED, "the collection was cancelled");
    if (!r.failure)
        return NULL;
    tine_error_context(r.failure,
                       "the collection ended after %.1f s, and what was written until then is kept",
                       (double)elapsed(&r) / TINE_SECOND);
    return tine_error_remedy(r.failure, "free some room, or put the result elsewhere with -r DIR");
}

static int status_of_detaching(const tine_collection *collection)
{
    return collection->detaching_signal ? 128 + collection->detaching_signal : 0;
}

int tine_collection_finish(tine_collection *collection)
{
    tine_child *child = &collection->child;
    if (!collection->waits_for_child)
        return status_of_detaching(collection);
    recording r = {.collection = collection, .job = &collection->job};
    stop_listening(collection);
    tine_channel_stop(collection->channel, 0);
    tine_shared_silence();
    tine_signals_lend(&collection->signals, false);
    while (!tine_child_has_exited(child) && r.outcome == GOING_ON) {
        wait_until(&r, elapsed(&r) + TINE_SECOND);
        pass_on_signals(&r);
    }
    if (!tine_child_has_exited(child))
        return status_of_detaching(collection);
    tine_child_reap(child);
    return WIFSIGNALED(child->wait_status) ? 128 + WTERMSIG(child->wait_status)
                                           : WEXITSTATUS(child->wait_status);
}
