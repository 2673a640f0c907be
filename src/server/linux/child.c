#include "base/os/file.h"
#include "server/linux/spawn.h"
#include "server/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 500
};

struct tine_child {
    pid_t pid; // 0 once it has ended.
    int status;
    pthread_t reader; // Keeps the pipe empty, so that a target never waits on it.
    atomic_bool is_unwanted;
    bool is_joined;

    pthread_mutex_t lock; // For these two.
    int pipe;             // -1 once nothing can write to it.
    tine_buffer output;
};

// Takes what the pipe holds now, however fast more comes.
static bool drain(tine_child *child)
{
    pthread_mutex_lock(&child->lock);
    tine_buffer *output = &child->output;
    if (output->count > TINE_CHILD_OUTPUT_KEPT) {
        memmove(output->items, output->items + output->count - TINE_CHILD_OUTPUT_KEPT,
                TINE_CHILD_OUTPUT_KEPT);
        output->count = TINE_CHILD_OUTPUT_KEPT;
    }
    TINE_RESERVE(output, TINE_CHILD_OUTPUT_KEPT);
    ssize_t got = child->pipe < 0
                      ? 0
                      : read(child->pipe, output->items + output->count, TINE_CHILD_OUTPUT_KEPT);
    output->count += got > 0 ? (size_t)got : 0;
    pthread_mutex_unlock(&child->lock);
    return got != 0;
}

static void *read_output(void *context)
{
    tine_child *child = context;
    while (!child->is_unwanted && drain(child))
        poll(&(struct pollfd){child->pipe, POLLIN, 0}, 1, PATIENCE_MS);
    pthread_mutex_lock(&child->lock);
    close(child->pipe);
    child->pipe = -1;
    pthread_mutex_unlock(&child->lock);
    return NULL;
}

tine_error *tine_child_start(const char *folder, const tine_choices *arguments, tine_child **out)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return tine_error_os(errno, "cannot start tine");
    TINE_AUTO_VEC tine_choices words = {0};
    TINE_PUSH(&words, "tine");
    TINE_EACH (word, arguments)
        TINE_PUSH(&words, *word);
    TINE_PUSH(&words, NULL);
    TINE_AUTO_FREE tine_child *child = TINE_NEW(tine_child);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    // By the link, it would be called "exe". That must do if the program has since been replaced.
    TINE_AUTO_FREE char *program = tine_path_absolute("/proc/self/exe");
    signal(SIGCHLD, SIG_DFL); // While it is ignored there is no status.
    int failure =
        tine_spawn(program ? program : "/proc/self/exe", words.items, folder, ends[1], &child->pid);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return tine_error_os(failure, "cannot start tine in %s", folder);
    }
    child->pipe = ends[0];
    pthread_mutex_init(&child->lock, NULL);
    if (pthread_create(&child->reader, NULL, read_output, child) != 0)
        tine_memory_exhausted();
    *out = TINE_TAKE(child);
    return NULL;
}

static void reap(tine_child *child, int options)
{
    int status = 0;
    if (child->pid && waitpid(child->pid, &status, options) != 0) {
        child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        child->pid = 0;
    }
}

bool tine_child_has_ended(tine_child *child, int *status)
{
    reap(child, WNOHANG);
    // A thread that has ended keeps its stack until it is joined.
    child->is_joined = child->is_joined || pthread_tryjoin_np(child->reader, NULL) == 0;
    *status = child->status;
    return !child->pid;
}

void tine_child_output(tine_child *child, tine_buffer *to)
{
    drain(child);
    pthread_mutex_lock(&child->lock);
    size_t size = TINE_MIN(child->output.count, (size_t)TINE_CHILD_OUTPUT_KEPT);
    tine_buffer_append(to, child->output.items + child->output.count - size, size);
    pthread_mutex_unlock(&child->lock);
}

void tine_child_free(tine_child *child)
{
    if (!child)
        return;
    reap(child, WNOHANG);
    if (child->pid)
        kill(child->pid, SIGTERM);
    reap(child, 0);
    child->is_unwanted = true; // A target that was left running still holds the pipe.
    if (!child->is_joined)
        pthread_join(child->reader, NULL);
    pthread_mutex_destroy(&child->lock);
    TINE_RELEASE(&child->output);
    free(child);
}
