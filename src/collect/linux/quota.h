// The CPU quotas of cgroups, in version 1 and version 2.
#ifndef TINE_COLLECT_LINUX_QUOTA_H
#define TINE_COLLECT_LINUX_QUOTA_H

#include "base/vec.h"
#include "trace/records.h"

// Appends the folder of the cgroup that rations a process's CPU time, and those of the cgroups
// above it. `listing` is the text of its /proc/PID/cgroup, and `mounts` that of our mountinfo.
void tine_quota_folders(const char *listing, const char *mounts, tine_text_list *to);

// Fills in the quota and the counts since the cgroup was made. False if it has no quota.
bool tine_quota_read(const char *folder, tine_cpu_quota *out);

#endif
