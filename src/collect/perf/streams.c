#include "collect/perf/streams.h"

#include "base/os/clock.h"
#include "collect/linux/machine.h"
#include "collect/linux/refusal.h"
#include "collect/perf/tracepoints.h"
#include "collect/record/perf_registers.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define USE_ROOT "run tine as root, or: sudo sysctl kernel.perf_event_paranoid="
#define NOT_COUNTED "this machine's PMU does not count it"
#define SEE_LIST "for those that work here, such as cpu-clock and page-faults, run: tine events"
#define SHORTEST_CLOCK_PERIOD (10 * TINE_MICROSECOND) // The kernel lengthens any other, silently.

int tine_perf_open(const struct perf_event_attr *attr, int tid, int cpu, int leader)
{
    int fd = (int)syscall(SYS_perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 || attr->type == PERF_TYPE_SOFTWARE || (errno != EINVAL && errno != EOPNOTSUPP))
        return fd;
    // Apple's PMU insists on this, and IBS and the uncore refuse it.
    struct perf_event_attr host_only = *attr;
    host_only.exclude_guest = 1;
    int first_errnum = errno;
    fd = (int)syscall(SYS_perf_event_open, &host_only, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
    errno = first_errnum;
    return fd;
}

static unsigned choose_precision(tine_pmu_machine *machine, const tine_stream *stream)
{
    const tine_pmu_unit *unit = stream->encoding.unit;
    if (!unit || !unit->is_core)
        return 0;
    if (stream->request->precise != TINE_PRECISE_IF_OFFERED)
        return (unsigned)stream->request->precise;
    const char *most = tine_pmu_unit_file(machine, unit, "caps", "max_precise");
    return most ? (unsigned)TINE_MIN(strtoul(most, NULL, 10), 2ul) : 0;
}

static void describe_sampling(tine_pmu_machine *machine, const tine_stream_settings *settings,
                              tine_stream *stream)
{
    const tine_event_request *request = stream->request;
    const tine_generic_event *generic = stream->encoding.generic;
    struct perf_event_attr *attr = &stream->attr;
    attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                        PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER;
    attr->sample_regs_user = tine_perf_register_mask(TINE_MACHINE_ARCH);
    if (!settings->skips_stacks && !request->skips_stacks)
        attr->sample_type |= PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CALLCHAIN;
    attr->exclude_callchain_kernel = attr->exclude_kernel;
    if (request->wants_data)
        attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    attr->precise_ip = choose_precision(machine, stream) & 3;

    bool is_time = generic && generic->is_time;
    attr->freq = !request->period && stream->encoding.unit;
    attr->sample_period = request->period ? request->period
                          : attr->freq    ? TINE_MAX(TINE_SECOND / settings->interval, 1u)
                          : is_time       ? settings->interval
                                          : 1;
    // With any other period, asking for it makes the kernel sample each software event.
    if (attr->freq || (attr->sample_period == 1 && !is_time))
        attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static tine_error *describe(tine_pmu_machine *machine, const tine_stream_settings *settings,
                            tine_stream *stream)
{
    const tine_event_request *request = stream->request;
    tine_encoding *encoding = &stream->encoding;
    bool is_in_kernel = request->is_kernel_only || encoding->tracepoint ||
                        (encoding->generic && encoding->generic->is_in_kernel);
    if (is_in_kernel && settings->excludes_kernel)
        return tine_error_remedy(
            tine_error_new(TINE_DENIED, "it happens in the kernel, which this user may not watch"),
            USE_ROOT "1");
    if (tine_pmu_lacks(machine, encoding))
        return tine_error_remedy(tine_error_new(TINE_UNSUPPORTED, NOT_COUNTED), SEE_LIST);
    if (encoding->generic && encoding->generic->is_in_kernel && request->is_user_only)
        return tine_error_new(TINE_USAGE, "it happens in the kernel, so :u would count nothing");
    bool is_clock =
        encoding->type == PERF_TYPE_SOFTWARE && encoding->config[0] <= PERF_COUNT_SW_TASK_CLOCK;
    if (is_clock && !request->is_only_counted && request->period &&
        request->period < SHORTEST_CLOCK_PERIOD)
        return tine_error_remedy(tine_error_new(TINE_USAGE,
                                                "its period is in nanoseconds, and the kernel "
                                                "samples a clock at most every 10 microseconds"),
                                 "use :sa=10000 or more");
    tine_error *err =
        encoding->tracepoint ? tine_tracepoint_find(encoding->tracepoint, encoding->config) : NULL;
    if (err || (encoding->unit && *encoding->unit->cpus &&
                (err = tine_cpu_list_parse(encoding->unit->cpus, &stream->cpus))))
        return err;
    bool is_uncore = tine_stream_is_uncore(stream),
         excludes_kernel = !is_uncore && (settings->excludes_kernel || request->is_user_only);
    stream->attr = (struct perf_event_attr){
        .type = encoding->type,
        .size = sizeof stream->attr,
        .config = encoding->config[0],
        .config1 = encoding->config[1],
        .config2 = encoding->config[2],
        .read_format =
            PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | settings->read_format,
        .inherit = !is_uncore && !settings->is_cpu_wide,
        .inherit_thread = !is_uncore && !settings->is_cpu_wide && settings->skips_children,
        .exclude_user = request->is_kernel_only,
        .exclude_kernel = excludes_kernel,
        .exclude_hv = excludes_kernel,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    if (!request->is_only_counted && !is_uncore)
        describe_sampling(machine, settings, stream);
    return NULL;
}

static int try_on_ourselves(const tine_stream *stream, struct perf_event_attr attr, int leader)
{
    // A group is checked against the number of counters only if its leader is due to run.
    attr.disabled = attr.enable_on_exec = leader < 0;
    int cpu = stream->cpus.count ? (int)stream->cpus.items[0] : 0;
    return tine_perf_open(&attr, attr.inherit ? 0 : -1, cpu, leader);
}

static bool opens_alone(const tine_stream *stream, struct perf_event_attr attr)
{
    int fd = try_on_ourselves(stream, attr, -1);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static tine_error *explain(const tine_stream *stream, int errnum, bool is_member)
{
    if (errnum == EACCES || errnum == EPERM) {
        tine_restrictions rules = tine_restrictions_read();
        return tine_error_remedy(tine_error_new(TINE_DENIED,
                                                "this user may not open it: "
                                                "kernel.perf_event_paranoid is %ld",
                                                rules.paranoid),
                                 USE_ROOT "0");
    }
    struct perf_event_attr plainer = stream->attr;
    if (is_member && opens_alone(stream, plainer))
        return tine_error_remedy(
            tine_error_new(TINE_LIMIT, "its group needs more counters at once than the PMU has"),
            "make the group smaller; events outside groups take turns");
    plainer.precise_ip = 0;
    if (stream->attr.precise_ip && opens_alone(stream, plainer))
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "this PMU cannot sample it precisely"),
            "ask for less with :precise=0");
    plainer.sample_type = plainer.sample_period = plainer.freq = 0;
    if (stream->attr.sample_period && opens_alone(stream, plainer))
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED,
                           "the kernel will count it, but not sample it like this"),
            "give it another period with :sa=N, or only count it with :count");
    if (stream->attr.exclude_kernel && stream->encoding.unit && !stream->encoding.unit->is_core)
        return tine_error_remedy(tine_error_new(TINE_DENIED, "its PMU cannot leave out the kernel"),
                                 USE_ROOT "1");
    bool is_absent = errnum == ENOENT || errnum == EOPNOTSUPP || errnum == EINVAL;
    return tine_error_remedy(is_absent ? tine_error_new(TINE_UNSUPPORTED, NOT_COUNTED)
                                       : tine_error_os(errnum, "the kernel refuses it"),
                             SEE_LIST);
}

