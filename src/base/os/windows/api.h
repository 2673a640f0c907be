// Between tine's text, errors and scopes and those of Windows.
#ifndef TINE_BASE_OS_WINDOWS_API_H
#define TINE_BASE_OS_WINDOWS_API_H

#include "base/error.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#ifndef ERROR_ELEVATION_REQUIRED // Missing from older headers of MinGW.
#define ERROR_ELEVATION_REQUIRED 740
#endif

// UTF-8 to UTF-16 and back, for the caller to free. What is malformed becomes U+FFFD.
TINE_NEVER_NULL wchar_t *tine_wide(const char *text);
TINE_NEVER_NULL char *tine_narrow(const wchar_t *text);
// Whether they are equal as the names of files are: in any letter case.
bool tine_same_name(const char *name, const char *other);
// A path in the form that has no limit on its length, for the caller to free.
TINE_NEVER_NULL wchar_t *tine_wide_path(const char *path);
// Where an open file is, as users write it: C:\... For the caller to free; NULL if unknown.
char *tine_handle_path(HANDLE file);

// Takes the code from `number`, as GetLastError() gave it, and ends the cause with its description.
TINE_PRINTF(2, 3)
TINE_NEVER_NULL tine_error *tine_error_windows(DWORD number, const char *format, ...);
#if defined(__clang_analyzer__) && !defined(TINE_DEFINES_ERRORS)
#define tine_error_windows(...) tine_error_certain(tine_error_windows(__VA_ARGS__))
#endif

// Accepts both of the values that stand for no handle, and leaves NULL.
void tine_handle_close(HANDLE *handle);
#define TINE_AUTO_HANDLE __attribute__((cleanup(tine_handle_close))) HANDLE

// The user that a process runs as, for the caller to free. NULL if it will not say.
TOKEN_USER *tine_process_user(HANDLE process);

// Windows counts time in ticks of 100 ns.
static inline uint64_t tine_filetime_ticks(FILETIME time)
{
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}
#define TINE_TICK UINT64_C(100)
// A duration, in nanoseconds.
static inline uint64_t tine_filetime_span(FILETIME span)
{
    return tine_filetime_ticks(span) * TINE_TICK;
}

#endif
