#include "collect/agents/system.h"

static HANDLE section, bell, alarm_event;

static void close_handles(void)
{
    tine_handle_close(&section);
    tine_handle_close(&bell);
    tine_handle_close(&alarm_event);
}

tine_error *tine_shared_create(tine_channel_memory **out)
{
    unsigned pid = (unsigned)GetCurrentProcessId();
    TINE_AUTO_FREE char *section_name = tine_format(TINE_CHANNEL_SECTION, pid);
    TINE_AUTO_FREE char *bell_name = tine_format(TINE_CHANNEL_BELL, pid);
    section = CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, sizeof **out,
                                 section_name);
    bool is_made = section && GetLastError() != ERROR_ALREADY_EXISTS &&
                   (bell = CreateEventA(NULL, FALSE, FALSE, bell_name)) &&
                   (alarm_event = CreateEventA(NULL, TRUE, FALSE, NULL));
    void *memory = is_made ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, sizeof **out) : NULL;
    if (memory) {
        *out = memory;
        return NULL;
    }
    tine_error *err =
        tine_error_windows(GetLastError(), "cannot make %zu MB of memory to share with the target",
                           sizeof **out >> 20);
    close_handles();
    return err;
}

void tine_shared_free(tine_channel_memory *memory)
{
    UnmapViewOfFile(memory);
    close_handles();
}

void tine_shared_wait(tine_channel_memory *memory, uint32_t seen, uint64_t span)
{
    if (__atomic_load_n(&memory->calls, __ATOMIC_SEQ_CST) == seen)
        WaitForSingleObject(bell, (DWORD)(span / TINE_MILLISECOND + 1));
}

void tine_shared_wake(tine_channel_memory *memory)
{
    (void)memory;
    SetEvent(bell);
}

intptr_t tine_shared_alarm(void)
{
    return (intptr_t)alarm_event;
}

void tine_shared_ring(void)
{
    SetEvent(alarm_event);
}

void tine_shared_silence(void)
{
    ResetEvent(alarm_event);
}

bool tine_shared_is_alive(uint32_t pid, uint32_t tid)
{
    TINE_AUTO_HANDLE thread =
        OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, tid);
    if (!thread)
        return GetLastError() == ERROR_ACCESS_DENIED;
    return GetProcessIdOfThread(thread) == pid && WaitForSingleObject(thread, 0) == WAIT_TIMEOUT;
}
