// tine-guard.exe. It is a program of its own so that killing tine.exe by name spares it.
#include "collect/windows/guard.h"

#include <wchar.h>

int wmain(int argc, wchar_t **argv);

// The process that starts the watcher ends at once, so that it is in nobody's tree of processes.
static int start_watcher(const wchar_t *pid, const wchar_t *name)
{
    static wchar_t path[1 << 15], line[MAX_PATH];
    swprintf(line, TINE_COUNT(line), L"tine-guard %ls %ls watch", pid, name);
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_FORCEOFFFEEDBACK};
    return !GetModuleFileNameW(NULL, path, TINE_COUNT(path)) ||
           !CreateProcessW(path, line, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL, &startup,
                           &(PROCESS_INFORMATION){0});
}

// tine may have died on either side of its call, so the count decides.
static void release_thread(DWORD tid, DWORD own_holds)
{
    HANDLE thread = tid ? OpenThread(THREAD_SUSPEND_RESUME, FALSE, tid) : NULL;
    DWORD holds = thread ? SuspendThread(thread) : (DWORD)-1;
    if (holds == (DWORD)-1)
        return;
    ResumeThread(thread);
    if (holds > own_holds)
        ResumeThread(thread);
}

static int watch(const wchar_t *pid, const wchar_t *name)
{
    wchar_t event_name[MAX_PATH];
    swprintf(event_name, TINE_COUNT(event_name), L"%ls" TINE_GUARD_READY, name);
    HANDLE tine = OpenProcess(SYNCHRONIZE, FALSE, wcstoul(pid, NULL, 10));
    HANDLE memory = OpenFileMappingW(FILE_MAP_READ, FALSE, name);
    HANDLE ready = OpenEventW(EVENT_MODIFY_STATE, FALSE, event_name);
    const tine_guard *guard = memory ? MapViewOfFile(memory, FILE_MAP_READ, 0, 0, 0) : NULL;
    if (!tine || !guard || !ready || !SetEvent(ready) ||
        WaitForSingleObject(tine, INFINITE) != WAIT_OBJECT_0)
        return 1;
    release_thread(guard->held_tid, guard->own_holds);
    release_thread(guard->unstarted_tid, 0);
    tine_etw_leftovers leftovers = guard->etw;
    tine_etw_clear_up(&leftovers, &(tine_etw_properties){0});
    return 0;
}

int wmain(int argc, wchar_t **argv)
{
    if (argc == 3 || argc == 4)
        return (argc == 3 ? start_watcher : watch)(argv[1], argv[2]);
    fputs("tine-guard: tine.exe runs this by itself; keep both in one folder\n", stderr);
    return 2;
}
