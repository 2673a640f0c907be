// The target's processes and threads over time. Times are those of the samples that ask.
//
// This does no locking: changes need it to themselves, and any number of threads may look things
// up between changes. Feed it the changes in order of time. Telling it twice does no harm.
#ifndef TINE_COLLECT_RECORD_TASKS_H
#define TINE_COLLECT_RECORD_TASKS_H

#include "collect/record/modules.h"
#include "collect/record/space.h"

// One use of a pid or tid.
typedef struct tine_life {
    uint32_t number;
    uint64_t born, died; // `died` is UINT64_MAX while it lives.
    struct tine_life *older;
    char name[TINE_TASK_NAME_SIZE];
} tine_life;

typedef struct {
    tine_life life;
    tine_process_id id, parent;
    char *container;
    size_t live_threads;
    uint64_t last_exit;
    tine_space space;
    tine_code_module *dynamic;
    bool follows_data;
    struct tine_data_map *data; // May be NULL.
} tine_task_process;

typedef struct {
    tine_life life;
    tine_thread_id id;
    tine_task_process *process;
} tine_task_thread;

typedef struct {
    uint64_t time;
    enum {
        TINE_TASK_FOUND, // It was there already.
        TINE_TASK_FORKED,
        TINE_TASK_EXECUTED,
        TINE_TASK_ENDS,
    } kind;
    uint32_t pid, tid;
    tine_thread_id thread, origin; // That made it, or that it was until its exec; 0 if unknown.
} tine_task_event;
typedef TINE_VEC(tine_task_event) tine_task_events;

typedef struct tine_tasks tine_tasks;

// With `is_live`, /proc supplies what the changes leave out.
tine_tasks *tine_tasks_create(tine_writer *writer, tine_modules *modules, bool is_live);
// Accepts NULL.
void tine_tasks_free(tine_tasks *tasks);

// From now on, appends to `log` as each thread starts and ends.
void tine_tasks_report_to(tine_tasks *tasks, tine_task_events *log);

// From now on, new processes have their mappings of data recorded, and their samples' data found.
void tine_tasks_follow_data(tine_tasks *tasks);

// Adds a thread, and its process if that is new. A NULL `name` takes the process's.
tine_task_thread *tine_tasks_add(tine_tasks *tasks, uint64_t time, uint32_t pid, uint32_t tid,
                                 const char *name);
// A new thread, or if the pids differ a new process with its parent's mappings.
void tine_tasks_fork(tine_tasks *tasks, uint64_t time, uint32_t parent_pid, uint32_t parent_tid,
                     uint32_t pid, uint32_t tid);
void tine_tasks_exec(tine_tasks *tasks, uint64_t time, uint32_t pid, const char *name);
void tine_tasks_rename(tine_tasks *tasks, uint32_t tid, const char *name);
void tine_tasks_exit(tine_tasks *tasks, uint64_t time, uint32_t tid);
void tine_tasks_map(tine_tasks *tasks, uint64_t time, uint32_t pid, uint32_t tid,
                    const tine_mapping *mapping);

// Takes a running process's threads, or its mappings, from /proc. False if /proc would not tell.
bool tine_tasks_read_threads(tine_tasks *tasks, uint64_t time, uint32_t pid);
bool tine_tasks_read_mappings(tine_tasks *tasks, uint64_t time, uint32_t pid);

// Frees what only samples from before this time could need.
void tine_tasks_forget(tine_tasks *tasks, uint64_t before);

// Valid until tine_tasks_forget(). A thread is still found as it finishes exiting.
const tine_task_thread *tine_tasks_thread(const tine_tasks *tasks, uint32_t tid, uint64_t time);
// NULL unless it is alive.
const tine_task_process *tine_tasks_process(const tine_tasks *tasks, uint32_t pid);
// Appends the pids of those that are.
void tine_tasks_list(const tine_tasks *tasks, tine_id_list *to);

#endif
