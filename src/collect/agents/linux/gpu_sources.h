// Puts the text of a target's device programs together, and keeps it in the result's archive.
#ifndef TINE_COLLECT_AGENTS_LINUX_GPU_SOURCES_H
#define TINE_COLLECT_AGENTS_LINUX_GPU_SOURCES_H

#include "collect/agents/listener.h"

// A zeroed one is ready.
typedef struct {
    tine_map places; // By thread: one above the place of the text that it is sending.
    TINE_VEC(tine_buffer) texts;
    uint64_t size; // Of all that was taken.
    bool has_failed;
} tine_gpu_sources;

void tine_gpu_sources_take(tine_gpu_sources *sources, const tine_job *job,
                           const tine_agent_record *record);
void tine_gpu_sources_release(tine_gpu_sources *sources);

#endif
