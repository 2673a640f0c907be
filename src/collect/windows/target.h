// What is profiled: a program to launch, a running process, or the whole system.
#ifndef TINE_COLLECT_WINDOWS_TARGET_H
#define TINE_COLLECT_WINDOWS_TARGET_H

#include "base/map.h"
#include "base/os/windows/api.h"
#include "collect/plan.h"

typedef struct {
    enum tine_target_kind kind; // A launch, a pid or the system: a name has become a pid.
    char *description;          // NULL for a launch.
    char *program;              // For a launch: its file.
    uint32_t pid;
    HANDLE process;      // It can at least be waited for, and asked for its times.
    HANDLE first_thread; // Of a launched one.
    HANDLE family;       // The job object of a launched one and its descendants; NULL if refused.
} tine_target;

// Launches nothing yet. Release `out` after an error too.
tine_error *tine_target_resolve(const tine_plan *plan, tine_target *out);
void tine_target_release(tine_target *target);
// Why a running process will not open. `number` is from GetLastError().
tine_error *tine_target_refusal(const tine_target *target, DWORD number);

bool tine_target_has_ended(const tine_target *target);
// Adds the pid of each process in `family` as a key.
void tine_target_list_family(const tine_target *target, tine_map *pids);

typedef struct {
    uint64_t user, system; // Nanoseconds.
} tine_cpu_time;

// The total so far, by the system's accounts. Children count if the target was launched.
tine_cpu_time tine_target_cpu(const tine_target *target, bool counts_children);
tine_cpu_time tine_process_cpu(HANDLE process);

#endif
