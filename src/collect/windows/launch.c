#include "collect/windows/launch.h"

#include "base/os/file.h"
#include "base/os/path.h"
#include "base/os/windows/process.h"
#include "base/text.h"

#include <shellapi.h>
#include <wchar.h>

enum {
    TIME_TO_END_MS = 3000
};

// The alias of a program from the Store, such as python.exe, runs but does not open.
static bool is_alias(const char *path)
{
    TINE_AUTO_FREE wchar_t *wide = tine_wide_path(path);
    DWORD attributes = GetFileAttributesW(wide);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           !(attributes & FILE_ATTRIBUTE_DIRECTORY);
}

// Takes the first ending that exists. NULL if none does.
static char *find_in(const char *folder, const char *name)
{
    static const char *const endings[] = {".exe", ".com", ".bat", ".cmd", ""};
    for (size_t i = 0; i < TINE_COUNT(endings); i++) {
        TINE_AUTO_FREE char *path =
            tine_format("%s%s%s%s", folder, *folder ? "\\" : "", name, endings[i]);
        tine_file_info file = tine_file_examine(path);
        if (file.kind != TINE_FILE_REGULAR && !(file.kind == TINE_FILE_MISSING && is_alias(path)))
            continue;
        TINE_AUTO_FREE wchar_t *wide = tine_wide(path);
        TINE_AUTO_FREE wchar_t *full = _wfullpath(NULL, wide, 0);
        return tine_narrow(full ? full : wide);
    }
    return NULL;
}

// As cmd.exe does. CreateProcessW() would look beside tine.exe first.
static char *search(const tine_plan *plan)
{
    const char *name = plan->command[0];
    char *found = find_in("", name);
    if (!found && plan->working_dir && !tine_path_is_absolute(name))
        found = find_in(plan->working_dir, name);
    const wchar_t *variable = _wgetenv(L"PATH");
    TINE_AUTO_FREE char *folders = tine_narrow(variable && !strpbrk(name, "/\\:") ? variable : L"");
    char *rest = NULL;
    for (char *folder = strtok_r(folders, ";\"", &rest); folder && !found;
         folder = strtok_r(NULL, ";\"", &rest))
        found = find_in(folder, name);
    return found;
}

tine_error *tine_launch_find(const tine_plan *plan, char **out)
{
    TINE_AUTO_FREE char *found = search(plan);
    if (!found)
        return tine_error_remedy(
            tine_error_new(TINE_NO_PROGRAM, "there is no program %s", plan->command[0]),
            "give its path; for a command of the shell, end the line with -- cmd /c %s",
            plan->command[0]);
    const char *ending = strrchr(found, '.');
    if (ending && (tine_same_name(ending, ".bat") || tine_same_name(ending, ".cmd")))
        return tine_error_remedy(tine_error_new(TINE_CANNOT_RUN, "%s is a batch file", found),
                                 "end the line with -- cmd /c %s", plan->command[0]);
    *out = TINE_TAKE(found);
    return NULL;
}

static bool splits_into(const wchar_t *line, char *const *words)
{
    int count = 0, same = 0;
    wchar_t **parts = CommandLineToArgvW(line, &count);
    for (; parts && same < count && words[same]; same++) {
        TINE_AUTO_FREE char *part = tine_narrow(parts[same]);
        if (strcmp(part, words[same]) != 0)
            break;
    }
    LocalFree(parts);
    return parts && same == count && !words[same];
}

// Each program splits its own line, cmd.exe by other rules than C. So it gets the line as it was
// typed, if that can be found at the end of ours.
static wchar_t *command_line(char *const *words)
{
    for (const wchar_t *at = GetCommandLineW(); (at = wcsstr(at, L" -- ")); at++) {
        const wchar_t *rest = at + 4 + wcsspn(at + 4, L" \t");
        if (!splits_into(rest, words))
            continue;
        size_t count = wcslen(rest) + 1;
        return wmemcpy(tine_alloc(count, sizeof *rest), rest, count);
    }
    TINE_AUTO_FREE char *line = tine_command_line((const char *const *)words);
    return tine_wide(line);
}

