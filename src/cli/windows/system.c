#include "cli/system.h"

#include "base/os/clock.h"
#include "base/os/windows/api.h"
#include "base/os/windows/console.h"

#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>

#define PATIENCE (2 * TINE_SECOND)

int _dowildcard = 0; // A * among a target's arguments is the target's to expand.

static _Atomic uint64_t last_poll;
static atomic_bool is_interrupted, is_next_excused;

static void die_of_interrupt(void)
{
    tine_console_give_back();
    ExitProcess(STATUS_CONTROL_C_EXIT);
}

// Runs on a thread of its own, unless a collection or the server has answered first.
static BOOL WINAPI on_interrupt(DWORD event)
{
    if (event == CTRL_C_EVENT && atomic_exchange(&is_next_excused, false))
        return TRUE;
    uint64_t polled = last_poll;
    bool is_heard = event == CTRL_C_EVENT && polled && tine_clock_now() - polled < PATIENCE;
    if (atomic_exchange(&is_interrupted, true) || !is_heard)
        die_of_interrupt();
    return TRUE;
}

void tine_system_prepare(void)
{
    // Exports are binary, and a report has the same bytes on every system.
    FILE *const streams[] = {stdin, stdout, stderr};
    for (size_t i = 0; i < TINE_COUNT(streams); i++)
        if (_fileno(streams[i]) >= 0)
            _setmode(_fileno(streams[i]), _O_BINARY);
    tine_console_borrow();
    atexit(tine_console_give_back);
    SetConsoleCtrlHandler(on_interrupt, TRUE);
}

static HANDLE handle_of(FILE *stream)
{
    return _fileno(stream) < 0 ? NULL : (HANDLE)_get_osfhandle(_fileno(stream));
}

// _isatty() would say so of NUL too.
bool tine_system_is_terminal(FILE *stream)
{
    return GetConsoleMode(handle_of(stream), &(DWORD){0});
}

size_t tine_system_columns(FILE *stream)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(handle_of(stream), &screen))
        return 0;
    return (size_t)screen.srWindow.Right - (size_t)screen.srWindow.Left + 1;
}

bool tine_system_poll_interrupt(uint64_t now)
{
    atomic_store_explicit(&last_poll, now, memory_order_relaxed);
    return is_interrupted;
}

void tine_system_excuse_interrupt(bool is_excused)
{
    is_next_excused = is_excused;
}

void tine_system_pass_interrupt(void)
{
    if (is_interrupted)
        die_of_interrupt();
}
