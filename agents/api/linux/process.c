#include "api/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_SIZE = 128 << 10
};

static char library[PATH_MAX];

// Now, since the loader's path may be relative and the program may change its folder.
__attribute__((constructor)) static void find_library(void)
{
    Dl_info info;
    int saved = errno;
    if (!dladdr(library, &info) || !realpath(info.dli_fname, library))
        *library = '\0';
    errno = saved;
}

// The places are those of a build tree, of lib/, and of lib/ARCHITECTURE/.
static const char *find_program(char *room, size_t size)
{
    static const char *const places[] = {"../tine", "../bin/tine", "../../bin/tine"};
    const char *named = getenv("TINE_PROGRAM"), *slash = strrchr(library, '/');
    if (named && *named)
        return named;
    for (size_t i = 0; slash && i < sizeof places / sizeof *places; i++) {
        struct stat status;
        snprintf(room, size, "%.*s/%s", (int)(slash - library), library, places[i]);
        if (stat(room, &status) == 0 && S_ISREG(status.st_mode))
            return room;
    }
    return "tine";
}

uint32_t tine_process_self(void)
{
    return (uint32_t)getpid();
}

typedef struct {
    const char *program;
    char *const *arguments;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t pid;
    int errnum;
} launch;

static int spawn(void *argument)
{
    launch *l = argument;
    l->errnum =
        posix_spawnp(&l->pid, l->program, &l->actions, &l->attributes, l->arguments, environ);
    return 0;
}

// tine is the child of a go-between that ends at once and signals nobody. So the program gets no
// SIGCHLD, its wait() does not block on tine, and tine is not among the processes that it profiles.
static void spawn_orphan(launch *l)
{
    sigset_t all, before;
    sigfillset(&all);
    char *stack = malloc(STACK_SIZE);
    l->errnum = ENOMEM;
    if (!stack)
        return;
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t between = clone(spawn, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, l);
    if (between < 0)
        l->errnum = errno;
    else
        waitpid(between, NULL, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(stack);
}

static uint64_t identify(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

int tine_process_launch(const char *const *arguments, tine_own_collector *out)
{
    if (getauxval(AT_SECURE)) // Whoever ran this program could choose what it starts.
        return EPERM;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    char room[PATH_MAX + 16];
    launch l = {.program = find_program(room, sizeof room), .arguments = (char *const *)arguments};
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&l.actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&l.actions, ends[1], fd);
    posix_spawn_file_actions_addclosefrom_np(&l.actions, STDERR_FILENO + 1);
    posix_spawnattr_init(&l.attributes);
    posix_spawnattr_setsigmask(&l.attributes, &none);
    posix_spawnattr_setsigdefault(&l.attributes, &all);
    posix_spawnattr_setflags(&l.attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    spawn_orphan(&l);
    posix_spawnattr_destroy(&l.attributes);
    posix_spawn_file_actions_destroy(&l.actions);
    close(ends[1]);
    if (l.errnum) {
        close(ends[0]);
        return l.errnum;
    }
    // Yama lets only ancestors read a process, unless it names another. tine waits until it has.
    prctl(PR_SET_PTRACER, l.pid, 0, 0, 0);
    shutdown(ends[0], SHUT_WR);
    *out = (tine_own_collector){(uint32_t)l.pid, ends[0], identify(ends[0])};
    return 0;
}

static bool is_still_ours(const tine_own_collector *collector)
{
    return identify((int)collector->output) == collector->identity;
}

bool tine_process_read(const tine_own_collector *collector, char *out)
{
    return is_still_ours(collector) &&
           TEMP_FAILURE_RETRY(read((int)collector->output, out, 1)) == 1;
}

void tine_process_stop(const tine_own_collector *collector)
{
    kill((pid_t)collector->pid, SIGTERM);
}

void tine_process_release(const tine_own_collector *collector)
{
    if (is_still_ours(collector))
        close((int)collector->output);
}
