// Which running processes a plan means.
#ifndef TINE_COLLECT_LINUX_TARGET_H
#define TINE_COLLECT_LINUX_TARGET_H

#include "collect/linux/proc.h"
#include "collect/plan.h"

typedef struct {
    enum tine_target_kind kind; // TINE_TARGET_PROCESS has become TINE_TARGET_PID.
    uint32_t pid;               // The one process; for a launch, the caller's to set.
    bool follows_children;
    char *group;       // The cgroup's path, or the container's whole id.
    char *description; // NULL for a launch.
} tine_target;

tine_error *tine_target_resolve(const tine_plan *plan, tine_target *out);
void tine_target_release(tine_target *target);

// Appends the processes that it holds now, parents before their children.
void tine_target_list(const tine_target *target, tine_id_list *to);

// Whether a process belongs, wherever its parent is. That is so for a group and for the system.
bool tine_target_takes_in(const tine_target *target, uint32_t pid);

static inline bool tine_target_is_group(const tine_target *target)
{
    return target->kind == TINE_TARGET_CGROUP || target->kind == TINE_TARGET_CONTAINER;
}

// For a target that is one process: whether any thread of it still runs.
bool tine_target_is_alive(const tine_target *target);

#endif
