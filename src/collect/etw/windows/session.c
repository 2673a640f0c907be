#include "collect/etw/windows/session.h"

#include "base/os/clock.h"
#include "base/os/processors.h"
#include "collect/etw/record.h"

#define ELEVATE "run tine from a prompt that was opened with Run as administrator"

enum {
    TASK_FLAGS = EVENT_TRACE_FLAG_PROCESS | EVENT_TRACE_FLAG_THREAD | EVENT_TRACE_FLAG_IMAGE_LOAD |
                 EVENT_TRACE_FLAG_NO_SYSCONFIG,
    BUFFER_KB = 128,
    LEAST_BUFFERS = 64, // Samples come at interrupt level, where ETW cannot allocate more.
    BUFFERS_PER_CPU = 16,
    SHORTEST_TICKS = 1221, // Of the timer.
    EVENTS_PER_NANOSECOND = 2,
    GROUP_MASKS = 8,
    COUNTER_SAMPLES = 0x400, // PERF_PMC_PROFILE, in the second mask.
};

// A kernel session under a name of its own needs one too.
static const GUID session_guid = {
    0xf636d581, 0xd32d, 0x41a5, {0xb2, 0x4f, 0xe7, 0x81, 0x56, 0x8f, 0x91, 0x0d}};

static ULONG try_start(tine_etw_session *session)
{
    tine_etw_properties properties;
    tine_etw_properties_start(&properties);
    EVENT_TRACE_PROPERTIES *head = &properties.head;
    head->Wnode.Guid = session_guid;
    head->Wnode.ClientContext = 1; // QueryPerformanceCounter
    head->BufferSize = BUFFER_KB;
    head->MinimumBuffers = LEAST_BUFFERS + BUFFERS_PER_CPU * (ULONG)tine_processor_count();
    head->MaximumBuffers = 2 * head->MinimumBuffers;
    head->LogFileMode = EVENT_TRACE_REAL_TIME_MODE | EVENT_TRACE_SYSTEM_LOGGER_MODE;
    head->FlushTimer = 1;
    head->EnableFlags = TASK_FLAGS;
    head->LogFileNameOffset = 0;
    return StartTraceW(&session->controller, TINE_ETW_SESSION, head);
}

static tine_error *start(tine_etw_session *session)
{
    session->claim = CreateMutexW(NULL, FALSE, L"Global\\tine-kernel-session");
    if (!session->claim || GetLastError() == ERROR_ALREADY_EXISTS)
        return tine_error_remedy(tine_error_new(TINE_LIMIT, "another tine has the kernel session"),
                                 "wait for that collection to end");
    session->leftovers->has_session = true;
    ULONG status = try_start(session);
    if (status == ERROR_ALREADY_EXISTS) { // Its tine and its guard were both killed.
        tine_etw_properties orphan;
        tine_etw_properties_start(&orphan);
        ControlTraceW(0, TINE_ETW_SESSION, &orphan.head, EVENT_TRACE_CONTROL_STOP);
        status = try_start(session);
    }
    if (!status)
        return NULL;
    session->leftovers->has_session = false;
    return tine_error_remedy(tine_error_windows(status, "cannot start a kernel session"),
                             status == ERROR_NO_SYSTEM_RESOURCES
                                 ? "Windows allows eight; list them with: logman query -ets"
                                 : ELEVATE ", outside any container");
}

static tine_error *subscribe(tine_etw_session *session, PEVENT_RECORD_CALLBACK take, void *context)
{
    wchar_t name[] = TINE_ETW_SESSION;
    EVENT_TRACE_LOGFILEW source = {.LoggerName = name,
                                   .ProcessTraceMode = PROCESS_TRACE_MODE_REAL_TIME |
                                                       PROCESS_TRACE_MODE_EVENT_RECORD |
                                                       PROCESS_TRACE_MODE_RAW_TIMESTAMP,
                                   .EventRecordCallback = take,
                                   .Context = context};
    TRACEHANDLE consumer = OpenTraceW(&source);
    if (consumer == INVALID_PROCESSTRACE_HANDLE)
        return tine_error_remedy(
            tine_error_windows(GetLastError(), "cannot read the kernel session"),
            ELEVATE "; Wine has no such sessions");
    session->consumer = consumer;
    return NULL;
}

// Windows may round the interval, so it is read back.
static ULONG add_source(tine_etw_session *session, tine_etw_profile_source source)
{
    TRACE_PROFILE_INTERVAL old = {source.number, 0}, set = {source.number, source.interval};
    ULONG size,
        status = TraceQueryInformation(0, TraceSampledProfileIntervalInfo, &old, sizeof old, &size);
    if (status)
        return status;
    session->leftovers->intervals[session->source_count] = old;
    if ((status = TraceSetInformation(0, TraceSampledProfileIntervalInfo, &set, sizeof set)))
        return status;
    if (!TraceQueryInformation(0, TraceSampledProfileIntervalInfo, &set, sizeof set, &size) &&
        set.Interval)
        source.interval = set.Interval;
    session->sources[session->source_count++] = source;
    return ERROR_SUCCESS;
}

