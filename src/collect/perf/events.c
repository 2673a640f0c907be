#include "collect/perf/events.h"

#include "collect/linux/machine.h"
#include "collect/linux/refusal.h"
#include "collect/linux/trial.h"
#include "collect/perf/allowance.h"
#include "collect/perf/counters.h"
#include "collect/perf/streams.h"
#include "collect/period.h"
#include "collect/record/perf_registers.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGEST_COPY = 65528, // A record's size has 16 bits.
    SMALLEST_COPY = 4096,
    SAMPLE_OVERHEAD = 512,
    SMALLEST_RING = 32 << 10,
    LARGEST_RING = 32 << 20,
    LARGEST_CHANGE_RING = 256 << 10,
    LARGEST_SWITCH_RING = 2 << 20,
    WAIT_COPY = 16 << 10,
    FORMAT_LOST = 1 << 4, // PERF_FORMAT_LOST, which older headers lack.
    MOST_PINS = 256,
};
#define ALL_RINGS_LIMIT ((size_t)512 << 20)
#define WANTED_SLACK (60 * TINE_MILLISECOND) // How long a ring should last unattended.
#define LEAST_SLACK (7 * TINE_MILLISECOND)

static int open_event(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
    return tine_perf_open(attr, tid, cpu, -1);
}

static struct perf_event_attr plain_event(uint64_t config)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = config,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

// Events without a task need a CPU; ours will do.
static int try_event(struct perf_event_attr attr, bool is_cpu_wide)
{
    unsigned cpu = 0;
    syscall(SYS_getcpu, &cpu, NULL, NULL);
    attr.disabled = 1;
    attr.enable_on_exec = 0;
    int fd = open_event(&attr, is_cpu_wide ? -1 : 0, (int)cpu);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

static int probe(const void *argument)
{
    unsigned wanted = *(const unsigned *)argument;
    struct perf_event_attr attr = plain_event(PERF_COUNT_SW_CPU_CLOCK);
    if (wanted & TINE_PERF_CYCLES) {
        attr.type = PERF_TYPE_HARDWARE;
        attr.config = PERF_COUNT_HW_CPU_CYCLES;
    }
    attr.exclude_kernel = !(wanted & TINE_PERF_KERNEL);
    return try_event(attr, wanted & TINE_PERF_CPU_WIDE);
}

int tine_perf_probe(unsigned wanted)
{
    return tine_trial_probe(probe, &wanted);
}

// The kernel's timestamps take no notice of a time namespace, and our clock does.
static tine_error *check_clock(void)
{
    TINE_AUTO_FREE char *offsets = tine_proc_text("/proc/self/timens_offsets");
    // The first line is the monotonic clock's, and starts with its name or number.
    const char *shift = offsets ? offsets + strcspn(offsets, " ") : "";
    shift += strcspn(shift, "123456789\n");
    if (!*shift || *shift == '\n')
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_UNSUPPORTED, "tine's time namespace has another clock than perf_event"),
        "run tine outside that namespace, and attach");
}

static tine_error *choose_scope(const tine_job *job, tine_perf_events *events)
{
    bool must_be_wide =
        job->target.kind == TINE_TARGET_SYSTEM || job->plan->scope == TINE_SCOPE_CPU;
    int errnum = must_be_wide || job->plan->scope == TINE_SCOPE_AUTO
                     ? tine_perf_probe(TINE_PERF_CPU_WIDE)
                     : EINVAL;
    events->is_cpu_wide = !errnum;
    if (errnum && !must_be_wide)
        errnum = tine_perf_probe(0);
    if (!errnum)
        return NULL;
    tine_restrictions rules = tine_restrictions_read();
    tine_refusal refusal = {.errnum = errnum};
    return must_be_wide ? tine_refusal_of_system_wide(&rules, &refusal)
                        : tine_refusal_of_perf(&rules, &refusal);
}

