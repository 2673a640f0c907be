// The collector that ITT loads through INTEL_LIBITTNOTIFY64. It fills in the program's pointers to
// the functions that tine has a use for, and leaves the rest doing nothing.
#include "channel/annotate.h"
#include "itt/handles.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))

enum {
    HOST_SCOPE = 1,
    FIRST_BUILD_WITH_ENABLED_DOMAINS = 20151119,
};

static const char *name_of(const itt_domain *domain)
{
    return domain ? domain->name : NULL;
}

static const char *text_of(const itt_string *string)
{
    return string ? string->text : NULL;
}

static uint64_t number_of(const itt_id *id)
{
    return id ? (id->parts[0] * 0x9e3779b97f4a7c15u + id->parts[1]) * 0xd6e8feb86659fd93u +
                    id->parts[2]
              : 0;
}

// Control.

static void pause_all(void)
{
    tine_agent_order(TINE_ORDER_PAUSE);
}

static void resume_all(void)
{
    tine_agent_order(TINE_ORDER_RESUME);
}

static void pause_scoped(int scope)
{
    if (scope & HOST_SCOPE)
        pause_all();
}

static void resume_scoped(int scope)
{
    if (scope & HOST_SCOPE)
        resume_all();
}

static void detach(void)
{
    tine_agent_order(TINE_ORDER_DETACH);
}

static void name_thread(const char *name)
{
    tine_annotate(TINE_ANNOTATION_THREAD_NAME, 0, 0, NULL, name);
}

static int name_thread_counted(const char *name, int size)
{
    name_thread(tine_itt_event_name(tine_itt_event(name, size)));
    return 0;
}

// Clocks of the program's own.

typedef struct clock_domain {
    itt_clock_info info;
    void (*read)(itt_clock_info *info, void *data);
    void *data;
    int extra;
    void *more;
    struct clock_domain *next;
    uint64_t read_at;
} clock_domain;

static clock_domain *clocks;

static void read_clock(clock_domain *clock)
{
    clock->read(&clock->info, clock->data);
    clock->read_at = tine_agent_now();
}

static clock_domain *create_clock(void (*read)(itt_clock_info *, void *), void *data)
{
    clock_domain *clock = read ? calloc(1, sizeof *clock) : NULL;
    if (!clock)
        return NULL;
    *clock = (clock_domain){.read = read, .data = data};
    read_clock(clock);
    do
        clock->next = __atomic_load_n(&clocks, __ATOMIC_ACQUIRE);
    while (!__sync_bool_compare_and_swap(&clocks, clock->next, clock));
    return clock;
}

static void reset_clocks(void)
{
    for (clock_domain *it = __atomic_load_n(&clocks, __ATOMIC_ACQUIRE); it; it = it->next)
        read_clock(it);
}

// 0, for now, without a clock.
static uint64_t time_on(const clock_domain *clock, uint64_t ticks)
{
    if (!clock || !clock->info.frequency)
        return 0;
    double since =
        (double)(int64_t)(ticks - clock->info.base) * 1e9 / (double)clock->info.frequency;
    return since > -(double)clock->read_at && since < 1e18
               ? clock->read_at + (uint64_t)(int64_t)since
               : 0;
}

// Tasks.

static void begin_task_at(const itt_domain *domain, const clock_domain *clock, uint64_t ticks,
                          itt_id id UNUSED, itt_id parent UNUSED, const itt_string *name)
{
    tine_annotate_task_begin(time_on(clock, ticks), name_of(domain), text_of(name));
}

static void begin_task(const itt_domain *domain, itt_id id UNUSED, itt_id parent UNUSED,
                       const itt_string *name)
{
    tine_annotate_task_begin(0, name_of(domain), text_of(name));
}

