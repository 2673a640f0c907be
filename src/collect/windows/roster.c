#include "collect/windows/roster.h"

enum {
    REFUSED = 1,
    MOST_REFUSALS_TOLD = 5
};

HANDLE tine_roster_open(uint32_t pid)
{
    return OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE, FALSE, pid);
}

static void add_time(tine_cpu_time *to, tine_cpu_time more)
{
    to->user += more.user;
    to->system += more.system;
}

static void note_refusal(tine_roster *roster, const tine_census_process *listed, DWORD number)
{
    tine_map_set(&roster->refused, listed->created, listed->pid, REFUSED);
    if (number != ERROR_ACCESS_DENIED || ++roster->refusals > MOST_REFUSALS_TOLD)
        return;
    TINE_AUTO_FREE char *name = tine_census_name(listed);
    TINE_AUTO_FREE char *text =
        tine_format("process %u (%s) refuses to be sampled, and is left out", listed->pid, name);
    tine_job_note(roster->job, text, "run tine as administrator");
}

static tine_member *find_member(const tine_roster *roster, uint32_t pid)
{
    uint32_t place = tine_map_get(&roster->pids, pid, 0);
    return place ? roster->members.items[place - 1] : NULL;
}

static tine_member *admit(tine_roster *roster, const tine_census_process *listed,
                          const tine_member *parent)
{
    HANDLE process = tine_roster_open(listed->pid);
    if (!process) {
        note_refusal(roster, listed, GetLastError());
        return NULL;
    }
    tine_member *member = TINE_NEW(tine_member);
    *member = (tine_member){
        .pid = listed->pid, .created = listed->created, .name = tine_census_name(listed)};
    tine_space_init(&member->space, &roster->images, process);
    member->id =
        tine_writer_process(roster->job->writer,
                            &(tine_process){listed->pid, parent ? parent->id : (tine_process_id){0},
                                            member->name, NULL});
    TINE_PUSH(&roster->members, member);
    tine_map_set(&roster->pids, member->pid, 0, (uint32_t)roster->members.count);
    return member;
}

static tine_member *consider(tine_roster *roster, const tine_census_process *listed,
                             const tine_map *family)
{
    const tine_job *job = roster->job;
    const tine_member *parent = find_member(roster, listed->parent);
    if (parent && parent->created > listed->created)
        parent = NULL;
    bool is_wanted =
        listed->pid == job->target.pid ||
        (!job->plan->skip_children && (parent || tine_map_get(family, listed->pid, 0)));
    if (!is_wanted || listed->pid == GetCurrentProcessId() ||
        tine_map_get(&roster->refused, listed->created, listed->pid))
        return NULL;
    return admit(roster, listed, parent);
}

// Its first look stands for the time since then, which is no earlier than the census before.
static uint64_t find_birth(const tine_roster *roster, HANDLE thread)
{
    FILETIME created, unused, wall;
    uint64_t now = tine_job_now(roster->job);
    GetSystemTimeAsFileTime(&wall);
    if (!GetThreadTimes(thread, &created, &unused, &unused, &unused) ||
        CompareFileTime(&created, &wall) > 0)
        return now;
    uint64_t age = (tine_filetime_ticks(wall) - tine_filetime_ticks(created)) * TINE_TICK;
    return now - TINE_MIN(age, now - roster->counted_at);
}

static void watch(tine_roster *roster, tine_member *member, uint32_t tid)
{
    HANDLE handle =
        OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION |
                       THREAD_QUERY_LIMITED_INFORMATION | SYNCHRONIZE,
                   FALSE, tid);
    // It may have ended since the census, and a stranger may have its id.
    if (!handle || GetProcessIdOfThread(handle) != member->pid) {
        tine_handle_close(&handle);
        return;
    }
    const tine_job *job = roster->job;
    tine_watched thread = {
        member,
        handle,
        tid,
        tine_copy(member->name),
        .ledger = {job->writer, roster->event, .has_intervals = job->plan->waits},
        .last.end = find_birth(roster, handle)};
    thread.ledger.thread =
        tine_writer_thread(job->writer, &(tine_thread){tid, member->id, thread.name});
    tine_roster_rename(roster, &thread);
    TINE_PUSH(&roster->threads, thread);
    tine_map_set(&roster->tids, tid, 0, 1);
}