static void describe_events(const tine_job *job, tine_perf_events *events)
{
    const tine_plan *plan = job->plan;
    bool is_wide = events->is_cpu_wide,
         awaits_exec = !is_wide && job->target.kind == TINE_TARGET_LAUNCH;

    struct perf_event_attr *watcher = &events->watcher;
    *watcher = plain_event(PERF_COUNT_SW_DUMMY);
    watcher->sample_type = PERF_SAMPLE_TIME;
    watcher->sample_id_all = watcher->task = watcher->comm = watcher->comm_exec = watcher->mmap =
        watcher->mmap2 = 1;
    watcher->mmap_data = plan->finds_data;
    watcher->inherit = !is_wide;
    watcher->build_id = 1;
    if (try_event(*watcher, is_wide))
        watcher->build_id = 0;
    watcher->disabled = watcher->enable_on_exec = awaits_exec;

    struct perf_event_attr *sampler = &events->sampler;
    *sampler = plain_event(PERF_COUNT_SW_CPU_CLOCK);
    sampler->sample_period =
        tine_period_choose(plan->interval ? plan->interval : TINE_MILLISECOND, tine_hash_seed);
    sampler->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                           PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER;
    sampler->sample_regs_user = tine_perf_register_mask(TINE_MACHINE_ARCH);
    sampler->exclude_kernel =
        tine_perf_probe(TINE_PERF_KERNEL | (is_wide ? TINE_PERF_CPU_WIDE : 0)) != 0;
    sampler->exclude_callchain_kernel = sampler->exclude_kernel;
    sampler->exclude_idle = sampler->disabled = 1;
    sampler->inherit = !is_wide;
    if (!plan->skip_stacks)
        sampler->sample_type |= PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CALLCHAIN;
    sampler->read_format = FORMAT_LOST;
    if (try_event(*sampler, is_wide))
        sampler->read_format = 0;
    sampler->enable_on_exec = awaits_exec && !plan->start_paused && !plan->resume_after;
}

static void describe_wait_events(const tine_job *job, tine_perf_events *events)
{
    struct perf_event_attr *switcher = &events->switcher, *stacker = &events->stacker;
    *switcher = plain_event(PERF_COUNT_SW_DUMMY);
    switcher->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    switcher->sample_id_all = switcher->context_switch = 1;
    switcher->read_format = events->sampler.read_format;
    switcher->inherit = events->watcher.inherit;
    switcher->disabled = switcher->enable_on_exec = events->watcher.enable_on_exec;

    // A switch happens in the kernel, so only those who may sample the kernel get one there.
    events->has_wait_stacks =
        job->plan->waits >= TINE_WAITS_AUTO && !events->sampler.exclude_kernel;
    if (!events->has_wait_stacks)
        return;
    *stacker = *switcher;
    stacker->config = PERF_COUNT_SW_CONTEXT_SWITCHES;
    stacker->sample_period = stacker->disabled = 1;
    stacker->exclude_kernel = stacker->context_switch = stacker->sample_id_all = 0;
    stacker->enable_on_exec = 0;
    stacker->sample_type |=
        PERF_SAMPLE_REGS_USER | (job->plan->skip_stacks ? 0 : PERF_SAMPLE_STACK_USER);
    stacker->sample_regs_user = events->sampler.sample_regs_user;
    stacker->sample_stack_user = job->plan->skip_stacks ? 0 : WAIT_COPY;

    // A wake-up happens wherever the waker runs, so it is watched on whole CPUs.
    if ((events->why_no_wakers = tine_tracepoints_find(&events->tracepoints)))
        return;
    struct perf_event_attr *waker = &events->waker;
    *waker = *stacker;
    waker->type = PERF_TYPE_TRACEPOINT;
    waker->config = events->tracepoints.sched_waking;
    waker->sample_type |= PERF_SAMPLE_RAW;
    waker->inherit = 0;
    // Closing a tracepoint takes tens of milliseconds, so the one that is tried stays open.
    int fd = open_event(waker, -1, (int)events->cpus.items[0].number);
    if (fd < 0) {
        events->why_no_wakers = tine_error_remedy(
            tine_error_os(errno, "cannot watch the scheduler's tracepoints"), "run tine as root");
        return;
    }
    TINE_PUSH(&events->watchers, fd);
    events->has_wakers = true;
    stacker->type = waker->type;
    stacker->config = events->tracepoints.sched_switch;
    stacker->sample_type = waker->sample_type;
}