static bool find_counter(tine_bytes list, const char *name, uint64_t period,
                         tine_etw_profile_source *out)
{
    tine_cursor c = tine_cursor_over(list);
    for (size_t at = 0, step = 1; step && !c.failed; at += step) {
        tine_cursor_seek(&c, at);
        step = tine_cursor_le32(&c);
        uint32_t number = tine_cursor_le32(&c), least = tine_cursor_le32(&c);
        uint32_t most = tine_cursor_le32(&c);
        tine_cursor_seek(&c, at + offsetof(PROFILE_SOURCE_INFO, Description));
        TINE_AUTO_FREE char *description = tine_etw_read_text(&c);
        if (c.failed || !number || strcmp(tine_etw_event_name(description), name) != 0)
            continue;
        *out = (tine_etw_profile_source){number, (uint32_t)TINE_MAX(TINE_MIN(period, most), least),
                                         name};
        return true;
    }
    return false;
}

static tine_error *add_counters(tine_etw_session *session, uint64_t interval)
{
    enum {
        LONGEST_LIST = 1 << 18
    };
    static const char *const names[TINE_ETW_MOST_SOURCES - 1] = {"cycles", "instructions"};
    TINE_AUTO_FREE uint8_t *list = tine_alloc(LONGEST_LIST, 1);
    ULONG size = 0, numbers[TINE_COUNT(names)], count = 0;
    ULONG status = TraceQueryInformation(0, TraceProfileSourceListInfo, list, LONGEST_LIST, &size);
    for (tine_etw_profile_source source; !status && count < TINE_COUNT(names); count++) {
        if (!find_counter((tine_bytes){list, TINE_MIN(size, (ULONG)LONGEST_LIST)}, names[count],
                          interval * EVENTS_PER_NANOSECOND | 1, &source))
            break;
        numbers[count] = source.number;
        status = add_source(session, source);
    }
    if (!status && !count)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "Windows offers no counter of cycles here"),
            "a virtual machine needs its host to pass the counters on; to list them, run: wpr "
            "-pmcsources");
    if (!status)
        status =
            TraceSetInformation(0, TraceProfileSourceConfigInfo, numbers, count * sizeof *numbers);
    return status ? tine_error_remedy(tine_error_windows(status, "cannot set up the counters"),
                                      "close any other profiler that uses them")
                  : NULL;
}

static CLASSIC_EVENT_ID event_id(enum tine_etw_type type)
{
    CLASSIC_EVENT_ID id = {.Type = (UCHAR)type};
    memcpy(&id.EventGuid, tine_etw_provider_of(type), sizeof id.EventGuid);
    return id;
}

static ULONG enable(const tine_etw_session *session, const tine_plan *plan)
{
    CLASSIC_EVENT_ID walked[] = {event_id(TINE_ETW_SAMPLE), event_id(TINE_ETW_COUNTER_SAMPLE),
                                 event_id(TINE_ETW_SWITCH), event_id(TINE_ETW_READY)};
    ULONG masks[GROUP_MASKS] = {
        TASK_FLAGS | EVENT_TRACE_FLAG_PROFILE |
            (plan->waits ? EVENT_TRACE_FLAG_CSWITCH | EVENT_TRACE_FLAG_DISPATCHER : 0),
        session->source_count > 1 ? COUNTER_SAMPLES : 0};
    ULONG status = plan->skip_stacks
                       ? ERROR_SUCCESS
                       : TraceSetInformation(session->controller, TraceStackTracingInfo, walked,
                                             (plan->waits ? 4 : 2) * sizeof *walked);
    return status ? status
                  : TraceSetInformation(session->controller, TraceSystemTraceEnableFlagsInfo, masks,
                                        sizeof masks);
}

static tine_error *configure(tine_etw_session *session, const tine_plan *plan)
{
    uint64_t interval = plan->interval ? plan->interval : TINE_MILLISECOND;
    ULONG status = add_source(
        session, (tine_etw_profile_source){
                     0, (uint32_t)TINE_MAX(interval / TINE_TICK, SHORTEST_TICKS), "Timer"});
    if (status)
        return tine_error_windows(status, "cannot set the sampling interval");
    if (plan->wants_hardware && !(session->no_counters = add_counters(session, interval))) {
        if (!(status = enable(session, plan)))
            return NULL;
        session->no_counters =
            tine_error_remedy(tine_error_windows(status, "cannot start the counters"),
                              "close any other profiler that uses them");
    }
    session->source_count = 1;
    status = enable(session, plan);
    return status ? tine_error_windows(status, "cannot turn on the kernel's samples") : NULL;
}

tine_error *tine_etw_session_open(tine_etw_session *session, const tine_plan *plan,
                                  tine_etw_leftovers *leftovers, PEVENT_RECORD_CALLBACK take,
                                  void *context)
{
    session->leftovers = leftovers;
    if (!tine_etw_use_privilege(true))
        return tine_error_remedy(
            tine_error_new(TINE_DENIED, "a kernel session needs an administrator's rights"),
            ELEVATE);
    tine_error *err;
    if (!(err = start(session)) && !(err = subscribe(session, take, context)))
        err = configure(session, plan);
    tine_etw_use_privilege(false); // A launched program would inherit it.
    return err;
}

void tine_etw_session_stop(tine_etw_session *session)
{
    if (!session->leftovers || !session->leftovers->has_session)
        return;
    tine_etw_properties last;
    tine_etw_clear_up(session->leftovers, &last);
    session->lost_events = last.head.EventsLost;
    session->lost_buffers = last.head.RealTimeBuffersLost;
}

void tine_etw_session_close(tine_etw_session *session)
{
    tine_etw_session_stop(session);
    if (session->consumer)
        CloseTrace(session->consumer);
    tine_handle_close(&session->claim);
    tine_error_free(session->no_counters);
    *session = (tine_etw_session){0};
}
