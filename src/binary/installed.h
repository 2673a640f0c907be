// What this machine knows about the programs on it. The build links one system's implementation.
#ifndef TINE_BINARY_INSTALLED_H
#define TINE_BINARY_INSTALLED_H

#include "base/arena.h"
#include "base/vec.h"

// Appends the libraries that the program at `path` loads when it starts, as the loader would find
// them, without running anything. One that is not found is its bare name.
void tine_installed_libraries(const char *path, tine_text_list *to);

// The file that a shell would run for `name`, for the caller to free; NULL if there is none.
char *tine_installed_program(const char *name);

// Sets commands[i] to the command that installs the debug information of paths[i], if a package
// owns that file. A path may be NULL. The text is put in `arena`.
void tine_installed_debug_commands(const char *const *paths, size_t count, tine_arena *arena,
                                   const char **commands);

#endif
