// The back end that takes its samples from a kernel session. One thread feeds the decoder.
#include "collect/windows/backend.h"

#include "collect/etw/decoder.h"
#include "collect/etw/windows/session.h"

// How long an event waits for its stack, by the time of the events that follow it.
#define PATIENCE TINE_SECOND

enum {
    LONGEST_DRAIN_MS = 30000
};

typedef struct {
    tine_sampler sampler;
    tine_etw_outlet outlet;
    tine_job *job;
    tine_etw_session session;
    char *description;
    HANDLE reader;
    SRWLOCK lock; // Of the decoder.
    tine_etw_decoder *decoder;
} collector;

static collector *owner_of(tine_etw_outlet *outlet)
{
    return (collector *)((char *)outlet - offsetof(collector, outlet));
}

static void put_sample(tine_etw_outlet *outlet, const tine_sample *sample)
{
    tine_job *job = owner_of(outlet)->job;
    if (!tine_schedule_is_paused(&job->schedule, sample->time))
        tine_writer_sample(job->writer, sample);
}

static void put_interval(tine_etw_outlet *outlet, const tine_thread_interval *whole)
{
    tine_job *job = owner_of(outlet)->job;
    for (tine_thread_interval part = *whole; part.start < whole->end; part.start = part.end) {
        part.end = TINE_MIN(tine_schedule_next_switch(&job->schedule, part.start), whole->end);
        part.woken = whole->woken >= part.start && whole->woken <= part.end ? whole->woken : 0;
        part.waker.index = part.woken ? whole->waker.index : 0;
        part.waker_stack.index = part.woken ? whole->waker_stack.index : 0;
        if (tine_schedule_is_paused(&job->schedule, part.start))
            continue;
        tine_writer_intervals(job->writer, &part, 1);
        part.count = 0;
    }
}

static void WINAPI take(EVENT_RECORD *event)
{
    collector *c = event->UserContext;
    const EVENT_HEADER *header = &event->EventHeader;
    tine_etw_record record = {
        .time = (uint64_t)header->TimeStamp.QuadPart,
        .type = tine_etw_type_of((const uint8_t *)&header->ProviderId,
                                 header->EventDescriptor.Opcode, header->EventDescriptor.Id),
        .cpu = (uint16_t)GetEventProcessorIndex(event),
        .version = header->EventDescriptor.Version,
        .pointer_size = header->Flags & EVENT_HEADER_FLAG_32_BIT_HEADER ? 4 : 8,
        .pid = header->ProcessId,
        .tid = header->ThreadId,
        .payload = {event->UserData, event->UserDataLength}};
    AcquireSRWLockExclusive(&c->lock);
    tine_etw_take(c->decoder, &record);
    ReleaseSRWLockExclusive(&c->lock);
}

static DWORD WINAPI read_events(void *context)
{
    collector *c = context;
    return ProcessTrace(&c->session.consumer, 1, NULL, NULL);
}

static void free_collector(collector *c)
{
    tine_etw_session_close(&c->session);
    tine_handle_close(&c->reader);
    tine_etw_decoder_free(c->decoder);
    free(c->description);
    free(c);
}

static tine_error *open_etw(tine_job *job, tine_sampler **out)
{
    if (job->plan->cpu_mask)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "a kernel session samples every CPU"),
            "leave out -cpu-mask, and give reports -filter cpu=N");
    collector *c = TINE_NEW(collector);
    *c = (collector){.outlet = {put_sample, put_interval}, .job = job, .lock = SRWLOCK_INIT};
    tine_error *err = tine_etw_session_open(&c->session, job->plan, &job->guard->etw, take, c);
    if (err) {
        free_collector(c);
        return err;
    }
    const tine_error *lack = c->session.no_counters;
    if (lack) {
        TINE_AUTO_FREE char *text =
            tine_format("sampling-mode=hw: samples come from a timer alone: %s", lack->cause);
        tine_job_note(job, text, lack->remedy);
    }
    static const char *const sources[] = {
        "a timer", "a timer and from the counter of cycles",
        "a timer and from the counters of cycles and instructions"};
    c->description = tine_format("an ETW kernel session, with samples from %s",
                                 sources[c->session.source_count - 1]);
    c->sampler = (tine_sampler){.covers_kernel = true, .description = c->description};
    *out = &c->sampler;
    return NULL;
}

