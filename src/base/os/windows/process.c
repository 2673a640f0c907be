#include "base/os/windows/process.h"

#include "base/buffer.h"

// Backslashes are doubled only where a quote follows them.
static void quote(tine_buffer *to, const char *word)
{
    if (*word && !strpbrk(word, " \t\n\v\"")) {
        tine_buffer_puts(to, word);
        return;
    }
    TINE_PUSH(to, '"');
    for (;; word++) {
        size_t slashes = strspn(word, "\\");
        tine_buffer_append(to, word, slashes);
        if (!word[slashes] || word[slashes] == '"')
            tine_buffer_append(to, word, slashes);
        if (!*(word += slashes))
            break;
        if (*word == '"')
            TINE_PUSH(to, '\\');
        TINE_PUSH(to, (uint8_t)*word);
    }
    TINE_PUSH(to, '"');
}

char *tine_command_line(const char *const *words)
{
    tine_buffer line = {0};
    for (; *words; words++) {
        quote(&line, *words);
        tine_buffer_puts(&line, words[1] ? " " : "");
    }
    return tine_buffer_finish(&line);
}

char *tine_own_program(void)
{
    enum {
        LONGEST_PATH = 1 << 15
    };
    TINE_AUTO_FREE wchar_t *path = tine_alloc(LONGEST_PATH, sizeof *path);
    GetModuleFileNameW(NULL, path, LONGEST_PATH);
    return tine_narrow(path);
}

static HANDLE inheritable(HANDLE handle)
{
    HANDLE self = GetCurrentProcess(), copy = NULL;
    DuplicateHandle(self, handle, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
    return copy;
}

tine_error *tine_rerun_start(const tine_rerun *rerun, HANDLE *out)
{
    TINE_AUTO_FREE char *program = tine_own_program();
    TINE_AUTO_FREE char *arguments = tine_command_line(rerun->arguments);
    TINE_AUTO_FREE char *line = tine_format("tine %s", arguments);
    TINE_AUTO_FREE wchar_t *wide_program = tine_wide(program);
    TINE_AUTO_FREE wchar_t *wide_line = tine_wide(line);
    TINE_AUTO_FREE wchar_t *folder = rerun->folder ? tine_wide(rerun->folder) : NULL;
    TINE_AUTO_HANDLE input = inheritable(rerun->input);
    TINE_AUTO_HANDLE output = inheritable(rerun->output);

    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    TINE_AUTO_FREE LPPROC_THREAD_ATTRIBUTE_LIST attributes = tine_alloc(size, 1);
    if (!InitializeProcThreadAttributeList(attributes, 1, 0, &size))
        return tine_error_windows(GetLastError(), "cannot start %s", program);
    STARTUPINFOEXW startup = {{.cb = sizeof startup,
                               .dwFlags = STARTF_USESTDHANDLES,
                               .hStdInput = input,
                               .hStdOutput = output,
                               .hStdError = output},
                              attributes};
    HANDLE inherited[] = {input, output};
    PROCESS_INFORMATION started;
    tine_error *err = NULL;
    if (UpdateProcThreadAttribute(attributes, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited,
                                  sizeof inherited, NULL, NULL) &&
        CreateProcessW(wide_program, wide_line, NULL, NULL, TRUE,
                       EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT | rerun->flags,
                       NULL, folder, &startup.StartupInfo, &started)) {
        CloseHandle(started.hThread);
        *out = started.hProcess;
    } else {
        err = tine_error_windows(GetLastError(), "cannot start %s", program);
    }
    DeleteProcThreadAttributeList(attributes);
    return err;
}
