// Opening files by paths that cannot be trusted.
#ifndef TINE_BASE_OS_WINDOWS_OPEN_H
#define TINE_BASE_OS_WINDOWS_OPEN_H

#include "base/os/windows/api.h"

// Opens a file or a folder, and leaves others free to write, rename and delete it. Fails for a
// device or a pipe, with ERROR_BAD_DEVICE. `flags` are more of those of CreateFileW().
HANDLE tine_open_existing(const char *path, DWORD access, DWORD flags);

#endif
