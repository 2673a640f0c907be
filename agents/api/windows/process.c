#include "api/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

enum {
    LONGEST_LINE = 32767,
    PIPE_SIZE = 1 << 16
};

// Nothing is taken from the current folder, which a search for programs would start with.
static bool find_program(wchar_t *path)
{
    DWORD size = GetEnvironmentVariableW(L"TINE_PROGRAM", path, LONGEST_LINE);
    if (size)
        return size < LONGEST_LINE;
    HMODULE library = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                           GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       (const void *)find_program, &library);
    static const wchar_t *const places[] = {L"\\tine.exe", L"\\..\\tine.exe",
                                            L"\\..\\bin\\tine.exe"};
    wchar_t *slash =
        GetModuleFileNameW(library, path, LONGEST_LINE - 32) ? wcsrchr(path, L'\\') : NULL;
    for (size_t i = 0; slash && i < sizeof places / sizeof *places; i++) {
        wcscpy(slash, places[i]);
        if (GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES)
            return true;
    }
    wchar_t *folders = calloc(LONGEST_LINE + 1, sizeof *folders);
    bool is_found = folders && GetEnvironmentVariableW(L"PATH", folders, LONGEST_LINE) &&
                    SearchPathW(folders, L"tine.exe", NULL, LONGEST_LINE, path, NULL);
    free(folders);
    return is_found;
}

// Every word is quoted. Backslashes are doubled only before a quote.
static bool join(const char *const *words, wchar_t *line)
{
    size_t size = 1;
    for (const char *const *word = words; *word; word++)
        size += 2 * strlen(*word) + 3;
    char *text = calloc(size, 1), *to = text;
    for (; text && *words; words++) {
        *to++ = '"';
        for (const char *at = *words; *at; at++) {
            char next = at[strspn(at, "\\")];
            if (*at == '"' || (*at == '\\' && (next == '"' || !next)))
                *to++ = '\\';
            *to++ = *at;
        }
        *to++ = '"';
        *to++ = ' ';
    }
    bool fits = text && MultiByteToWideChar(CP_UTF8, 0, text, -1, line, LONGEST_LINE);
    free(text);
    return fits;
}

uint32_t tine_process_self(void)
{
    return GetCurrentProcessId();
}

// tine inherits the two handles and no others, and has a console of its own that nobody sees.
static bool create(const wchar_t *program, wchar_t *line, HANDLE streams[2], uint32_t *pid)
{
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = {.StartupInfo = {.cb = sizeof startup,
                                              .dwFlags = STARTF_USESTDHANDLES,
                                              .hStdInput = streams[0],
                                              .hStdOutput = streams[1],
                                              .hStdError = streams[1]},
                              .lpAttributeList = malloc(size)};
    PROCESS_INFORMATION made;
    bool has_list = startup.lpAttributeList &&
                    InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
    bool is_made =
        has_list &&
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  streams, 2 * sizeof *streams, NULL, NULL) &&
        CreateProcessW(program, line, NULL, NULL, TRUE,
                       EXTENDED_STARTUPINFO_PRESENT | CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT,
                       NULL, NULL, &startup.StartupInfo, &made);
    DWORD error = GetLastError();
    if (has_list)
        DeleteProcThreadAttributeList(startup.lpAttributeList);
    free(startup.lpAttributeList);
    if (is_made) {
        *pid = made.dwProcessId;
        CloseHandle(made.hThread);
        CloseHandle(made.hProcess);
    }
    SetLastError(error);
    return is_made;
}

static int start(const wchar_t *program, wchar_t *line, tine_own_collector *out)
{
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE output, streams[2];
    if (!CreatePipe(&output, &streams[1], NULL, PIPE_SIZE))
        return EMFILE;
    SetHandleInformation(streams[1], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    streams[0] = CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited,
                             OPEN_EXISTING, 0, NULL);
    *out = (tine_own_collector){.output = (intptr_t)output};
    DWORD error = create(program, line, streams, &out->pid) ? 0 : GetLastError();
    CloseHandle(streams[0]);
    CloseHandle(streams[1]);
    if (!error)
        return 0;
    CloseHandle(output);
    return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND ? ENOENT
           : error == ERROR_ACCESS_DENIED                                 ? EACCES
                                                                          : ENOEXEC;
}

int tine_process_launch(const char *const *arguments, tine_own_collector *out)
{
    wchar_t *program = calloc(2 * (LONGEST_LINE + 1), sizeof *program);
    if (!program)
        return ENOMEM;
    wchar_t *line = program + LONGEST_LINE + 1;
    int errnum = !find_program(program)   ? ENOENT
                 : !join(arguments, line) ? E2BIG
                                          : start(program, line, out);
    free(program);
    return errnum;
}

bool tine_process_read(const tine_own_collector *collector, char *out)
{
    DWORD size = 0;
    while (!size)
        if (!ReadFile((HANDLE)collector->output, out, 1, &size, NULL))
            return false;
    return true;
}

// tine-guard resumes any thread that it held.
void tine_process_stop(const tine_own_collector *collector)
{
    HANDLE process = OpenProcess(PROCESS_TERMINATE, FALSE, collector->pid);
    if (process) {
        TerminateProcess(process, 1);
        CloseHandle(process);
    }
}

void tine_process_release(const tine_own_collector *collector)
{
    CloseHandle((HANDLE)collector->output);
}
