// The collector's memory is reached through /proc, so the target inherits no descriptor and keeps
// none. Files are opened by raw calls, which no thread can be cancelled in.
#include "channel/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void restore_errno(const int *saved)
{
    errno = *saved;
}
#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) const int saved_errno = errno

// Any other model may call malloc on a thread's first use.
static _Thread_local tine_agent_thread self __attribute__((tls_model("initial-exec")));
static tine_agent_process *process;
static pthread_key_t ending;
static bool has_key;

uint64_t tine_agent_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void on_thread_end(void *thread)
{
    tine_agent_end_thread(thread);
}

__attribute__((destructor)) static void on_process_end(void)
{
    tine_agent_end_process();
}

static void forget_parent(void)
{
    *process = (tine_agent_process){0};
}

// The wiping covers a raw clone, and the handler covers sandboxes that wipe nothing.
static void prepare(void)
{
    void *page =
        mmap(NULL, sizeof *process, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    process = page;
    if (madvise(page, sizeof *process, MADV_WIPEONFORK) != 0)
        pthread_atfork(NULL, NULL, forget_parent);
    has_key = pthread_key_create(&ending, on_thread_end) == 0;
}

tine_agent_process *tine_agent_system_prepare(void)
{
    KEEP_ERRNO;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    return process;
}

tine_agent_thread *tine_agent_system_thread(void)
{
    return &self;
}

uint32_t tine_agent_system_enrol(uint32_t pid)
{
    KEEP_ERRNO;
    if (pid != (uint32_t)getpid())
        return 0;
    if (has_key)
        pthread_setspecific(ending, &self);
    return (uint32_t)gettid();
}

uint32_t tine_agent_system_pid(void)
{
    KEEP_ERRNO;
    char seen[16] = "";
    uint32_t pid = (uint32_t)getpid();
    bool is_known = readlink("/proc/self", seen, sizeof seen - 1) > 0 &&
                    strtoul(seen, NULL, 10) == pid && !getauxval(AT_SECURE);
    return is_known ? pid : 0;
}

uint32_t tine_agent_system_parent(uint32_t pid)
{
    KEEP_ERRNO;
    char text[160];
    snprintf(text, sizeof text, "/proc/%u/stat", pid);
    long fd = syscall(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    long size = syscall(SYS_read, fd, text, sizeof text - 1);
    syscall(SYS_close, fd);
    text[size < 0 ? 0 : size] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > strlen(") S ")
               ? (uint32_t)strtoul(name_end + strlen(") S "), NULL, 10)
               : 0;
}

uint32_t tine_agent_system_named_collector(void)
{
    KEEP_ERRNO;
    const char *pid = secure_getenv(TINE_CHANNEL_VARIABLE);
    return pid ? (uint32_t)strtoul(pid, NULL, 10) : 0;
}

tine_channel_memory *tine_agent_system_map(uint32_t collector)
{
    KEEP_ERRNO;
    static const char expected[] = "/memfd:" TINE_CHANNEL_NAME " ";
    char path[48], name[sizeof expected - 1];
    snprintf(path, sizeof path, "/proc/%u/fd/%d", collector, TINE_CHANNEL_DESCRIPTOR);
    if (readlink(path, name, sizeof name) != sizeof name ||
        memcmp(name, expected, sizeof name) != 0)
        return NULL;
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    // Without the seal, whoever shrank the file could kill us with SIGBUS.
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    bool is_sound = seals > 0 && seals & F_SEAL_SHRINK && fstat(fd, &status) == 0 &&
                    status.st_size == sizeof(tine_channel_memory);
    // Under mlockall, mmap would fill the whole pool if it were accessible.
    void *memory = is_sound ? mmap(NULL, sizeof(tine_channel_memory), PROT_NONE, MAP_SHARED, fd, 0)
                            : MAP_FAILED;
    syscall(SYS_close, fd);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, sizeof(tine_channel_memory), MADV_DONTDUMP);
    return mprotect(memory, sizeof(tine_channel_memory), PROT_READ | PROT_WRITE) == 0 ? memory
                                                                                      : NULL;
}

void tine_agent_system_unmap(tine_channel_memory *channel)
{
    munmap(channel, sizeof *channel);
}

bool tine_agent_system_is_alive(uint32_t pid)
{
    KEEP_ERRNO;
    return kill((pid_t)pid, 0) == 0 || errno != ESRCH;
}

void tine_agent_system_wake(tine_channel_memory *channel)
{
    KEEP_ERRNO;
    syscall(SYS_futex, &channel->calls, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void tine_agent_system_nap(void)
{
    KEEP_ERRNO;
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = 50000}, NULL);
}
