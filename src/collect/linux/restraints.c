#include "collect/linux/restraints.h"

#include "collect/linux/quota.h"

#include <sched.h>

#define FIRST_LOOK (5 * TINE_MILLISECOND)

enum {
    MOST_CPUS = 8192,
    MOST_REMEMBERED = 1 << 16
};

static void look_at_threads(tine_restraints *restraints, const tine_job *job, uint32_t pid)
{
    TINE_AUTO_VEC tine_id_list tids = {0};
    tine_proc_threads(pid, &tids);
    TINE_EACH (tid, &tids) {
        cpu_set_t set[MOST_CPUS / CPU_SETSIZE];
        uint8_t mask[MOST_CPUS / 8] = {0};
        if (sched_getaffinity((pid_t)*tid, sizeof set, set) != 0)
            continue;
        size_t size = 0;
        uint64_t hash = 0;
        TINE_EACH (cpu, &job->cpus) {
            if (!CPU_ISSET_S(*cpu, sizeof set, set))
                continue;
            mask[*cpu / 8] |= (uint8_t)(1 << *cpu % 8);
            size = *cpu / 8 + 1;
            hash = tine_hash_pair(hash, *cpu);
        }
        if (tine_map_get(&restraints->masks, *tid, 0) == ((uint32_t)hash | 1))
            continue;
        tine_map_set(&restraints->masks, *tid, 0, (uint32_t)hash | 1);
        tine_writer_affinity(
            job->writer,
            &(tine_affinity){tine_job_time(job, tine_clock_now()), *tid, {mask, size}});
    }
}

static bool is_new(tine_strings *strings, const char *text, const char **kept)
{
    size_t before = strings->texts.count;
    *kept = tine_strings_get(strings, tine_strings_intern(strings, text));
    return strings->texts.count > before && **kept;
}

static void find_quotas(tine_restraints *restraints, uint32_t pid)
{
    const char *kept;
    TINE_AUTO_FREE char *listing = tine_proc_text("/proc/%u/cgroup", pid);
    if (!listing || !is_new(&restraints->listings, listing, &kept))
        return;
    TINE_AUTO_FREE char *mounts = tine_proc_text("/proc/self/mountinfo");
    TINE_AUTO_TEXT_LIST folders = {0};
    tine_quota_folders(listing, mounts ? mounts : "", &folders);
    TINE_EACH (folder, &folders) {
        tine_cpu_quota quota = {0};
        if (tine_quota_read(*folder, &quota) && is_new(&restraints->folders, *folder, &quota.group))
            TINE_PUSH(&restraints->baselines, quota);
    }
}

void tine_restraints_look(tine_restraints *restraints, const tine_job *job,
                          const tine_id_list *following)
{
    if (!job->plan->waits || job->target.kind == TINE_TARGET_SYSTEM) {
        restraints->due = UINT64_MAX;
        return;
    }
    // Often at first, so that the threads of a short run are seen.
    uint64_t now = tine_job_time(job, tine_clock_now());
    restraints->due = now + TINE_MIN(TINE_MAX(now, FIRST_LOOK), TINE_FLUSH_INTERVAL);
    if (restraints->masks.count > MOST_REMEMBERED)
        tine_map_release(&restraints->masks);
    TINE_AUTO_VEC tine_id_list listed = {0};
    if (!following->count && now < TINE_FLUSH_INTERVAL)
        tine_target_list(&job->target, &listed);
    TINE_EACH (pid, following->count ? following : &listed) {
        look_at_threads(restraints, job, *pid);
        find_quotas(restraints, *pid);
    }

    TINE_EACH (first, &restraints->baselines) {
        tine_cpu_quota quota = {.time = now, .group = first->group};
        // Counts that fall are those of a new cgroup of the same name.
        if (!tine_quota_read(first->group, &quota) || quota.periods < first->periods ||
            quota.throttled_periods < first->throttled_periods ||
            quota.throttled < first->throttled)
            continue;
        quota.periods -= first->periods;
        quota.throttled_periods -= first->throttled_periods;
        quota.throttled -= first->throttled;
        tine_writer_quota(job->writer, &quota);
    }
}

void tine_restraints_release(tine_restraints *restraints)
{
    tine_strings_release(&restraints->listings);
    tine_strings_release(&restraints->folders);
    TINE_RELEASE(&restraints->baselines);
    tine_map_release(&restraints->masks);
}
