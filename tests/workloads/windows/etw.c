// Stands in for Windows's side of a kernel session, which Wine lacks. It refuses what Microsoft's
// documentation forbids, logs each change to etw.log, and shows every process as busy in hot(),
// called from outer(). With ETW_COUNTERS set it has counters.
#include <windows.h>

#include <evntcons.h>
#include <stdio.h>
#include <tlhelp32.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    SESSION = 7,
    CONSUMER = 9,
    CYCLES = 19,
    ISSUES = 2
};

static const GUID perf_info = {
    0xce1dbfb4, 0x137e, 0x4da6, {0x87, 0xb0, 0x3f, 0x59, 0xaa, 0x10, 0x2c, 0xbc}};
static const GUID stack_walk = {
    0xdef2fe46, 0x7bd6, 0x4b80, {0xbd, 0x94, 0xf5, 0x7f, 0xe2, 0x0d, 0x0c, 0xe3}};
static const GUID threads = {
    0x3d6fa8d1, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}};
static const GUID processes = {
    0x3d6fa8d0, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}};
static const GUID images = {
    0x2cb15d1d, 0x5fc1, 0x11d2, {0xab, 0xe1, 0x00, 0xa0, 0xc9, 0x11, 0xf5, 0x18}};

static EVENT_TRACE_LOGFILEW consumer;
static ULONG intervals[32] = {[0] = 40000, [CYCLES] = 65536, [ISSUES] = 65536}, masks[8];
static BOOL walks;
static volatile BOOL is_running;
static LARGE_INTEGER tick;

__attribute__((noinline)) int hot(int x)
{
    return x * 3;
}

int outer(int x)
{
    return hot(x) + 1;
}

static ULONG note(const char *what, ULONG first, ULONG second)
{
    FILE *log = fopen("etw.log", "ab");
    fprintf(log, "%s %lu %lu\n", what, first, second);
    return fclose(log);
}

ULONG mock_StartTraceW(TRACEHANDLE *out, const wchar_t *name, EVENT_TRACE_PROPERTIES *p)
{
    if (p->Wnode.BufferSize < p->LoggerNameOffset + 2 * wcslen(name) + 2 || p->LogFileNameOffset ||
        !(p->Wnode.Flags & WNODE_FLAG_TRACED_GUID) || p->Wnode.ClientContext != 1 ||
        p->LogFileMode != (EVENT_TRACE_REAL_TIME_MODE | EVENT_TRACE_SYSTEM_LOGGER_MODE))
        return ERROR_INVALID_PARAMETER;
    *out = SESSION;
    is_running = TRUE;
    return note("start", 0, 0);
}

ULONG mock_ControlTraceW(TRACEHANDLE session, const wchar_t *name, EVENT_TRACE_PROPERTIES *p,
                         ULONG code)
{
    if ((!session && !name) || code != EVENT_TRACE_CONTROL_STOP)
        return ERROR_INVALID_PARAMETER;
    p->EventsLost = 5;
    is_running = FALSE;
    return note("stop", 0, 0);
}

ULONG mock_TraceQueryInformation(TRACEHANDLE session, TRACE_INFO_CLASS what, void *to, ULONG size,
                                 ULONG *filled)
{
    static const struct source {
        ULONG next, number, least, most;
        ULONG64 reserved;
        wchar_t name[12];
    } list[] = {{sizeof(struct source), ISSUES, 4096, 1 << 19, 0, L"TotalIssues"},
                {sizeof(struct source), CYCLES, 4096, 1 << 20, 0, L"TotalCycles"},
                {0, 0, 1221, 1000000, 0, L"Timer"}};
    TRACE_PROFILE_INTERVAL *interval = to;
    size_t first = getenv("ETW_COUNTERS") ? 0 : 2;
    *filled = what == TraceProfileSourceListInfo ? (3 - first) * sizeof *list : sizeof *interval;
    if (session || size < *filled)
        return ERROR_BAD_LENGTH;
    if (what == TraceProfileSourceListInfo)
        memcpy(to, list + first, *filled);
    else
        interval->Interval = intervals[interval->Source];
    return ERROR_SUCCESS;
}

ULONG mock_TraceSetInformation(TRACEHANDLE session, TRACE_INFO_CLASS what, void *from, ULONG size)
{
    const TRACE_PROFILE_INTERVAL *interval = from;
    const CLASSIC_EVENT_ID *walked = from;
    if (what == TraceSampledProfileIntervalInfo && !session) {
        intervals[interval->Source] = interval->Interval;
        return note("interval", interval->Source, interval->Interval);
    }
    if (what == TraceStackTracingInfo && session == SESSION)
        walks = walked->Type == 46 && IsEqualGUID(&walked->EventGuid, &perf_info);
    else if (what == TraceSystemTraceEnableFlagsInfo && session == SESSION && size == sizeof masks)
        memcpy(masks, from, size);
    else if (what != TraceProfileSourceConfigInfo)
        return ERROR_INVALID_PARAMETER;
    return ERROR_SUCCESS;
}

