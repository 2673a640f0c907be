// One cause often looks like another: threads that share a CPU seem out of balance, and threads
// that queue for a lock seem serial. So each is asked in turn, and only if no earlier one explains
// the same evidence.
#include "analysis/parallelism.h"

#include "base/os/clock.h"
#include "base/text.h"

#include <inttypes.h>

#define FORMAT(...) tine_arena_format(&j->to->arena, __VA_ARGS__)
#define SHORTEST_JUDGED (50 * TINE_MILLISECOND)

typedef struct {
    const tine_result *result;
    const tine_parallelism *evidence;
    tine_findings *to;
    uint64_t elapsed;
    tine_thread_id straggler; // Whose time alone is explained by imbalance.
} judge;

bool tine_parallelism_applies(const tine_result *result)
{
    return result->waits.is_recorded && tine_result_has_utilization(result);
}

void tine_parallelism_survey(tine_query *everything, tine_parallelism *out)
{
    out->limits = tine_result_cpu_limits(tine_query_result(everything));
    tine_query_utilization(everything, &out->utilization);
    tine_query_concurrency(everything, out->limits.allowed, &out->concurrency);
    out->contentions = tine_query_contentions(everything);
    tine_query_regions(everything, &out->regions);
}

void tine_parallelism_release(tine_parallelism *parallelism)
{
    TINE_RELEASE(&parallelism->utilization.times);
    tine_concurrency_release(&parallelism->concurrency);
    tine_regions_release(&parallelism->regions);
}

static double seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / 1e9;
}