static bool can_share_group(const tine_streams *streams, const tine_stream *a, const tine_stream *b)
{
    return a->encoding.unit == b->encoding.unit ||
           (streams->machine.kinds_of_core < 2 && !tine_stream_is_uncore(a) &&
            !tine_stream_is_uncore(b));
}

// `fds` has the open descriptors of the streams of this group so far.
static void try_stream(tine_streams *streams, size_t first, size_t index, int *fds)
{
    tine_stream *stream = &streams->list.items[index];
    stream->leader = first;
    while (stream->leader < index &&
           (fds[stream->leader] < 0 ||
            !can_share_group(streams, &streams->list.items[stream->leader], stream)))
        stream->leader++;
    int leader = stream->leader < index ? fds[stream->leader] : -1;
    while ((fds[index] = try_on_ourselves(stream, stream->attr, leader)) < 0 &&
           stream->attr.precise_ip && stream->request->precise == TINE_PRECISE_IF_OFFERED)
        stream->attr.precise_ip--;
    if (fds[index] < 0)
        stream->why_not = explain(stream, errno, leader >= 0);
}

static void try_streams(tine_streams *streams)
{
    TINE_AUTO_FREE int *fds = tine_alloc(streams->list.count, sizeof *fds);
    const tine_stream *list = streams->list.items;
    for (size_t first = 0, end = 0; first < streams->list.count; first = end) {
        for (; end < streams->list.count && list[end].request->group == list[first].request->group;
             end++) {
            fds[end] = -1;
            if (!list[end].why_not)
                try_stream(streams, first, end, fds);
        }
        for (size_t i = first; i < end; i++)
            if (fds[i] >= 0)
                close(fds[i]);
    }
}

