#include "interchange/perf/changes.h"

#include "collect/record/data.h"

#include <sys/mman.h>

// Newer than the oldest kernel headers that tine builds with.
enum {
    MISC_HAS_BUILD_ID = 1 << 14,
    RECORD_KERNEL_SYMBOL = 17,
    KERNEL_SYMBOL_GONE = 1
};

enum {
    BUILD_ID_ROOM = 20,
    MD5_SIZE = 16
};

typedef struct {
    tine_tasks *tasks;
    tine_perf_kernel *kernel;
    const tine_perf_record *record;
    uint64_t time, time_of_trace;
    tine_cursor body;
} change;

const tine_task_thread *tine_perf_find_thread(tine_tasks *tasks, uint32_t pid, uint32_t tid,
                                              uint64_t time)
{
    const tine_task_thread *thread = tine_tasks_thread(tasks, tid, time);
    if (thread && thread->process->life.number == pid)
        return thread;
    return tine_tasks_add(tasks, time, pid, tid, pid ? NULL : "swapper");
}

// Some kernels leave the flag on from another listener's record, over a device and an inode. No
// disk in use has a major number that is the size of a usual id.
static bool has_build_id(const change *c)
{
    tine_cursor ahead = c->body;
    uint32_t size = tine_cursor_le32(&ahead);
    bool is_asked_for = c->kernel->header->events.count &&
                        c->kernel->header->events.items[c->record->event].attr.build_id;
    return c->record->misc & MISC_HAS_BUILD_ID &&
           (is_asked_for || !c->record->time || size == BUILD_ID_ROOM || size == MD5_SIZE);
}

// Returns whether the mapping holds code.
static bool read_identity(change *c, tine_mapping *mapping)
{
    if (has_build_id(c)) {
        size_t size = tine_cursor_le32(&c->body) & 0xff;
        mapping->build_id.data = tine_cursor_take(&c->body, BUILD_ID_ROOM);
        mapping->build_id.size = TINE_MIN(size, (size_t)BUILD_ID_ROOM);
    } else {
        mapping->device = tine_cursor_le64(&c->body);
        mapping->inode = tine_cursor_le64(&c->body);
        tine_cursor_le64(&c->body); // The generation, which perf's own records lack.
    }
    uint32_t protection = tine_cursor_le32(&c->body);
    tine_cursor_le32(&c->body);
    return !protection || protection & PROT_EXEC;
}

static void map_user_code(change *c, uint32_t pid, uint32_t tid, tine_mapping *mapping)
{
    if (!mapping->build_id.size)
        mapping->build_id = tine_perf_header_build_id(c->kernel->header, mapping->path);
    if (!mapping->build_id.size && strcmp(mapping->path, "[vdso]") == 0)
        mapping->build_id = tine_perf_kernel_vdso(c->kernel);
    // With nothing to tell files apart by, one of ours must not pass for another machine's.
    if (!mapping->build_id.size && !mapping->inode && !tine_perf_kernel_is_running(c->kernel))
        mapping->inode = UINT64_MAX;
    if (!tine_tasks_process(c->tasks, pid))
        tine_tasks_add(c->tasks, c->time, pid, tid, NULL);
    tine_tasks_map(c->tasks, c->time, pid, tid, mapping);
}

static void apply_mapping(change *c)
{
    uint32_t pid = tine_cursor_le32(&c->body), tid = tine_cursor_le32(&c->body);
    tine_mapping mapping = {.start = tine_cursor_le64(&c->body)};
    uint64_t size = tine_cursor_le64(&c->body);
    mapping.end = mapping.start + TINE_MIN(size, UINT64_MAX - mapping.start);
    mapping.offset = tine_cursor_le64(&c->body);
    bool is_code = c->record->type == PERF_RECORD_MMAP || read_identity(c, &mapping);
    mapping.path = tine_cursor_text(&c->body);
    unsigned mode = c->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (!c->body.failed && mode == PERF_RECORD_MISC_USER)
        tine_data_map_one(c->kernel->writer, tine_tasks_process(c->tasks, pid), c->time_of_trace,
                          &mapping);
    if (c->body.failed || c->record->misc & PERF_RECORD_MISC_MMAP_DATA)
        return;
    if (mode == PERF_RECORD_MISC_KERNEL)
        tine_perf_kernel_map(c->kernel, &mapping);
    else if (is_code && mode != PERF_RECORD_MISC_GUEST_KERNEL &&
             mode != PERF_RECORD_MISC_GUEST_USER)
        map_user_code(c, pid, tid, &mapping);
}

static void apply_name(change *c)
{
    uint32_t pid = tine_cursor_le32(&c->body), tid = tine_cursor_le32(&c->body);
    const char *name = tine_cursor_text(&c->body);
    if (c->body.failed)
        return;
    if (c->record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        tine_tasks_exec(c->tasks, c->time, pid, name);
        return;
    }
    const tine_task_process *process = tine_tasks_add(c->tasks, c->time, pid, tid, name)->process;
    tine_tasks_rename(c->tasks, tid, name);
    // Before Linux 3.16 an exec looks like any other change of name.
    if (pid == tid && !c->kernel->header->events.items[c->record->event].attr.comm_exec)
        tine_writer_update_process(c->kernel->writer, process->id,
                                   &(tine_process){pid, process->parent, .name = name});
}

static void apply_life(change *c)
{
    uint32_t pid = tine_cursor_le32(&c->body), parent_pid = tine_cursor_le32(&c->body);
    uint32_t tid = tine_cursor_le32(&c->body), parent_tid = tine_cursor_le32(&c->body);
    uint64_t time = tine_cursor_le64(&c->body);
    if (c->body.failed)
        return;
    if (c->record->type == PERF_RECORD_EXIT)
        tine_tasks_exit(c->tasks, c->time, tid);
    else if (time) // Else the task was there before, and perf goes on to describe it in full.
        tine_tasks_fork(c->tasks, c->time, parent_pid, parent_tid, pid, tid);
}

static void apply_kernel_symbol(change *c)
{
    uint64_t start = tine_cursor_le64(&c->body);
    uint32_t size = tine_cursor_le32(&c->body);
    tine_cursor_le16(&c->body);
    uint16_t flags = tine_cursor_le16(&c->body);
    const char *name = tine_cursor_text(&c->body);
    if (!c->body.failed && !(flags & KERNEL_SYMBOL_GONE))
        tine_perf_kernel_add_program(c->kernel, start, size, name);
}

bool tine_perf_apply_change(tine_tasks *tasks, tine_perf_kernel *kernel,
                            const tine_perf_record *record, uint64_t time, uint64_t time_of_trace)
{
    change c = {tasks, kernel, record, time, time_of_trace, tine_cursor_over(record->body)};
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        apply_mapping(&c);
    else if (record->type == PERF_RECORD_COMM)
        apply_name(&c);
    else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
        apply_life(&c);
    else if (record->type == RECORD_KERNEL_SYMBOL)
        apply_kernel_symbol(&c);
    return !c.body.failed;
}
