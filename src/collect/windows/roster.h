// The processes and threads that the suspend sampler follows.
#ifndef TINE_COLLECT_WINDOWS_ROSTER_H
#define TINE_COLLECT_WINDOWS_ROSTER_H

#include "collect/ledger.h"
#include "collect/windows/backend.h"
#include "collect/windows/census.h"
#include "collect/windows/spaces.h"

// An open handle keeps an id from being given to another.
typedef struct {
    tine_space space; // Has the handle.
    uint32_t pid;
    uint64_t created;
    tine_process_id id;
    char *name;
    bool is_x86, has_ended;
} tine_member;

typedef struct {
    tine_member *member;
    HANDLE handle;
    uint32_t tid;
    char *name;
    bool has_ended;
    tine_ledger ledger;

    tine_cpu_time times, settled_times;
    uint64_t cycles, settled_cycles;

    tine_sighting last;
    uint64_t blocked_since, wait_taken, due;
    bool was_woken_by_us;

    DWORD own_holds;                 // Its suspend count without ours.
    uint64_t stack_start, stack_end; // The memory in which its stack pointer was last.
    size_t copy_size;
} tine_watched;

// Set the first two fields, and the writer of `images`, in a zeroed one.
typedef struct {
    tine_job *job;
    tine_event_id event;
    tine_images images;
    TINE_VEC(tine_member *) members;
    TINE_VEC(tine_watched) threads;
    tine_map pids, tids; // The value of a pid is its place in `members`, from 1.
    tine_map refused;    // Never to be opened again: by time of creation, and pid.
    unsigned refusals;
    tine_census census;
    uint64_t counted_at;
    tine_cpu_time departed_processes, departed_threads;
} tine_roster;

// NULL if it is refused; GetLastError() says why.
HANDLE tine_roster_open(uint32_t pid);

// Adds what has appeared since the last call, and drops the threads that have ended, which must be
// settled by now.
void tine_roster_refresh(tine_roster *roster);
// A thread may name itself at any time.
void tine_roster_rename(tine_roster *roster, tine_watched *thread);
void tine_roster_release(tine_roster *roster);

// The total so far. By processes it includes threads that were never seen, but Wine has it wrong.
tine_cpu_time tine_roster_cpu(const tine_roster *roster, bool by_processes);

#endif
