// What a target asked of compute devices, and how busy a GPU's engines were.
#ifndef TINE_TRACE_GPU_H
#define TINE_TRACE_GPU_H

#include "base/map.h"
#include "trace/gpu_kinds.h"
#include "trace/tracks.h"

enum {
    TINE_MOST_GPU_CALLS = 1 << 24,
    TINE_MOST_GPU_ENGINES = 1 << 12,
    TINE_MOST_GPU_SOURCES = 1 << 16,
    TINE_MOST_GPU_SOURCE_MB = 256,
};

// A command, or a stretch of the host's own time, for which `queued` is `started`. Times are on the
// host's clock and in order. Unless it was timed, they are all that of the call.
typedef struct {
    uint64_t queued, submitted, started, ended;
    uint64_t bytes, local_memory, private_memory; // TINE_GPU_UNKNOWN where they do not apply.
    tine_string_id name, device;
    tine_string_id global, local; // Work sizes, as "64x64". Empty where the runtime chose.
    tine_thread_id thread;
    tine_stack_id stack;
    uint8_t quality; // enum tine_stack_quality
    uint8_t kind;    // enum tine_gpu_kind
    uint8_t outcome; // enum tine_gpu_outcome
} tine_gpu_call;

// The target's use of an engine from when it was first looked for. The last reading counts.
typedef struct {
    tine_string_id device, name;
    uint64_t busy, watched; // `busy` is the mean over the engine's copies.
} tine_gpu_engine;

// The text of a device's program.
typedef struct {
    uint64_t hash;
    tine_buffer text;
} tine_gpu_source;

// The texts that one trace has. A zeroed one is empty; release `hashes`.
typedef struct {
    tine_map hashes;
    uint64_t size;
} tine_gpu_source_set;

// A zeroed one is empty. A collector gathers calls in its own, and writes them now and then.
typedef struct tine_gpu {
    tine_strings texts;
    TINE_VEC(tine_gpu_call) calls; // In a trace that was read, by `queued`.
    TINE_VEC(tine_gpu_engine) engines;
    TINE_VEC(tine_gpu_source) sources; // Only in a trace that was read.
    tine_gpu_source_set source_set;
} tine_gpu;

static inline bool tine_gpu_is_command(enum tine_gpu_kind kind)
{
    return kind < TINE_GPU_WAIT;
}

static inline const char *tine_gpu_text(const tine_gpu *gpu, tine_string_id id)
{
    return tine_strings_get(&gpu->texts, id);
}

// Moves the calls and the engines to the trace. Texts keep their numbers.
void tine_gpu_write(tine_gpu *gpu, tine_writer *writer);
// Adds `text` to the trace and to `written`, unless that has it. False if they have no room.
bool tine_gpu_write_source(tine_gpu_source_set *written, uint64_t hash, tine_bytes text,
                           tine_writer *writer);
void tine_gpu_release(tine_gpu *gpu);

// Never NULL.
const tine_gpu *tine_trace_gpu(const tine_trace *trace);

// The rest is for the reader and the merger.

void tine_gpu_get_calls(tine_cursor *c, tine_trace *trace);
void tine_gpu_get_engine(tine_cursor *c, tine_trace *trace);
void tine_gpu_get_source(tine_cursor *c, tine_trace *trace);
void tine_gpu_arrange(tine_trace *trace);
// Copies `most` calls at most, and returns how many it did. Devices get `prefix` before their
// names.
size_t tine_gpu_copy(const tine_gpu *from, const tine_renumbering *ids, const char *prefix,
                     size_t most, tine_writer *to);

#endif