static void add_streams(tine_streams *to, const tine_event_request *request,
                        const tine_stream_settings *settings)
{
    TINE_AUTO_VEC tine_encodings encodings = {0};
    tine_error *err = tine_pmu_encode(&to->machine, request->name, request->terms, &encodings);
    if (err) {
        const tine_generic_event *generic = tine_generic_event_named(request->name);
        tine_encoding none = {.name = generic ? generic->name : request->name, .scale = 1};
        TINE_PUSH(&to->list, (tine_stream){request, none, .why_not = err});
        return;
    }
    TINE_EACH (encoding, &encodings) {
        tine_stream stream = {.request = request, .encoding = *encoding};
        stream.why_not = describe(&to->machine, settings, &stream);
        TINE_PUSH(&to->list, stream);
    }
}

static tine_error *check_needed(tine_streams *streams)
{
    TINE_EACH (stream, &streams->list) {
        if (!stream->why_not || stream->request->is_optional)
            continue;
        tine_error *err = TINE_TAKE(stream->why_not);
        bool lacks_pmu = err->code == TINE_UNSUPPORTED && !streams->machine.kinds_of_core;
        if (lacks_pmu || !err->remedy)
            tine_error_remedy(err, SEE_LIST);
        return tine_error_context(err, "cannot count %s", stream->request->label);
    }
    return NULL;
}

tine_error *tine_streams_resolve(const char *const *lists, size_t count,
                                 const tine_stream_settings *settings, tine_streams *to)
{
    if (count)
        tine_pmu_machine_read(&to->machine);
    for (size_t i = 0; i < count; i++) {
        tine_error *err =
            tine_event_requests_parse(&to->machine, lists[i], settings->interval, &to->requests);
        if (err)
            return tine_error_context(err, "in the list of events");
        if (!lists[i][strspn(lists[i], ", \t\r\n")])
            return tine_error_remedy(tine_error_new(TINE_USAGE, "the list names no event"),
                                     SEE_LIST);
    }
    TINE_EACH (request, &to->requests)
        add_streams(to, request, settings);
    try_streams(to);
    return check_needed(to);
}

void tine_streams_release(tine_streams *streams)
{
    TINE_EACH (stream, &streams->list) {
        TINE_RELEASE(&stream->cpus);
        tine_error_free(stream->why_not);
    }
    TINE_RELEASE(&streams->list);
    TINE_RELEASE(&streams->requests);
    tine_pmu_machine_release(&streams->machine);
}
