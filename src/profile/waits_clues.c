// Every lock of a program ends in the same system call. Which kind it is, the stack tells.
#include "base/text.h"
#include "binary/code/marks.h"
#include "profile/query.h"
#include "profile/time_kinds.h"
#include "profile/waits_parts.h"

// Parts of names; the first that fits counts.
static const struct {
    const char *part;
    enum tine_object_kind kind;
} tellers[] = {
    {"pthread_cond_", TINE_OBJECT_CONDITION},
    {"Condvar::wait", TINE_OBJECT_CONDITION},
    {"CondVar::Wait", TINE_OBJECT_CONDITION},
    {"sem_wait", TINE_OBJECT_SEMAPHORE},
    {"sem_timedwait", TINE_OBJECT_SEMAPHORE},
    {"sem_clockwait", TINE_OBJECT_SEMAPHORE},
    {"semaphore::", TINE_OBJECT_SEMAPHORE},
    {"barrier_wait", TINE_OBJECT_BARRIER},
    {"__tree_barrier", TINE_OBJECT_BARRIER},
    {"latch::wait", TINE_OBJECT_BARRIER},
    {"GOMP_barrier", TINE_OBJECT_BARRIER},
    {"pthread_rwlock_", TINE_OBJECT_RW_LOCK},
    {"RwLock::", TINE_OBJECT_RW_LOCK},
    {"pthread_join", TINE_OBJECT_JOIN},
    {"pthread_clockjoin", TINE_OBJECT_JOIN},
    {"pthread_timedjoin", TINE_OBJECT_JOIN},
    {"mutex_lock", TINE_OBJECT_MUTEX},
    {"mutex_timedlock", TINE_OBJECT_MUTEX},
    {"mutex_clocklock", TINE_OBJECT_MUTEX},
    {"lll_lock_wait", TINE_OBJECT_MUTEX},
    {"utex::lock", TINE_OBJECT_MUTEX},
    {"Mutex::Lock", TINE_OBJECT_MUTEX},
    {"GOMP_critical", TINE_OBJECT_MUTEX},
    {"__kmp_acquire_", TINE_OBJECT_MUTEX},
    // Locks that are built on a condition variable or a semaphore.
    {"take_gil", TINE_OBJECT_MUTEX},
    {"ObjectMonitor::enter", TINE_OBJECT_MUTEX},
    {"LockAcquire", TINE_OBJECT_MUTEX},
};

// A template's arguments name types that the function need have nothing to do with. Rust also puts
// brackets around the type whose function it is, which stays.
static void strip_arguments(const char *function, char *to, size_t size)
{
    size_t depth = 0, count = 0;
    for (const char *at = function + (*function == '<'); *at && count + 1 < size; at++) {
        if (*at == '<')
            depth++;
        else if (*at == '>')
            depth -= depth > 0;
        else if (!depth)
            to[count++] = *at;
    }
    to[count] = '\0';
}

static enum tine_object_kind kind_told_by(const char *function)
{
    char plain[256];
    strip_arguments(function, plain, sizeof plain);
    for (size_t i = 0; i < TINE_COUNT(tellers); i++)
        if (strstr(plain, tellers[i].part))
            return tellers[i].kind;
    return TINE_OBJECT_UNKNOWN;
}

bool tine_function_is_of_language(const tine_function *function)
{
    static const char *const spaces[] = {
        "std::", "__", "core::", "<std::", "<core::", "<alloc::", "runtime.", "syscall"};
    for (size_t i = 0; i < TINE_COUNT(spaces); i++)
        if (tine_text_starts_with(function->name, spaces[i]))
            return true;
    return tine_text_starts_with(function->file, "/usr/include/") ||
           tine_text_starts_with(function->file, "/rustc/");
}

static tine_wait_clues read_frame(const tine_trace *trace, const tine_symbols *symbols,
                                  size_t frame, enum tine_frame_role role)
{
    const tine_module *module = &trace->modules.items[trace->frames.items[frame].module.index];
    tine_frame_symbols named = symbols->frames.items[frame];
    tine_wait_clues clues = {.program_depth =
                                 role == TINE_ROLE_PROGRAM && !tine_module_is_system(module),
                             .is_in_runtime = role == TINE_ROLE_OPENMP || role == TINE_ROLE_TBB,
                             .kind = named.marks & TINE_CODE_CALLS_LOCK      ? TINE_OBJECT_MUTEX
                                     : named.marks & TINE_CODE_CALLS_BARRIER ? TINE_OBJECT_BARRIER
                                                                             : TINE_OBJECT_UNKNOWN};
    clues.takes_lock = clues.kind == TINE_OBJECT_MUTEX;
    for (uint32_t at = named.first + named.count; at-- > named.first;) {
        const tine_function *function =
            &symbols->functions.items[symbols->locations.items[at].function.index];
        enum tine_object_kind kind = kind_told_by(function->name);
        clues.takes_lock |= kind == TINE_OBJECT_MUTEX || kind == TINE_OBJECT_RW_LOCK;
        if (kind)
            clues.kind = (uint8_t)kind;
        else if (clues.program_depth && !tine_function_is_of_language(function))
            clues.site = at + 1;
    }
    return clues;
}

tine_wait_clues *tine_waits_read_clues(const tine_trace *trace, const tine_symbols *symbols,
                                       const uint8_t *roles)
{
    TINE_AUTO_FREE tine_wait_clues *frames = tine_alloc(trace->frames.count, sizeof *frames);
    for (size_t frame = 1; frame < trace->frames.count; frame++)
        frames[frame] = read_frame(trace, symbols, frame, roles[frame]);
    tine_wait_clues *stacks = tine_alloc(trace->stacks.count, sizeof *stacks);
    for (size_t stack = 1; stack < trace->stacks.count; stack++) {
        tine_stack_node node = trace->stacks.items[stack];
        tine_wait_clues own = frames[node.frame.index], outer = stacks[node.caller.index];
        // Code that a runtime calls back is no longer inside it.
        stacks[stack] = (tine_wait_clues){.program_depth = outer.program_depth + own.program_depth,
                                          .site = own.site ? own.site : outer.site,
                                          .kind = own.kind || own.site ? own.kind : outer.kind,
                                          .takes_lock = own.takes_lock || outer.takes_lock,
                                          .is_in_runtime = own.is_in_runtime ||
                                                           (outer.is_in_runtime && !own.site)};
    }
    return stacks;
}
