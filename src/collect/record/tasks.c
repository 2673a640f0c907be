#include "collect/record/tasks.h"

#include "collect/linux/cgroup.h"
#include "collect/record/data.h"
#include "trace/memory.h"

#define ALIVE UINT64_MAX

// The newest life of each number, with the older ones chained behind it.
typedef struct {
    TINE_VEC(tine_life *) newest;
    tine_map positions; // From 1.
} life_table;

struct tine_tasks {
    tine_writer *writer;
    tine_modules *modules;
    bool is_live, follows_data;
    life_table processes, threads;
    tine_task_events *log; // May be NULL.
};

static tine_life *newest(const life_table *table, uint32_t number)
{
    uint32_t position = tine_map_get(&table->positions, number, 0);
    return position ? table->newest.items[position - 1] : NULL;
}

static void *living(const life_table *table, uint32_t number)
{
    tine_life *life = newest(table, number);
    return life && life->died == ALIVE ? life : NULL;
}

static void begin_life(life_table *table, tine_life *life, uint32_t number, uint64_t time,
                       const char *name)
{
    *life =
        (tine_life){.number = number, .born = time, .died = ALIVE, .older = newest(table, number)};
    snprintf(life->name, sizeof life->name, "%s", name);
    uint32_t position =
        tine_map_intern(&table->positions, number, 0, (uint32_t)table->newest.count + 1);
    TINE_EXTEND(&table->newest, position);
    table->newest.items[position - 1] = life;
}

static void forget_lives(life_table *table, uint64_t before, void (*destroy)(void *life))
{
    for (size_t i = table->newest.count; i-- > 0;) {
        uint32_t number = table->newest.items[i]->number;
        for (tine_life **link = &table->newest.items[i]; *link;) {
            tine_life *life = *link;
            if (life->died < before || before == ALIVE) {
                *link = life->older;
                destroy(life);
            } else {
                link = &life->older;
            }
        }
        if (table->newest.items[i])
            continue;
        tine_map_remove(&table->positions, number, 0);
        table->newest.items[i] = table->newest.items[--table->newest.count];
        if (i < table->newest.count)
            tine_map_set(&table->positions, table->newest.items[i]->number, 0, (uint32_t)i + 1);
    }
}

static void destroy_process(void *life)
{
    tine_task_process *process = life;
    tine_space_release(&process->space);
    tine_data_map_free(process->data);
    free(process->container);
    free(process);
}

tine_tasks *tine_tasks_create(tine_writer *writer, tine_modules *modules, bool is_live)
{
    tine_tasks *tasks = TINE_NEW(tine_tasks);
    *tasks = (tine_tasks){.writer = writer, .modules = modules, .is_live = is_live};
    return tasks;
}

void tine_tasks_forget(tine_tasks *tasks, uint64_t before)
{
    // No thread dies after its process, so none is left pointing at one that was freed.
    forget_lives(&tasks->threads, before, free);
    forget_lives(&tasks->processes, before, destroy_process);
    TINE_EACH (life, &tasks->processes.newest)
        tine_space_forget(&((tine_task_process *)*life)->space, before);
}

void tine_tasks_free(tine_tasks *tasks)
{
    if (!tasks)
        return;
    tine_tasks_forget(tasks, ALIVE);
    TINE_RELEASE(&tasks->processes.newest);
    TINE_RELEASE(&tasks->threads.newest);
    tine_map_release(&tasks->processes.positions);
    tine_map_release(&tasks->threads.positions);
    free(tasks);
}

static tine_process describe_process(const tine_task_process *process)
{
    return (tine_process){process->life.number, process->parent, process->life.name,
                          process->container};
}

static tine_thread describe_thread(const tine_task_thread *thread)
{
    return (tine_thread){thread->life.number, thread->process->id, thread->life.name};
}

static tine_task_process *add_process(tine_tasks *tasks, uint64_t time, uint32_t pid,
                                      const char *name, const tine_task_process *origin)
{
    tine_task_process *process = TINE_NEW(tine_task_process);
    begin_life(&tasks->processes, &process->life, pid, time, name);
    process->follows_data = tasks->follows_data;
    process->container = tasks->is_live ? tine_process_container(pid) : NULL;
    if (origin) {
        process->parent = origin->id;
        if (!process->container) // It may be gone already.
            process->container = tine_copy(origin->container);
    }
    tine_process record = describe_process(process);
    process->id = tine_writer_process(tasks->writer, &record);
    return process;
}

