#include "collect/suspend/roster.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

// The last field of /proc/loadavg is the newest id that was given out.
static uint32_t read_last_id(const tine_roster *roster)
{
    char text[128] = "";
    const char *last =
        pread(roster->last_id_fd, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    return last ? (uint32_t)strtoul(last, NULL, 10) : 0;
}

tine_roster tine_roster_make(tine_job *job)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    // An older kernel prints zeros while its accounting is off.
    TINE_AUTO_FREE char *books = tine_proc_text("/proc/self/schedstat");
    tine_roster roster = {
        .job = job,
        .tasks = tine_tasks_create(job->writer, job->modules, true),
        .spare_descriptors = limit.rlim_cur / 2,
        .last_id_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
        .has_schedstat = books && *books && strcmp(books, "0 0 0") != 0,
    };
    roster.last_id = read_last_id(&roster);
    if (job->plan->finds_data)
        tine_tasks_follow_data(roster.tasks);
    return roster;
}

static void close_files(tine_roster *roster, const tine_watched *thread)
{
    const int fds[] = {thread->clock_fd, thread->stat_fd};
    for (size_t i = 0; i < TINE_COUNT(fds); i++) {
        if (fds[i] >= 0) {
            close(fds[i]);
            roster->spare_descriptors++;
        }
    }
}

void tine_roster_release(tine_roster *roster)
{
    TINE_EACH (thread, &roster->threads)
        close_files(roster, thread);
    if (roster->last_id_fd >= 0)
        close(roster->last_id_fd);
    tine_tasks_free(roster->tasks);
    TINE_RELEASE(&roster->threads);
    tine_map_release(&roster->listed);
    tine_map_release(&roster->weights.owed);
}

// Keeps the file open in *fd while descriptors last, as that halves the cost of the next read.
static bool read_thread_file(tine_roster *roster, tine_watched *thread, const char *name, int *fd,
                             char *text, size_t size)
{
    int file = *fd;
    if (file < 0) {
        snprintf(text, size, "/proc/%u/task/%u/%s", thread->pid, thread->tid, name);
        file = open(text, O_RDONLY | O_CLOEXEC);
    }
    ssize_t got = file < 0 ? -1 : pread(file, text, size - 1, 0);
    thread->is_gone |= got < 0 && (errno == ESRCH || errno == ENOENT);
    if (file >= 0 && *fd < 0 && roster->spare_descriptors) {
        roster->spare_descriptors--;
        *fd = file;
    } else if (file >= 0 && *fd < 0) {
        close(file);
    }
    text[got < 0 ? 0 : got] = '\0';
    return got > 0;
}

bool tine_roster_read_stat(tine_roster *roster, tine_watched *thread, tine_proc_stat *out)
{
    char text[1024];
    if (!read_thread_file(roster, thread, "stat", &thread->stat_fd, text, sizeof text) ||
        !tine_proc_parse_stat(text, out))
        return false;
    thread->cpu = (uint16_t)out->cpu;
    return true;
}

bool tine_roster_read_books(tine_roster *roster, tine_watched *thread, tine_thread_books *out)
{
    char text[96], *at = text;
    tine_proc_stat stat;
    if (roster->has_schedstat &&
        read_thread_file(roster, thread, "schedstat", &thread->clock_fd, text, sizeof text)) {
        out->running = strtoull(at, &at, 10);
        out->ready = strtoull(at, &at, 10);
        out->arrivals = strtoull(at, &at, 10);
    } else if (!roster->has_schedstat && tine_roster_read_stat(roster, thread, &stat)) {
        *out = (tine_thread_books){stat.user + stat.system, 0, thread->books.arrivals + 1};
    } else {
        return false;
    }
    // An exec has given this id to another thread.
    if (out->running < thread->books.running || out->ready < thread->books.ready)
        thread->books = *out;
    return true;
}

