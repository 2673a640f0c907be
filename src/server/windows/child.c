#include "base/os/windows/process.h"
#include "server/system.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    PIPE_SIZE = 1 << 20,
    POLL_MS = 10,
    TIME_TO_END_MS = 2000
};

struct tine_child {
    HANDLE process;
    pthread_t reader; // Keeps the pipe empty, so that a target never waits on it.
    atomic_bool is_unwanted;

    pthread_mutex_t lock; // For these two.
    HANDLE pipe;          // NULL once nothing can write to it.
    tine_buffer output;
};

// Takes what the pipe holds now. An anonymous pipe cannot be waited on without reading from it.
static bool drain(tine_child *child, DWORD *got)
{
    pthread_mutex_lock(&child->lock);
    tine_buffer *output = &child->output;
    DWORD waiting = 0;
    *got = 0;
    if (child->pipe && !PeekNamedPipe(child->pipe, NULL, 0, NULL, &waiting, NULL))
        tine_handle_close(&child->pipe);
    TINE_RESERVE(output, waiting);
    if (waiting && ReadFile(child->pipe, output->items + output->count, waiting, got, NULL))
        output->count += *got;
    if (output->count > TINE_CHILD_OUTPUT_KEPT) {
        memmove(output->items, output->items + output->count - TINE_CHILD_OUTPUT_KEPT,
                TINE_CHILD_OUTPUT_KEPT);
        output->count = TINE_CHILD_OUTPUT_KEPT;
    }
    bool is_open = child->pipe;
    pthread_mutex_unlock(&child->lock);
    return is_open;
}

static void *read_output(void *context)
{
    tine_child *child = context;
    for (DWORD got; !child->is_unwanted && drain(child, &got);)
        if (!got)
            Sleep(POLL_MS);
    return NULL;
}

tine_error *tine_child_start(const char *folder, const tine_choices *arguments, tine_child **out)
{
    TINE_AUTO_HANDLE from = NULL;
    TINE_AUTO_HANDLE to = NULL;
    TINE_AUTO_HANDLE nothing = CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                           NULL, OPEN_EXISTING, 0, NULL);
    if (nothing == INVALID_HANDLE_VALUE || !CreatePipe(&from, &to, NULL, PIPE_SIZE))
        return tine_error_windows(GetLastError(), "cannot start tine");
    TINE_AUTO_VEC tine_choices words = {0};
    TINE_EACH (word, arguments)
        TINE_PUSH(&words, *word);
    TINE_PUSH(&words, NULL);
    TINE_AUTO_FREE tine_child *child = TINE_NEW(tine_child);
    tine_error *err = tine_rerun_start(
        &(tine_rerun){words.items, folder, nothing, to, CREATE_NO_WINDOW}, &child->process);
    if (err)
        return err;
    child->pipe = TINE_TAKE(from);
    pthread_mutex_init(&child->lock, NULL);
    if (pthread_create(&child->reader, NULL, read_output, child) != 0)
        tine_memory_exhausted();
    *out = TINE_TAKE(child);
    return NULL;
}

bool tine_child_has_ended(tine_child *child, int *status)
{
    DWORD code = 0;
    bool has_ended = WaitForSingleObject(child->process, 0) == WAIT_OBJECT_0 &&
                     GetExitCodeProcess(child->process, &code);
    *status = (int)code;
    return has_ended;
}

void tine_child_output(tine_child *child, tine_buffer *to)
{
    drain(child, &(DWORD){0});
    pthread_mutex_lock(&child->lock);
    tine_buffer_append(to, child->output.items, child->output.count);
    pthread_mutex_unlock(&child->lock);
}

void tine_child_free(tine_child *child)
{
    if (!child)
        return;
    // A collection has been stopped by now, and any other job replaces its files in one step.
    if (WaitForSingleObject(child->process, TIME_TO_END_MS) != WAIT_OBJECT_0)
        TerminateProcess(child->process, STATUS_CONTROL_C_EXIT);
    CloseHandle(child->process);
    child->is_unwanted = true; // A target that was left running still holds the pipe.
    pthread_join(child->reader, NULL);
    pthread_mutex_destroy(&child->lock);
    tine_handle_close(&child->pipe);
    TINE_RELEASE(&child->output);
    free(child);
}