// The kernel names files by their devices.
static void add_volumes(tine_etw_decoder *decoder)
{
    wchar_t target[MAX_PATH];
    for (wchar_t drive[] = L"A:"; *drive <= L'Z'; ++*drive) {
        if (!QueryDosDeviceW(drive, target, MAX_PATH))
            continue;
        TINE_AUTO_FREE char *name = tine_narrow(target);
        TINE_AUTO_FREE char *device = tine_format("%s\\", name);
        tine_etw_add_volume(decoder, device, (char[]){(char)*drive, ':', '\\', '\0'});
    }
    UINT length = GetSystemWindowsDirectoryW(target, MAX_PATH);
    if (length && length < MAX_PATH) {
        TINE_AUTO_FREE char *name = tine_narrow(target);
        TINE_AUTO_FREE char *folder = tine_format("%s\\", name);
        tine_etw_add_volume(decoder, "\\SystemRoot\\", folder);
    }
    tine_etw_add_volume(decoder, "\\Device\\Mup\\", "\\\\");
    tine_etw_add_volume(decoder, "\\??\\", "");
}

static tine_error *start_etw(tine_sampler *sampler)
{
    collector *c = (collector *)sampler;
    const tine_job *job = c->job;
    LARGE_INTEGER frequency, now;
    QueryPerformanceFrequency(&frequency);
    QueryPerformanceCounter(&now);
    double passed = (double)tine_job_now(job) / TINE_SECOND * (double)frequency.QuadPart;
    c->decoder = tine_etw_decoder_create(
        &(tine_etw_options){.writer = job->writer,
                            .outlet = &c->outlet,
                            .origin = (uint64_t)now.QuadPart - (uint64_t)passed,
                            .frequency = (uint64_t)frequency.QuadPart,
                            .pid = job->target.kind == TINE_TARGET_SYSTEM ? 0 : job->target.pid,
                            .keeps_children = !job->plan->skip_children,
                            .is_local = true});
    add_volumes(c->decoder);
    for (const tine_etw_profile_source *each = c->session.sources;
         each < c->session.sources + c->session.source_count; each++)
        tine_etw_set_source(c->decoder, each->number, each->interval, each->name);
    c->reader = CreateThread(NULL, 0, read_events, c, 0, NULL);
    return c->reader ? NULL : tine_error_windows(GetLastError(), "cannot start a thread");
}

static void tend_etw(tine_sampler *sampler, tine_cpu_time *used)
{
    (void)used;
    collector *c = (collector *)sampler;
    if (!c->decoder)
        return;
    AcquireSRWLockExclusive(&c->lock);
    uint64_t seen = tine_etw_describe(c->decoder).end;
    tine_etw_settle(c->decoder, seen - TINE_MIN(seen, PATIENCE));
    ReleaseSRWLockExclusive(&c->lock);
}

static void note_faults(const collector *c, bool ended_early)
{
    tine_etw_facts facts = tine_etw_describe(c->decoder);
    DWORD status = 0;
    GetExitCodeThread(c->reader, &status);
    if (ended_early || status) {
        TINE_AUTO(tine_error) err = tine_error_windows(status, "the kernel session ended early");
        tine_job_note(c->job, status ? err->cause : "another program stopped the kernel session",
                      "collect again, or add -knob collector=suspend");
    } else if (!facts.timer_samples) {
        tine_job_note(c->job, "Windows delivered no samples, as under some hypervisors",
                      "add -knob collector=suspend");
    } else if (c->session.source_count > 1 && !facts.counter_samples) {
        tine_job_note(c->job, "the counters gave no samples, so all come from the timer",
                      "a virtual machine needs its host to pass the counters on");
    }
    tine_etw_note_losses(c->decoder, c->session.lost_events, c->session.lost_buffers,
                         "Raise -knob sampling-interval, or leave out stacks.");
}

static void close_etw(tine_sampler *sampler, uint64_t end)
{
    collector *c = (collector *)sampler;
    bool ended_early = c->reader && WaitForSingleObject(c->reader, 0) == WAIT_OBJECT_0;
    tine_etw_session_stop(&c->session);
    if (c->reader) {
        if (WaitForSingleObject(c->reader, LONGEST_DRAIN_MS) != WAIT_OBJECT_0) {
            CloseTrace(c->session.consumer);
            WaitForSingleObject(c->reader, INFINITE);
            c->session.consumer = 0;
        }
        tine_etw_finish(c->decoder, end);
        note_faults(c, ended_early);
    }
    free_collector(c);
}

const tine_backend tine_backend_etw = {"etw", open_etw, start_etw, tend_etw, close_etw};
