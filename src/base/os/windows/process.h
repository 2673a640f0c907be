// Starting programs.
#ifndef TINE_BASE_OS_WINDOWS_PROCESS_H
#define TINE_BASE_OS_WINDOWS_PROCESS_H

#include "base/os/windows/api.h"

// The line that a C program splits into `words`, which end with NULL. For the caller to free.
TINE_NEVER_NULL char *tine_command_line(const char *const *words);

// The path of the program that is running, for the caller to free.
TINE_NEVER_NULL char *tine_own_program(void);

typedef struct {
    const char *const *arguments; // After the program's name. They end with NULL.
    const char *folder;           // NULL for the current one.
    HANDLE input, output;         // Both are needed. It inherits copies of these and nothing else.
    DWORD flags;                  // More of those of CreateProcessW().
} tine_rerun;

// Starts another run of this program. The caller closes *out.
tine_error *tine_rerun_start(const tine_rerun *rerun, HANDLE *out);

#endif
