#include "profile/time_kinds.h"

#include "base/text.h"
#include "binary/code/marks.h"

// Each list ends with NULL.
static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !tine_text_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static bool is_any(const char *text, const char *const *words)
{
    while (*words && strcmp(text, *words) != 0)
        words++;
    return *words;
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static enum tine_frame_role module_role(const tine_module *module)
{
    const char *name = tine_text_base_name(module->path);
    // Python's packages ship their copies as libgomp-a34b3233.so.1.
    if (starts_with_any(name, LIST("libgomp.", "libgomp-", "libomp.", "libomp-", "libiomp5")))
        return TINE_ROLE_OPENMP;
    if (starts_with_any(name, LIST("libtbb.", "libtbb-")))
        return TINE_ROLE_TBB;
    bool is_system =
        module->kind == TINE_MODULE_KERNEL ||
        starts_with_any(name, LIST("[vdso]", "[kernel", "libc.so", "libc-2.", "libpthread",
                                   "ld-linux", "ld-2.", "ld-musl", "libtine_"));
    return is_system ? TINE_ROLE_SYSTEM : TINE_ROLE_PROGRAM;
}

// Names count in any module, since a program may be linked statically.
static enum tine_frame_role function_role(const char *name, enum tine_frame_role of_module)
{
    if (starts_with_any(name, LIST("GOMP_", "gomp_", "__kmp")))
        return TINE_ROLE_OPENMP;
    if (tine_text_starts_with(name, "tbb::detail::r1::"))
        return TINE_ROLE_TBB;
    // Debug information has glibc's inner names, such as __GI___lll_lock_wait.
    name += strspn(name, "_");
    name += tine_text_starts_with(name, "GI_") ? strlen("GI") : 0;
    name += strspn(name, "_");
    if (is_any(name, LIST("pthread_spin_lock", "sched_yield", "pthread_yield", "thrd_yield")))
        return TINE_ROLE_YIELD;
    if (is_any(name, LIST("clone", "clone3", "start_thread")))
        return TINE_ROLE_SYSTEM;
    bool is_sync = starts_with_any(name, LIST("pthread_mutex_", "pthread_cond_", "pthread_rwlock_",
                                              "pthread_barrier_", "pthread_spin_", "pthread_create",
                                              "pthread_join", "pthread_clockjoin", "lll_lock_")) ||
                   (of_module == TINE_ROLE_SYSTEM &&
                    starts_with_any(name, LIST("sem_", "new_sem_", "futex_", "mtx_", "cnd_")));
    return is_sync ? TINE_ROLE_SYNC : of_module;
}

uint8_t *tine_frame_roles(const tine_trace *trace, const tine_symbols *symbols)
{
    TINE_AUTO_FREE uint8_t *of_module = tine_alloc(trace->modules.count, 1);
    for (size_t i = 0; i < trace->modules.count; i++)
        of_module[i] = module_role(&trace->modules.items[i]);
    TINE_AUTO_FREE uint8_t *of_function = tine_alloc(symbols->functions.count, 1);
    for (size_t i = 0; i < symbols->functions.count; i++) {
        const tine_function *function = &symbols->functions.items[i];
        const tine_module *module = &trace->modules.items[function->module.index];
        of_function[i] = module->kind == TINE_MODULE_KERNEL || *module->path == '['
                             ? of_module[function->module.index]
                             : function_role(function->name, of_module[function->module.index]);
    }
    uint8_t *roles = tine_alloc(trace->frames.count, 1);
    for (size_t i = 0; i < trace->frames.count; i++) {
        const tine_frame_symbols *named = &symbols->frames.items[i];
        roles[i] =
            of_function[symbols->locations.items[named->first + named->count - 1].function.index];
    }
    return roles;
}

static bool is_runtime(enum tine_frame_role role)
{
    return role == TINE_ROLE_OPENMP || role == TINE_ROLE_TBB;
}

bool tine_is_runtime_module(const tine_module *module)
{
    return is_runtime(module_role(module));
}

bool tine_is_runtime_function(const char *name)
{
    return is_runtime(function_role(name, TINE_ROLE_PROGRAM));
}

enum tine_frame_role tine_stack_role(const tine_trace *trace, const tine_symbols *symbols,
                                     const uint8_t *roles, tine_stack_id stack)
{
    tine_stack_node node = trace->stacks.items[stack.index];
    enum tine_frame_role role = roles[node.frame.index];
    if (role != TINE_ROLE_SYSTEM)
        return role;
    // A region that ends by jumping to memset leaves no frame of its own.
    tine_frame_id caller = trace->stacks.items[node.caller.index].frame;
    bool is_handed_work = is_runtime(roles[caller.index]) &&
                          symbols->frames.items[caller.index].marks & TINE_CODE_CALLS_POINTER;
    return is_handed_work ? TINE_ROLE_PROGRAM : role;
}

static enum tine_time_kind kind_of(enum tine_frame_role role, unsigned marks,
                                   enum tine_time_kind of_caller)
{
    if (marks & TINE_CODE_SPINS || role == TINE_ROLE_YIELD)
        return TINE_TIME_SPIN;
    if (is_runtime(role))
        return marks & TINE_CODE_IN_WAIT_LOOP || of_caller == TINE_TIME_SPIN ? TINE_TIME_SPIN
                                                                             : TINE_TIME_OVERHEAD;
    if (role == TINE_ROLE_SYSTEM)
        return of_caller;
    return role == TINE_ROLE_SYNC ? TINE_TIME_OVERHEAD : TINE_TIME_EFFECTIVE;
}

// Only samples count. A walk that was thrown away leaves its frames, which need not even be code.
static bool has_sampled_unread_runtime(const tine_trace *trace, const tine_symbols *symbols,
                                       const uint8_t *roles)
{
    TINE_AUTO_FREE bool *is_unread = tine_alloc(trace->stacks.count, sizeof *is_unread);
    bool has_any = false;
    for (size_t i = 1; i < trace->stacks.count; i++) {
        tine_stack_node node = trace->stacks.items[i];
        is_unread[i] =
            is_unread[node.caller.index] ||
            (is_runtime(roles[node.frame.index]) && !symbols->frames.items[node.frame.index].marks);
        has_any |= is_unread[i];
    }
    for (size_t i = 0; has_any && i < trace->samples.count; i++)
        if (is_unread[trace->samples.stack[i].index])
            return true;
    return false;
}

static const char *find_obstacle(const tine_trace *trace, const tine_symbols *symbols,
                                 const uint8_t *roles)
{
    for (size_t i = 1; i < trace->frames.count; i++)
        if (trace->modules.items[trace->frames.items[i].module.index].kind == TINE_MODULE_NAMED)
            return "the profile has names and no code";
    return has_sampled_unread_runtime(trace, symbols, roles)
               ? "the threading runtime's code was not read: run tine finalize where it is"
               : NULL;
}

tine_time_kinds tine_time_kinds_find(const tine_trace *trace, const tine_symbols *symbols,
                                     const uint8_t *roles)
{
    tine_time_kinds kinds = {.reason = find_obstacle(trace, symbols, roles)};
    if (kinds.reason)
        return kinds;
    kinds.of_stack = tine_alloc(trace->stacks.count, 1);
    for (size_t i = 1; i < trace->frames.count && !kinds.is_mixed; i++)
        kinds.is_mixed = kind_of(roles[i], symbols->frames.items[i].marks, TINE_TIME_EFFECTIVE);
    for (tine_stack_id id = {1}; kinds.is_mixed && id.index < trace->stacks.count; id.index++) {
        tine_stack_node node = trace->stacks.items[id.index];
        kinds.of_stack[id.index] = kind_of(tine_stack_role(trace, symbols, roles, id),
                                           symbols->frames.items[node.frame.index].marks,
                                           kinds.of_stack[node.caller.index]);
    }
    return kinds;
}
