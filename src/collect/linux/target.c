#include "collect/linux/target.h"

#include "base/map.h"
#include "base/os/file.h"
#include "base/strings.h"
#include "base/suggest.h"
#include "base/text.h"
#include "collect/linux/cgroup.h"

#include <sys/statfs.h>
#include <unistd.h>

static bool is_alive(uint32_t pid)
{
    tine_proc_stat stat;
    return tine_proc_read_stat(pid, 0, &stat) &&
           (stat.state != 'Z' || tine_proc_status(pid, "Threads:", 0) > 1);
}

static tine_error *resolve_pid(uint32_t id, tine_target *target)
{
    target->kind = TINE_TARGET_PID;
    target->pid = (uint32_t)tine_proc_status(id, "Tgid:", 0);
    tine_proc_stat stat;
    if (!is_alive(target->pid) || !tine_proc_read_stat(target->pid, 0, &stat))
        return tine_error_remedy(
            tine_error_new(TINE_NOT_FOUND, "there is no running process %u", id),
            "find its id with ps, or attach by name with -target-process NAME");
    if (target->pid == (uint32_t)getpid())
        return tine_error_new(TINE_USAGE, "process %u is this collector itself", id);
    target->description = tine_format("process %u (%s)", target->pid, stat.name);
    return NULL;
}

// The kernel keeps only 15 bytes of a name, so the program's file and first argument count too.
static bool is_called(uint32_t pid, const char *short_name, const char *wanted)
{
    TINE_AUTO_FREE char *program = tine_proc_link("/proc/%u/exe", pid);
    TINE_AUTO_FREE char *first_word = tine_proc_text("/proc/%u/cmdline", pid);
    const char *const names[] = {short_name, program, first_word};
    for (size_t i = 0; i < TINE_COUNT(names); i++)
        if (names[i] &&
            (strcmp(names[i], wanted) == 0 || strcmp(tine_text_base_name(names[i]), wanted) == 0))
            return true;
    return false;
}

static tine_error *suggest_from(const char *what, const char *wanted, const tine_strings *seen)
{
    tine_error *err =
        tine_suggest(what, wanted, &(tine_choices){seen->texts.items, seen->texts.count, 0});
    free(err->cause);
    err->code = TINE_NOT_FOUND;
    err->cause = tine_format("there is no running %s called '%s'", what, wanted);
    return err;
}

static tine_error *resolve_name(const char *name, tine_target *target)
{
    TINE_AUTO_VEC tine_id_list pids = {0};
    TINE_AUTO_STRINGS seen = {0};
    TINE_AUTO_BUFFER matches = {0};
    uint32_t match = 0, count = 0;
    tine_proc_processes(&pids);
    TINE_EACH (pid, &pids) {
        tine_proc_stat stat;
        if (*pid == (uint32_t)getpid() || !is_alive(*pid) || !tine_proc_read_stat(*pid, 0, &stat))
            continue;
        tine_strings_intern(&seen, stat.name);
        if (is_called(*pid, stat.name, name)) {
            tine_buffer_printf(&matches, "%s%u", count++ ? ", " : "", *pid);
            match = *pid;
        }
    }
    if (count > 1)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "%u processes are called '%s': %s",
                                                count, name, tine_buffer_string(&matches)),
                                 "choose one with -target-pid PID");
    return count ? resolve_pid(match, target) : suggest_from("process", name, &seen);
}

static tine_error *resolve_container(const char *prefix, tine_target *target)
{
    TINE_AUTO_VEC tine_id_list pids = {0};
    TINE_AUTO_STRINGS seen = {0};
    tine_proc_processes(&pids);
    TINE_EACH (pid, &pids) {
        TINE_AUTO_FREE char *container = tine_process_container(*pid);
        tine_strings_intern(&seen, container);
    }
    TINE_EACH (id, &seen.texts) {
        if (!tine_text_starts_with(*id, prefix))
            continue;
        if (target->group)
            return tine_error_remedy(tine_error_new(TINE_USAGE,
                                                    "'%s' starts the ids of both %s and %s", prefix,
                                                    target->group, *id),
                                     "give more of the id");
        target->group = tine_copy(*id);
    }
    if (!target->group) {
        tine_error *err = suggest_from("container", prefix, &seen);
        return tine_error_remedy(err,
                                 "%s%sfor a container's id, run: docker inspect -f '{{.Id}}' NAME",
                                 err->remedy ? err->remedy : "", err->remedy ? "; " : "");
    }
    target->description = tine_format("container %s", target->group);
    return NULL;
}

