// What /proc says about running processes. A process may end at any moment, so a failure here is
// an ordinary answer.
#ifndef TINE_COLLECT_LINUX_PROC_H
#define TINE_COLLECT_LINUX_PROC_H

#include "base/buffer.h"
#include "base/error.h"

typedef TINE_VEC(uint32_t) tine_id_list;

// The text of a file, without its last newline; NULL if it cannot be read. The caller frees it.
TINE_PRINTF(1, 2) char *tine_proc_text(const char *path_format, ...);
// The same for where a link points.
TINE_PRINTF(1, 2) char *tine_proc_link(const char *path_format, ...);
// The number that a file starts with.
long tine_proc_number(const char *path, long fallback);

// Append to `to`.
void tine_proc_processes(tine_id_list *to);
void tine_proc_threads(uint32_t pid, tine_id_list *to);
void tine_proc_own_descriptors(tine_id_list *to);

enum {
    TINE_TASK_NAME_SIZE = 64
};

typedef struct {
    char name[TINE_TASK_NAME_SIZE];
    char state; // R, S, D, Z, ...
    uint32_t parent, group, cpu;
    uint64_t user, system, children_user, children_system; // Nanoseconds, in steps of a tick.
} tine_proc_stat;

bool tine_proc_parse_stat(const char *text, tine_proc_stat *out);
// Of one thread, or with a `tid` of 0, of the whole process.
bool tine_proc_read_stat(uint32_t pid, uint32_t tid, tine_proc_stat *out);

// The last number on the line of /proc/TID/status that starts with `field`, such as "Tgid:".
long tine_proc_status(uint32_t tid, const char *field, long fallback);

// An executable mapping.
typedef struct {
    uint64_t start, end, offset;
    const char *path;                   // "//anon" if it has none; may end with " (deleted)".
    tine_bytes build_id;                // Empty if unknown.
    uint64_t device, inode, generation; // 0 if unknown.
} tine_mapping;

// Takes the next executable mapping from the text of a maps file, which it changes and borrows.
bool tine_proc_next_mapping(char **text, tine_mapping *out);
// The same for one that is readable or executable.
bool tine_proc_next_any_mapping(char **text, tine_mapping *out);
// The maps file, read through a thread that still lives; *tid gets which. The caller frees it.
char *tine_proc_maps(uint32_t pid, uint32_t *tid);

// Copies from another process, and returns how much of the start could be read.
size_t tine_proc_read_memory(uint32_t tid, uint64_t address, void *to, size_t size);

#endif
