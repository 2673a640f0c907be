#include "collect/perf/counters.h"

#include "collect/perf/streams.h"
#include "trace/counters.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    UNCORE_INTERVAL_MS = 20,
    READS_A_FLUSH = 4096,
    // The kernel's own events come in bursts, which whole stacks would not fit.
    BURST_COPY = 16 << 10,
    DATA_COPY = 8 << 10,
    BURST_LOAD = 8,
};

// An open event.
typedef struct {
    int fd;
    uint32_t stream, counter;
    // Of a thread's event on one CPU: from 1, the place of a clock that runs while the thread is
    // there. The event's own time enabled goes on while the thread is on any other CPU.
    uint32_t clock;
} slot;
typedef TINE_VEC(slot) slot_list;

// Its streams' readings are summed.
typedef struct {
    uint32_t stream; // The first.
    int cpu;         // Of an uncore's; else -1.
} counter;

struct tine_perf_counters {
    tine_job *job;
    tine_streams streams;
    tine_perf_source *sources; // One for each stream.
    bool *is_on_each_cpu;      // The same, for leaders.
    bool is_enabled, awaits_exec, is_declared;

    TINE_VEC(counter) counters;
    slot_list slots, uncore_slots;
    tine_descriptors clocks;
    tine_map identifiers; // To a stream, from 1.
    size_t flushes;

    int stop_fd; // For the thread that reads the uncore; -1 without one.
    pthread_t thread;
};

static bool has_samples(const tine_stream *stream)
{
    return !stream->why_not && stream->attr.sample_period;
}

// uncore_imc_0 and uncore_imc_1 share a counter.
static uint32_t counter_for(tine_perf_counters *all, uint32_t index, int cpu)
{
    const tine_stream *list = all->streams.list.items;
    for (uint32_t i = 0; i < all->counters.count; i++) {
        const counter *known = &all->counters.items[i];
        if (cpu < 0 ? known->stream == index
                    : known->cpu == cpu && list[known->stream].request == list[index].request)
            return i;
    }
    TINE_PUSH(&all->counters, (counter){index, cpu});
    return (uint32_t)all->counters.count - 1;
}

tine_error *tine_perf_counters_prepare(tine_job *job, const struct perf_event_attr *timer,
                                       tine_perf_counters **out)
{
    const tine_plan *plan = job->plan;
    tine_perf_counters *all = TINE_NEW(tine_perf_counters);
    *all = (tine_perf_counters){.job = job, .stop_fd = -1};
    all->awaits_exec =
        job->target.kind == TINE_TARGET_LAUNCH && !plan->start_paused && !plan->resume_after;
    tine_stream_settings settings = {
        .interval = plan->interval ? plan->interval : TINE_MILLISECOND,
        .skips_stacks = plan->skip_stacks,
        .excludes_kernel = timer->exclude_kernel,
        .is_cpu_wide = job->target.kind == TINE_TARGET_SYSTEM,
        .skips_children = plan->skip_children,
        .read_format = timer->read_format,
    };
    tine_error *err =
        tine_streams_resolve(plan->events, plan->event_count, &settings, &all->streams);
    if (err) {
        tine_perf_counters_free(all);
        return err;
    }
    size_t count = all->streams.list.count;
    all->sources = tine_alloc(count, sizeof *all->sources);
    all->is_on_each_cpu = tine_alloc(count, sizeof *all->is_on_each_cpu);
    for (uint32_t i = 0; i < count; i++) {
        const tine_stream *stream = &all->streams.list.items[i];
        if (!tine_stream_is_uncore(stream) || stream->why_not)
            counter_for(all, i, -1);
        if (!stream->why_not)
            all->is_on_each_cpu[stream->leader] |=
                has_samples(stream) || settings.is_cpu_wide ||
                job->sampled_cpus.count < job->cpus.count ||
                (stream->encoding.unit && all->streams.machine.kinds_of_core > 1);
    }
    *out = all;
    return NULL;
}

const tine_error *tine_perf_counters_refusal(const tine_perf_counters *all)
{
    TINE_EACH (stream, &all->streams.list)
        if (stream->why_not && strcmp(stream->encoding.name, "cycles") == 0)
            return stream->why_not;
    return NULL;
}

void tine_perf_counters_free(tine_perf_counters *all)
{
    if (!all)
        return;
    slot_list *lists[] = {&all->slots, &all->uncore_slots};
    for (size_t i = 0; i < TINE_COUNT(lists); i++) {
        // Members first: closing a leader would set them running by themselves.
        while (lists[i]->count)
            close(lists[i]->items[--lists[i]->count].fd);
        TINE_RELEASE(lists[i]);
    }
    TINE_EACH (fd, &all->clocks)
        close(*fd);
    TINE_RELEASE(&all->clocks);
    TINE_RELEASE(&all->counters);
    tine_map_release(&all->identifiers);
    tine_streams_release(&all->streams);
    free(all->sources);
    free(all->is_on_each_cpu);
    free(all);
}

