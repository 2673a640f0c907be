#include "collect/windows/target.h"

#include "base/suggest.h"
#include "base/text.h"
#include "collect/windows/census.h"
#include "collect/windows/launch.h"

// An administrator has this privilege, turned off. With it, other users' processes open.
static void enable_debugging(void)
{
    TINE_AUTO_HANDLE token = NULL;
    TOKEN_PRIVILEGES wanted = {1, {{.Attributes = SE_PRIVILEGE_ENABLED}}};
    if (OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token) &&
        LookupPrivilegeValueW(NULL, L"SeDebugPrivilege", &wanted.Privileges[0].Luid))
        AdjustTokenPrivileges(token, FALSE, &wanted, 0, NULL, NULL);
}

static tine_error *attach(const tine_census *census, uint32_t pid, tine_target *target)
{
    if (pid == GetCurrentProcessId())
        return tine_error_new(TINE_USAGE, "process %u is this collector itself", pid);
    enable_debugging();
    TINE_EACH (process, &census->processes) {
        if (process->pid != pid)
            continue;
        TINE_AUTO_FREE char *name = tine_census_name(process);
        *target =
            (tine_target){TINE_TARGET_PID, tine_format("process %u (%s)", pid, name), .pid = pid};
        target->process = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
        return target->process ? NULL : tine_target_refusal(target, GetLastError());
    }
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "there is no running process %u", pid),
        "find its id with tasklist, or attach by name with -target-process NAME");
}

tine_error *tine_target_refusal(const tine_target *target, DWORD number)
{
    return tine_error_remedy(
        tine_error_windows(number, "cannot open %s", target->description),
        "if it is elevated or another user's, run tine as administrator; a protected process "
        "opens for nobody");
}

static bool is_called(const char *name, const char *wanted)
{
    TINE_AUTO_FREE char *with_ending = tine_format("%s.exe", wanted);
    return tine_same_name(name, wanted) || tine_same_name(name, with_ending);
}

static tine_error *attach_by_name(const tine_census *census, const char *wanted,
                                  tine_target *target)
{
    TINE_AUTO_TEXT_LIST names = {0};
    TINE_AUTO_BUFFER pids = {0};
    uint32_t pid = 0, count = 0;
    TINE_EACH (process, &census->processes) {
        TINE_PUSH(&names, tine_census_name(process));
        if (process->pid == GetCurrentProcessId() ||
            !is_called(names.items[names.count - 1], tine_text_base_name(wanted)))
            continue;
        pid = process->pid;
        tine_buffer_printf(&pids, count++ ? ", %u" : "%u", pid);
    }
    if (count == 1)
        return attach(census, pid, target);
    if (count)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "%u processes are called '%s': %s",
                                                count, wanted, tine_buffer_string(&pids)),
                                 "choose one with -target-pid PID");
    TINE_AUTO(tine_error)
    near_ones = tine_suggest("process", wanted,
                             &(tine_choices){(const char **)names.items, names.count, 0});
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "there is no running process called '%s'", wanted), "%s",
        near_ones->remedy ? near_ones->remedy : "list the processes with tasklist");
}

tine_error *tine_target_resolve(const tine_plan *plan, tine_target *out)
{
    *out = (tine_target){.kind = plan->target};
    if (plan->target == TINE_TARGET_CGROUP || plan->target == TINE_TARGET_CONTAINER)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "cgroups and containers can be targets only on Linux"),
            "attach with -target-pid PID, which follows its children");
    if (plan->target == TINE_TARGET_SYSTEM)
        out->description = tine_copy("the whole system");
    if (plan->command && plan->command[0])
        return tine_launch_find(plan, &out->program);
    if (plan->target == TINE_TARGET_SYSTEM)
        return NULL;
    TINE_AUTO_CENSUS census = {0};
    tine_census_take(&census);
    return plan->target == TINE_TARGET_PID ? attach(&census, plan->pid, out)
                                           : attach_by_name(&census, plan->name, out);
}

void tine_target_release(tine_target *target)
{
    tine_handle_close(&target->process);
    tine_handle_close(&target->first_thread);
    tine_handle_close(&target->family);
    free(target->description);
    free(target->program);
}

bool tine_target_has_ended(const tine_target *target)
{
    return target->process && WaitForSingleObject(target->process, 0) == WAIT_OBJECT_0;
}

tine_cpu_time tine_process_cpu(HANDLE process)
{
    FILETIME created, ended, system, user;
    if (!GetProcessTimes(process, &created, &ended, &system, &user))
        return (tine_cpu_time){0};
    return (tine_cpu_time){tine_filetime_span(user), tine_filetime_span(system)};
}

tine_cpu_time tine_target_cpu(const tine_target *target, bool counts_children)
{
    FILETIME idle, system, user;
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION family;
    if (target->kind == TINE_TARGET_SYSTEM && GetSystemTimes(&idle, &system, &user))
        return (tine_cpu_time){tine_filetime_span(user),
                               tine_filetime_span(system) - tine_filetime_span(idle)};
    if (counts_children && target->family &&
        QueryInformationJobObject(target->family, JobObjectBasicAccountingInformation, &family,
                                  sizeof family, NULL))
        return (tine_cpu_time){(uint64_t)family.TotalUserTime.QuadPart * TINE_TICK,
                               (uint64_t)family.TotalKernelTime.QuadPart * TINE_TICK};
    return target->process ? tine_process_cpu(target->process) : (tine_cpu_time){0};
}

void tine_target_list_family(const tine_target *target, tine_map *pids)
{
    enum {
        MOST_LISTED = 4096
    };
    JOBOBJECT_BASIC_PROCESS_ID_LIST *list = NULL;
    DWORD size = sizeof *list + MOST_LISTED * sizeof(ULONG_PTR);
    TINE_AUTO_FREE void *room = list = tine_alloc(size, 1);
    if (target->family)
        QueryInformationJobObject(target->family, JobObjectBasicProcessIdList, room, size, NULL);
    const ULONG_PTR *listed = list->ProcessIdList;
    for (DWORD i = 0; i < list->NumberOfProcessIdsInList; i++)
        tine_map_set(pids, listed[i], 0, 1);
}
