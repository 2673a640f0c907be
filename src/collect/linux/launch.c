#include "collect/linux/launch.h"

#include "base/os/file.h"
#include "base/text.h"
#include "collect/linux/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

// execvp does the real search. This one only serves the explanations.
static char *find_program(const tine_plan *plan)
{
    const char *name = plan->command[0], *search = getenv("PATH");
    if (strchr(name, '/'))
        return *name == '/' || !plan->working_dir ? tine_copy(name)
                                                  : tine_path_join(plan->working_dir, name);
    TINE_AUTO_FREE char *folders = tine_copy(search ? search : "/bin:/usr/bin");
    char *rest = folders;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        TINE_AUTO_FREE char *path = tine_path_join(folder, name);
        if (tine_file_examine(path).kind == TINE_FILE_REGULAR)
            return TINE_TAKE(path);
    }
    return NULL;
}

// If tine dies first, the gate closes and the program runs all the same.
_Noreturn static void run_when_released(const tine_plan *plan, const tine_signals *signals,
                                        int gate)
{
    char ignored;
    while (read(gate, &ignored, 1) < 0 && errno == EINTR)
        continue;
    tine_signals_restore(signals);
    if (!plan->working_dir || chdir(plan->working_dir) == 0)
        execvp(plan->command[0], plan->command);
    int errnum = errno;
    send(gate, &errnum, sizeof errnum, MSG_NOSIGNAL);
    _exit(127);
}

// The other end of a pipe sees it close only once our copy is gone too. Our own descriptors all
// close on exec.
static void let_go_of_descriptors(const tine_plan *plan)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        if (!plan->keeps_output)
            dup2(nothing, STDOUT_FILENO);
        close(nothing);
    }
    TINE_AUTO_VEC tine_id_list fds = {0};
    tine_proc_own_descriptors(&fds);
    TINE_EACH (fd, &fds)
        if (*fd > STDERR_FILENO && fcntl((int)*fd, F_GETFD) == 0)
            close((int)*fd);
}

tine_error *tine_child_prepare(const tine_plan *plan, const tine_signals *signals, tine_child *out)
{
    if (plan->working_dir && (tine_file_examine(plan->working_dir).kind != TINE_FILE_FOLDER ||
                              access(plan->working_dir, X_OK) != 0))
        return tine_error_remedy(
            tine_error_new(TINE_NOT_FOUND, "cannot enter the directory %s", plan->working_dir),
            "give -app-working-dir a directory that exists");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tine_error_os(errno, "cannot start %s", plan->command[0]);
    pid_t pid = fork();
    int errnum = errno;
    if (pid == 0) {
        close(ends[0]);
        run_when_released(plan, signals, ends[1]);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return tine_error_os(errnum, "cannot start %s", plan->command[0]);
    }
    *out = (tine_child){.pid = pid,
                        .gate = ends[0],
                        .path = find_program(plan),
                        .plan = plan,
                        .terminal = tine_terminal_open()};
    let_go_of_descriptors(plan);
    return NULL;
}

static tine_error *explain_missing(const tine_child *child, const char *name, const char *quoted)
{
    if (child->path && tine_file_examine(child->path).kind == TINE_FILE_REGULAR) {
        tine_error *err = tine_error_new(
            TINE_NO_PROGRAM,
            "cannot run %s: it exists, but the interpreter or loader that it names does not", name);
        return tine_error_remedy(
            err, "check its #! line, also for a Windows line ending, or run: file %s", quoted);
    }
    bool was_searched = !strchr(name, '/');
    tine_error *err = tine_error_new(TINE_NO_PROGRAM, "cannot run %s: %s", name,
                                     was_searched ? "it is not found on PATH" : "no such file");
    if (was_searched && tine_file_examine(name).kind == TINE_FILE_REGULAR)
        return tine_error_remedy(err, "for the one in this directory, write ./%s", quoted);
    return tine_error_remedy(err, "check the name, or give the program's whole path");
}

static tine_error *explain_failure(const tine_child *child, int errnum)
{
    const char *name = child->plan->command[0];
    TINE_AUTO_FREE char *quoted = tine_text_quoted(name);
    // A closed folder on PATH turns "not found" into EACCES.
    if (errnum == ENOENT || errnum == ENOTDIR || (errnum == EACCES && !child->path))
        return explain_missing(child, name, quoted);
    if (child->path && tine_file_examine(child->path).kind == TINE_FILE_FOLDER)
        return tine_error_remedy(
            tine_error_new(TINE_CANNOT_RUN, "cannot run %s: it is a directory", name),
            "name the program in it");
    tine_error *err = tine_error_os(errnum, "cannot run %s", name);
    err->code = TINE_CANNOT_RUN;
    if (errnum == EACCES)
        return tine_error_remedy(
            err, "make it executable: chmod +x %s (or move it off a noexec mount)", quoted);
    return tine_error_remedy(err, "check that it runs without tine");
}

tine_error *tine_child_release(tine_child *child)
{
    int errnum = 0;
    send(child->gate, "", 1, MSG_NOSIGNAL);
    while (recv(child->gate, &errnum, sizeof errnum, 0) < 0 && errno == EINTR)
        continue;
    close(child->gate);
    child->gate = -1;
    return errnum ? explain_failure(child, errnum) : NULL;
}

void tine_child_dispose(tine_child *child)
{
    if (child->pid && child->gate >= 0) {
        kill(child->pid, SIGKILL);
        tine_child_reap(child);
        close(child->gate);
    }
    if (child->pid)
        tine_terminal_close(&child->terminal);
    free(child->path);
    *child = (tine_child){0};
}

bool tine_child_has_exited(const tine_child *child)
{
    // A stop that the ptrace sampler caused shows here too.
    siginfo_t info = {0};
    return child->has_ended ||
           (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
            info.si_pid && info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED);
}

void tine_child_reap(tine_child *child)
{
    while (!child->has_ended && wait4(child->pid, &child->wait_status, 0, &child->usage) < 0 &&
           errno == EINTR)
        continue;
    child->has_ended = true;
}

const char *tine_child_privilege(const tine_child *child)
{
    struct stat status;
    if (!child->path || stat(child->path, &status) != 0)
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != geteuid())
        return "setuid";
    if (status.st_mode & S_ISGID && status.st_gid != getegid())
        return "setgid";
    return geteuid() != 0 && getxattr(child->path, "security.capability", NULL, 0) > 0
               ? "given capabilities"
               : NULL;
}
