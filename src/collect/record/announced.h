// Generated code that a process described through an agent. It waits here until a sample has given
// that process's generated code a module.
#ifndef TINE_COLLECT_RECORD_ANNOUNCED_H
#define TINE_COLLECT_RECORD_ANNOUNCED_H

#include "trace/writer.h"

// A zeroed one is empty. It does no locking.
typedef struct {
    TINE_VEC(struct tine_announcement) waiting;
    size_t text_bytes, code_bytes; // Of all that it has taken.
    bool is_over_limit;
} tine_announced_code;

// Copies `name`.
void tine_announced_add(tine_announced_code *announced, uint32_t pid, const tine_given_name *name);
// Writes the names of each pid that `modules` maps to the id of a module.
void tine_announced_write(tine_announced_code *announced, const tine_map *modules,
                          tine_writer *writer);
void tine_announced_release(tine_announced_code *announced);

#endif