size_t tine_perf_counters_load(const tine_perf_counters *all)
{
    size_t load = 0;
    TINE_EACH (stream, &all->streams.list)
        if (has_samples(stream))
            load += !stream->encoding.unit                              ? BURST_LOAD
                    : stream->attr.sample_type & PERF_SAMPLE_STACK_USER ? 2
                                                                        : 1;
    return load;
}

size_t tine_perf_counters_descriptors(const tine_perf_counters *all)
{
    size_t count = 0;
    TINE_EACH (stream, &all->streams.list)
        if (!stream->why_not && !tine_stream_is_uncore(stream))
            count += all->is_on_each_cpu[stream->leader] ? all->job->sampled_cpus.count : 1;
    return count ? count + all->job->sampled_cpus.count : 0;
}

// Where a set of events is opened. `cpu` is NULL for any CPU.
typedef struct {
    int tid;
    const tine_perf_cpu *cpu;
    bool is_uncore;
    uint32_t clock;
} place;

static struct perf_event_attr as_leader(const tine_perf_counters *all, struct perf_event_attr attr)
{
    attr.disabled = !all->is_enabled;
    attr.enable_on_exec = attr.inherit && all->awaits_exec;
    return attr;
}

static int open_clock(tine_perf_counters *all, place *at)
{
    struct perf_event_attr attr = as_leader(
        all, (struct perf_event_attr){
                 .type = PERF_TYPE_SOFTWARE,
                 .size = sizeof attr,
                 .config = PERF_COUNT_SW_DUMMY,
                 .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
                 .inherit = 1,
                 .inherit_thread = all->job->plan->skip_children,
                 .exclude_kernel = 1,
             });
    int fd = tine_perf_open(&attr, at->tid, (int)at->cpu->number, -1);
    if (fd < 0)
        return errno;
    TINE_PUSH(&all->clocks, fd);
    at->clock = (uint32_t)all->clocks.count;
    return 0;
}

static bool belongs(const tine_perf_counters *all, const tine_stream *stream, const place *at)
{
    if (stream->why_not || tine_stream_is_uncore(stream) != at->is_uncore)
        return false;
    if (!at->is_uncore && all->is_on_each_cpu[stream->leader] != (at->cpu != NULL))
        return false;
    return !at->cpu || !stream->cpus.count || tine_cpu_list_has(&stream->cpus, at->cpu->number);
}

static int open_at(tine_perf_counters *all, place at)
{
    TINE_AUTO_FREE int *fds = tine_alloc(all->streams.list.count, sizeof *fds);
    for (uint32_t i = 0; i < all->streams.list.count; i++) {
        const tine_stream *stream = &all->streams.list.items[i];
        fds[i] = -1;
        if (!belongs(all, stream, &at))
            continue;
        bool needs_clock = at.tid >= 0 && at.cpu && stream->encoding.unit;
        int errnum = needs_clock && !at.clock ? open_clock(all, &at) : 0,
            cpu = at.cpu ? (int)at.cpu->number : -1, leader = fds[stream->leader];
        struct perf_event_attr attr = all->sources[i].attr;
        attr = leader < 0 ? as_leader(all, attr) : attr;
        if (errnum || (fds[i] = tine_perf_open(&attr, at.tid, cpu, leader)) < 0)
            return errnum ? errnum : errno;
        TINE_PUSH(at.is_uncore ? &all->uncore_slots : &all->slots,
                  (slot){fds[i], i, counter_for(all, i, at.is_uncore ? cpu : -1),
                         needs_clock ? at.clock : 0});
        if (!has_samples(stream) || !at.cpu)
            continue;
        uint64_t identifier;
        if (ioctl(fds[i], PERF_EVENT_IOC_ID, &identifier) != 0 ||
            ioctl(fds[i], PERF_EVENT_IOC_SET_OUTPUT, at.cpu->samples.fd) != 0)
            return errno;
        tine_map_set(&all->identifiers, identifier, 0, i + 1);
    }
    return 0;
}

static int open_on_cpus(tine_perf_counters *all, const tine_perf_events *events, int tid)
{
    int errnum = 0;
    TINE_EACH (cpu, &events->cpus)
        if (!errnum && cpu->samples.page)
            errnum = open_at(all, (place){.tid = tid, .cpu = cpu});
    return errnum;
}

