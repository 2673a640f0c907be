// The machine's processes and their threads at one moment.
#ifndef TINE_COLLECT_WINDOWS_CENSUS_H
#define TINE_COLLECT_WINDOWS_CENSUS_H

#include "base/buffer.h"
#include "base/os/windows/api.h"

// The parent may have ended, and its id may be another's by now.
typedef struct {
    uint32_t pid, parent;
    uint64_t created; // In ticks.
    size_t first_tid, tid_count;
    const void *record;
} tine_census_process;

// A zeroed one is empty.
typedef struct {
    TINE_VEC(tine_census_process) processes;
    TINE_VEC(uint32_t) tids;
    tine_buffer records;
} tine_census;

// Replaces the contents. Leaves it empty if Windows refuses.
void tine_census_take(tine_census *census);
void tine_census_release(tine_census *census);
#define TINE_AUTO_CENSUS __attribute__((cleanup(tine_census_release))) tine_census

// That of its program's file, for the caller to free.
char *tine_census_name(const tine_census_process *process);

enum tine_activity {
    TINE_ACTIVITY_UNKNOWN,
    TINE_ACTIVITY_RUNNING,
    TINE_ACTIVITY_READY,
    TINE_ACTIVITY_WAITING,
};

// What the scheduler has a thread doing now. It needs THREAD_QUERY_INFORMATION.
enum tine_activity tine_thread_activity(HANDLE thread);

#endif
