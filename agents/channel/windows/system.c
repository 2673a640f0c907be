// The collector's memory and the event that wakes it are named after its pid.
#include "channel/system.h"

#include <stdio.h>
#include <windows.h>
#include <winternl.h>

#ifndef CREATE_WAITABLE_TIMER_HIGH_RESOLUTION
#define CREATE_WAITABLE_TIMER_HIGH_RESOLUTION 2
#endif

static void restore_error(const DWORD *saved)
{
    SetLastError(*saved);
}
#define KEEP_ERROR \
    __attribute__((cleanup(restore_error), unused)) const DWORD saved = GetLastError()

static DWORD slot = TLS_OUT_OF_INDEXES;
static tine_agent_process process;
static HANDLE bell;

uint64_t tine_agent_now(void)
{
    static LARGE_INTEGER frequency;
    if (!frequency.QuadPart)
        QueryPerformanceFrequency(&frequency);
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    uint64_t ticks = (uint64_t)now.QuadPart, rate = (uint64_t)frequency.QuadPart;
    if (rate == 10000000) // As it is on nearly every machine, and spares two divisions.
        return ticks * 100;
    return ticks / rate * 1000000000 + ticks % rate * 1000000000 / rate;
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved);
BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved)
{
    (void)module, (void)reserved;
    tine_agent_thread *thread = slot == TLS_OUT_OF_INDEXES ? NULL : TlsGetValue(slot);
    if (reason == DLL_THREAD_DETACH && thread) {
        tine_agent_end_thread(thread);
        TlsSetValue(slot, NULL);
        HeapFree(GetProcessHeap(), 0, thread);
    } else if (reason == DLL_PROCESS_DETACH) {
        tine_agent_end_process();
    }
    return TRUE;
}

tine_agent_process *tine_agent_system_prepare(void)
{
    KEEP_ERROR;
    if (slot == TLS_OUT_OF_INDEXES)
        slot = TlsAlloc();
    return slot == TLS_OUT_OF_INDEXES ? NULL : &process;
}

tine_agent_thread *tine_agent_system_thread(void)
{
    KEEP_ERROR;
    tine_agent_thread *thread = TlsGetValue(slot);
    if (!thread && (thread = HeapAlloc(GetProcessHeap(), HEAP_ZERO_MEMORY, sizeof *thread)))
        TlsSetValue(slot, thread);
    return thread;
}

uint32_t tine_agent_system_enrol(uint32_t pid)
{
    (void)pid;
    return GetCurrentThreadId();
}

uint32_t tine_agent_system_pid(void)
{
    return GetCurrentProcessId();
}

// False if the process cannot be asked.
static bool examine(uint32_t pid, uint32_t *parent, FILETIME *created)
{
    HANDLE handle = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    if (!handle)
        return false;
    PROCESS_BASIC_INFORMATION basics = {0};
    FILETIME unused;
    bool is_known = NT_SUCCESS(NtQueryInformationProcess(handle, ProcessBasicInformation, &basics,
                                                         sizeof basics, NULL)) &&
                    GetProcessTimes(handle, created, &unused, &unused, &unused);
    *parent = (uint32_t)basics.InheritedFromUniqueProcessId;
    CloseHandle(handle);
    return is_known;
}

// A process that is younger than its child has only been given the parent's pid.
uint32_t tine_agent_system_parent(uint32_t pid)
{
    KEEP_ERROR;
    uint32_t parent, above;
    FILETIME own, parents;
    return examine(pid, &parent, &own) && examine(parent, &above, &parents) &&
                   CompareFileTime(&parents, &own) <= 0
               ? parent
               : 0;
}

uint32_t tine_agent_system_named_collector(void)
{
    return 0; // No agent is offered here.
}

tine_channel_memory *tine_agent_system_map(uint32_t collector)
{
    KEEP_ERROR;
    char name[64];
    snprintf(name, sizeof name, TINE_CHANNEL_SECTION, collector);
    HANDLE section = OpenFileMappingA(FILE_MAP_WRITE, FALSE, name);
    if (!section)
        return NULL;
    void *memory = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, sizeof(tine_channel_memory));
    CloseHandle(section);
    snprintf(name, sizeof name, TINE_CHANNEL_BELL, collector);
    HANDLE old =
        memory ? InterlockedExchangePointer(&bell, OpenEventA(EVENT_MODIFY_STATE, FALSE, name))
               : NULL;
    if (old)
        CloseHandle(old);
    return memory;
}

void tine_agent_system_unmap(tine_channel_memory *channel)
{
    UnmapViewOfFile(channel);
}

bool tine_agent_system_is_alive(uint32_t pid)
{
    KEEP_ERROR;
    HANDLE handle = OpenProcess(SYNCHRONIZE, FALSE, pid);
    if (!handle)
        return GetLastError() == ERROR_ACCESS_DENIED;
    bool is_alive = WaitForSingleObject(handle, 0) == WAIT_TIMEOUT;
    CloseHandle(handle);
    return is_alive;
}

void tine_agent_system_wake(tine_channel_memory *channel)
{
    (void)channel;
    KEEP_ERROR;
    SetEvent(bell);
}

// Sleep() lasts until the next tick, which may be 16 ms away.
void tine_agent_system_nap(void)
{
    KEEP_ERROR;
    HANDLE timer =
        CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    if (timer && SetWaitableTimer(timer, &(LARGE_INTEGER){.QuadPart = -2000}, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep(1);
    if (timer)
        CloseHandle(timer);
}