// A function that is not exported is named by its place in its file.
static const char *name_function(void *function)
{
    typedef struct {
        void *function;
        const char *name;
    } known;
    static _Thread_local known recent[64];
    known *entry = &recent[(uintptr_t)function / 16 % (sizeof recent / sizeof *recent)];
    if (entry->function == function)
        return entry->name;
    Dl_info info = {0};
    dladdr(function, &info);
    const char *file = info.dli_fname ? info.dli_fname : "", *slash = strrchr(file, '/');
    char place[TINE_LONGEST_ANNOTATION + 1];
    snprintf(place, sizeof place, "%.200s+%#zx", slash ? slash + 1 : file,
             (size_t)((uintptr_t)function - (uintptr_t)info.dli_fbase));
    *entry = (known){function, text_of(tine_itt_string(info.dli_sname ? info.dli_sname : place))};
    return entry->name;
}

static void begin_function_at(const itt_domain *domain, const clock_domain *clock, uint64_t ticks,
                              itt_id id UNUSED, itt_id parent UNUSED, void *function)
{
    tine_annotate_task_begin(time_on(clock, ticks), name_of(domain), name_function(function));
}

static void begin_function(const itt_domain *domain, itt_id id, itt_id parent, void *function)
{
    begin_function_at(domain, NULL, 0, id, parent, function);
}

static void end_task_at(const itt_domain *domain UNUSED, const clock_domain *clock, uint64_t ticks)
{
    tine_annotate_task_end(time_on(clock, ticks));
}

static void end_task(const itt_domain *domain UNUSED)
{
    tine_annotate_task_end(0);
}

static void begin_overlapped_at(const itt_domain *domain, const clock_domain *clock, uint64_t ticks,
                                itt_id id, itt_id parent UNUSED, const itt_string *name)
{
    tine_annotate(TINE_ANNOTATION_OVERLAPPED_BEGIN, time_on(clock, ticks), number_of(&id),
                  name_of(domain), text_of(name));
}

static void begin_overlapped(const itt_domain *domain, itt_id id, itt_id parent,
                             const itt_string *name)
{
    begin_overlapped_at(domain, NULL, 0, id, parent, name);
}

static void end_overlapped_at(const itt_domain *domain, const clock_domain *clock, uint64_t ticks,
                              itt_id id)
{
    tine_annotate(TINE_ANNOTATION_OVERLAPPED_END, time_on(clock, ticks), number_of(&id),
                  name_of(domain), NULL);
}

static void end_overlapped(const itt_domain *domain, itt_id id)
{
    end_overlapped_at(domain, NULL, 0, id);
}

static void mark_at(const itt_domain *domain, const clock_domain *clock, uint64_t ticks,
                    itt_id id UNUSED, const itt_string *name, int scope UNUSED)
{
    tine_annotate(TINE_ANNOTATION_INSTANT, time_on(clock, ticks), 0, name_of(domain),
                  text_of(name));
}

static void mark(const itt_domain *domain, itt_id id, const itt_string *name, int scope)
{
    mark_at(domain, NULL, 0, id, name, scope);
}

static int start_event(int event)
{
    tine_annotate(TINE_ANNOTATION_EVENT_BEGIN, 0, 0, NULL, tine_itt_event_name(event));
    return 0;
}

static int end_event(int event)
{
    tine_annotate(TINE_ANNOTATION_EVENT_END, 0, 0, NULL, tine_itt_event_name(event));
    return 0;
}

// Frames.

static void begin_frame(const itt_domain *domain, const itt_id *id)
{
    tine_annotate(TINE_ANNOTATION_FRAME_BEGIN, 0, number_of(id), name_of(domain), NULL);
}

static void end_frame(const itt_domain *domain, const itt_id *id)
{
    tine_annotate(TINE_ANNOTATION_FRAME_END, 0, number_of(id), name_of(domain), NULL);
}

static void submit_frame(const itt_domain *domain, const itt_id *id UNUSED, uint64_t begin,
                         uint64_t end)
{
    tine_annotate(TINE_ANNOTATION_FRAME, end == UINT64_MAX ? 0 : end, begin, name_of(domain), NULL);
}