// A ring belongs to an idle event of our own, so that it outlives any thread of the target.
static int map_ring(const tine_perf_events *events, uint32_t cpu, size_t size, uint64_t *allowance,
                    tine_ring *out)
{
    struct perf_event_attr owner = plain_event(PERF_COUNT_SW_DUMMY);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size = TINE_MAX(size, page);
    if (size + page > *allowance)
        return EPERM;
    *allowance -= size + page;
    owner.disabled = owner.watermark = 1;
    owner.wakeup_watermark = (uint32_t)(size / 4);
    int fd = open_event(&owner, events->is_cpu_wide ? -1 : 0, (int)cpu);
    return fd < 0 ? errno : tine_ring_map(fd, size, out);
}

static void unmap_rings(tine_perf_events *events)
{
    TINE_EACH (cpu, &events->cpus) {
        tine_ring_unmap(&cpu->samples);
        tine_ring_unmap(&cpu->changes);
        tine_ring_unmap(&cpu->switches);
        tine_ring_unmap(&cpu->wait_stacks);
    }
}

static int map_rings(const tine_job *job, tine_perf_events *events)
{
    uint64_t allowance = events->ring_size > SMALLEST_RING ? tine_perf_allowance() : UINT64_MAX;
    size_t change_size = job->plan->skip_stacks ? events->ring_size : events->ring_size / 8;
    TINE_EACH (cpu, &events->cpus) {
        int errnum =
            map_ring(events, cpu->number, TINE_MIN(change_size, (size_t)LARGEST_CHANGE_RING),
                     &allowance, &cpu->changes);
        if (!errnum && tine_cpu_list_has(&job->sampled_cpus, cpu->number))
            errnum = map_ring(events, cpu->number, events->ring_size, &allowance, &cpu->samples);
        if (!errnum && job->plan->waits)
            errnum =
                map_ring(events, cpu->number, events->switch_ring_size, &allowance, &cpu->switches);
        if (!errnum && events->has_wait_stacks)
            errnum = map_ring(events, cpu->number, events->stack_ring_size, &allowance,
                              &cpu->wait_stacks);
        if (errnum) {
            unmap_rings(events);
            return errnum;
        }
    }
    return 0;
}

// A sample takes its whole size in the ring, however little of the stack is in use.
static size_t room_for(const tine_perf_events *events, size_t copy, uint64_t duration)
{
    enum {
        FEWEST_SAMPLES = 4
    };
    size_t samples = (size_t)(duration / events->sampler.sample_period);
    return TINE_MIN(copy + SAMPLE_OVERHEAD, (size_t)1 << 16) *
           TINE_MAX(samples, (size_t)FEWEST_SAMPLES);
}

// False if they are as small as they can be.
static bool shrink_rings(const tine_job *job, tine_perf_events *events)
{
    if (events->has_wait_stacks && events->stack_ring_size > events->ring_size)
        events->stack_ring_size /= 2;
    else if (job->plan->waits && events->switch_ring_size > events->ring_size / 2)
        events->switch_ring_size /= 2;
    else if (events->ring_size > SMALLEST_RING)
        events->ring_size /= 2;
    else
        return false;
    return true;
}

// Halves the rings until they fit in the memory that we may lock, then shrinks the copy to suit.
static tine_error *size_rings(const tine_job *job, tine_perf_events *events)
{
    const tine_plan *plan = job->plan;
    size_t copy = plan->skip_stacks ? 0
                  : plan->stack_size
                      ? TINE_MIN((plan->stack_size + 7) & ~7u, (unsigned)LARGEST_COPY)
                      : LARGEST_COPY;
    events->ring_size = LARGEST_CHANGE_RING;
    size_t load = events->has_timer + tine_perf_counters_load(events->counters);
    while (events->ring_size <
               TINE_MIN(room_for(events, copy, WANTED_SLACK) * load, (size_t)LARGEST_RING) &&
           events->ring_size * 2 * job->sampled_cpus.count <= ALL_RINGS_LIMIT)
        events->ring_size *= 2;
    events->switch_ring_size = LARGEST_SWITCH_RING;
    events->stack_ring_size = LARGEST_RING;
    while (events->stack_ring_size * events->cpus.count > ALL_RINGS_LIMIT)
        events->stack_ring_size /= 2;
    int errnum;
    while ((errnum = map_rings(job, events)) && (errnum == EPERM || errnum == ENOMEM) &&
           shrink_rings(job, events))
        continue;
    if (errnum == EPERM || errnum == ENOMEM)
        return tine_error_remedy(
            tine_error_new(TINE_LIMIT,
                           "perf_event needs more locked memory than this user has left"),
            "raise ulimit -l, or run: sudo sysctl kernel.perf_event_mlock_kb=8192");
    if (errnum)
        return tine_error_os(errnum, "cannot set up perf_event's buffers");

    // A size that the user chose yields only if the ring could not hold a few samples at all.
    size_t wanted = copy;
    while (copy > SMALLEST_COPY &&
           room_for(events, copy, plan->stack_size ? 0 : LEAST_SLACK) > events->ring_size)
        copy = (copy / 2 + SMALLEST_COPY - 1) / SMALLEST_COPY * SMALLEST_COPY;
    events->sampler.sample_stack_user = (uint32_t)copy;
    events->is_short_of_memory = copy < wanted;
    uint32_t wait_copy = (uint32_t)TINE_MIN(copy, plan->stack_size ? copy : (size_t)WAIT_COPY);
    events->stacker.sample_stack_user = events->waker.sample_stack_user = wait_copy;
    return NULL;
}

