#include "collect/windows/machine.h"

#include "base/os/windows/api.h"

#define VERSION_KEY L"SOFTWARE\\Microsoft\\Windows NT\\CurrentVersion"

char *tine_machine_host(void)
{
    wchar_t name[256] = {0};
    GetComputerNameExW(ComputerNameDnsHostname, name, &(DWORD){TINE_COUNT(name)});
    return tine_narrow(name);
}

// NULL if there is none.
static const char *read_setting(const wchar_t *key, const wchar_t *name, tine_arena *arena)
{
    wchar_t value[256];
    if (RegGetValueW(HKEY_LOCAL_MACHINE, key, name, RRF_RT_REG_SZ, NULL, value,
                     &(DWORD){sizeof value}) != ERROR_SUCCESS)
        return NULL;
    TINE_AUTO_FREE char *text = tine_narrow(value);
    size_t size = strlen(text);
    while (size && text[size - 1] == ' ')
        size--;
    return tine_arena_copy_bytes(arena, text, size);
}

void tine_machine_describe(tine_manifest *manifest)
{
    tine_arena *arena = &manifest->arena;
    TINE_AUTO_FREE char *host = tine_machine_host();
    // The product's name in the registry says 10 on Windows 11.
    const char *build = read_setting(VERSION_KEY, L"CurrentBuildNumber", arena);
    bool is_wine = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version");
    manifest->host = tine_arena_copy(arena, host);
    manifest->os = tine_arena_format(arena, "Windows build %s%s", build ? build : "unknown",
                                     is_wine ? ", under Wine" : "");
    manifest->arch = "x86_64";
    manifest->cpu_name = read_setting(L"HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0",
                                      L"ProcessorNameString", arena);
}

// The number of the core or package, among those in `table`, that has a processor.
static uint32_t find_owner(tine_bytes table, LOGICAL_PROCESSOR_RELATIONSHIP kind, WORD group,
                           DWORD processor, uint32_t otherwise)
{
    uint32_t number = 0;
    for (size_t at = 0; at < table.size;) {
        const SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX *entry = (const void *)(table.data + at);
        at += entry->Size;
        if (entry->Relationship != kind)
            continue;
        const GROUP_AFFINITY *masks = entry->Processor.GroupMask;
        for (WORD i = 0; i < entry->Processor.GroupCount; i++)
            if (masks[i].Group == group && masks[i].Mask >> processor & 1)
                return number;
        number++;
    }
    return otherwise;
}

void tine_machine_record_cpus(tine_writer *writer)
{
    DWORD size = 0;
    GetLogicalProcessorInformationEx(RelationAll, NULL, &size);
    TINE_AUTO_FREE void *records = tine_alloc((size_t)size + 1, 1);
    tine_bytes table = {records,
                        GetLogicalProcessorInformationEx(RelationAll, records, &size) ? size : 0};
    uint32_t number = 0;
    for (WORD group = 0, groups = GetActiveProcessorGroupCount(); group < groups; group++)
        for (DWORD i = 0, count = GetActiveProcessorCount(group); i < count; i++, number++)
            tine_writer_cpu(writer,
                            &(tine_cpu){number,
                                        find_owner(table, RelationProcessorCore, group, i, number),
                                        find_owner(table, RelationProcessorPackage, group, i, 0)});
}
