#include "remote/linux/worker.h"

#include "base/os/file.h"
#include "collect/linux/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_TO_DETACH (3 * TINE_SECOND)
#define ROOM_REMEDY "free some room there, or name another folder with -target-tmp-dir DIR"

typedef struct {
    tine_progress progress;
    int writer;
} messenger;

static void post(int writer, const tine_buffer *message)
{
    while (send(writer, message->items, message->count, MSG_NOSIGNAL) < 0 && errno == EINTR)
        continue;
}

static bool go_on(tine_progress *self, const char *activity, uint64_t done, uint64_t total)
{
    (void)self, (void)activity, (void)done, (void)total;
    return true;
}

static void post_notice(tine_progress *self, const char *text)
{
    TINE_AUTO_BUFFER message = {0};
    tine_message_put(&message, TINE_MESSAGE_NOTICE,
                     (tine_bytes){(const uint8_t *)text, strnlen(text, TINE_PIECE_SIZE / 2)});
    post(((messenger *)self)->writer, &message);
}

// For a child, which must hold neither the link nor our ends of the pipes open.
static void close_all_but(int kept, int lowest)
{
    TINE_AUTO_VEC tine_id_list fds = {0};
    tine_proc_own_descriptors(&fds);
    TINE_EACH (fd, &fds)
        if ((int)*fd != kept && (int)*fd >= lowest)
            close((int)*fd);
}

static void ignore_signal(int number)
{
    (void)number;
}

_Noreturn static void work(tine_relay_job *job, const tine_order *order, const tine_worker *worker,
                           const int streams[3])
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Once the recording is over, a second Ctrl-C must not cost the names that only we can find.
    sigaction(SIGINT, &(struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_RESTART},
              NULL);
    for (int fd = 0; fd < 3; fd++)
        dup2(streams[fd], fd);
    close_all_but(worker->news_writer, 3);
    messenger news = {{go_on, post_notice}, worker->news_writer};
    tine_collect_outcome outcome = {0};
    tine_error *err = job(order, worker->dir, &news.progress, &outcome);
    if (err && err->code == TINE_LIMIT && strstr(err->cause, worker->dir))
        tine_error_remedy(tine_error_context(err, "no room"), ROOM_REMEDY);
    tine_buffer message = {0};
    tine_conclusion_put(&message, &(tine_conclusion){(uint8_t)outcome.status, outcome.dir, err});
    post(news.writer, &message);
    _exit(0);
}

static tine_error *make_folder(const char *given, tine_worker *worker)
{
    const char *usual = getenv("TMPDIR");
    const char *parent = *given ? given : usual && *usual ? usual : "/tmp";
    TINE_AUTO_FREE char *dir = tine_path_join(parent, "tine-XXXXXX");
    if (!mkdtemp(dir))
        return tine_error_remedy(
            tine_error_os(errno, "no room: cannot make a folder in %s", parent), ROOM_REMEDY);
    worker->dir = TINE_TAKE(dir);
    return NULL;
}

tine_error *tine_worker_start(tine_relay_job *job, const tine_order *order, tine_worker *worker)
{
    tine_error *err = make_folder(order->temporary_dir, worker);
    if (err)
        return err;
    int theirs[3], ends[2], made = 0;
    for (; made < 3 && pipe2(ends, O_CLOEXEC) == 0; made++) {
        theirs[made] = ends[made != STDIN_FILENO];
        worker->streams[made] = ends[made == STDIN_FILENO];
        fcntl(worker->streams[made], F_SETFL, O_NONBLOCK);
    }
    pid_t pid = -1;
    if (made == 3 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
        worker->news = ends[0];
        worker->news_writer = ends[1];
        if ((pid = fork()) == 0)
            work(job, order, worker, theirs);
    }
    err = pid < 0 ? tine_error_os(errno, "cannot start the collector") : NULL;
    worker->pid = TINE_MAX(pid, 0);
    while (made)
        close(theirs[--made]);
    return err;
}

bool tine_worker_has_ended(tine_worker *worker)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == worker->pid) {
            worker->wait_status = status;
            worker->pid = 0;
        }
    }
    return !worker->pid;
}

// A terminal sends its signals to the whole job.
void tine_worker_signal(const tine_worker *worker, int number)
{
    bool is_for_job = number == SIGINT || number == SIGQUIT || number == SIGHUP;
    if (worker->pid)
        kill(is_for_job ? -worker->pid : worker->pid, number);
}

// A command that ends the collection returns only after its finalization, so it goes from a process
// of its own, and the status is taken beforehand.
void tine_worker_command(const tine_worker *worker, enum tine_control_verb verb, const char *label)
{
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_all_but(worker->news_writer, 0);
    bool ends = tine_verb_ends(verb);
    tine_control_status status;
    tine_buffer message = {0};
    tine_error *err =
        tine_control_send(worker->dir, ends ? TINE_CONTROL_STATUS : verb, label, &status);
    if (err)
        tine_message_put(&message, TINE_MESSAGE_REPLY, (tine_bytes){0});
    else
        tine_reply_put(&message, &status);
    post(worker->news_writer, &message);
    if (ends && !err)
        tine_control_send(worker->dir, verb, NULL, &status);
    _exit(0);
}

void tine_worker_close(tine_worker *worker, int stream)
{
    if (worker->streams[stream] >= 0)
        close(worker->streams[stream]);
    worker->streams[stream] = -1;
}

// Without a reader, the target's next line would kill it with SIGPIPE.
static void leave_reader(int stream)
{
    struct pollfd watched = {stream, POLLIN, 0};
    if (stream < 0 || (poll(&watched, 1, 0) > 0 && watched.revents & POLLHUP) || fork() != 0)
        return;
    setsid();
    fcntl(stream, F_SETFL, 0);
    int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(stream, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    execlp("cat", "cat", (char *)NULL);
    _exit(127);
}

static void drop_streams(tine_worker *worker)
{
    for (int stream = 0; stream < 3; stream++) {
        if (stream != STDIN_FILENO)
            leave_reader(worker->streams[stream]);
        tine_worker_close(worker, stream);
    }
}

static void await_end(tine_worker *worker)
{
    for (uint64_t end = tine_clock_now() + TIME_TO_DETACH;
         !tine_worker_has_ended(worker) && tine_clock_now() < end;)
        tine_clock_sleep(TINE_MILLISECOND);
}

void tine_worker_release(tine_worker *worker)
{
    if (worker->news >= 0)
        close(worker->news);
    if (!tine_worker_has_ended(worker))
        tine_worker_command(worker, TINE_CONTROL_DETACH, NULL);
    await_end(worker);
    tine_worker_signal(worker, SIGKILL);
    await_end(worker);
    drop_streams(worker);
    if (worker->news_writer >= 0)
        close(worker->news_writer);
    if (worker->dir)
        tine_error_free(tine_folder_remove(worker->dir));
    free(worker->dir);
}
