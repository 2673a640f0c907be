#include "collect/windows/interrupts.h"

#include <limits.h>
#include <stdatomic.h>

static HANDLE presses;
static atomic_bool is_final;

static BOOL WINAPI on_interrupt(DWORD event)
{
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        is_final = true;
    ReleaseSemaphore(presses, 1, NULL);
    if (is_final)
        Sleep(INFINITE); // To return would end this process before the trace is complete.
    return TRUE;
}

HANDLE tine_interrupts_event(void)
{
    if (!presses && !(presses = CreateSemaphoreW(NULL, 0, LONG_MAX, NULL)))
        tine_memory_exhausted();
    return presses;
}

void tine_interrupts_take(void)
{
    tine_interrupts_event();
    SetConsoleCtrlHandler(on_interrupt, TRUE);
}

void tine_interrupts_give_back(void)
{
    // While a handler runs, Windows holds the lock that this call needs.
    if (!is_final)
        SetConsoleCtrlHandler(on_interrupt, FALSE);
}

bool tine_interrupts_are_final(void)
{
    return is_final;
}
