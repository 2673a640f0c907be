// Starts a program apart from the server.
#ifndef TINE_SERVER_LINUX_SPAWN_H
#define TINE_SERVER_LINUX_SPAWN_H

#include <sys/types.h>

// In a session of its own, with no input, no other descriptor and no signal blocked. `output`
// takes all that it prints, or with -1 nothing does. Returns 0, or the number of the error.
int tine_spawn(const char *program, const char *const *arguments, const char *folder, int output,
               pid_t *out);

#endif