// Of the elapsed time.
static double percent(const judge *j, uint64_t time)
{
    return 100 * (double)time / (double)j->elapsed;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static bool add(judge *j, const char *id, const char *text, const char *remedy, const char *report,
                const char *options)
{
    const char *command = tine_findings_report_command(j->result, report, j->to);
    TINE_PUSH(&j->to->list, (tine_finding){id, text, remedy, FORMAT("%s%s", command, options),
                                           .comes_first = false});
    return true;
}

static const char *filter(judge *j, const char *key, const char *value)
{
    TINE_AUTO_FREE char *quoted = tine_text_quoted(FORMAT("%s=%s", key, value));
    return FORMAT(" -filter %s", quoted);
}

static const char *mostly_in(judge *j, const tine_function *function)
{
    return function ? FORMAT(", mostly in %s", function->name) : "";
}

static const char *object_name(const judge *j, const tine_contention *contention)
{
    return j->result->waits.objects.items[contention->object.index].name;
}

static bool find_quota(judge *j)
{
    const tine_cpu_quota *quota = j->evidence->limits.quota;
    if (!quota || quota->throttled_periods * 10 < quota->periods ||
        percent(j, quota->throttled) < 10)
        return false;
    return add(j, "cpu-quota",
               FORMAT("A CPU quota held the target back: %s allows %.2f CPUs, and ran out in "
                      "%" PRIu64 " of %" PRIu64 " periods of %.0f ms. The kernel counts %.3fs "
                      "throttled, over all CPUs.",
                      quota->group, (double)quota->quota / (double)quota->period,
                      quota->throttled_periods, quota->periods, (double)quota->period / 1e6,
                      seconds(quota->throttled)),
               "Raise the limit (docker --cpus, limits.cpu in Kubernetes, CPUQuota= in systemd), "
               "or run no more threads than it pays for. To see the stalls, run:",
               "timeline", "");
}

static bool find_pinning(judge *j)
{
    const tine_trace *trace = j->result->trace;
    TINE_AUTO_FREE tine_bytes *masks = tine_result_affinities(j->result);
    TINE_AUTO_FREE struct {
        size_t threads;
        uint64_t ready;
    } *on = tine_alloc(TINE_CPU_UNKNOWN + 1, sizeof *on);
    size_t busy = 0, worst = 0;
    for (size_t thread = 1; thread < trace->threads.count; thread++) {
        const tine_thread_work *work = &j->evidence->concurrency.threads[thread];
        tine_bytes mask = masks[thread];
        if (percent(j, work->running + work->ready) < 10)
            continue;
        busy++;
        if (tine_affinity_count(mask) != 1 || !mask.data[mask.size - 1])
            continue;
        size_t cpu = (mask.size - 1) * 8 + (size_t)__builtin_ctz(mask.data[mask.size - 1]);
        on[cpu].threads++;
        on[cpu].ready += work->ready;
        worst = on[cpu].ready > on[worst].ready ? cpu : worst;
    }
    size_t fair = (busy + trace->cpus.count - 1) / trace->cpus.count;
    if (on[worst].threads <= fair || percent(j, on[worst].ready) < 20)
        return false;
    return add(j, "pinned-threads",
               FORMAT("%zu busy threads are pinned to CPU %zu, on a machine with %zu, and spent "
                      "%.3fs in all waiting for their turn on it.",
                      on[worst].threads, worst, trace->cpus.count, seconds(on[worst].ready)),
               "A new thread inherits its creator's affinity. Give each its own CPU, or remove "
               "what sets it: sched_setaffinity, taskset, a cpuset, OMP_PROC_BIND or mpirun's "
               "--bind-to. To see each thread's CPUs, run:",
               "affinity", "");
}

static bool find_crowding(judge *j)
{
    const tine_concurrency *concurrency = &j->evidence->concurrency;
    const uint64_t *states = j->result->waits.totals.states;
    uint64_t ready = states[TINE_STATE_READY];
    size_t cpus = j->evidence->limits.allowed;
    if (ready < states[TINE_STATE_RUNNING] / 2 || percent(j, ready) < 25)
        return false;
    if (percent(j, concurrency->oversubscribed) < 25)
        return !add(j, "busy-machine",
                    FORMAT("Threads spent %.3fs in all ready to run and kept off a CPU, though "
                           "they were no more than the CPUs: something else was using them.",
                           seconds(ready)),
                    "Collect again when the machine is quiet. To see when it happened, run:",
                    "timeline", "");
    return add(j, "oversubscription",
               FORMAT("For %.0f%% of the run, %.1f threads on average wanted %zu CPU%s. They "
                      "spent %.3fs in all waiting for one.",
                      TINE_MIN(percent(j, concurrency->oversubscribed), 100), concurrency->crowd,
                      cpus, plural(cpus), seconds(ready)),
               FORMAT("Run %zu busy thread%s, counting those of libraries (OMP_NUM_THREADS, "
                      "OPENBLAS_NUM_THREADS): more only add switches and evict each other's "
                      "data. To see which compete, run:",
                      cpus, plural(cpus)),
               "hotspots", " -group-by thread-name");
}

// A wait costs nothing while other threads fill the CPUs.
static bool has_idle_cpus(const judge *j)
{
    double capacity = (double)j->elapsed * (double)j->evidence->limits.usable;
    return j->evidence->utilization.effective < 0.9 * capacity;
}

static bool find_lock(judge *j)
{
    const tine_contention *lock = &j->evidence->contentions.lock;
    if (percent(j, lock->time) < 20 || !has_idle_cpus(j))
        return false;
    const char *remedy = "Hold it for less, split it, or give each thread its own data. To see "
                         "who waits, run:";
    if (!lock->object.index)
        return add(j, "contended-lock",
                   FORMAT("A lock is contended: threads spun for %.3fs of CPU time in %s, in a "
                          "run of %.3fs.",
                          seconds(lock->time), lock->function->name, seconds(j->elapsed)),
                   remedy, "top-down", filter(j, "callstack", lock->function->name));
    return add(j, "contended-lock",
               FORMAT("%s is contended: threads waited for it %" PRIu64 " time%s%s, for %.3fs in "
                      "a run of %.3fs.",
                      object_name(j, lock), lock->count, plural((size_t)lock->count),
                      mostly_in(j, lock->function), seconds(lock->time), seconds(j->elapsed)),
               remedy, "top-down", filter(j, "sync-obj", object_name(j, lock)));
}

static bool find_uneven_region(judge *j)
{
    const tine_region *worst = NULL;
    TINE_EACH (region, &j->evidence->regions.list)
        if (region->has_imbalance && (!worst || region->imbalance > worst->imbalance))
            worst = region;
    if (!worst || percent(j, worst->imbalance) < 10)
        return false;
    const tine_location *at = worst->location;
    return add(
        j, "load-imbalance",
        FORMAT("The load is uneven in the parallel region in %s%s: of its %.3fs, the mean "
               "thread spent %.3fs waiting for the others, which is %.0f%% of the run.",
               j->result->symbols->functions.items[at->function.index].name,
               at->line ? FORMAT(" at %s:%" PRIu32, tine_text_base_name(at->file), at->line) : "",
               seconds(worst->elapsed), seconds(worst->imbalance), percent(j, worst->imbalance)),
        "Try schedule(dynamic) or schedule(guided), or share the work out by its cost. To "
        "see every region, run:",
        "openmp", "");
}

#define SHARE_OUT                                                                                \
    "Cut the work into smaller pieces that threads take as they finish, or share it out by its " \
    "cost. To see who finishes first, run:"

static bool find_uneven_barrier(judge *j)
{
    const tine_contention *barrier = &j->evidence->contentions.barrier;
    if (percent(j, barrier->time / j->evidence->limits.usable) < 15)
        return false;
    j->straggler = j->evidence->concurrency.loner;
    return add(j, "load-imbalance",
               FORMAT("The load is uneven: threads waited for each other at %s%s, for %.3fs in a "
                      "run of %.3fs.",
                      object_name(j, barrier), mostly_in(j, barrier->function),
                      seconds(barrier->time), seconds(j->elapsed)),
               SHARE_OUT, "timeline", "");
}

// Compares the thread that ran alone with those that started beside it in the same function.
static bool find_straggler(judge *j)
{
    const tine_concurrency *concurrency = &j->evidence->concurrency;
    const tine_thread_work *last = &concurrency->threads[concurrency->loner.index];
    size_t count = 0;
    uint64_t total = 0, least = UINT64_MAX, middle = last->first + (last->last - last->first) / 2;
    for (size_t thread = 1; last->function && thread < j->result->trace->threads.count; thread++) {
        const tine_thread_work *other = &concurrency->threads[thread];
        if (other->function != last->function || other->first > middle || other->last < last->first)
            continue;
        count++;
        total += other->running;
        least = TINE_MIN(least, other->running);
    }
    // A pool that is mostly idle is uneven by chance, and none the worse for it.
    if (count < 2 || last->running + last->ready < (last->last - last->first) / 4 * 3 ||
        last->running < total / count || percent(j, last->running - total / count) < 15)
        return false;
    j->straggler = concurrency->loner;
    return add(j, "load-imbalance",
               FORMAT("The load is uneven: of %zu threads in %s, one ran for %.3fs and another "
                      "for %.3fs. Even shares would save up to %.3fs, %.0f%% of the run.",
                      count, last->function->name, seconds(last->running), seconds(least),
                      seconds(last->running - total / count),
                      percent(j, last->running - total / count)),
               SHARE_OUT, "timeline", "");
}

static void add_serial(judge *j, const char *where, uint64_t time, tine_thread_id thread,
                       const tine_hot_functions *hotspots)
{
    uint32_t tid = j->result->trace->threads.items[thread.index].tid;
    time = TINE_MIN(time, j->elapsed);
    add(j, "serial-phase",
        FORMAT("A serial phase dominates: for %.3fs, %.0f%% of the run, %s%s. More CPUs will not "
               "shorten that.",
               seconds(time), percent(j, time), where,
               mostly_in(j, hotspots->count ? hotspots->items->function : NULL)),
        "Make that part parallel or cheaper, or overlap it with the rest. To see what calls it, "
        "run:",
        "top-down", filter(j, "thread-id", FORMAT("%" PRIu32, tid)));
}

static void find_serial(judge *j, bool is_explained)
{
    const tine_regions *regions = &j->evidence->regions;
    const tine_concurrency *concurrency = &j->evidence->concurrency;
    uint64_t alone = concurrency->threads[concurrency->loner.index].alone;
    if (regions->serial && regions->serial->opener.index == concurrency->loner.index) {
        uint64_t serial = regions->serial->elapsed;
        if (percent(j, serial) >= 30 && alone >= serial / 2)
            add_serial(j, "one thread worked outside any parallel region", serial,
                       concurrency->loner, &regions->serial_hotspots);
        return;
    }
    uint64_t in_turn = TINE_MIN(concurrency->alone, j->elapsed);
    if (is_explained || j->straggler.index == concurrency->loner.index || percent(j, in_turn) < 30)
        return;
    if (alone >= in_turn / 4 * 3)
        add_serial(j, "one thread worked alone", alone, concurrency->loner,
                   &concurrency->loner_hotspots);
    else
        add(j, "serial-phase",
            FORMAT("Threads take turns: for %.3fs, %.0f%% of the run, only one worked at a time. "
                   "More CPUs will not shorten that.",
                   seconds(in_turn), percent(j, in_turn)),
            "Look for steps that could overlap, or for something that they hand to each other, "
            "such as an interpreter's lock. To see where the others wait, run:",
            "waits", "");
}

static void find_waiting(judge *j)
{
    const tine_contention *wait = &j->evidence->contentions.any;
    uint64_t running = j->result->waits.totals.states[TINE_STATE_RUNNING];
    size_t cpus = j->evidence->limits.usable;
    if (percent(j, running) >= 50 && (cpus <= 1 || percent(j, running / cpus) >= 70))
        return;
    const char *cause =
        percent(j, wait->time) < 10
            ? "No single wait delayed its work for long."
            : FORMAT("The longest wait that delayed work was for %s%s: %.3fs.",
                     object_name(j, wait), mostly_in(j, wait->function), seconds(wait->time));
    bool is_mostly = percent(j, running) < 50;
    const char *state = is_mostly ? "This run was mostly waiting"
                                  : FORMAT("This run left much of its %zu CPUs idle", cpus);
    add(j, is_mostly ? "mostly-waiting" : "idle-cpus",
        FORMAT("%s: its threads ran for %.3fs in %.3fs. %s", state, seconds(running),
               seconds(j->elapsed), cause),
        "To see what they waited for, run:", "waits", "");
}

void tine_findings_of_parallelism(const tine_result *result, const tine_parallelism *evidence,
                                  tine_findings *to)
{
    judge j = {result, evidence, to, evidence->utilization.elapsed, {0}};
    size_t before = to->list.count;
    if (j.elapsed < SHORTEST_JUDGED || strcmp(result->manifest->target, "the whole system") == 0)
        return;
    bool lacks_cpus = find_quota(&j) || find_pinning(&j) || find_crowding(&j);
    bool is_locked = evidence->limits.usable > 1 && find_lock(&j);
    if (!lacks_cpus && evidence->limits.usable > 1) {
        bool is_uneven = !is_locked && has_idle_cpus(&j) &&
                         (find_uneven_region(&j) || find_uneven_barrier(&j) || find_straggler(&j));
        find_serial(&j, is_locked || (is_uneven && evidence->regions.serial));
    }
    if (to->list.count == before)
        find_waiting(&j);
}