int tine_perf_counters_open(tine_perf_counters *all, const tine_perf_events *events)
{
    for (size_t i = 0; i < all->streams.list.count; i++) {
        const tine_stream *stream = &all->streams.list.items[i];
        uint32_t copy = events->sampler.sample_stack_user,
                 most = stream->request->wants_data ? DATA_COPY : BURST_COPY;
        if (!all->job->plan->stack_size && !stream->encoding.unit)
            copy = TINE_MIN(copy, most);
        all->sources[i].attr = stream->attr;
        if (stream->attr.sample_type & PERF_SAMPLE_STACK_USER)
            all->sources[i].attr.sample_stack_user = copy;
    }
    int errnum = all->job->target.kind == TINE_TARGET_SYSTEM ? open_on_cpus(all, events, -1) : 0;
    TINE_EACH (cpu, &events->cpus)
        if (!errnum)
            errnum = open_at(all, (place){.tid = -1, .cpu = cpu, .is_uncore = true});
    return errnum;
}

// The threads are listed once. One that turns up in a second look may have inherited the events,
// and would then count twice.
int tine_perf_counters_attach(tine_perf_counters *all, const tine_perf_events *events, uint32_t pid,
                              size_t *threads)
{
    TINE_AUTO_VEC tine_id_list tids = {0};
    if (all->job->target.kind != TINE_TARGET_SYSTEM && all->streams.list.count)
        tine_proc_threads(pid, &tids);
    *threads = tids.count;
    TINE_EACH (tid, &tids) {
        int errnum = open_at(all, (place){.tid = (int)*tid});
        if ((errnum || (errnum = open_on_cpus(all, events, (int)*tid))) && errnum != ESRCH)
            return errnum;
    }
    return 0;
}

static void set_bit(tine_buffer *mask, uint32_t cpu)
{
    while (!mask->items || mask->count <= cpu / 8)
        TINE_PUSH(mask, 0);
    mask->items[cpu / 8] |= (uint8_t)(1 << cpu % 8);
}

static uint32_t flags_of(const tine_stream *stream)
{
    return (stream->attr.exclude_kernel ? TINE_COUNTER_USER_ONLY : 0) |
           (stream->attr.exclude_user ? TINE_COUNTER_KERNEL_ONLY : 0) |
           (stream->attr.precise_ip ? TINE_COUNTER_PRECISE : 0) |
           (tine_stream_is_uncore(stream) ? TINE_COUNTER_UNCORE : 0);
}

static void declare_counter(tine_perf_counters *all, const counter *each)
{
    const tine_stream *stream = &all->streams.list.items[each->stream];
    const tine_encoding *encoding = &stream->encoding;
    const tine_pmu_unit *unit = encoding->unit;
    TINE_AUTO_BUFFER mask = {0};
    if (each->cpu >= 0)
        set_bit(&mask, (uint32_t)each->cpu);
    else
        TINE_EACH (cpu, &stream->cpus)
            set_bit(&mask, *cpu);
    TINE_AUTO_FREE char *pmu = tine_copy(unit                   ? unit->name
                                         : encoding->tracepoint ? "tracepoint"
                                         : encoding->generic    ? "software"
                                                                : "");
    char *number = strrchr(pmu, '_');
    if (each->cpu >= 0 && number && isdigit((uint8_t)number[1]))
        *number = '\0';
    tine_writer_counter(
        all->job->writer, (uint32_t)(each - all->counters.items),
        &(tine_counter){
            .label = stream->request->label,
            .name = encoding->name,
            .pmu = pmu,
            .family = unit && unit->family ? unit->family->id : "",
            .event = has_samples(stream) ? all->sources[each->stream].event : (tine_event_id){0},
            .flags = flags_of(stream),
            .cpus = tine_buffer_bytes(&mask),
            .scale = encoding->scale,
            .unit = encoding->scale_unit,
            .why_not = stream->why_not ? stream->why_not->cause : NULL,
            .remedy = stream->why_not ? stream->why_not->remedy : NULL,
        });
}

tine_event_id tine_perf_counters_declare(tine_perf_counters *all)
{
    tine_event_id first = {0}, latest = {0};
    const tine_event_request *latest_request = NULL;
    for (size_t i = 0; i < all->streams.list.count; i++) {
        const tine_stream *stream = &all->streams.list.items[i];
        if (!has_samples(stream))
            continue;
        bool is_time = stream->encoding.generic && stream->encoding.generic->is_time;
        if (stream->request != latest_request)
            latest = tine_writer_event(
                all->job->writer,
                &(tine_event){stream->request->label,
                              is_time ? TINE_UNIT_NANOSECONDS : TINE_UNIT_EVENTS,
                              stream->attr.freq ? 0 : stream->attr.sample_period});
        latest_request = stream->request;
        all->sources[i].event = latest;
        first = first.index ? first : latest;
    }
    TINE_EACH (each, &all->counters)
        declare_counter(all, each);
    all->is_declared = true;
    return first;
}