static void begin_old_frame(const itt_domain *domain)
{
    begin_frame(domain, NULL);
}

static void end_old_frame(const itt_domain *domain)
{
    end_frame(domain, NULL);
}

// Counters.

static itt_counter *create_counter(const char *name, const char *domain)
{
    return tine_itt_counter(name, domain, ITT_U64);
}

static itt_counter *create_counter_in(const itt_domain *domain, const char *name, int type)
{
    return tine_itt_counter(name, name_of(domain), type);
}

static void change(const itt_counter *counter, double amount)
{
    if (counter)
        tine_annotate_counter(TINE_ANNOTATION_COUNTER_ADD, 0, amount, counter->domain,
                              counter->name);
}

static void change_named(const itt_domain *domain, const itt_string *name, double amount)
{
    tine_annotate_counter(TINE_ANNOTATION_COUNTER_ADD, 0, amount, name_of(domain), text_of(name));
}

// The four functions that move a counter one way.
#define STEPS(verb, sign)                                                                     \
    static void verb(const itt_counter *counter)                                              \
    {                                                                                         \
        change(counter, sign);                                                                \
    }                                                                                         \
    static void verb##_by(const itt_counter *counter, uint64_t amount)                        \
    {                                                                                         \
        change(counter, (sign) * (double)amount);                                             \
    }                                                                                         \
    static void verb##_named(const itt_domain *domain, const itt_string *name)                \
    {                                                                                         \
        change_named(domain, name, sign);                                                     \
    }                                                                                         \
    static void verb##_named_by(const itt_domain *domain, const itt_string *name, uint64_t n) \
    {                                                                                         \
        change_named(domain, name, (sign) * (double)n);                                       \
    }
STEPS(increase, 1)
STEPS(decrease, -1)

static double read_value(int type, const void *value)
{
    switch (type) {
    case ITT_S64:
        return (double)*(const int64_t *)value;
    case ITT_U32:
        return *(const uint32_t *)value;
    case ITT_S32:
        return *(const int32_t *)value;
    case ITT_U16:
        return *(const uint16_t *)value;
    case ITT_S16:
        return *(const int16_t *)value;
    case ITT_FLOAT:
        return *(const float *)value;
    case ITT_DOUBLE:
        return *(const double *)value;
    default:
        return (double)*(const uint64_t *)value;
    }
}

static void set_counter_at(const itt_counter *counter, const clock_domain *clock, uint64_t ticks,
                           const void *value)
{
    if (counter && value)
        tine_annotate_counter(TINE_ANNOTATION_COUNTER_SET, time_on(clock, ticks),
                              read_value(counter->type, value), counter->domain, counter->name);
}

static void set_counter(const itt_counter *counter, const void *value)
{
    set_counter_at(counter, NULL, 0, value);
}

// Locks.

static void create_lock(const void *lock, const char *type, const char *name, int attribute UNUSED)
{
    tine_annotate(TINE_ANNOTATION_LOCK_NAME, 0, (uintptr_t)lock, type, name);
}

static void rename_lock(const void *lock, const char *name)
{
    create_lock(lock, NULL, name, 0);
}

#define OF_LOCK(function, type)                              \
    static void function(const void *lock)                   \
    {                                                        \
        tine_annotate(type, 0, (uintptr_t)lock, NULL, NULL); \
    }
OF_LOCK(destroy_lock, TINE_ANNOTATION_LOCK_GONE)
OF_LOCK(begin_wait, TINE_ANNOTATION_WAIT_BEGIN)
OF_LOCK(end_wait, TINE_ANNOTATION_WAIT_END)
OF_LOCK(cancel_wait, TINE_ANNOTATION_WAIT_CANCEL)

typedef struct {
    const char *name;
    void *function;
} row;

