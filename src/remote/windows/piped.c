#include "base/os/file.h"
#include "base/os/windows/process.h"
#include "remote/message.h"
#include "remote/system.h"

enum {
    PIPE_SIZE = 4 * TINE_PIECE_SIZE,
    LONGEST_PATH = 1 << 15,
    ENDED_BY_US = 0x7e11
};

struct tine_piped {
    HANDLE process;
    HANDLE input, output, errors;
};

// Only on PATH: CreateProcessW() would look in the current folder first.
static wchar_t *find_program(const char *name)
{
    TINE_AUTO_FREE wchar_t *wide = tine_wide(name);
    TINE_AUTO_FREE wchar_t *found = tine_alloc(LONGEST_PATH, sizeof *found);
    const wchar_t *folders = _wgetenv(L"PATH");
    return folders && *folders && SearchPathW(folders, wide, L".exe", LONGEST_PATH, found, NULL)
               ? TINE_TAKE(found)
               : NULL;
}

static bool make_pipe(HANDLE *ours, HANDLE *theirs, bool we_write)
{
    return CreatePipe(we_write ? theirs : ours, we_write ? ours : theirs, NULL, PIPE_SIZE) &&
           SetHandleInformation(*theirs, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
}

tine_error *tine_piped_start(const char *const *words, tine_piped **out)
{
    TINE_AUTO_FREE wchar_t *program = find_program(words[0]);
    if (!program)
        return tine_error_new(TINE_NOT_FOUND, "cannot run %s: it is not found on PATH", words[0]);
    TINE_AUTO_FREE char *line = tine_command_line(words);
    TINE_AUTO_FREE wchar_t *wide_line = tine_wide(line);
    tine_piped *piped = TINE_NEW(tine_piped);
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
    PROCESS_INFORMATION started = {0};
    // In a new group it shares our console, but not its Ctrl-C.
    bool is_running = make_pipe(&piped->input, &startup.hStdInput, true) &&
                      make_pipe(&piped->output, &startup.hStdOutput, false) &&
                      make_pipe(&piped->errors, &startup.hStdError, false) &&
                      CreateProcessW(program, wide_line, NULL, NULL, TRUE,
                                     CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT, NULL,
                                     NULL, &startup, &started);
    tine_error *err =
        is_running ? NULL : tine_error_windows(GetLastError(), "cannot run %s", words[0]);
    HANDLE *const theirs[] = {&startup.hStdInput, &startup.hStdOutput, &startup.hStdError,
                              &started.hThread};
    for (size_t i = 0; i < TINE_COUNT(theirs); i++)
        tine_handle_close(theirs[i]);
    piped->process = started.hProcess;
    if (err)
        tine_piped_free(piped);
    else
        *out = piped;
    return err;
}

static bool take(HANDLE pipe, tine_buffer *to)
{
    DWORD size = 0;
    if (!PeekNamedPipe(pipe, NULL, 0, NULL, &size, NULL) || !size)
        return false;
    TINE_RESERVE(to, size);
    bool is_read = ReadFile(pipe, to->items + to->count, size, &size, NULL);
    to->count += is_read ? size : 0;
    return is_read;
}

// Windows has no way to wait for a pipe that has no name.
bool tine_piped_read(tine_piped *piped, uint64_t wait, tine_buffer *output, tine_buffer *errors)
{
    enum {
        PAUSE_MS = 2
    };
    uint64_t end = tine_clock_now() + wait;
    for (bool has_ended = false;;) {
        bool has_output = take(piped->output, output), has_errors = take(piped->errors, errors);
        if (has_output || has_errors || has_ended)
            return has_output || has_errors;
        has_ended = WaitForSingleObject(piped->process, PAUSE_MS) == WAIT_OBJECT_0;
        if (!has_ended && tine_clock_now() >= end)
            return true;
    }
}

bool tine_piped_write(tine_piped *piped, tine_bytes bytes)
{
    DWORD wrote = 0;
    for (size_t done = 0; done < bytes.size; done += wrote)
        if (!WriteFile(piped->input, bytes.data + done,
                       (DWORD)TINE_MIN(bytes.size - done, (size_t)TINE_PIECE_SIZE), &wrote, NULL))
            return false;
    return true;
}

void tine_piped_close_input(tine_piped *piped)
{
    tine_handle_close(&piped->input);
}

int tine_piped_end(tine_piped *piped)
{
    DWORD status = ENDED_BY_US;
    if (WaitForSingleObject(piped->process, 0) != WAIT_OBJECT_0)
        TerminateProcess(piped->process, ENDED_BY_US);
    WaitForSingleObject(piped->process, INFINITE);
    GetExitCodeProcess(piped->process, &status);
    return status == ENDED_BY_US ? -1 : (int)(status & 0xff); // Its 255 is at times -1.
}

void tine_piped_free(tine_piped *piped)
{
    HANDLE *const handles[] = {&piped->process, &piped->input, &piped->output, &piped->errors};
    for (size_t i = 0; i < TINE_COUNT(handles); i++)
        tine_handle_close(handles[i]);
    free(piped);
}