static int add_event(const struct perf_event_attr *attr, pid_t tid, const tine_perf_cpu *cpu,
                     const tine_ring *ring, tine_descriptors *to)
{
    if (!ring->page)
        return 0;
    // Until it has a ring its records go nowhere, and /proc is read only afterwards.
    int fd = open_event(attr, tid, (int)cpu->number);
    if (fd < 0)
        return errno;
    TINE_PUSH(to, fd);
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ? errno : 0;
}

static int add_events(tine_perf_events *events, pid_t tid)
{
    int errnum = 0;
    for (size_t i = 0; i < events->cpus.count && !errnum; i++) {
        const tine_perf_cpu *cpu = &events->cpus.items[i];
        errnum = add_event(&events->watcher, tid, cpu, &cpu->changes, &events->watchers);
        if (!errnum && events->has_timer)
            errnum = add_event(&events->sampler, tid, cpu, &cpu->samples, &events->samplers);
        if (!errnum)
            errnum = add_event(&events->switcher, tid, cpu, &cpu->switches, &events->switchers);
        if (!errnum)
            errnum = add_event(&events->stacker, tid, cpu, &cpu->wait_stacks, &events->stackers);
    }
    return errnum;
}

static tine_error *explain(const tine_perf_events *events, int errnum, uint32_t pid, size_t threads)
{
    enum {
        OTHER_DESCRIPTORS = 256
    };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (errnum == EMFILE) {
        size_t kinds = 2 + (size_t)events->switcher.context_switch + events->has_wait_stacks;
        size_t each = (events->is_cpu_wide ? 0 : events->cpus.count * kinds) +
                      tine_perf_counters_descriptors(events->counters);
        size_t needed = threads * each + events->cpus.count * kinds + OTHER_DESCRIPTORS;
        tine_error *err =
            tine_error_new(TINE_LIMIT,
                           "perf_event needs about %zu descriptors for %zu threads on %zu CPUs, "
                           "and the hard limit is %llu",
                           needed, threads, events->cpus.count, (unsigned long long)limit.rlim_max);
        return tine_error_remedy(err, "raise it to that (ulimit -Hn, or nofile in "
                                      "/etc/security/limits.conf), or run tine as root");
    }
    tine_restrictions rules = tine_restrictions_read();
    tine_refusal refusal = tine_refusal_examine(errnum, pid);
    return tine_refusal_of_perf(&rules, &refusal);
}

tine_error *tine_perf_events_open(tine_job *job, tine_perf_events *out)
{
    TINE_EACH (number, &job->cpus)
        TINE_PUSH(&out->cpus, (tine_perf_cpu){.number = *number});
    tine_error *err;
    if ((err = check_clock()) || (err = choose_scope(job, out)))
        return err;
    describe_events(job, out);
    if ((err = tine_perf_counters_prepare(job, &out->sampler, &out->counters)))
        return err;
    out->has_timer =
        !job->plan->skips_timer || !(tine_perf_counters_load(out->counters) || job->plan->heap);
    if (job->plan->waits)
        describe_wait_events(job, out);
    if ((err = size_rings(job, out)))
        return err;
    int errnum = out->is_cpu_wide ? add_events(out, -1) : 0;
    TINE_EACH (cpu, &out->cpus)
        if (!errnum && out->has_wakers)
            errnum = add_event(&out->waker, -1, cpu, &cpu->wait_stacks, &out->stackers);
    errnum = errnum ? errnum : tine_perf_counters_open(out->counters, out);
    return errnum ? explain(out, errnum, 0, 0) : NULL;
}

