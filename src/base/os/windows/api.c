#define TINE_DEFINES_ERRORS
#include "base/os/windows/api.h"

#include <string.h>

wchar_t *tine_wide(const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = tine_alloc((size_t)count + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *tine_narrow(const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = tine_alloc((size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

bool tine_same_name(const char *name, const char *other)
{
    TINE_AUTO_FREE wchar_t *a = tine_wide(name);
    TINE_AUTO_FREE wchar_t *b = tine_wide(other);
    return CompareStringOrdinal(a, -1, b, -1, TRUE) == CSTR_EQUAL;
}

static enum tine_code code_of(DWORD number)
{
    switch (number) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
        return TINE_NOT_FOUND;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return TINE_EXISTS;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
    case ERROR_PRIVILEGE_NOT_HELD:
    case ERROR_ELEVATION_REQUIRED:
        return TINE_DENIED;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case ERROR_TOO_MANY_OPEN_FILES:
        return TINE_LIMIT;
    case ERROR_NOT_SUPPORTED:
    case ERROR_CALL_NOT_IMPLEMENTED:
        return TINE_UNSUPPORTED;
    default:
        return TINE_FAILED;
    }
}

tine_error *tine_error_windows(DWORD number, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *what = tine_vformat(format, args);
    va_end(args);
    wchar_t message[512] = {0};
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, number, 0, message, TINE_COUNT(message), NULL);
    while (length && wcschr(L". \r\n", message[length - 1]))
        message[--length] = L'\0';
    TINE_AUTO_FREE char *text = tine_narrow(message);
    return tine_error_new(code_of(number), "%s: %s%s(error %lu)", what, text, length ? " " : "",
                          number);
}

void tine_handle_close(HANDLE *handle)
{
    // A guard runs between a failed call and whoever asks why it failed.
    DWORD last = GetLastError();
    if (*handle && *handle != INVALID_HANDLE_VALUE)
        CloseHandle(*handle);
    *handle = NULL;
    SetLastError(last);
}

TOKEN_USER *tine_process_user(HANDLE process)
{
    TINE_AUTO_HANDLE token = NULL;
    DWORD size = sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE;
    TINE_AUTO_FREE TOKEN_USER *user = tine_alloc(size, 1);
    bool is_known = OpenProcessToken(process, TOKEN_QUERY, &token) &&
                    GetTokenInformation(token, TokenUser, user, size, &size);
    return is_known ? TINE_TAKE(user) : NULL;
}
