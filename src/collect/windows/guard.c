#include "collect/windows/guard.h"

#include "base/os/random.h"
#include "base/os/windows/process.h"
#include "base/text.h"

enum {
    PATIENCE_MS = 10000
};

// It stays out of the console, and if it may of the job object, whose end could be what kills us.
static tine_error *launch(const char *name, HANDLE ready)
{
    TINE_AUTO_FREE char *own = tine_own_program();
    TINE_AUTO_FREE char *path =
        tine_format("%.*stine-guard.exe", (int)(tine_text_base_name(own) - own), own);
    TINE_AUTO_FREE char *line = tine_format("tine-guard %lu %s", GetCurrentProcessId(), name);
    TINE_AUTO_FREE wchar_t *wide_path = tine_wide(path);
    TINE_AUTO_FREE wchar_t *wide_line = tine_wide(line);
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_FORCEOFFFEEDBACK};
    PROCESS_INFORMATION started;
    DWORD flags = DETACHED_PROCESS | CREATE_BREAKAWAY_FROM_JOB;
    while (!CreateProcessW(wide_path, wide_line, NULL, NULL, FALSE, flags, NULL, NULL, &startup,
                           &started)) {
        if (flags == DETACHED_PROCESS)
            return tine_error_windows(GetLastError(), "cannot start %s", path);
        flags = DETACHED_PROCESS;
    }
    CloseHandle(started.hThread);
    CloseHandle(started.hProcess);
    if (WaitForSingleObject(ready, PATIENCE_MS) != WAIT_OBJECT_0)
        return tine_error_new(TINE_FAILED, "%s does not answer", path);
    return NULL;
}

static tine_error *start(tine_guard **out)
{
    tine_secret secret;
    tine_error *err = tine_secret_make(&secret);
    if (err)
        return err;
    TINE_AUTO_FREE char *name = tine_format("Local\\tine-%s", secret.text);
    TINE_AUTO_FREE char *event_name = tine_format("%s%ls", name, TINE_GUARD_READY);
    TINE_AUTO_FREE wchar_t *wide_name = tine_wide(name);
    TINE_AUTO_FREE wchar_t *wide_event_name = tine_wide(event_name);
    TINE_AUTO_HANDLE ready = CreateEventW(NULL, TRUE, FALSE, wide_event_name);
    TINE_AUTO_HANDLE memory = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0,
                                                 sizeof(tine_guard), wide_name);
    tine_guard *guard = ready && memory ? MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (!guard)
        return tine_error_windows(GetLastError(), "cannot share memory with tine-guard.exe");
    *out = guard;
    return launch(name, ready);
}

tine_error *tine_guard_start(tine_guard **out)
{
    static tine_guard unwatched;
    *out = &unwatched;
    return start(out);
}
