// Checks that each frame of a tail can have called the one before it. For one thread.
#ifndef TINE_COLLECT_RECORD_JOINTS_H
#define TINE_COLLECT_RECORD_JOINTS_H

#include "collect/record/sites.h"

// What was found out so far. A zeroed one is ready.
typedef struct {
    tine_map by_frames, by_function;
} tine_joints;

// `callee` is the frame below the first of `tail`.
bool tine_joints_hold(tine_joints *joints, const tine_site *callee, const tine_site_list *tail);

void tine_joints_release(tine_joints *joints);

#endif
