#include "collect/windows/snapshot.h"

enum {
    FIRST_COPY = 32 << 10,
    LARGEST_COPY = 16 << 20,
    GROWTH = 4,
    MOST_TRIES = 8,
    MOST_TELLING_FRAMES = 6,
};

static bool read_x64(HANDLE thread, tine_pe_capture *to)
{
    CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
    context.ContextFlags |= CONTEXT_INTEGER;
    if (!GetThreadContext(thread, &context))
        return false;
    to->pc = context.Rip;
    memcpy(to->registers, (char *)&context + offsetof(CONTEXT, Rax), sizeof to->registers);
    return true;
}

static bool read_x86(HANDLE thread, tine_pe_capture *to)
{
    WOW64_CONTEXT context = {.ContextFlags = WOW64_CONTEXT_CONTROL};
    context.ContextFlags |= WOW64_CONTEXT_INTEGER;
    if (!Wow64GetThreadContext(thread, &context))
        return false;
    to->pc = context.Eip;
    const uint64_t registers[] = {context.Eax, context.Ecx, context.Edx, context.Ebx,
                                  context.Esp, context.Ebp, context.Esi, context.Edi};
    memcpy(to->registers, registers, sizeof registers);
    return true;
}

// The only time that a thread stands still. Nothing here allocates, takes a lock or touches a file,
// and no path leaves without resuming it. It copies only memory that is known to be its stack.
static bool hold_and_copy(tine_snapshots *s, tine_watched *thread, size_t size, tine_pe_capture *to)
{
    tine_guard *guard = s->job->guard;
    uint8_t *room = s->stack.items;
    guard->own_holds = thread->own_holds;
    guard->held_tid = thread->tid;
    DWORD holds = SuspendThread(thread->handle);
    bool is_read = false;
    if (holds != (DWORD)-1) {
        guard->own_holds = thread->own_holds = holds;
        is_read = (to->is_x86 ? read_x86 : read_x64)(thread->handle, to);
        s->held_at = tine_job_now(s->job);
        uint64_t sp = to->registers[TINE_PE_SP];
        size_t all =
            sp >= thread->stack_start && sp < thread->stack_end ? thread->stack_end - sp : 0;
        size = TINE_MIN(size, all);
        if (is_read && size &&
            ReadProcessMemory(thread->member->space.process, (void *)sp, room, size, NULL))
            to->stack = (tine_bytes){room, size};
        to->is_partial = size < all;
        ResumeThread(thread->handle);
    }
    guard->held_tid = 0;
    return is_read;
}

// A thread's stack changes with each fiber. Its top is the end of the committed pages.
static void locate_stack(tine_watched *thread, uint64_t stack_pointer)
{
    MEMORY_BASIC_INFORMATION region;
    HANDLE process = thread->member->space.process;
    thread->stack_start = thread->stack_end = 0;
    for (uint64_t at = stack_pointer;
         VirtualQueryEx(process, (void *)at, &region, sizeof region) &&
         region.State == MEM_COMMIT &&
         (at == stack_pointer || (uint64_t)region.AllocationBase == thread->stack_start);
         at = thread->stack_end) {
        if (at != stack_pointer && region.Protect != PAGE_READWRITE)
            break; // Reading a guard page would spring it.
        thread->stack_start = (uint64_t)region.AllocationBase;
        thread->stack_end = (uint64_t)region.BaseAddress + region.RegionSize;
    }
}

static bool capture_and_walk(tine_snapshots *s, tine_watched *thread, enum tine_stack_quality *out)
{
    const tine_plan *plan = s->job->plan;
    tine_space *space = &thread->member->space;
    size_t most = plan->stack_size ? plan->stack_size : LARGEST_COPY;
    bool has_located = plan->skip_stacks;
    for (unsigned tries = 1;; tries++) {
        size_t size = TINE_MIN(TINE_MAX(thread->copy_size, (size_t)FIRST_COPY), most);
        TINE_RESERVE(&s->stack, size);
        tine_pe_capture capture = {.is_x86 = thread->member->is_x86};
        if (!hold_and_copy(s, thread, size, &capture))
            return false;
        if (!capture.stack.size && !has_located) {
            locate_stack(thread, capture.registers[TINE_PE_SP]);
            has_located = true;
            continue;
        }
        s->capture = capture;
        space->now = tine_job_now(s->job);
        *out = tine_pe_walk(&space->space, &capture, &s->sites);
        if (!capture.stack.size)
            *out = plan->skip_stacks ? TINE_STACK_NOT_COLLECTED : TINE_STACK_UNAVAILABLE;
        if (*out != TINE_STACK_TOO_LARGE || size == most || tries == MOST_TRIES)
            return true;
        thread->copy_size = size * GROWTH;
    }
}

static tine_stack_id record_stack(tine_snapshots *s)
{
    s->frames.count = 0;
    TINE_EACH (site, &s->sites) {
        tine_frame frame = {site->address - site->place.base, site->place.module,
                            site->is_return ? TINE_FRAME_RETURN : TINE_FRAME_EXACT};
        TINE_PUSH(&s->frames, tine_writer_frame(s->job->writer, frame));
    }
    return tine_writer_stack(s->job->writer, s->frames.items, s->frames.count, &s->hint);
}

