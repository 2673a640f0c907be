// Paths as a process with another root directory sees them.
#ifndef TINE_BINARY_LINUX_ROOT_H
#define TINE_BINARY_LINUX_ROOT_H

// What `path` means under `root` once its links are followed, for the caller to free. It is still
// relative to `root`, which no link or ".." leaves. NULL if the links go round in a circle.
char *tine_root_resolve(const char *root, const char *path);

#endif
