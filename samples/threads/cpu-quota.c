// A thread for each CPU that it can see, in a container that pays for fewer: all of them use up the
// quota early in each period, and then stall. The cure reads the quota. Run it under with-quota.
#include "common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The first or the second number in a file of the cgroup; 0 or less if there is none.
static long read_number(const char *mount, const char *group, const char *name, bool is_second)
{
    char path[8192], text[64] = "";
    snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
    FILE *file = fopen(path, "r");
    bool is_read = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    return is_read ? strtol(text + (is_second ? strcspn(text, " ") : 0), NULL, 10) : 0;
}

static size_t cpus_paid_for(size_t cpus)
{
    FILE *groups = fopen("/proc/self/cgroup", "r");
    for (char line[4096]; groups && fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        const char *group = line + strcspn(line, "/");
        long quota = 0, period = 0;
        if (strstr(line, "::/")) {
            quota = read_number("/sys/fs/cgroup", group, "cpu.max", false);
            period = read_number("/sys/fs/cgroup", group, "cpu.max", true);
        } else if (strstr(line, ":cpu:") || strstr(line, ":cpu,")) {
            quota = read_number("/sys/fs/cgroup/cpu", group, "cpu.cfs_quota_us", false);
            period = read_number("/sys/fs/cgroup/cpu", group, "cpu.cfs_period_us", false);
        }
        if (quota > 0 && period > 0 && (size_t)(quota / period) < cpus)
            cpus = quota < period ? 1 : (size_t)(quota / period);
    }
    if (groups)
        fclose(groups);
    return cpus;
}

uint64_t run(size_t cpus, bool is_cured)
{
    return sum_on_threads(is_cured ? cpus_paid_for(cpus) : cpus, 2 * (size_t)ITEMS_PER_CPU,
                          process);
}
