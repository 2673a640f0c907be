#include "base/os/windows/console.h"

#include "base/os/windows/api.h"

static struct {
    SRWLOCK lock;
    UINT code_page; // 0 unless it is borrowed.
    DWORD mode;
    bool has_mode;
} found = {.lock = SRWLOCK_INIT};

void tine_console_borrow(void)
{
    AcquireSRWLockExclusive(&found.lock);
    HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    if (!found.code_page) {
        found.has_mode = GetConsoleMode(errors, &found.mode);
        if (found.has_mode)
            SetConsoleMode(errors, found.mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        if (found.has_mode || GetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), &(DWORD){0})) {
            found.code_page = GetConsoleOutputCP();
            SetConsoleOutputCP(CP_UTF8);
        }
    }
    ReleaseSRWLockExclusive(&found.lock);
}

void tine_console_give_back(void)
{
    AcquireSRWLockExclusive(&found.lock);
    if (found.code_page)
        SetConsoleOutputCP(found.code_page);
    if (found.code_page && found.has_mode)
        SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), found.mode);
    found.code_page = 0;
    ReleaseSRWLockExclusive(&found.lock);
}