// It sets no limit. It finds descendants whose parents have gone, and counts the time of all.
static HANDLE enclose(HANDLE process)
{
    TINE_AUTO_HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    bool is_enclosed =
        job &&
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) &&
        AssignProcessToJobObject(job, process);
    return is_enclosed ? TINE_TAKE(job) : NULL;
}

static tine_error *explain_failure(const char *program, DWORD number)
{
    tine_error *err = tine_error_windows(number, "cannot run %s", program);
    err->code = TINE_CANNOT_RUN;
    return number == ERROR_ELEVATION_REQUIRED
               ? tine_error_remedy(err, "it asks for an administrator, so run tine as one")
               : err;
}

// Ours need not have come by inheritance, which is the only way to pass one on.
static HANDLE inheritable_stream(DWORD which)
{
    HANDLE stream = GetStdHandle(which);
    if (stream && stream != INVALID_HANDLE_VALUE)
        SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return stream;
}

tine_error *tine_launch_create(const tine_plan *plan, tine_guard *guard, tine_target *target)
{
    TINE_AUTO_FREE wchar_t *program = tine_wide(target->program);
    TINE_AUTO_FREE wchar_t *line = command_line(plan->command);
    TINE_AUTO_FREE wchar_t *given = plan->working_dir ? tine_wide(plan->working_dir) : NULL;
    TINE_AUTO_FREE wchar_t *folder = given ? _wfullpath(NULL, given, 0) : NULL;
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = inheritable_stream(STD_INPUT_HANDLE),
                            .hStdOutput = inheritable_stream(STD_OUTPUT_HANDLE),
                            .hStdError = inheritable_stream(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION started;
    if (!CreateProcessW(program, line, NULL, NULL, TRUE,
                        CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT, NULL, folder, &startup,
                        &started))
        return explain_failure(target->program, GetLastError());
    guard->unstarted_tid = started.dwThreadId;
    target->pid = started.dwProcessId;
    target->process = started.hProcess;
    target->first_thread = started.hThread;
    target->family = enclose(started.hProcess);
    return NULL;
}

void tine_launch_release(const tine_target *target, tine_guard *guard, bool is_wanted)
{
    if (is_wanted)
        ResumeThread(target->first_thread);
    else
        TerminateProcess(target->process, 1);
    guard->unstarted_tid = 0;
}

typedef struct {
    tine_map pids;
    bool has_windows;
} closing;

// A console's window claims to be its first client's, and to close it would end the shell too.
static BOOL CALLBACK close_window(HWND window, LPARAM context)
{
    closing *c = (closing *)context;
    DWORD pid = 0;
    GetWindowThreadProcessId(window, &pid);
    if (window != GetConsoleWindow() && IsWindowVisible(window) && !GetWindow(window, GW_OWNER) &&
        tine_map_get(&c->pids, pid, 0))
        c->has_windows |= PostMessageW(window, WM_CLOSE, 0, 0);
    return TRUE;
}

bool tine_launch_end(const tine_target *target, tine_progress *progress)
{
    closing c = {0};
    tine_map_set(&c.pids, target->pid, 0, 1);
    tine_target_list_family(target, &c.pids);
    EnumWindows(close_window, (LPARAM)&c);
    tine_map_release(&c.pids);
    tine_progress_notice(progress,
                         "the collection is over, so the program that it launched (pid %u) is %s",
                         target->pid, c.has_windows ? "asked to close" : "terminated");
    if (!c.has_windows && !(target->family && TerminateJobObject(target->family, 0)))
        TerminateProcess(target->process, 0);
    return WaitForSingleObject(target->process, TIME_TO_END_MS) == WAIT_OBJECT_0;
}
