// Calls ITT through Intel's own headers and static library.
#include "../work.h"

#include <cstring>
#include <ittnotify.h>
#include <jitprofiling.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORK(name)               \
    static OWN_FRAME void name() \
    {                            \
        spin(30000000);          \
    }

WORK(unwanted)
WORK(in_parse)
WORK(in_event)

// These exist before the collector is loaded.
static __itt_domain *domain = __itt_domain_create("early");
static __itt_domain *silenced = __itt_domain_create("silenced");
static __itt_string_handle *parse = __itt_string_handle_create("parse");
static __itt_counter requests = __itt_counter_create("requests", "early");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *contend(void *)
{
    __itt_thread_set_name("contender");
    __itt_sync_prepare(&lock);
    pthread_mutex_lock(&lock);
    __itt_sync_acquired(&lock);
    pthread_mutex_unlock(&lock);
    return nullptr;
}

static void use_lock()
{
    __itt_sync_create(&lock, "mutex", "the queue's lock", __itt_attr_mutex);
    pthread_t thread;
    pthread_mutex_lock(&lock);
    pthread_create(&thread, nullptr, contend, nullptr);
    usleep(200000);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, nullptr);
}

static void read_clock(__itt_clock_info *info, void *)
{
    *info = {1000, 5000};
}

static void use_tasks()
{
    __itt_clock_domain *clock = __itt_clock_domain_create(read_clock, nullptr);
    __itt_domain *late = __itt_domain_create("late");
    __itt_frame_begin_v3(late, nullptr);
    __itt_task_begin(domain, __itt_null, __itt_null, parse);
    __itt_task_begin(silenced, __itt_null, __itt_null, parse);
    in_parse();
    __itt_task_end(silenced);
    __itt_task_end(domain);
    __itt_frame_end_v3(late, nullptr);
    __itt_timestamp now = __itt_get_timestamp();
    __itt_frame_submit_v3(late, nullptr, now - 2000000, now);

    __itt_event event = __itt_event_create("an event, and more", 8);
    __itt_event_start(event);
    in_event();
    __itt_event_end(event);

    __itt_id first = __itt_id_make(&first, 1), second = __itt_id_make(&first, 2);
    __itt_task_begin_overlapped(late, first, __itt_null, __itt_string_handle_create("first"));
    __itt_task_begin_overlapped(late, second, __itt_null, __itt_string_handle_create("second"));
    __itt_task_end_overlapped(late, first);
    __itt_marker(late, __itt_null, __itt_string_handle_create("marker"), __itt_scope_global);
    __itt_task_end_overlapped(late, second);
    __itt_task_begin_ex(late, clock, 5001, __itt_null, __itt_null,
                        __itt_string_handle_create("3 ms"));
    __itt_task_end_ex(late, clock, 5004);
    __itt_task_begin_fn(late, __itt_null, __itt_null, (void *)usleep);
    __itt_task_end(late);

    __itt_counter_inc_delta(requests, 5);
    __itt_counter_dec(requests);
    float heat = 36.5;
    __itt_counter_set_value(__itt_counter_create_typed("heat", nullptr, __itt_metadata_float),
                            &heat);
}

// A loop that counts its argument down, after a first line of one instruction.
static void run_generated()
{
#ifdef __x86_64__
    static const unsigned char code[] = {0x0f, 0x1f, 0x40, 0, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
    static const unsigned code[] = {0xd503201f, 0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif
    char *page =
        (char *)mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    LineNumberInfo lines[] = {{4, 10}, {sizeof code, 11}};
    char first[] = "compiled", second[] = "recompiled", file[] = "script.toy";
    iJIT_Method_Load method = {
        iJIT_GetNewMethodID(), first, page, sizeof code, 2, lines, 0, nullptr, file};
    printf("jit %d\n", iJIT_IsProfilingActive());
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(page, page + sizeof code);
    ((void (*)(long))page)(100000000);
    iJIT_Method_Load_V2 again = {
        iJIT_GetNewMethodID(), second, page, sizeof code, 0, nullptr, nullptr, nullptr, nullptr};
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &again);
    ((void (*)(long))page)(100000000);
    method.method_load_address = (void *)8;
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
}

int main()
{
    if (silenced)
        silenced->flags = 0;
    unwanted();
    __itt_resume();
    if (domain)
        use_tasks();
    use_lock();
    run_generated();
    __itt_pause();
    unwanted();
    __itt_resume();
    __itt_detach();
    __itt_resume();
    unwanted();
    return 3;
}
