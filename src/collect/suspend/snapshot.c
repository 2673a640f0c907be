#include "collect/suspend/snapshot.h"

#include "base/text.h"
#include "collect/record/data.h"

#include <inttypes.h>

#define CHECKS_LAST (300 * TINE_MICROSECOND)

// A cut stack may only lack a new mapping, but one that is cut for good must not cost a reading of
// the mappings every time.
enum {
    HELPED = 1,
    MOST_FAILURES = 4
};

void tine_snapshots_release(tine_snapshots *snapshots)
{
    tine_recorder_release(&snapshots->recorder);
    tine_map_release(&snapshots->last_reads);
}

void tine_snapshots_forget(tine_snapshots *snapshots)
{
    tine_map_release(&snapshots->last_reads);
}

static const tine_task_thread *find_thread(tine_snapshots *snapshots, const tine_watched *thread,
                                           uint64_t time)
{
    return tine_tasks_add(snapshots->tasks, time, thread->pid, thread->tid, NULL);
}

static bool maps_program(const tine_task_process *process, const char *program)
{
    TINE_EACH (region, &process->space.present)
        if (tine_text_starts_with(program, region->module->record.path))
            return true;
    return !process->space.present.count;
}

static void read_mappings(tine_snapshots *snapshots, const tine_watched *thread, uint64_t time)
{
    TINE_AUTO_FREE char *program = tine_proc_link("/proc/%u/exe", thread->tid);
    tine_proc_stat stat;
    if (program && !maps_program(find_thread(snapshots, thread, time)->process, program) &&
        tine_proc_read_stat(thread->pid, thread->tid, &stat))
        tine_tasks_exec(snapshots->tasks, time, thread->pid, stat.name);
    tine_tasks_read_mappings(snapshots->tasks, time, thread->pid);
    tine_map_set(&snapshots->last_reads, thread->pid, 0, HELPED);
}

static bool is_still_mapped(const tine_task_thread *thread, const tine_code_module *module)
{
    bool is_seen = module->record.kind != TINE_MODULE_FILE;
    TINE_EACH (region, &thread->process->space.present) {
        if (region->module != module || is_seen)
            continue;
        TINE_AUTO_FREE char *path = tine_proc_link("/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
                                                   thread->life.number, region->start, region->end);
        if (path && !tine_text_starts_with(path, module->record.path))
            return false;
        is_seen = path != NULL;
    }
    return is_seen;
}

static bool has_fresh_checks(const tine_snapshots *snapshots, const tine_task_thread *thread,
                             uint64_t time)
{
    return snapshots->checked_pid == thread->process->life.number &&
           time < snapshots->checked_at + CHECKS_LAST;
}

// The next stack is likely to pass through the same modules as the last.
static bool check_ahead(tine_snapshots *snapshots, const tine_task_thread *thread, uint64_t time)
{
    if (snapshots->checked_pid != thread->process->life.number ||
        has_fresh_checks(snapshots, thread, time))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < snapshots->checked_count; i++)
        if (is_still_mapped(thread, snapshots->checked[i]))
            snapshots->checked[kept++] = snapshots->checked[i];
    snapshots->checked_count = kept;
    snapshots->checked_at = time;
    return true;
}

bool tine_snapshots_prepare(tine_snapshots *snapshots, const tine_watched *thread, const char *name,
                            uint64_t time)
{
    bool is_stale = !tine_map_get(&snapshots->last_reads, thread->pid, 0);
    if (is_stale)
        read_mappings(snapshots, thread, time);
    // A new name may be a new program's.
    const tine_task_thread *known = find_thread(snapshots, thread, time);
    bool is_renamed = strcmp(known->life.name, name) != 0;
    if (is_renamed) {
        read_mappings(snapshots, thread, time);
        tine_tasks_rename(snapshots->tasks, thread->tid, name);
    }
    return check_ahead(snapshots, find_thread(snapshots, thread, time), time) || is_stale ||
           is_renamed;
}

static bool uses_current_mappings(tine_snapshots *snapshots, uint64_t time)
{
    const tine_recorder *recorder = &snapshots->recorder;
    if (!has_fresh_checks(snapshots, recorder->sites.thread, time))
        snapshots->checked_count = 0;
    snapshots->checked_pid = recorder->sites.thread->process->life.number;
    size_t used = 0; // Those of this stack move to the front, and the rest are dropped.
    const tine_code_module **checked = snapshots->checked;
    TINE_EACH (site, &recorder->found) {
        const tine_code_module *module = ((const tine_known_site *)*site)->module;
        size_t i = 0;
        while (i < snapshots->checked_count && checked[i] != module)
            i++;
        if (i == snapshots->checked_count && !is_still_mapped(recorder->sites.thread, module))
            return false;
        if (i < used || i == TINE_COUNT(snapshots->checked))
            continue;
        snapshots->checked_count += i == snapshots->checked_count;
        checked[i] = checked[used];
        checked[used++] = module;
    }
    snapshots->checked_count = used;
    return recorder->found.count;
}

enum tine_stack_quality tine_snapshots_take(tine_snapshots *snapshots, const tine_watched *thread,
                                            const tine_capture *capture, uint64_t time)
{
    tine_recorder *recorder = &snapshots->recorder;
    tine_walk walk;
    enum tine_stack_quality quality =
        tine_recorder_unwind(recorder, find_thread(snapshots, thread, time), capture, time, &walk);
    uint32_t failures = tine_map_get(&snapshots->last_reads, thread->pid, 0) - HELPED;
    if (uses_current_mappings(snapshots, time) &&
        (!tine_stack_is_truncated(quality) || failures >= MOST_FAILURES))
        return quality;
    read_mappings(snapshots, thread, time);
    quality =
        tine_recorder_unwind(recorder, find_thread(snapshots, thread, time), capture, time, &walk);
    if (tine_stack_is_truncated(quality))
        tine_map_set(&snapshots->last_reads, thread->pid, 0, HELPED + failures + 1);
    return quality;
}

void tine_snapshots_find_data(tine_snapshots *snapshots, const tine_capture *capture,
                              tine_sample *sample)
{
    const tine_sites *sites = &snapshots->recorder.sites;
    tine_task_process *process = sites->thread->process;
    tine_data_find(&snapshots->recorder, capture, &sample->access);
    if (!tine_data_map_is_stale(process, &sample->access, sample->time))
        return;
    uint32_t tid;
    TINE_AUTO_FREE char *maps = tine_proc_maps(process->life.number, &tid);
    tine_data_map_all(sites->writer, process, sample->time, maps);
}