tine_error *tine_perf_events_attach(tine_perf_events *events, uint32_t pid)
{
    // A thread may start from one that has no events yet, so the list is read until it holds no
    // news. That can give a thread two sets, its own and an inherited one; the drain drops one.
    enum {
        MOST_PASSES = 4
    };
    bool found_more = !events->is_cpu_wide;
    for (size_t pass = 0; pass < MOST_PASSES && found_more; pass++) {
        TINE_AUTO_VEC tine_id_list tids = {0};
        tine_proc_threads(pid, &tids);
        size_t before = events->attached.count;
        TINE_EACH (tid, &tids) {
            int errnum =
                tine_map_get(&events->attached, *tid, pid) ? 0 : add_events(events, (pid_t)*tid);
            if (errnum && errnum != ESRCH)
                return explain(events, errnum, pid, before + tids.count);
            tine_map_set(&events->attached, *tid, pid, 1);
        }
        found_more = events->attached.count > before;
    }
    size_t threads;
    int errnum = tine_perf_counters_attach(events->counters, events, pid, &threads);
    return errnum ? explain(events, errnum, pid, threads) : NULL;
}

static void enable(const tine_perf_events *events, const tine_descriptors *which, bool is_enabled)
{
    // Twice, for a thread that was being cloned the first time and copied the old state.
    for (int round = events->is_cpu_wide; round < 2; round++)
        TINE_EACH (fd, which)
            ioctl(*fd, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void tine_perf_events_enable(tine_perf_events *events, bool is_enabled)
{
    events->sampler.disabled = !is_enabled;
    enable(events, &events->samplers, is_enabled);
}

void tine_perf_events_enable_stacks(tine_perf_events *events, bool is_enabled)
{
    events->stacker.disabled = !is_enabled;
    enable(events, &events->stackers, is_enabled);
}

void tine_perf_events_saw_start(tine_perf_events *events, uint32_t tid, uint32_t creator)
{
    if (!events->is_cpu_wide)
        tine_map_set(&events->creators, tid, 0, creator);
}

static void pin(tine_perf_events *events, uint32_t tid)
{
    if (events->pins.count >= MOST_PINS || tine_map_get(&events->pins, tid, 0))
        return;
    struct perf_event_attr idle = plain_event(PERF_COUNT_SW_DUMMY);
    int fd = open_event(&idle, (pid_t)tid, -1);
    if (fd >= 0)
        tine_map_set(&events->pins, tid, 0, (uint32_t)fd + 1);
}

void tine_perf_events_saw_exit(tine_perf_events *events, uint32_t tid)
{
    uint32_t own = tine_map_get(&events->pins, tid, 0),
             creator = tine_map_get(&events->creators, tid, 0);
    if (own)
        close((int)own - 1);
    tine_map_remove(&events->pins, tid, 0);
    tine_map_remove(&events->creators, tid, 0);
    if (creator)
        pin(events, creator);
}

uint64_t tine_perf_events_lost(const tine_perf_events *events, const tine_descriptors *which)
{
    uint64_t total = 0, count_and_lost[2];
    TINE_EACH (fd, which)
        if (events->sampler.read_format &&
            read(*fd, count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
            total += count_and_lost[1];
    return total;
}

void tine_perf_events_release(tine_perf_events *events)
{
    tine_descriptors *lists[] = {&events->samplers, &events->watchers, &events->switchers,
                                 &events->stackers};
    for (size_t i = 0; i < TINE_COUNT(lists); i++) {
        TINE_EACH (fd, lists[i])
            close(*fd);
        TINE_RELEASE(lists[i]);
    }
    for (size_t i = 0; i < events->pins.capacity; i++)
        if (events->pins.slots[i].value)
            close((int)events->pins.slots[i].value - 1);
    tine_perf_counters_free(events->counters);
    unmap_rings(events);
    tine_error_free(events->why_no_wakers);
    TINE_RELEASE(&events->cpus);
    tine_map_release(&events->attached);
    tine_map_release(&events->pins);
    tine_map_release(&events->creators);
}