// A group may be given by its folder, or by its path within the hierarchy as /proc shows it.
static char *path_in_hierarchy(const char *name)
{
    enum {
        CGROUP_1 = 0x27e0eb,
        CGROUP_2 = 0x63677270
    };
    TINE_AUTO_FREE char *folder = tine_path_absolute(name);
    struct statfs system;
    if (!folder || statfs(folder, &system) != 0 ||
        (system.f_type != CGROUP_1 && system.f_type != CGROUP_2))
        return tine_format("%s%s", *name == '/' ? "" : "/", name);
    uint64_t device = tine_file_examine(folder).device;
    for (size_t end = 1; folder[end]; end++) {
        TINE_AUTO_FREE char *above = tine_copy_bytes(folder, end);
        if (folder[end] == '/' && tine_file_examine(above).device == device)
            return tine_copy(folder + end);
    }
    return tine_copy("/");
}

static tine_error *resolve_cgroup(const char *name, tine_target *target)
{
    target->group = path_in_hierarchy(name);
    target->description = tine_format("cgroup %s", target->group);
    TINE_AUTO_VEC tine_id_list members = {0};
    tine_target_list(target, &members);
    if (members.count)
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "no process is in the cgroup %s", target->group),
        "see a process's groups with: cat /proc/PID/cgroup");
}

tine_error *tine_target_resolve(const tine_plan *plan, tine_target *out)
{
    tine_target target = {.kind = plan->target, .follows_children = !plan->skip_children};
    tine_error *err = NULL;
    if (plan->target == TINE_TARGET_PID)
        err = resolve_pid(plan->pid, &target);
    else if (plan->target == TINE_TARGET_PROCESS)
        err = resolve_name(plan->name, &target);
    else if (plan->target == TINE_TARGET_CGROUP)
        err = resolve_cgroup(plan->name, &target);
    else if (plan->target == TINE_TARGET_CONTAINER)
        err = resolve_container(plan->name, &target);
    else if (plan->target == TINE_TARGET_SYSTEM)
        target.description = tine_copy("the whole system");
    if (err)
        tine_target_release(&target);
    else
        *out = target;
    return err;
}

void tine_target_release(tine_target *target)
{
    free(target->group);
    free(target->description);
}

bool tine_target_takes_in(const tine_target *target, uint32_t pid)
{
    if (!tine_target_is_group(target) || pid == (uint32_t)getpid())
        return target->kind == TINE_TARGET_SYSTEM;
    bool is_cgroup = target->kind == TINE_TARGET_CGROUP;
    TINE_AUTO_FREE char *text =
        is_cgroup ? tine_proc_text("/proc/%u/cgroup", pid) : tine_process_container(pid);
    return text &&
           (is_cgroup ? tine_cgroup_holds(text, target->group) : strcmp(text, target->group) == 0);
}

// Appends every descendant of the last process in `family`.
static void add_descendants(tine_id_list *family)
{
    TINE_AUTO_VEC tine_id_list pids = {0};
    TINE_AUTO_MAP eldest = {0}; // From a parent to a place in `pids`, counted from 1.
    tine_proc_processes(&pids);
    TINE_AUTO_FREE uint32_t *sibling = tine_alloc(pids.count, sizeof *sibling);
    for (uint32_t i = 0; i < pids.count; i++) {
        tine_proc_stat stat;
        if (pids.items[i] == (uint32_t)getpid() || !tine_proc_read_stat(pids.items[i], 0, &stat))
            continue;
        sibling[i] = tine_map_get(&eldest, stat.parent, 0);
        tine_map_set(&eldest, stat.parent, 0, i + 1);
    }
    for (size_t i = family->count - 1; i < family->count; i++) {
        uint32_t first = tine_map_get(&eldest, family->items[i], 0);
        tine_map_remove(&eldest, family->items[i], 0); // A reused pid could close a loop.
        for (uint32_t place = first; place; place = sibling[place - 1])
            TINE_PUSH(family, pids.items[place - 1]);
    }
}

void tine_target_list(const tine_target *target, tine_id_list *to)
{
    if (target->kind == TINE_TARGET_PID || target->kind == TINE_TARGET_LAUNCH) {
        TINE_PUSH(to, target->pid);
        if (target->follows_children)
            add_descendants(to);
        return;
    }
    TINE_AUTO_VEC tine_id_list pids = {0};
    tine_proc_processes(&pids);
    TINE_EACH (pid, &pids)
        if (tine_target_takes_in(target, *pid))
            TINE_PUSH(to, *pid);
}

bool tine_target_is_alive(const tine_target *target)
{
    return is_alive(target->pid);
}