void tine_tasks_report_to(tine_tasks *tasks, tine_task_events *log)
{
    tasks->log = log;
}

void tine_tasks_follow_data(tine_tasks *tasks)
{
    tasks->follows_data = true;
}

static void report(const tine_tasks *tasks, const tine_task_thread *thread, tine_task_event event)
{
    event.pid = thread->process->life.number;
    event.tid = thread->life.number;
    event.thread = thread->id;
    if (tasks->log)
        TINE_PUSH(tasks->log, event);
}

static void end_thread(const tine_tasks *tasks, tine_task_thread *thread, uint64_t time)
{
    report(tasks, thread, (tine_task_event){.time = time, .kind = TINE_TASK_ENDS});
    tine_task_process *process = thread->process;
    thread->life.died = time;
    process->last_exit = TINE_MAX(process->last_exit, time);
    if (--process->live_threads == 0)
        process->life.died = process->last_exit;
}

static tine_task_thread *add_thread(tine_tasks *tasks, tine_task_event birth, uint32_t pid,
                                    uint32_t tid, const char *name)
{
    uint64_t time = birth.time;
    tine_task_thread *thread = living(&tasks->threads, tid);
    if (thread && thread->process->life.number == pid)
        return thread;
    if (thread)
        end_thread(tasks, thread, time);
    tine_task_process *process = living(&tasks->processes, pid);
    if (!process)
        process = add_process(tasks, time, pid, name ? name : "", NULL);
    thread = TINE_NEW(tine_task_thread);
    begin_life(&tasks->threads, &thread->life, tid, time, name ? name : process->life.name);
    thread->process = process;
    process->live_threads++;
    tine_thread record = describe_thread(thread);
    thread->id = tine_writer_thread(tasks->writer, &record);
    report(tasks, thread, birth);
    return thread;
}

tine_task_thread *tine_tasks_add(tine_tasks *tasks, uint64_t time, uint32_t pid, uint32_t tid,
                                 const char *name)
{
    return add_thread(tasks, (tine_task_event){.time = time}, pid, tid, name);
}

static tine_thread_id id_of(const tine_life *thread)
{
    return thread ? ((const tine_task_thread *)thread)->id : (tine_thread_id){0};
}

void tine_tasks_fork(tine_tasks *tasks, uint64_t time, uint32_t parent_pid, uint32_t parent_tid,
                     uint32_t pid, uint32_t tid)
{
    const tine_task_process *parent = living(&tasks->processes, parent_pid);
    const tine_life *forker = newest(&tasks->threads, parent_tid);
    const char *name = forker ? forker->name : parent ? parent->life.name : "";
    if (parent && pid != parent_pid && !living(&tasks->processes, pid)) {
        tine_task_process *child = add_process(tasks, time, pid, name, parent);
        child->space = tine_space_copy(&parent->space);
        child->dynamic = parent->dynamic;
        if (child->follows_data)
            tine_writer_area(
                tasks->writer,
                &(tine_area){.kind = TINE_AREA_INHERITED, .time = time, .process = child->id});
    }
    add_thread(tasks,
               (tine_task_event){.time = time, .kind = TINE_TASK_FORKED, .origin = id_of(forker)},
               pid, tid, name);
}

void tine_tasks_exec(tine_tasks *tasks, uint64_t time, uint32_t pid, const char *name)
{
    const tine_task_process *old = living(&tasks->processes, pid);
    if (old && !old->space.present.count && strcmp(old->life.name, name) == 0)
        return;
    tine_thread_id origin = id_of(living(&tasks->threads, pid));
    tine_tasks_exit(tasks, time, pid);
    // A thread that execs takes over the first thread's id, and never exits under its own.
    for (size_t i = 0; old && old->live_threads && i < tasks->threads.newest.count; i++) {
        tine_task_thread *thread = (tine_task_thread *)tasks->threads.newest.items[i];
        if (thread->process == old && thread->life.died == ALIVE)
            end_thread(tasks, thread, time);
    }
    add_process(tasks, time, pid, name, old);
    add_thread(tasks, (tine_task_event){.time = time, .kind = TINE_TASK_EXECUTED, .origin = origin},
               pid, pid, name);
}

