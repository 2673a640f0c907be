#include "collect/etw/windows/leftovers.h"

void tine_etw_properties_start(tine_etw_properties *out)
{
    *out = (tine_etw_properties){
        .head = {.Wnode = {.BufferSize = sizeof *out, .Flags = WNODE_FLAG_TRACED_GUID},
                 .LoggerNameOffset = offsetof(tine_etw_properties, name),
                 .LogFileNameOffset = offsetof(tine_etw_properties, file)}};
}

bool tine_etw_use_privilege(bool is_on)
{
    HANDLE token;
    TOKEN_PRIVILEGES wanted = {1, {{.Attributes = is_on ? SE_PRIVILEGE_ENABLED : 0}}};
    if (!LookupPrivilegeValueW(NULL, L"SeSystemProfilePrivilege", &wanted.Privileges[0].Luid) ||
        !OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token))
        return false;
    // It also succeeds for a privilege that the token lacks.
    bool is_held = AdjustTokenPrivileges(token, FALSE, &wanted, 0, NULL, NULL) &&
                   GetLastError() == ERROR_SUCCESS;
    CloseHandle(token);
    return is_held;
}

void tine_etw_clear_up(tine_etw_leftovers *leftovers, tine_etw_properties *last)
{
    tine_etw_properties_start(last);
    if (!leftovers->has_session)
        return;
    ControlTraceW(0, TINE_ETW_SESSION, &last->head, EVENT_TRACE_CONTROL_STOP);
    tine_etw_use_privilege(true);
    for (size_t i = 0; i < TINE_ETW_MOST_SOURCES; i++)
        if (leftovers->intervals[i].Interval)
            TraceSetInformation(0, TraceSampledProfileIntervalInfo, &leftovers->intervals[i],
                                sizeof leftovers->intervals[i]);
    tine_etw_use_privilege(false);
    *leftovers = (tine_etw_leftovers){0};
}
