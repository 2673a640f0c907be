// How this system spells paths. The build links one system's implementation.
#ifndef TINE_BASE_OS_PATH_H
#define TINE_BASE_OS_PATH_H

#include <stdbool.h>

// Whether it does not depend on the current folder.
bool tine_path_is_absolute(const char *path);
bool tine_path_is_separator(char c);
// Turns each of this system's separators into a slash, which every system takes. Returns `path`.
char *tine_path_use_slashes(char *path);
// As it would be typed to this system's shell, for the caller to free.
char *tine_path_quoted(const char *path);

#endif
