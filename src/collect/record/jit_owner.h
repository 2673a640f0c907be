// Opens the files in which a process lists its generated code. They are in folders that anyone may
// write, and outlive the process, so a file is taken only if that process can have written it.
#ifndef TINE_COLLECT_RECORD_JIT_OWNER_H
#define TINE_COLLECT_RECORD_JIT_OWNER_H

#include "collect/linux/proc.h"

typedef struct {
    uint32_t pid, user;
    uint64_t started; // Nanoseconds since 1970, and if anything early.
    int folder;       // Its /tmp, if that is not ours; else -1.
    bool is_elsewhere;
    char *map_path; // As it sees it.
} tine_jit_owner;

// `root` is its root directory, or -1 for ours.
tine_jit_owner tine_jit_owner_make(uint32_t pid, uint32_t tid, int root, const char *map_path);
// For a process of another profiler's recording. Its map must be this user's or root's.
tine_jit_owner tine_jit_owner_recorded(uint32_t pid, const char *map_path);
void tine_jit_owner_release(tine_jit_owner *owner);
bool tine_jit_owner_is_alive(const tine_jit_owner *owner);

// The inode that the path of its map has now; 0 if there is none.
uint64_t tine_jit_owner_map_inode(const tine_jit_owner *owner);
// The error says why a map that is there is not believed.
tine_error *tine_jit_owner_open_map(const tine_jit_owner *owner, int *out);

// Whether `path` is that of a jitdump file. A runtime maps its own, to show where it is.
bool tine_jit_is_dump(const char *path);
// -1 if it cannot be opened, or if the path has come to mean another file.
int tine_jit_open_dump(uint32_t tid, const char *path, const tine_mapping *mapping);

#endif
