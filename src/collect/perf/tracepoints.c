#include "collect/perf/tracepoints.h"

#include "collect/linux/proc.h"
#include "collect/linux/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool read_number(const char *root, const char *event, const char *label, uint64_t *out)
{
    TINE_AUTO_FREE char *format = tine_proc_text("%s/events/sched/%s/format", root, event);
    const char *found = format ? strstr(format, label) : NULL;
    if (found)
        *out = strtoull(found + strlen(label), NULL, 10);
    return found;
}

static bool read_all(const char *root, tine_tracepoints *out)
{
    tine_tracepoints found;
    uint64_t offset;
    if (!read_number(root, "sched_switch", "\nID:", &found.sched_switch) ||
        !read_number(root, "sched_waking", "\nID:", &found.sched_waking) ||
        !read_number(root, "sched_waking", " pid;\toffset:", &offset))
        return false;
    found.woken_at = (uint32_t)offset;
    *out = found;
    return true;
}

// A descriptor of its root, or -1.
static int mount_detached(void)
{
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), root = -1;
    if (context < 0)
        return -1;
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    int errnum = errno;
    close(context);
    errno = errnum;
    return root;
}

static int try_mounting(const void *unused)
{
    (void)unused;
    int root = mount_detached();
    return root < 0 ? errno : close(root);
}

tine_error *tine_tracepoints_find(tine_tracepoints *out)
{
    if (read_all("/sys/kernel/tracing", out) || read_all("/sys/kernel/debug/tracing", out))
        return NULL;
    int errnum = tine_trial_probe(try_mounting, NULL), root = errnum ? -1 : mount_detached();
    TINE_AUTO_FREE char *path = tine_format("/proc/self/fd/%d", root);
    bool is_found = root >= 0 && read_all(path, out);
    if (root >= 0)
        close(root);
    if (is_found)
        return NULL;
    if (!errnum || errnum == ENODEV)
        return tine_error_new(TINE_UNSUPPORTED, "this kernel has no tracepoints in its scheduler");
    return tine_error_remedy(
        tine_error_os(errnum, "tracefs is neither readable nor can tine mount it"),
        "run tine as root, after: sudo mount -t tracefs tracefs /sys/kernel/tracing (in Docker: "
        "-v /sys/kernel/tracing:/sys/kernel/tracing:ro)");
}
