// Puts the text of a target's device programs together, and writes it to the trace.
#ifndef TINE_COLLECT_AGENTS_LINUX_GPU_SOURCES_H
#define TINE_COLLECT_AGENTS_LINUX_GPU_SOURCES_H

#include "collect/agents/listener.h"
#include "trace/gpu.h"

// A zeroed one is ready.
typedef struct {
    tine_map places; // By thread: one above the place of the text that it is sending.
    TINE_VEC(tine_buffer) texts;
    uint64_t unfinished_size; // Of those.
    tine_gpu_source_set written;
    bool has_failed;
} tine_gpu_sources;

void tine_gpu_sources_take(tine_gpu_sources *sources, const tine_job *job,
                           const tine_agent_record *record);
void tine_gpu_sources_release(tine_gpu_sources *sources);

#endif
