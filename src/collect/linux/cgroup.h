// Which control group and container a process is in.
#ifndef TINE_COLLECT_LINUX_CGROUP_H
#define TINE_COLLECT_LINUX_CGROUP_H

#include "base/memory.h"

// `listing` is the text of /proc/PID/cgroup.

// The id that Docker, Podman, containerd or CRI-O puts in the path, or the name that LXC or
// systemd-nspawn does; NULL if there is none. The caller frees it.
char *tine_cgroup_container(const char *listing);

// Whether the process is in the group `path`, or below it, in any hierarchy.
bool tine_cgroup_holds(const char *listing, const char *path);

// The same as tine_cgroup_container() for a live process. One that only has namespaces of its own
// is named after them.
char *tine_process_container(uint32_t pid);

#endif
