// Tells a thread that has no work from one whose work is held up. docs/threading.md has the rules.
#include "base/text.h"
#include "profile/waits_parts.h"

typedef struct {
    tine_trace *trace;
    const tine_wait_clues *clues;
    const tine_waits *waits;
    // By stack: the first thread that rests there, or MANY.
    uint32_t *resters;
    tine_map rests; // By thread and stack.
} judge;
#define MANY UINT32_MAX

static enum tine_object_kind kind_of(const judge *j, const tine_thread_interval *wait)
{
    return j->waits->objects.items[wait->object.index].kind;
}

static bool takes_events(const judge *j, const tine_thread_interval *wait)
{
    const tine_wait_object *object = &j->trace->objects.items[wait->object.index];
    if (object->kind == TINE_OBJECT_SOCKET)
        return strstr(object->name, "listener");
    return object->kind == TINE_OBJECT_POLL && tine_text_starts_with(object->name, "epoll");
}

// Whether a thread could wait for work in this way.
static bool may_be_rest(const judge *j, const tine_thread_interval *wait)
{
    enum tine_object_kind kind = kind_of(j, wait);
    return wait->state == TINE_STATE_BLOCKED && wait->stack.index &&
           !j->clues[wait->stack.index].takes_lock &&
           (kind == TINE_OBJECT_CONDITION || kind == TINE_OBJECT_SEMAPHORE ||
            kind == TINE_OBJECT_FUTEX || kind == TINE_OBJECT_POLL || kind == TINE_OBJECT_SLEEP ||
            takes_events(j, wait));
}

// Marks, for now, the thread's outermost such waits: any others are inside a piece of work. Returns
// whether it hardly does anything else.
static bool find_rests(judge *j, uint32_t thread)
{
    size_t count;
    tine_thread_interval *life = tine_waits_life(j->trace, thread, &count);
    uint32_t outermost = UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        if (may_be_rest(j, &life[i]) && !tine_stack_is_truncated(life[i].quality))
            outermost = TINE_MIN(outermost, j->clues[life[i].stack.index].program_depth);
    uint64_t whole = 0, resting = 0;
    for (tine_thread_interval *each = life; each < life + count; each++) {
        whole += each->state == TINE_STATE_READY ? 0 : each->end - each->start;
        if (!may_be_rest(j, each))
            continue;
        // An event loop is one wherever it is called from.
        if (j->clues[each->stack.index].program_depth > outermost && !takes_events(j, each))
            continue;
        each->flags |= TINE_INTERVAL_IDLE;
        resting += each->end - each->start;
        tine_map_set(&j->rests, thread, each->stack.index, 1);
        uint32_t *rester = &j->resters[each->stack.index];
        *rester = *rester && *rester != thread + 1 ? MANY : thread + 1;
    }
    return resting >= whole - whole / 10;
}

static bool is_idle(const judge *j, const tine_thread_interval *wait, bool is_main, bool only_rests)
{
    enum tine_object_kind kind = kind_of(j, wait);
    tine_wait_clues clues = j->clues[wait->stack.index];
    if (kind == TINE_OBJECT_JOIN || kind == TINE_OBJECT_CHILD || kind == TINE_OBJECT_SIGNAL ||
        kind == TINE_OBJECT_KERNEL)
        return true;
    // A runtime's worker with none of the program on its stack is between pieces of work.
    if (clues.is_in_runtime)
        return !is_main && !clues.site && !clues.takes_lock;
    if (!(wait->flags & TINE_INTERVAL_IDLE))
        return false;
    // Threads that pass a semaphore among themselves use it as a lock.
    if (kind == TINE_OBJECT_SEMAPHORE &&
        tine_map_get(&j->rests, wait->waker.index, wait->stack.index))
        return false;
    bool is_pool = j->resters[wait->stack.index] == MANY && kind != TINE_OBJECT_SLEEP;
    return takes_events(j, wait) || (!is_main && (is_pool || only_rests));
}

// Their tids, by process. On Windows no tid is a pid, and the first thread is the main one.
static uint32_t *find_main_threads(const tine_trace *trace)
{
    uint32_t *mains = tine_alloc(trace->processes.count, sizeof *mains);
    TINE_EACH (thread, &trace->threads) {
        const tine_process *process = &trace->processes.items[thread->process.index];
        uint32_t *tid = &mains[thread->process.index];
        if (thread->tid == process->pid || (!*tid && tine_text_ends_with(process->name, ".exe")))
            *tid = thread->tid;
    }
    return mains;
}

void tine_waits_mark_idle(tine_trace *trace, const tine_wait_clues *clues, const tine_waits *waits)
{
    TINE_AUTO_FREE uint32_t *resters = tine_alloc(trace->stacks.count, sizeof *resters);
    TINE_AUTO_FREE bool *only_rests = tine_alloc(trace->threads.count, sizeof *only_rests);
    judge j = {.trace = trace, .clues = clues, .waits = waits, .resters = resters};
    for (uint32_t thread = 0; thread < trace->threads.count; thread++)
        only_rests[thread] = find_rests(&j, thread);
    TINE_AUTO_FREE uint32_t *mains = find_main_threads(trace);
    TINE_EACH (each, &trace->intervals) {
        const tine_thread *thread = &trace->threads.items[each->thread.index];
        bool is_main = thread->tid == mains[thread->process.index];
        if (each->state == TINE_STATE_BLOCKED &&
            is_idle(&j, each, is_main, only_rests[each->thread.index]))
            each->flags |= TINE_INTERVAL_IDLE;
        else
            each->flags &= (uint8_t)~TINE_INTERVAL_IDLE;
    }
    tine_map_release(&j.rests);
}
