// Unwinds a thread that is being held. No record tells this sampler of exec or dlopen, so it checks
// what it believes against /proc.
#ifndef TINE_COLLECT_SUSPEND_SNAPSHOT_H
#define TINE_COLLECT_SUSPEND_SNAPSHOT_H

#include "collect/record/recorder.h"
#include "collect/suspend/roster.h"

typedef struct {
    tine_tasks *tasks;
    tine_recorder recorder;
    tine_map
        last_reads; // By pid: 1 more than the readings of its mappings in a row that were in vain.
    // The modules of the last stack, and when they were seen to be still mapped.
    const tine_code_module *checked[16];
    size_t checked_count;
    uint32_t checked_pid;
    uint64_t checked_at;
} tine_snapshots;

void tine_snapshots_release(tine_snapshots *snapshots);

// The slow part, which can be done while the thread still runs.
// Returns whether there was any.
bool tine_snapshots_prepare(tine_snapshots *snapshots, const tine_watched *thread, const char *name,
                            uint64_t time);

// Leaves the frames in the recorder, for tine_recorder_write().
enum tine_stack_quality tine_snapshots_take(tine_snapshots *snapshots, const tine_watched *thread,
                                            const tine_capture *capture, uint64_t time);

// Has each process read its mappings again before its next sample. Call it now and then.
void tine_snapshots_forget(tine_snapshots *snapshots);

// Finds the data that the capture just taken touched. The thread may be running again by now.
void tine_snapshots_find_data(tine_snapshots *snapshots, const tine_capture *capture,
                              tine_sample *sample);

#endif
