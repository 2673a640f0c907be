// How busy the target keeps each engine of a GPU, from the usage that a DRM driver puts in fdinfo.
// The format is in the kernel's Documentation/gpu/drm-usage-stats.rst.
#ifndef TINE_COLLECT_LINUX_ENGINES_H
#define TINE_COLLECT_LINUX_ENGINES_H

#include "collect/linux/proc.h"
#include "trace/gpu.h"

typedef struct {
    tine_string_id device, name;
    uint64_t capacity;
    uint64_t fresh; // Nanoseconds, since the look before.
    uint64_t fresh_cycles, clock,
        then; // For drivers that count cycles; `then` is the clock before.
    double busy;
} tine_engine_use;

// A zeroed one is ready.
typedef struct {
    bool counts_from_zero; // The target's clients are all younger than the collection.
    bool has_looked;
    uint64_t looked_at, watched;
    TINE_VEC(tine_engine_use) engines;
    TINE_VEC(uint64_t) counters; // The highest that each client has shown for each engine.
    tine_map places;             // Of those.
    tine_gpu gpu;
    tine_tracks tracks;
} tine_engines;

// Takes the text of one fdinfo file, which it changes. Several may be of one client.
void tine_engines_take(tine_engines *engines, char *fdinfo);
// Ends a look, and writes what was taken since the last. A paused stretch counts for nothing.
void tine_engines_settle(tine_engines *engines, uint64_t time, bool was_paused,
                         tine_writer *writer);
// Takes the fdinfo of each GPU that these processes have open.
void tine_engines_look(tine_engines *engines, const tine_id_list *pids);
void tine_engines_release(tine_engines *engines);

#endif
