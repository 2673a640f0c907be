// The self-check of the GPU analyses. It moves data and runs no kernel, whose compiling is slow.
#ifndef TINE_SESSION_KNOWN_GPU_H
#define TINE_SESSION_KNOWN_GPU_H

#include "collect/offers.h"
#include "profile/result.h"

enum {
    TINE_KNOWN_GPU_WRITES = 3,
    TINE_KNOWN_GPU_BYTES = 1 << 20, // In each.
};

// Makes those writes, if there is a device. The build links one system's implementation.
void tine_known_gpu_run(void);

// False for a result of another analysis.
bool tine_known_gpu_judge(const tine_result *result, tine_arena *arena, tine_offer *verdict);

#endif