typedef struct {
    const char *function;
    enum tine_object_kind kind;
    const char *name;
} wait_kind;

// The system calls that do nothing but wait.
static const wait_kind waiting_calls[] = {
    {"DelayExecution", TINE_OBJECT_SLEEP, ""},
    {"WaitForAlertByThreadId", TINE_OBJECT_FUTEX, "WaitOnAddress"},
    {"WaitForKeyedEvent", TINE_OBJECT_FUTEX, "keyed event"},
    {"WaitForSingleObject", TINE_OBJECT_CALL, "WaitForSingleObject"},
    {"WaitForMultipleObjects", TINE_OBJECT_CALL, "WaitForMultipleObjects"},
    {"WaitForMultipleObjects32", TINE_OBJECT_CALL, "WaitForMultipleObjects"},
    {"SignalAndWaitForSingleObject", TINE_OBJECT_CALL, "SignalObjectAndWait"},
    {"RemoveIoCompletion", TINE_OBJECT_POLL, "completion port"},
    {"RemoveIoCompletionEx", TINE_OBJECT_POLL, "completion port"},
    {"WaitForWorkViaWorkerFactory", TINE_OBJECT_POLL, "thread pool"},
    {"UserGetMessage", TINE_OBJECT_POLL, "message queue"},
    {"UserWaitMessage", TINE_OBJECT_POLL, "message queue"},
    {"UserMsgWaitForMultipleObjectsEx", TINE_OBJECT_POLL, "message queue"},
    {0},
};

// Every kind of lock ends in the same call. Which it is, the callers tell.
static const wait_kind locks[] = {
    {"RtlEnterCriticalSection", TINE_OBJECT_MUTEX, "critical section"},
    {"RtlpWaitForCriticalSection", TINE_OBJECT_MUTEX, "critical section"},
    {"RtlAcquireSRWLockExclusive", TINE_OBJECT_RW_LOCK, "SRW lock"},
    {"RtlAcquireSRWLockShared", TINE_OBJECT_RW_LOCK, "SRW lock"},
    {"RtlSleepConditionVariableCS", TINE_OBJECT_CONDITION, ""},
    {"RtlSleepConditionVariableSRW", TINE_OBJECT_CONDITION, ""},
    {0},
};

static const wait_kind *find_kind(const wait_kind *table, const char *function)
{
    for (; function && table->function; table++)
        if (strcmp(table->function, function) == 0)
            return table;
    return NULL;
}

static uint32_t rva_of(const tine_pe_site *site)
{
    return (uint32_t)(site->address - site->place.base) - site->is_return;
}

static tine_object_id object_of(tine_snapshots *s, wait_kind wait)
{
    for (size_t i = 1; i < TINE_MIN(s->sites.count, (size_t)MOST_TELLING_FRAMES); i++) {
        const tine_pe_site *site = &s->sites.items[i];
        const wait_kind *lock = find_kind(locks, tine_image_export(&site->place, rva_of(site)));
        if (lock) {
            wait = *lock;
            break;
        }
    }
    uint32_t name = tine_strings_intern(&s->object_names, wait.name).index;
    tine_object_id id = {tine_map_get(&s->objects, name, wait.kind)};
    if (!id.index) {
        id = tine_writer_object(s->job->writer, &(tine_wait_object){wait.kind, .name = wait.name});
        tine_map_set(&s->objects, name, wait.kind, id.index);
    }
    return id;
}

bool tine_snapshots_take(tine_snapshots *s, tine_watched *thread, bool is_waiting,
                         tine_sighting *to)
{
    if (!capture_and_walk(s, thread, &to->quality))
        return false;
    to->end = s->held_at; // Its task and frame are those of this moment.
    const char *call = tine_image_system_call(&s->sites.items->place, rva_of(s->sites.items));
    const wait_kind *wait = find_kind(waiting_calls, call);
    to->seen = wait || is_waiting || thread->own_holds ? TINE_SEEN_BLOCKED
               : call                                  ? TINE_SEEN_IN_KERNEL
                                                       : TINE_SEEN_AWAKE;
    if (s->job->plan->finds_data && to->seen != TINE_SEEN_BLOCKED)
        to->access = call ? (tine_access){.kind = TINE_ACCESS_KERNEL}
                          : tine_data_find(&s->data, thread, &s->capture, s->sites.items);
    bool has_waits = s->job->plan->waits;
    if (has_waits || to->seen != TINE_SEEN_BLOCKED)
        to->stack = record_stack(s);
    if (has_waits && to->seen != TINE_SEEN_AWAKE)
        to->object = object_of(s, wait   ? *wait
                                  : call ? (wait_kind){call, TINE_OBJECT_CALL, call}
                                         : (wait_kind){"", TINE_OBJECT_FAULT, ""});
    return true;
}

void tine_snapshots_release(tine_snapshots *snapshots)
{
    TINE_RELEASE(&snapshots->stack);
    tine_data_finder_release(&snapshots->data);
    TINE_RELEASE(&snapshots->sites);
    TINE_RELEASE(&snapshots->frames);
    TINE_RELEASE(&snapshots->hint);
    tine_strings_release(&snapshots->object_names);
    tine_map_release(&snapshots->objects);
}