const tine_perf_source *tine_perf_counters_source(const tine_perf_counters *all,
                                                  uint64_t identifier)
{
    uint32_t place_in_list = tine_map_get(&all->identifiers, identifier, 0);
    return place_in_list ? &all->sources[place_in_list - 1] : NULL;
}

typedef struct {
    uint64_t value, enabled, running, lost;
} raw_reading;

static raw_reading read_raw(int fd)
{
    raw_reading raw = {0};
    return read(fd, &raw, sizeof raw) > 0 ? raw : (raw_reading){0};
}

// Returns the samples that they have lost.
static uint64_t record_slots(tine_perf_counters *all, const slot_list *slots)
{
    TINE_AUTO_FREE tine_counter_reading *sums = tine_alloc(all->counters.count, sizeof *sums);
    TINE_AUTO_FREE bool *is_read = tine_alloc(all->counters.count, sizeof *is_read);
    uint64_t lost = 0, on_cpu = 0;
    uint32_t last_clock = 0;
    TINE_EACH (each, slots) {
        if (each->clock && each->clock != last_clock)
            on_cpu = read_raw(all->clocks.items[(last_clock = each->clock) - 1]).running;
        raw_reading raw = read_raw(each->fd);
        bool takes_turns = all->streams.list.items[each->stream].encoding.unit;
        tine_counter_reading *sum = &sums[each->counter];
        sum->value += raw.value;
        sum->running += raw.running;
        sum->enabled += each->clock ? on_cpu : takes_turns ? raw.enabled : raw.running;
        is_read[each->counter] = true;
        lost += raw.lost;
    }
    uint64_t now = tine_job_time(all->job, tine_clock_now());
    for (size_t i = 0; i < all->counters.count; i++) {
        // The clocks are started and read a moment apart from the events.
        if (sums[i].running >= sums[i].enabled - sums[i].enabled / 500)
            sums[i].enabled = sums[i].running;
        sums[i].time = now;
        sums[i].counter = (uint32_t)i;
        if (is_read[i])
            tine_writer_reading(all->job->writer, &sums[i]);
    }
    return lost;
}

static void *watch_uncore(void *argument)
{
    tine_perf_counters *all = argument;
    do
        record_slots(all, &all->uncore_slots);
    while (poll(&(struct pollfd){all->stop_fd, POLLIN, 0}, 1, UNCORE_INTERVAL_MS) <= 0);
    return NULL;
}

static void enable_slots(const tine_perf_counters *all, const slot_list *slots, bool is_enabled)
{
    TINE_EACH (each, slots)
        if (all->streams.list.items[each->stream].leader == each->stream)
            ioctl(each->fd, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void tine_perf_counters_enable(tine_perf_counters *all, bool is_enabled)
{
    all->is_enabled = is_enabled;
    enable_slots(all, &all->uncore_slots, is_enabled);
    // Twice, for a thread that was being cloned the first time and copied the old state.
    for (int round = 0; round < 2; round++) {
        TINE_EACH (fd, &all->clocks)
            ioctl(*fd, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
        enable_slots(all, &all->slots, is_enabled);
    }
}

tine_error *tine_perf_counters_start(tine_perf_counters *all)
{
    if (all->awaits_exec)
        enable_slots(all, &all->uncore_slots, true);
    else if (!tine_schedule_is_paused(&all->job->schedule, 0))
        tine_perf_counters_enable(all, true);
    if (!all->uncore_slots.count)
        return NULL;
    all->stop_fd = eventfd(0, EFD_CLOEXEC);
    int errnum = all->stop_fd < 0 ? errno : pthread_create(&all->thread, NULL, watch_uncore, all);
    if (!errnum)
        return NULL;
    if (all->stop_fd >= 0)
        close(all->stop_fd);
    all->stop_fd = -1;
    return tine_error_os(errnum, "cannot start a thread to read the uncore's counters");
}

void tine_perf_counters_record(tine_perf_counters *all)
{
    if (all->slots.count && all->flushes++ % (all->slots.count / READS_A_FLUSH + 1) == 0)
        record_slots(all, &all->slots);
}

uint64_t tine_perf_counters_stop(tine_perf_counters *all)
{
    tine_perf_counters_enable(all, false);
    if (all->stop_fd >= 0) {
        eventfd_write(all->stop_fd, 1);
        pthread_join(all->thread, NULL);
        close(all->stop_fd);
        all->stop_fd = -1;
    }
    if (!all->is_declared)
        return 0;
    record_slots(all, &all->uncore_slots);
    return record_slots(all, &all->slots);
}