void tine_tasks_rename(tine_tasks *tasks, uint32_t tid, const char *name)
{
    tine_task_thread *thread = living(&tasks->threads, tid);
    if (!thread || strncmp(thread->life.name, name, sizeof thread->life.name - 1) == 0)
        return;
    snprintf(thread->life.name, sizeof thread->life.name, "%s", name);
    tine_thread record = describe_thread(thread);
    tine_writer_update_thread(tasks->writer, thread->id, &record);

    tine_task_process *process = thread->process;
    if (process->life.number == tid && !*process->life.name) {
        memcpy(process->life.name, thread->life.name, sizeof process->life.name);
        tine_process named = describe_process(process);
        tine_writer_update_process(tasks->writer, process->id, &named);
    }
}

void tine_tasks_exit(tine_tasks *tasks, uint64_t time, uint32_t tid)
{
    tine_task_thread *thread = living(&tasks->threads, tid);
    if (thread)
        end_thread(tasks, thread, TINE_MIN(time, ALIVE - 1));
}

void tine_tasks_map(tine_tasks *tasks, uint64_t time, uint32_t pid, uint32_t tid,
                    const tine_mapping *mapping)
{
    tine_task_process *process = living(&tasks->processes, pid);
    if (!process)
        return;
    tine_region region = {mapping->start,
                          mapping->end,
                          mapping->offset,
                          tine_modules_find(tasks->modules, tid, mapping),
                          time,
                          ALIVE};
    if (!region.module) {
        if (!process->dynamic || process->dynamic->pid != pid)
            process->dynamic = tine_modules_add_dynamic(tasks->modules, pid, tid);
        region.module = process->dynamic;
        region.offset = region.start;
    } else if (region.module->record.kind == TINE_MODULE_IMAGE) {
        region.offset = 0;
    }
    tine_space_map(&process->space, region);
}

bool tine_tasks_read_threads(tine_tasks *tasks, uint64_t time, uint32_t pid)
{
    TINE_AUTO_VEC tine_id_list tids = {0};
    TINE_PUSH(&tids, pid); // First, as it names the process.
    tine_proc_threads(pid, &tids);
    bool first_has_exited = false;
    TINE_EACH (tid, &tids) {
        tine_proc_stat stat;
        if (living(&tasks->threads, *tid) || !tine_proc_read_stat(pid, *tid, &stat))
            continue;
        if (stat.state != 'Z' || !living(&tasks->processes, pid))
            tine_tasks_add(tasks, time, pid, *tid, stat.name);
        first_has_exited |= *tid == pid && stat.state == 'Z';
    }
    if (first_has_exited)
        tine_tasks_exit(tasks, time, pid);
    return living(&tasks->processes, pid);
}

bool tine_tasks_read_mappings(tine_tasks *tasks, uint64_t time, uint32_t pid)
{
    uint32_t tid;
    TINE_AUTO_FREE char *maps = tine_proc_maps(pid, &tid);
    tine_data_map_all(tasks->writer, living(&tasks->processes, pid), time, maps);
    char *rest = maps;
    for (tine_mapping mapping; tine_proc_next_mapping(&rest, &mapping);)
        if (strcmp(mapping.path, "[vsyscall]") != 0)
            tine_tasks_map(tasks, time, pid, tid, &mapping);
    return maps;
}

const tine_task_thread *tine_tasks_thread(const tine_tasks *tasks, uint32_t tid, uint64_t time)
{
    const tine_life *life = newest(&tasks->threads, tid);
    while (life && life->born > time)
        life = life->older;
    return (const tine_task_thread *)life;
}

const tine_task_process *tine_tasks_process(const tine_tasks *tasks, uint32_t pid)
{
    return living(&tasks->processes, pid);
}

void tine_tasks_list(const tine_tasks *tasks, tine_id_list *to)
{
    TINE_EACH (life, &tasks->processes.newest)
        if ((*life)->died == ALIVE)
            TINE_PUSH(to, (*life)->number);
}
