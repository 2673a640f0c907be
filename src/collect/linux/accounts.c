#include "collect/linux/accounts.h"

#include "base/map.h"
#include "base/os/clock.h"

#include <inttypes.h>
#include <unistd.h>

struct tine_account {
    uint32_t pid, parent;
    tine_cpu_time time;
    uint64_t reaped, reaped_before; // The part of `time` that is its children's; and a reading ago.
    uint64_t claimed; // The part of `reaped` that cannot be from a child that has just gone.
    bool is_gone;
};

static void add(tine_cpu_time *to, tine_cpu_time more)
{
    to->user += more.user;
    to->system += more.system;
}

static void read_account(const tine_accounts *accounts, struct tine_account *account)
{
    tine_proc_stat stat;
    account->is_gone = !tine_proc_read_stat(account->pid, 0, &stat);
    if (account->is_gone)
        return;
    account->parent = stat.parent;
    account->time = (tine_cpu_time){stat.user, stat.system};
    if (accounts->counts_children) {
        add(&account->time, (tine_cpu_time){stat.children_user, stat.children_system});
        account->reaped = stat.children_user + stat.children_system;
    }
}

// Whether a living process has taken over the time of one that is gone. One that ignores SIGCHLD,
// or that had ended first, has not.
static bool is_inherited(tine_accounts *accounts, const tine_map *places,
                         const struct tine_account *gone)
{
    const struct tine_account *ancestor = gone;
    for (size_t steps = 0; accounts->counts_children && steps < accounts->open.count; steps++) {
        uint32_t place = tine_map_get(places, ancestor->parent, 0);
        if (!place)
            break;
        struct tine_account *heir = &accounts->open.items[place - 1];
        if (!heir->is_gone)
            read_account(accounts, heir); // It may have reaped since it was read.
        ancestor = heir;
        if (heir->is_gone)
            continue;
        uint64_t time = gone->time.user + gone->time.system;
        if (heir->reaped < heir->claimed + time)
            break;
        heir->claimed += time;
        return true;
    }
    return false;
}

tine_cpu_time tine_accounts_read(tine_accounts *accounts, const tine_id_list *pids)
{
    TINE_AUTO_MAP places = {0}; // In `open`, from 1.
    for (uint32_t i = 0; i < accounts->open.count; i++)
        tine_map_set(&places, accounts->open.items[i].pid, 0, i + 1);
    TINE_EACH (pid, pids)
        if (tine_map_intern(&places, *pid, 0, (uint32_t)accounts->open.count + 1) >
            accounts->open.count)
            TINE_PUSH(&accounts->open, (struct tine_account){.pid = *pid});

    TINE_EACH (account, &accounts->open) {
        // The last reading may have found a child alive and then its time here.
        account->claimed = account->reaped_before;
        account->reaped_before = account->reaped;
        read_account(accounts, account);
    }
    TINE_EACH (account, &accounts->open)
        if (account->is_gone && is_inherited(accounts, &places, account))
            account->time = (tine_cpu_time){0};

    tine_cpu_time total = {0};
    size_t kept = 0;
    TINE_EACH (account, &accounts->open) {
        add(account->is_gone ? &accounts->closed : &total, account->time);
        if (!account->is_gone)
            accounts->open.items[kept++] = *account;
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