static const row always[] = {
    {"pause", pause_all},
    {"resume", resume_all},
    {"pause_scoped", pause_scoped},
    {"resume_scoped", resume_scoped},
    {"detach", detach},
    {"thread_set_name", name_thread},
    {"thr_name_set", name_thread_counted},
    {"domain_create", tine_itt_domain},
    {"string_handle_create", tine_itt_string},
    {"get_timestamp", tine_agent_now},
    {"clock_domain_create", create_clock},
    {"clock_domain_reset", reset_clocks},
    {"task_begin", begin_task},
    {"task_begin_ex", begin_task_at},
    {"task_begin_fn", begin_function},
    {"task_begin_fn_ex", begin_function_at},
    {"task_end", end_task},
    {"task_end_ex", end_task_at},
    {"task_begin_overlapped", begin_overlapped},
    {"task_begin_overlapped_ex", begin_overlapped_at},
    {"task_end_overlapped", end_overlapped},
    {"task_end_overlapped_ex", end_overlapped_at},
    {"region_begin", begin_overlapped},
    {"region_end", end_overlapped},
    {"marker", mark},
    {"marker_ex", mark_at},
    {"event_create", tine_itt_event},
    {"event_start", start_event},
    {"event_end", end_event},
    {"frame_begin_v3", begin_frame},
    {"frame_end_v3", end_frame},
    {"frame_submit_v3", submit_frame},
    {"frame_create", tine_itt_domain},
    {"frame_begin", begin_old_frame},
    {"frame_end", end_old_frame},
    {"counter_create", create_counter},
    {"counter_create_typed", tine_itt_counter},
    {"counter_create_v3", create_counter_in},
    {"counter_inc", increase},
    {"counter_inc_delta", increase_by},
    {"counter_inc_v3", increase_named},
    {"counter_inc_delta_v3", increase_named_by},
    {"counter_dec", decrease},
    {"counter_dec_delta", decrease_by},
    {"counter_dec_v3", decrease_named},
    {"counter_dec_delta_v3", decrease_named_by},
    {"counter_set_value", set_counter},
    {"counter_set_value_v3", set_counter},
    {"counter_set_value_ex", set_counter_at},
    {0},
};

// Runtimes make these calls very often, so only a collection of waits takes them.
static const row for_waits[] = {
    {"sync_create", create_lock},
    {"sync_set_name", create_lock},
    {"sync_rename", rename_lock},
    {"sync_destroy", destroy_lock},
    {"sync_prepare", begin_wait},
    {"sync_acquired", end_wait},
    {"sync_cancel", cancel_wait},
    {"notify_sync_prepare", begin_wait},
    {"notify_sync_acquired", end_wait},
    {"notify_sync_cancel", cancel_wait},
    {0},
};

static void *look_up(const row *table, const char *name)
{
    static const char prefix[] = "__itt_";
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return NULL;
    while (table->name && strcmp(table->name, name + strlen(prefix)) != 0)
        table++;
    return table->function;
}

void __itt_api_init(itt_global *global, int groups) // NOLINT(*-reserved-identifier,cert-dcl*)
{
    bool is_heard = tine_agent_connect();
    bool takes_waits = tine_agent_setting(TINE_FAMILY_ANNOTATIONS) & TINE_ANNOTATE_WAITS;
    for (const itt_function *it = global->functions; it->name; it++) {
        void *own = is_heard && it->group & groups ? look_up(always, it->name) : NULL;
        if (!own && takes_waits && it->group & groups)
            own = look_up(for_waits, it->name);
        __atomic_store_n(it->pointer, own ? own : it->fallback, __ATOMIC_RELEASE);
    }
    // In later versions a domain is off only if the program turned it off.
    for (itt_domain *domain = global->domains;
         domain && is_heard && global->build < FIRST_BUILD_WITH_ENABLED_DOMAINS;
         domain = domain->next)
        domain->flags = 1;
}
