#include "collect/linux/accounts.h"

#include "base/map.h"
#include "base/os/clock.h"

#include <inttypes.h>
#include <unistd.h>

struct tine_account {
    uint32_t pid, parent;
    tine_cpu_time time;
};

static void add(tine_cpu_time *to, tine_cpu_time more)
{
    to->user += more.user;
    to->system += more.system;
}

static bool read_account(const tine_accounts *accounts, uint32_t pid, struct tine_account *out)
{
    tine_proc_stat stat;
    if (!tine_proc_read_stat(pid, 0, &stat))
        return false;
    *out = (struct tine_account){pid, stat.parent, {stat.user, stat.system}};
    if (accounts->counts_children)
        add(&out->time, (tine_cpu_time){stat.children_user, stat.children_system});
    return true;
}

tine_cpu_time tine_accounts_read(tine_accounts *accounts, const tine_id_list *pids)
{
    TINE_AUTO_MAP known = {0};
    TINE_EACH (account, &accounts->open)
        tine_map_set(&known, account->pid, 0, 1);
    TINE_EACH (pid, pids) {
        if (!tine_map_get(&known, *pid, 0))
            TINE_PUSH(&accounts->open, (struct tine_account){.pid = *pid});
        tine_map_set(&known, *pid, 0, 1);
    }

    tine_cpu_time total = {0};
    size_t kept = 0;
    TINE_EACH (account, &accounts->open) {
        if (read_account(accounts, account->pid, account)) {
            add(&total, account->time);
            accounts->open.items[kept++] = *account;
        } else if (!accounts->counts_children || !tine_map_get(&known, account->parent, 0)) {
            // Otherwise the parent that reaped it now carries its time.
            add(&accounts->closed, account->time);
        }
    }
    accounts->open.count = kept;
    add(&total, accounts->closed);
    return total;
}

void tine_accounts_close(tine_accounts *accounts, uint32_t pid, tine_cpu_time exact)
{
    TINE_EACH (account, &accounts->open)
        if (account->pid == pid)
            account->time = (tine_cpu_time){0};
    add(&accounts->closed, exact);
}

void tine_accounts_release(tine_accounts *accounts)
{
    TINE_RELEASE(&accounts->open);
}

tine_cpu_time tine_accounts_read_system(const tine_cpu_list *cpus)
{
    TINE_AUTO_FREE char *text = tine_proc_text("/proc/stat");
    uint64_t tick = TINE_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    tine_cpu_time total = {0};
    char *rest = text;
    strsep(&rest, "\n"); // The sum over all CPUs.
    for (const char *line; (line = strsep(&rest, "\n"));) {
        unsigned cpu;
        uint64_t user, nice, system, hard, soft;
        if (sscanf(line, "cpu%u %" SCNu64 " %" SCNu64 " %" SCNu64 " %*u %*u %" SCNu64 " %" SCNu64,
                   &cpu, &user, &nice, &system, &hard, &soft) == 6 &&
            tine_cpu_list_has(cpus, cpu))
            add(&total, (tine_cpu_time){(user + nice) * tick, (system + hard + soft) * tick});
    }
    return total;
}
