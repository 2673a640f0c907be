// Records what keeps the target off CPUs that are free: its threads' affinity, and CPU quotas.
#ifndef TINE_COLLECT_LINUX_RESTRAINTS_H
#define TINE_COLLECT_LINUX_RESTRAINTS_H

#include "base/strings.h"
#include "collect/linux/backend.h"

// A zeroed one is ready, and due at once.
typedef struct {
    uint64_t due;          // When to look next, as the trace counts time.
    tine_strings listings; // Of the cgroups of processes, that have been followed up.
    tine_strings folders;
    TINE_VEC(tine_cpu_quota)
    baselines;      // What each cgroup with a quota had counted when first seen.
    tine_map masks; // From a tid to a hash of its recorded affinity.
} tine_restraints;

// Writes what has changed for the processes in `following`, which is empty until the first flush.
void tine_restraints_look(tine_restraints *restraints, const tine_job *job,
                          const tine_id_list *following);
void tine_restraints_release(tine_restraints *restraints);

#endif
