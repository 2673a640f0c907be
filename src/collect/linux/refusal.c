#include "collect/linux/refusal.h"

#include "collect/linux/proc.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define SET_PARANOID "run: sudo sysctl kernel.perf_event_paranoid=%d"
#define ADD_CAPABILITY(name)                                                                     \
    "in Docker or Podman, start the container with --cap-add " name "; in Kubernetes, add " name \
    " to securityContext.capabilities.add"

tine_restrictions tine_restrictions_read(void)
{
    return (tine_restrictions){
        .paranoid = tine_proc_number("/proc/sys/kernel/perf_event_paranoid", TINE_NO_SETTING),
        .yama = tine_proc_number("/proc/sys/kernel/yama/ptrace_scope", 0),
        .has_filter = tine_proc_status((uint32_t)getpid(), "Seccomp:", 0) == 2,
        .is_root = geteuid() == 0,
    };
}

tine_refusal tine_refusal_examine(int errnum, uint32_t pid)
{
    // The files of a process that cannot be examined are root's.
    TINE_AUTO_FREE char *path = tine_format("/proc/%u/mem", pid);
    struct stat status;
    bool is_others = pid && stat(path, &status) == 0 && status.st_uid != geteuid();
    return (tine_refusal){errnum, pid, is_others, (uint32_t)tine_proc_status(pid, "TracerPid:", 0)};
}

static tine_error *of_others(uint32_t pid)
{
    tine_error *err =
        tine_error_new(TINE_DENIED, "process %u belongs to another user, or is setuid", pid);
    return tine_error_remedy(err, "run tine as that user, or with sudo");
}

// The kernel's own checks answer EACCES; filters are written to answer EPERM or ENOSYS.
static bool is_filtered(const tine_restrictions *rules, int errnum)
{
    return rules->has_filter &&
           (errnum == EPERM || errnum == ENOSYS || (errnum == EACCES && rules->paranoid <= 2));
}

tine_error *tine_refusal_of_perf(const tine_restrictions *rules, const tine_refusal *refusal)
{
    int errnum = refusal->errnum;
    if (errnum == EACCES && refusal->is_others && !rules->is_root)
        return of_others(refusal->pid);
    if (is_filtered(rules, errnum)) {
        tine_error *err = tine_error_new(
            TINE_DENIED, "perf_event is refused by a seccomp filter, as in a container");
        tine_error_remedy(err, ADD_CAPABILITY("PERFMON"));
        return rules->paranoid <= 2
                   ? err
                   : tine_error_remedy(err, "%s; and on the host " SET_PARANOID, err->remedy, 2);
    }
    if (errnum == ENOSYS || errnum == ENODEV || rules->paranoid == TINE_NO_SETTING)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "this kernel or sandbox has no perf_event"),
            "run on a kernel built with CONFIG_PERF_EVENTS, outside gVisor, WSL 1 or qemu-user");
    if ((errnum == EACCES || errnum == EPERM) && rules->paranoid > 2)
        return tine_error_remedy(
            tine_error_new(TINE_DENIED, "perf_event is refused: kernel.perf_event_paranoid is %ld",
                           rules->paranoid),
            SET_PARANOID, 2);
    tine_error *err = tine_error_os(errnum, "perf_event is refused");
    return err->code == TINE_DENIED
               ? tine_error_remedy(err,
                                   "look for an SELinux or AppArmor denial with: sudo dmesg | tail")
               : err;
}

tine_error *tine_refusal_of_system_wide(const tine_restrictions *rules, const tine_refusal *refusal)
{
    if (refusal->errnum != EACCES || rules->paranoid <= 0)
        return tine_refusal_of_perf(rules, refusal);
    tine_error *err = tine_error_new(
        TINE_DENIED,
        "sampling whole CPUs needs root or CAP_PERFMON while kernel.perf_event_paranoid is %ld",
        rules->paranoid);
    return tine_error_remedy(err, "use sudo, or " SET_PARANOID, 0);
}

tine_error *tine_refusal_of_ptrace(const tine_restrictions *rules, const tine_refusal *refusal)
{
    if (refusal->tracer)
        return tine_error_remedy(
            tine_error_new(TINE_DENIED,
                           "ptrace is refused: process %u is already tracing the target",
                           refusal->tracer),
            "detach that debugger or tracer first");
    if (refusal->is_others && !rules->is_root)
        return of_others(refusal->pid);
    bool yama_objects =
        rules->yama >= 3 || (!rules->is_root && rules->yama >= (refusal->pid ? 1 : 2));
    if (yama_objects) {
        tine_error *err = tine_error_new(
            TINE_DENIED, "ptrace is refused: kernel.yama.ptrace_scope is %ld", rules->yama);
        if (rules->yama >= 3)
            return tine_error_remedy(err,
                                     "lower kernel.yama.ptrace_scope in /etc/sysctl.d and reboot");
        return tine_error_remedy(err, "%srun: sudo sysctl kernel.yama.ptrace_scope=%d",
                                 rules->yama == 1 ? "launch the program with tine, or " : "",
                                 !refusal->pid);
    }
    if (rules->has_filter || rules->is_root) {
        tine_error *err = tine_error_new(TINE_DENIED, "ptrace is refused %s, as in a container",
                                         rules->has_filter ? "by a seccomp filter"
                                                           : "for lack of CAP_SYS_PTRACE");
        return tine_error_remedy(err, ADD_CAPABILITY("SYS_PTRACE"));
    }
    return tine_error_remedy(tine_error_os(refusal->errnum, "ptrace is refused"),
                             "look for an SELinux or AppArmor denial with: sudo dmesg | tail");
}
