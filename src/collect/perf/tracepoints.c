#include "collect/perf/tracepoints.h"

#include "base/os/file.h"
#include "base/suggest.h"
#include "collect/linux/proc.h"
#include "collect/linux/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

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

// The folder "events" of tracefs, for the caller to close.
static tine_error *open_events(int *out)
{
    enum {
        AS_FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC
    };
    static const char *const usual[] = {"/sys/kernel/tracing/events",
                                        "/sys/kernel/debug/tracing/events"};
    for (size_t i = 0; i < TINE_COUNT(usual); i++)
        if ((*out = open(usual[i], AS_FOLDER)) >= 0)
            return NULL;
    int errnum = tine_trial_probe(try_mounting, NULL), root = errnum ? -1 : mount_detached();
    *out = root < 0 ? -1 : openat(root, "events", AS_FOLDER);
    if (root >= 0)
        close(root);
    if (*out >= 0)
        return NULL;
    if (!errnum || errnum == ENODEV)
        return tine_error_new(TINE_UNSUPPORTED, "this kernel has no tracepoints");
    return tine_error_remedy(
        tine_error_os(errnum, "tracefs is neither readable nor can tine mount it"),
        "run tine as root, after: sudo mount -t tracefs tracefs /sys/kernel/tracing (in Docker: "
        "-v /sys/kernel/tracing:/sys/kernel/tracing:ro)");
}

static bool read_number(int events, const char *path, const char *label, uint64_t *out)
{
    TINE_AUTO_FREE char *format = tine_proc_text("/proc/self/fd/%d/%s/format", events, path);
    const char *found = format ? strstr(format, label) : NULL;
    if (found)
        *out = strtoull(found + strlen(label), NULL, 10);
    return found;
}

tine_error *tine_tracepoints_find(tine_tracepoints *out)
{
    int events;
    tine_error *err = open_events(&events);
    if (err)
        return err;
    uint64_t offset = 0;
    bool is_found = read_number(events, "sched/sched_switch", "\nID:", &out->sched_switch) &&
                    read_number(events, "sched/sched_waking", "\nID:", &out->sched_waking) &&
                    read_number(events, "sched/sched_waking", " pid;\toffset:", &offset);
    out->woken_at = (uint32_t)offset;
    close(events);
    return is_found ? NULL
                    : tine_error_new(TINE_UNSUPPORTED,
                                     "tracefs shows no tracepoints in this kernel's scheduler");
}

static void list(int events, tine_text_list *to)
{
    TINE_AUTO_FREE char *root = tine_format("/proc/self/fd/%d/", events);
    TINE_AUTO_TEXT_LIST systems = {0};
    tine_error_free(tine_folder_list(root, &systems));
    TINE_EACH (system, &systems) {
        TINE_AUTO_FREE char *folder = tine_format("%s%s", root, *system);
        TINE_AUTO_TEXT_LIST names = {0};
        tine_error_free(tine_folder_list(folder, &names));
        TINE_EACH (name, &names) // The events of ftrace itself cannot be counted.
            if (strcmp(*name, "enable") != 0 && strcmp(*name, "filter") != 0 &&
                strcmp(*system, "ftrace") != 0)
                TINE_PUSH(to, tine_format("%s:%s", *system, *name));
    }
}

tine_error *tine_tracepoint_find(const char *path, uint64_t *out)
{
    int events;
    tine_error *err = open_events(&events);
    if (err)
        return err;
    if (!read_number(events, path, "\nID:", out)) {
        TINE_AUTO_TEXT_LIST names = {0};
        list(events, &names);
        TINE_AUTO_FREE char *name = tine_copy(path);
        name[strcspn(name, "/")] = ':';
        err = tine_suggest("tracepoint", name,
                           &(tine_choices){(const char **)names.items, names.count, 0});
    }
    close(events);
    return err;
}

tine_error *tine_tracepoints_list(tine_text_list *to)
{
    int events;
    tine_error *err = open_events(&events);
    if (err)
        return err;
    list(events, to);
    close(events);
    return NULL;
}