void tine_roster_rename(tine_roster *roster, tine_watched *thread)
{
    // Windows Server 2016 has it only by this route.
    static HRESULT(WINAPI * describe)(HANDLE, PWSTR *);
    if (!describe)
        describe =
            (void *)GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "GetThreadDescription");
    wchar_t *wide = NULL;
    if (!describe || FAILED(describe(thread->handle, &wide)))
        return;
    TINE_AUTO_FREE char *name = tine_narrow(wide);
    LocalFree(wide);
    if (!*name || strcmp(name, thread->name) == 0)
        return;
    free(thread->name);
    thread->name = TINE_TAKE(name);
    tine_writer_update_thread(roster->job->writer, thread->ledger.thread,
                              &(tine_thread){thread->tid, thread->member->id, thread->name});
}

static void drop_threads(tine_roster *roster, bool drops_all)
{
    for (size_t i = roster->threads.count; i-- > 0;) {
        tine_watched *thread = &roster->threads.items[i];
        if (!drops_all && !thread->has_ended)
            continue;
        add_time(&roster->departed_threads, thread->times);
        tine_map_remove(&roster->tids, thread->tid, 0);
        CloseHandle(thread->handle);
        free(thread->name);
        TINE_RELEASE(&thread->ledger.sightings);
        *thread = roster->threads.items[--roster->threads.count];
    }
}

// One that has ended stays until its threads have gone, and its orphans have been found.
static void drop_members(tine_roster *roster, bool drops_all)
{
    TINE_EACH (thread, &roster->threads)
        thread->member->has_ended = false;
    for (size_t i = roster->members.count; i-- > 0;) {
        tine_member *member = roster->members.items[i];
        if (!drops_all && !member->has_ended)
            continue;
        add_time(&roster->departed_processes, tine_process_cpu(member->space.process));
        roster->members.items[i] = roster->members.items[--roster->members.count];
        tine_map_set(&roster->pids, roster->members.items[i]->pid, 0, (uint32_t)i + 1);
        tine_map_remove(&roster->pids, member->pid, 0);
        tine_map_set(&roster->refused, member->created, member->pid, REFUSED);
        CloseHandle(member->space.process);
        tine_space_release(&member->space);
        free(member->name);
        free(member);
    }
}

void tine_roster_refresh(tine_roster *roster)
{
    uint64_t start = tine_job_now(roster->job);
    TINE_AUTO_MAP family = {0};
    TINE_EACH (member, &roster->members)
        (*member)->has_ended = WaitForSingleObject((*member)->space.process, 0) == WAIT_OBJECT_0;
    tine_census_take(&roster->census);
    tine_target_list_family(&roster->job->target, &family);
    TINE_EACH (listed, &roster->census.processes) {
        tine_member *member = find_member(roster, listed->pid);
        if (!member && !(member = consider(roster, listed, &family)))
            continue;
        // It is asked each time, since Wine can be wrong about a process that is just starting.
        BOOL is_x86 = FALSE;
        if (IsWow64Process(member->space.process, &is_x86))
            member->is_x86 = is_x86;
        for (size_t i = 0; i < listed->tid_count; i++) {
            uint32_t tid = roster->census.tids.items[listed->first_tid + i];
            if (!tine_map_get(&roster->tids, tid, 0))
                watch(roster, member, tid);
        }
    }
    roster->counted_at = start;
    drop_threads(roster, false);
    drop_members(roster, false);
}

void tine_roster_release(tine_roster *roster)
{
    drop_threads(roster, true);
    drop_members(roster, true);
    TINE_RELEASE(&roster->threads);
    TINE_RELEASE(&roster->members);
    tine_map_release(&roster->pids);
    tine_map_release(&roster->tids);
    tine_map_release(&roster->refused);
    tine_census_release(&roster->census);
    tine_images_release(&roster->images);
}

tine_cpu_time tine_roster_cpu(const tine_roster *roster, bool by_processes)
{
    tine_cpu_time sum = by_processes ? roster->departed_processes : roster->departed_threads;
    for (size_t i = 0; by_processes && i < roster->members.count; i++)
        add_time(&sum, tine_process_cpu(roster->members.items[i]->space.process));
    for (size_t i = 0; !by_processes && i < roster->threads.count; i++)
        add_time(&sum, roster->threads.items[i].times);
    return sum;
}
