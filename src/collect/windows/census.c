// Tool Help makes the same call, and then withholds the times that tell a parent from a later
// holder of its id.
#include "collect/windows/census.h"

#include <winternl.h>

#define LENGTH_MISMATCH ((NTSTATUS)0xc0000004)

// SYSTEM_THREAD_INFORMATION, which the headers of MinGW's versions spell differently.
typedef struct {
    LARGE_INTEGER times[3];
    ULONG wait_time;
    void *start;
    CLIENT_ID id;
    LONG priorities[2];
    ULONG switches, state, wait_reason;
} thread_record;

static bool fetch(tine_buffer *records)
{
    enum {
        SLACK = 1 << 16
    };
    NTSTATUS status = LENGTH_MISMATCH;
    for (ULONG size = 0; status == LENGTH_MISMATCH; size += SLACK) {
        TINE_RESERVE(records, size);
        status = NtQuerySystemInformation(SystemProcessInformation, records->items,
                                          (ULONG)records->capacity, &size);
    }
    return NT_SUCCESS(status);
}

void tine_census_take(tine_census *census)
{
    census->processes.count = census->tids.count = 0;
    if (!fetch(&census->records))
        return;
    for (size_t at = 0, step = 1; step; at += step) {
        const SYSTEM_PROCESS_INFORMATION *record = (const void *)(census->records.items + at);
        const thread_record *threads = (const void *)(record + 1);
        step = record->NextEntryOffset;
        if (!record->UniqueProcessId || !record->NumberOfThreads)
            continue;
        TINE_PUSH(&census->processes,
                  (tine_census_process){HandleToULong(record->UniqueProcessId),
                                        HandleToULong(record->InheritedFromUniqueProcessId),
                                        (uint64_t)record->CreateTime.QuadPart, census->tids.count,
                                        record->NumberOfThreads, record});
        for (size_t i = 0; i < record->NumberOfThreads; i++)
            TINE_PUSH(&census->tids, HandleToULong(threads[i].id.UniqueThread));
    }
}

void tine_census_release(tine_census *census)
{
    TINE_RELEASE(&census->processes);
    TINE_RELEASE(&census->tids);
    TINE_RELEASE(&census->records);
}

char *tine_census_name(const tine_census_process *process)
{
    const UNICODE_STRING *name = &((const SYSTEM_PROCESS_INFORMATION *)process->record)->ImageName;
    TINE_AUTO_FREE wchar_t *wide = tine_alloc(name->Length / sizeof *wide + 1, sizeof *wide);
    if (name->Length)
        memcpy(wide, name->Buffer, name->Length);
    return tine_narrow(wide);
}

// Microsoft documents the record and its states, but not this way to ask for one thread's. A census
// for each sample would take milliseconds, so a refusal or an odd answer is "unknown".
enum tine_activity tine_thread_activity(HANDLE thread)
{
    enum {
        ONE_THREAD_RECORD = 40
    };
    static const enum tine_activity activities[] = {
        [1] = TINE_ACTIVITY_READY,   [2] = TINE_ACTIVITY_RUNNING, [3] = TINE_ACTIVITY_READY,
        [5] = TINE_ACTIVITY_WAITING, [6] = TINE_ACTIVITY_WAITING, [7] = TINE_ACTIVITY_READY};
    thread_record record = {0};
    bool is_told = NT_SUCCESS(NtQueryInformationThread(thread, (THREADINFOCLASS)ONE_THREAD_RECORD,
                                                       &record, sizeof record, NULL));
    return is_told && record.state < TINE_COUNT(activities) ? activities[record.state]
                                                            : TINE_ACTIVITY_UNKNOWN;
}
