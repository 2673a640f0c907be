// Takes the stack of one thread.
#ifndef TINE_COLLECT_WINDOWS_SNAPSHOT_H
#define TINE_COLLECT_WINDOWS_SNAPSHOT_H

#include "base/strings.h"
#include "collect/pe/walk.h"
#include "collect/windows/data.h"

// Set `job` in a zeroed one.
typedef struct {
    const tine_job *job;
    tine_buffer stack;
    tine_pe_capture capture; // The last.
    uint64_t held_at;
    tine_data_finder data;
    tine_pe_sites sites;
    TINE_VEC(tine_frame_id) frames;
    tine_stack_hint hint;
    tine_strings object_names;
    tine_map objects; // By name and kind.
} tine_snapshots;

// Sets the stack and its quality, and what the stack tells of the thread's state. `is_waiting` if
// the scheduler says so. False if the thread cannot be read, as when it is ending.
bool tine_snapshots_take(tine_snapshots *snapshots, tine_watched *thread, bool is_waiting,
                         tine_sighting *to);
void tine_snapshots_release(tine_snapshots *snapshots);

#endif
