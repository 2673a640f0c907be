// Times the outermost parallel regions of the process that it is loaded into. The runtime loads it,
// as OMP_TOOL_LIBRARIES asks. It prints nothing, keeps no file open, and on any failure declines.
#include "ompt.h"

#include "collect/ompt_log.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ADD(field, amount) __atomic_fetch_add(&(field), amount, __ATOMIC_RELAXED)

enum {
    KNOWN_CALLS = 2 * TINE_OMPT_SLOTS
};

static tine_ompt_log *shared;

static struct {
    const void *address;
    tine_ompt_slot *slot; // NULL if there was no room.
} known[KNOWN_CALLS];
static size_t known_count;
static bool is_adding;

static _Thread_local struct {
    unsigned depth; // Of the implicit tasks that it is in.
    tine_ompt_slot *slot;
    const ompt_data_t *task;
    unsigned threads;
    bool is_at_barrier;
    uint64_t opened, resumed; // `resumed` is 0 while it has no work.
} self;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// Turns the address in the slot's `offset` into a file and an offset.
static int locate(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    tine_ompt_slot *slot = context;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        uint64_t within = slot->offset - module->dlpi_addr - part->p_vaddr;
        if (part->p_type != PT_LOAD || within >= part->p_filesz)
            continue;
        char *path = realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", NULL);
        if (path && strlen(path) < sizeof slot->path)
            memcpy(slot->path, path, strlen(path));
        free(path);
        slot->offset = part->p_offset + within;
        return 1;
    }
    return 0;
}

static tine_ompt_slot *new_slot(const void *address)
{
    uint32_t index = ADD(shared->used, 1);
    if (index >= TINE_OMPT_SLOTS)
        return NULL;
    tine_ompt_slot *slot = &shared->slots[index];
    slot->pid = (uint32_t)getpid();
    slot->offset = (uintptr_t)address;
    dl_iterate_phdr(locate, slot);
    return slot;
}

// A thread never waits for another here, since that one may be waiting for the loader's lock. If
// two meet, one instance goes uncounted.
static tine_ompt_slot *slot_for(const void *address)
{
    size_t at = (uintptr_t)address % KNOWN_CALLS;
    for (const void *found; (found = __atomic_load_n(&known[at].address, __ATOMIC_ACQUIRE));) {
        if (found == address)
            return known[at].slot;
        at = (at + 1) % KNOWN_CALLS;
    }
    if (!address || __atomic_test_and_set(&is_adding, __ATOMIC_ACQUIRE))
        return NULL;
    tine_ompt_slot *slot = NULL;
    // Asking for one slot too many is what tells the collector that some regions have none.
    if (!known[at].address && known_count <= TINE_OMPT_SLOTS) {
        known_count++;
        slot = known[at].slot = new_slot(address);
        __atomic_store_n(&known[at].address, address, __ATOMIC_RELEASE);
    }
    __atomic_clear(&is_adding, __ATOMIC_RELEASE);
    return slot;
}

static void forget_parent(void)
{
    memset(known, 0, sizeof known);
    known_count = 0;
    is_adding = false;
}

static void stop_work(void)
{
    if (self.slot && self.resumed)
        ADD(self.slot->busy, (now() - self.resumed) / self.threads);
    self.resumed = 0;
}

static void on_parallel_begin(ompt_data_t *task, const void *frame, ompt_data_t *parallel,
                              unsigned threads, int flags, const void *address)
{
    (void)task, (void)frame, (void)threads, (void)flags;
    parallel->ptr = self.depth ? NULL : slot_for(address);
    if (parallel->ptr)
        self.opened = now();
}

static void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags,
                            const void *address)
{
    (void)task, (void)flags, (void)address;
    tine_ompt_slot *slot = parallel->ptr;
    if (!slot)
        return;
    ADD(slot->elapsed, now() - self.opened);
    ADD(slot->instances, 1);
}

static void on_implicit_task(int endpoint, ompt_data_t *parallel, ompt_data_t *task,
                             unsigned threads, unsigned index, int flags)
{
    if (flags & ompt_task_initial)
        return;
    if (endpoint != ompt_scope_begin) {
        self.depth -= self.depth > 0;
        if (!self.depth)
            stop_work();
        return;
    }
    if (self.depth++)
        return;
    self.slot = parallel->ptr;
    self.task = task;
    self.threads = threads ? threads : 1;
    self.is_at_barrier = false;
    self.resumed = now();
    if (self.slot && !index && threads > self.slot->threads)
        self.slot->threads = threads;
}

// A worker hears that it has left the last barrier only as the next region starts. Its implicit
// task ends straight after, so next to nothing is added.
static void on_sync_region(int kind, int endpoint, ompt_data_t *parallel, ompt_data_t *task,
                           const void *address)
{
    (void)parallel, (void)task, (void)address;
    if (self.depth != 1 || kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup)
        return;
    self.is_at_barrier = endpoint == ompt_scope_begin;
    stop_work();
    self.resumed = self.is_at_barrier ? 0 : now();
}

// A thread at a barrier runs tasks.
static void on_task_schedule(ompt_data_t *prior, int status, ompt_data_t *next)
{
    (void)prior, (void)status;
    if (self.depth != 1 || !self.is_at_barrier || !next)
        return;
    if (next == self.task)
        stop_work();
    else if (!self.resumed)
        self.resumed = now();
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool)
{
    (void)device, (void)tool;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (!set)
        return 0;
    set(ompt_callback_parallel_begin, (ompt_function_t)on_parallel_begin);
    set(ompt_callback_parallel_end, (ompt_function_t)on_parallel_end);
    set(ompt_callback_implicit_task, (ompt_function_t)on_implicit_task);
    set(ompt_callback_sync_region, (ompt_function_t)on_sync_region);
    set(ompt_callback_task_schedule, (ompt_function_t)on_task_schedule);
    pthread_atfork(NULL, NULL, forget_parent);
    ADD(shared->starts, 1);
    return 1;
}

static void finalize(ompt_data_t *tool)
{
    (void)tool;
}

// The variable outlives tine in a target that does, and its path may then lead anywhere.
static tine_ompt_log *map_log(void)
{
    static const char expected[] = "/memfd:" TINE_OMPT_NAME " ";
    const char *path = secure_getenv(TINE_OMPT_VARIABLE);
    char name[sizeof expected - 1];
    if (!path || readlink(path, name, sizeof name) != sizeof name ||
        memcmp(name, expected, sizeof name) != 0)
        return NULL;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct stat status;
    void *log = fstat(fd, &status) == 0 && status.st_size == sizeof(tine_ompt_log)
                    ? mmap(NULL, sizeof(tine_ompt_log), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                    : MAP_FAILED;
    close(fd);
    return log == MAP_FAILED ? NULL : log;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    shared = shared ? shared : map_log();
    return shared ? &tool : NULL;
}