static void add_thread(tine_roster *roster, uint64_t time, uint32_t pid, uint32_t tid,
                       bool is_first)
{
    if (tine_map_get(&roster->listed, tid, 0))
        return;
    tine_watched thread = {.pid = pid,
                           .tid = tid,
                           .clock_fd = -1,
                           .stat_fd = -1,
                           .looked_at = is_first ? time : roster->caught_up_at,
                           .was_running = true,
                           .active_turn = is_first ? 0 : UINT64_MAX};
    tine_proc_stat stat;
    if (!tine_proc_read_stat(pid, tid, &stat))
        return;
    const tine_task_process *parent = tine_tasks_process(roster->tasks, stat.parent);
    if (!tine_tasks_process(roster->tasks, pid) && parent) {
        tine_tasks_fork(roster->tasks, time, stat.parent, stat.parent, pid, pid);
        // It may be another program by the time that it is found.
        if (tid == pid && strcmp(stat.name, parent->life.name) != 0)
            tine_tasks_exec(roster->tasks, time, pid, stat.name);
    }
    tine_tasks_add(roster->tasks, time, pid, tid, stat.name);
    if (is_first || tine_schedule_is_paused(&roster->job->schedule, time))
        tine_roster_read_books(roster, &thread, &thread.books);
    tine_map_set(&roster->listed, tid, 0, 1);
    TINE_PUSH(&roster->threads, thread);
}

static void add_process(tine_roster *roster, uint64_t time, uint32_t pid, bool is_first)
{
    TINE_AUTO_VEC tine_id_list tids = {0};
    TINE_PUSH(&tids, pid); // First, as it names the process.
    tine_proc_threads(pid, &tids);
    TINE_EACH (tid, &tids)
        add_thread(roster, time, pid, *tid, is_first);
}

void tine_roster_survey(tine_roster *roster, uint64_t time, bool is_first)
{

    TINE_AUTO_VEC tine_id_list pids = {0};
    tine_tasks_list(roster->tasks, &pids);
    size_t known = pids.count;
    tine_target_list(&roster->job->target, &pids);
    for (size_t i = 0; i < pids.count; i++) {
        // A process that joins a group brings along time that it spent outside.
        bool brings_time = is_first || (i >= known && tine_target_is_group(&roster->job->target));
        if (i < known || !tine_tasks_process(roster->tasks, pids.items[i]))
            add_process(roster, time, pids.items[i], brings_time);
    }
}

// A process whose parent has exited already is still in the target's process group.
static bool is_our_orphan(const tine_roster *roster, const tine_proc_stat *stat)
{
    pid_t target = (pid_t)roster->job->target.pid;
    return target && getpgid(target) == (pid_t)stat->group &&
           getsid((pid_t)stat->parent) != getsid(target);
}

void tine_roster_catch_up(tine_roster *roster, uint64_t time)
{
    // Under a storm of new tasks only the newest can still be alive; a survey finds any others.
    enum {
        MOST_TRIED = 64,
        MOST_TRIED_FOR_WAITS = 4096 // Threads that only sleep count then too.
    };
    const tine_target *target = &roster->job->target;
    uint32_t last = read_last_id(roster),
             count =
                 TINE_MIN(last - roster->last_id,
                          (uint32_t)(roster->job->plan->waits ? MOST_TRIED_FOR_WAITS : MOST_TRIED));
    roster->last_id = last;
    for (uint32_t id = last - TINE_MIN(count, last) + 1; id <= last; id++) {
        uint32_t pid = (uint32_t)tine_proc_status(id, "Tgid:", 0);
        tine_proc_stat stat;
        bool is_ours = tine_tasks_process(roster->tasks, pid);
        if (!is_ours && pid == id && tine_proc_read_stat(pid, 0, &stat))
            is_ours =
                (target->follows_children && (tine_tasks_process(roster->tasks, stat.parent) ||
                                              is_our_orphan(roster, &stat))) ||
                tine_target_takes_in(target, pid);
        if (is_ours)
            add_thread(roster, time, pid, id, false);
    }
    roster->caught_up_at = time;
}

void tine_roster_sweep(tine_roster *roster, uint64_t time)
{
    size_t kept = 0;
    TINE_EACH (thread, &roster->threads) {
        if (!thread->is_gone || thread->is_awaited) {
            roster->threads.items[kept++] = *thread;
            continue;
        }
        close_files(roster, thread);
        tine_map_remove(&roster->listed, thread->tid, 0);
        if (thread->tid == thread->pid)
            tine_weights_forget(&roster->weights, thread->pid);
        tine_tasks_exit(roster->tasks, time, thread->tid);
    }
    roster->threads.count = kept;
}