TRACEHANDLE mock_OpenTraceW(const EVENT_TRACE_LOGFILEW *source)
{
    consumer = *source;
    return source->ProcessTraceMode & PROCESS_TRACE_MODE_RAW_TIMESTAMP
               ? CONSUMER
               : INVALID_PROCESSTRACE_HANDLE;
}

ULONG mock_CloseTrace(TRACEHANDLE handle)
{
    return handle == CONSUMER ? ERROR_SUCCESS : ERROR_INVALID_HANDLE;
}

static void send_event(const GUID *provider, UCHAR opcode, void *payload, USHORT size)
{
    consumer.EventRecordCallback(
        &(EVENT_RECORD){.EventHeader = {.Flags = EVENT_HEADER_FLAG_64_BIT_HEADER,
                                        .ThreadId = (ULONG)-1,
                                        .ProcessId = (ULONG)-1,
                                        .TimeStamp = tick,
                                        .ProviderId = *provider,
                                        .EventDescriptor = {.Opcode = opcode, .Version = 4}},
                        .UserData = payload,
                        .UserDataLength = size,
                        .UserContext = consumer.Context});
}
#define SEND(provider, opcode, payload) send_event(&(provider), opcode, &(payload), sizeof(payload))

// Its one thread has its id.
static void introduce(const PROCESSENTRY32 *entry)
{
    struct {
        ULONG64 key;
        ULONG pid, parent, rest[6];
        char name[MAX_PATH];
    } process = {.pid = entry->th32ProcessID, .parent = entry->th32ParentProcessID};
    memcpy(process.name, entry->szExeFile, MAX_PATH);
    SEND(processes, EVENT_TRACE_TYPE_DC_START, process);
    ULONG thread[2] = {process.pid, process.pid};
    SEND(threads, EVENT_TRACE_TYPE_DC_START, thread);

    HMODULE self = GetModuleHandleA("standin0.dll");
    const IMAGE_NT_HEADERS *headers = (void *)((char *)self + ((IMAGE_DOS_HEADER *)self)->e_lfanew);
    struct {
        HMODULE base;
        ULONG64 size;
        ULONG pid, rest[9];
        wchar_t path[2 * MAX_PATH];
    } image = {self, headers->OptionalHeader.SizeOfImage, .pid = process.pid};
    wchar_t path[MAX_PATH];
    GetModuleFileNameW(self, path, MAX_PATH);
    QueryDosDeviceW((wchar_t[]){path[0], L':', 0}, image.path, MAX_PATH);
    memcpy(image.path + wcslen(image.path), path + 2, 2 * wcslen(path + 2) + 2);
    SEND(images, EVENT_TRACE_TYPE_DC_START, image);
}

static void send_sample(ULONG pid, UCHAR opcode, ULONG detail)
{
    ULONG64 sample[2] = {(ULONG64)hot, pid | (ULONG64)detail << 32};
    ULONG64 stack[4] = {tick.QuadPart, pid | (ULONG64)pid << 32, (ULONG64)hot, (ULONG64)outer + 2};
    SEND(perf_info, opcode, sample);
    if (walks)
        SEND(stack_walk, 32, stack);
}

ULONG mock_ProcessTrace(const TRACEHANDLE *handles, ULONG count, const FILETIME *from,
                        const FILETIME *to)
{
    if (count != 1 || *handles != CONSUMER || from || to)
        return ERROR_INVALID_HANDLE;
    ULONG pids[256], known = 0;
    QueryPerformanceCounter(&tick);
    HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32 entry = {.dwSize = sizeof entry};
    for (BOOL more = Process32First(list, &entry); more && known < 256;
         more = Process32Next(list, &entry)) {
        introduce(&entry);
        pids[known++] = entry.th32ProcessID;
    }
    note("reading", 0, 0);
    LARGE_INTEGER now, frequency;
    QueryPerformanceFrequency(&frequency);
    for (BOOL is_last = FALSE; !is_last; Sleep(20)) {
        is_last = !is_running;
        QueryPerformanceCounter(&now);
        for (; tick.QuadPart < now.QuadPart; tick.QuadPart += frequency.QuadPart / 1000) {
            for (ULONG i = 0; i < known && masks[0] & EVENT_TRACE_FLAG_PROFILE; i++) {
                send_sample(pids[i], 46, 1);
                if (masks[1] & 0x400) {
                    send_sample(pids[i], 47, CYCLES);
                    send_sample(pids[i], 47, ISSUES);
                }
            }
        }
    }
    return ERROR_SUCCESS;
}
