// The target's CPU time by the kernel's own books, against which samples are checked.
#ifndef TINE_COLLECT_LINUX_ACCOUNTS_H
#define TINE_COLLECT_LINUX_ACCOUNTS_H

#include "collect/cpu_list.h"
#include "collect/linux/proc.h"

typedef struct {
    uint64_t user, system;
} tine_cpu_time;

// Set `counts_children`; the rest starts zeroed.
typedef struct {
    bool counts_children;
    TINE_VEC(struct tine_account) open;
    tine_cpu_time closed; // Of processes whose time no living one has inherited.
} tine_accounts;

// The time so far of `pids` and of the processes that were among them before.
tine_cpu_time tine_accounts_read(tine_accounts *accounts, const tine_id_list *pids);
// Replaces the last reading of a process with the exact one from wait4().
void tine_accounts_close(tine_accounts *accounts, uint32_t pid, tine_cpu_time exact);
void tine_accounts_release(tine_accounts *accounts);

// The busy time of these CPUs since boot.
tine_cpu_time tine_accounts_read_system(const tine_cpu_list *cpus);

#endif
