// Paths that were written on Windows, or that a stranger wrote for a reader on Windows.
#ifndef TINE_BINARY_WINDOWS_PATH_H
#define TINE_BINARY_WINDOWS_PATH_H

#include <stdbool.h>

// Case is folded in ASCII letters alone.
static inline char tine_windows_fold(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

// The caller frees it.
char *tine_windows_folded(const char *text);

// Whether it starts as C:\ does.
bool tine_windows_has_drive(const char *path);

// Whether it is a UNC path, or in a namespace that leads to one or to a device. Even looking at
// such a path makes Windows log on to the machine that it names.
bool tine_windows_is_remote(const char *path);

// Whether `name` means one file in whatever folder it is put, on every system.
bool tine_windows_is_plain_name(const char *name);

// `folder`, then the parts of `relative` in the letter case that they have there, or as given where
// there is none. The caller frees it.
char *tine_windows_join(const char *folder, const char *relative);

#endif
