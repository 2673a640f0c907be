#include "collect/windows/machine.h"
#include "collect/windows/census.h"
#include "server/system.h"

// Its command line is in the process's own memory, so the path of its program stands for that.
static json_t *describe(const tine_census_process *listed, const TOKEN_USER *own)
{
    wchar_t wide[1024] = {0};
    TINE_AUTO_HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, listed->pid);
    if (process)
        QueryFullProcessImageNameW(process, 0, wide, &(DWORD){TINE_COUNT(wide)});
    TINE_AUTO_FREE TOKEN_USER *user = process ? tine_process_user(process) : NULL;
    TINE_AUTO_FREE char *name = tine_census_name(listed);
    TINE_AUTO_FREE char *path = tine_narrow(wide);
    return json_pack("{sIsososb}", "pid", (json_int_t)listed->pid, "name", tine_json_text(name),
                     "command", tine_json_text(*path ? path : name), "is_own",
                     user && own && EqualSid(user->User.Sid, own->User.Sid));
}

json_t *tine_machine_processes(void)
{
    TINE_AUTO_CENSUS census = {0};
    TINE_AUTO_FREE TOKEN_USER *own = tine_process_user(GetCurrentProcess());
    tine_census_take(&census);
    json_t *list = json_array();
    TINE_EACH (process, &census.processes)
        json_array_append_new(list, describe(process, own));
    return list;
}

char *tine_machine_name(void)
{
    return tine_machine_host();
}
