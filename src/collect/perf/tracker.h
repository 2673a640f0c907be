// Follows each thread from switch to switch, and writes the intervals in between.
#ifndef TINE_COLLECT_PERF_TRACKER_H
#define TINE_COLLECT_PERF_TRACKER_H

#include "collect/perf/switch_log.h"

typedef struct {
    uint32_t pid, tid, kernel_tid;
    tine_thread_interval open; // Without its end.
    tine_interval_list closed; // Yet to be written.
    bool is_presumed;  // The state of `open` is from /proc, and the next switch may correct it.
    tine_switch stack; // The last that was sampled.
    tine_switch early_wake; // One that came while it was still on its way off the CPU.

    // What a look found. It counts once the thread is known to have stayed blocked until then.
    struct {
        uint64_t until; // Monotonic; 0 if there is no finding.
        tine_stack_id stack;
        tine_object_id object;
        uint8_t quality;
    } finding;
    bool wants_look, is_listed;
    int call_fd; // Of its /proc/TID/syscall, or -1.

    // For its delays after waking, where no wake-ups are recorded.
    uint64_t ready_time;
    uint64_t explained; // The part of the kernel's count of its time in the queue that is not such.
    bool has_account, has_woken;
} tine_track;

// Set `job`; the rest starts zeroed.
typedef struct {
    tine_job *job;
    bool shares_kernel_ids;
    TINE_VEC(tine_track *) tracks;
    tine_map places, kernel_places;   // In `tracks`, from 1: by thread, and by kernel_tid.
    TINE_VEC(tine_thread_id) blocked; // Those that may want a look.
    uint64_t horizon;                 // Monotonic. Everything before it has been applied.
    size_t open_gaps, open_files;
    uint64_t missed; // Time in waits that more looks could have caught.
} tine_tracker;

// Applies the events before `horizon`, and returns how many those were.
size_t tine_tracker_apply(tine_tracker *tracker, const tine_switch *events, size_t count,
                          uint64_t horizon);

// NULL if it has ended.
tine_track *tine_tracker_find(const tine_tracker *tracker, tine_thread_id thread);

// Writes everything up to the horizon. With `checks_lives`, ends the threads that have gone without
// a record.
void tine_tracker_flush(tine_tracker *tracker, bool checks_lives);

void tine_tracker_release(tine_tracker *tracker);

#endif
