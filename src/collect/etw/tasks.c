// Processes and threads. Windows soon reuses their ids, so each start makes a new one.
#include "collect/etw/state.h"

static uint32_t add_process(tine_etw_decoder *d, uint32_t pid)
{
    bool is_wanted = !d->options.pid || d->options.pid == pid;
    TINE_PUSH(&d->processes, (tine_etw_process){.pid = pid, .name = "", .is_wanted = is_wanted});
    tine_map_set(&d->pids, pid, 0, (uint32_t)d->processes.count - 1);
    return (uint32_t)d->processes.count - 1;
}

uint32_t tine_etw_find_process(tine_etw_decoder *d, uint32_t pid)
{
    uint32_t number = tine_map_get(&d->pids, pid, 0);
    return number || pid == TINE_ETW_NO_ID ? number : add_process(d, pid);
}

static tine_process describe_process(const tine_etw_decoder *d, const tine_etw_process *process)
{
    return (tine_process){process->pid, d->processes.items[process->parent].id, process->name, ""};
}

// A pointer to the user's SID, a word of attributes and the SID itself; or four zero bytes.
static void skip_user(tine_cursor *c, size_t pointer_size)
{
    if (!tine_cursor_le32(c))
        return;
    tine_cursor_take(c, 2 * pointer_size - 4 + 1);
    tine_cursor_take(c, 6 + 4u * tine_cursor_u8(c));
}

void tine_etw_take_process(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    tine_cursor_take(c, record->pointer_size);
    uint32_t pid = tine_cursor_le32(c), parent = tine_cursor_le32(c);
    tine_cursor_take(c, 8 + (record->version >= 3 ? record->pointer_size : 0) +
                            (record->version >= 4 ? 4 : 0));
    skip_user(c, record->pointer_size);
    const char *name = tine_cursor_text(c);
    if (c->failed || pid == TINE_ETW_NO_ID)
        return;
    uint32_t number = tine_etw_find_process(d, pid);
    if (record->type == TINE_ETW_PROCESS_START && *d->processes.items[number].name) {
        number = add_process(d, pid);
        d->processes.items[number].is_wanted = !d->options.pid;
    }
    tine_etw_process *process = &d->processes.items[number];
    if (*process->name)
        return;
    process->name = tine_etw_keep(d, name);
    process->parent = parent == pid || !parent ? 0 : tine_map_get(&d->pids, parent, 0);
    process->is_wanted |= d->options.keeps_children && process->parent &&
                          d->processes.items[process->parent].is_wanted;
    tine_process described = describe_process(d, process);
    if (process->id.index)
        tine_writer_update_process(d->options.writer, process->id, &described);
}

static uint32_t add_thread(tine_etw_decoder *d, uint32_t tid)
{
    TINE_PUSH(&d->threads, (tine_etw_thread){.tid = tid, .name = ""});
    if (tid)
        tine_map_set(&d->tids, tid, 0, (uint32_t)d->threads.count - 1);
    return (uint32_t)d->threads.count - 1;
}

uint32_t tine_etw_find_thread(tine_etw_decoder *d, uint32_t tid, uint16_t cpu)
{
    if (tid == TINE_ETW_NO_ID)
        return 0;
    uint32_t number = tid ? tine_map_get(&d->tids, tid, 0) : d->cpus.items[cpu].idle;
    if (number)
        return number;
    number = add_thread(d, tid);
    if (!tid) {
        d->cpus.items[cpu].idle = number;
        tine_etw_place_thread(d, number, 0);
    }
    return number;
}

static tine_thread describe_thread(tine_etw_decoder *d, const tine_etw_thread *thread)
{
    tine_etw_process *process = &d->processes.items[thread->process];
    tine_process described = describe_process(d, process);
    if (thread->process && !process->id.index)
        process->id = tine_writer_process(d->options.writer, &described);
    return (tine_thread){thread->tid, process->id, *thread->name ? thread->name : process->name};
}

static void update_thread(tine_etw_decoder *d, const tine_etw_thread *thread)
{
    if (!thread->id.index)
        return;
    tine_thread described = describe_thread(d, thread);
    tine_writer_update_thread(d->options.writer, thread->id, &described);
}

void tine_etw_place_thread(tine_etw_decoder *d, uint32_t number, uint32_t pid)
{
    tine_etw_thread *thread = &d->threads.items[number];
    if (!number || thread->process || pid == TINE_ETW_NO_ID)
        return;
    thread->process = tine_etw_find_process(d, pid);
    thread->is_of_kernel = !pid || pid == TINE_ETW_SYSTEM_PID;
    update_thread(d, thread);
}

static void read_name(tine_etw_decoder *d, tine_etw_thread *thread, tine_cursor *c)
{
    TINE_AUTO_FREE char *name = tine_etw_read_text(c);
    if (!*name || strcmp(name, thread->name) == 0)
        return;
    thread->name = tine_etw_keep(d, name);
    update_thread(d, thread);
}

void tine_etw_take_thread(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    uint32_t pid = tine_cursor_le32(c), tid = tine_cursor_le32(c);
    if (c->failed || !tid || tid == TINE_ETW_NO_ID)
        return;
    bool is_new = record->type == TINE_ETW_THREAD_START;
    uint32_t number = is_new ? add_thread(d, tid) : tine_etw_find_thread(d, tid, record->cpu);
    tine_etw_place_thread(d, number, pid);
    tine_etw_thread *thread = &d->threads.items[number];
    tine_cursor rest = *c; // Old versions have less of it.
    if (record->type != TINE_ETW_THREAD_NAME) {
        tine_cursor_take(&rest, 6 * (size_t)record->pointer_size);
        uint64_t user_block = tine_cursor_le(&rest, record->pointer_size);
        thread->is_of_kernel |= !user_block && !rest.failed;
        tine_cursor_take(&rest, 8);
    }
    read_name(d, thread, &rest);

    tine_etw_moment moment = {.tick = record->time, .other = number, .cpu = record->cpu};
    if (is_new) {
        moment.kind = TINE_ETW_CREATED;
        moment.thread = record->tid == tid ? 0 : tine_etw_find_thread(d, record->tid, record->cpu);
        tine_etw_add_moment(d, moment);
    } else if (record->type == TINE_ETW_THREAD_END) {
        moment.kind = TINE_ETW_ENDED;
        tine_etw_add_moment(d, moment);
    }
}

tine_thread_id tine_etw_thread_id(tine_etw_decoder *d, uint32_t number)
{
    tine_etw_thread *thread = &d->threads.items[number];
    if (number && !thread->id.index && d->processes.items[thread->process].is_wanted) {
        tine_thread described = describe_thread(d, thread);
        thread->id = tine_writer_thread(d->options.writer, &described);
    }
    return thread->id;
}
