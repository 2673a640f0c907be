// Finds what lay at many addresses, each at its own moment, in time that grows as n log n.
#ifndef TINE_PROFILE_EXTENTS_H
#define TINE_PROFILE_EXTENTS_H

#include "trace/memory.h"

// A block or a mapping. It hides any older one that it overlaps, even once it has died.
typedef struct {
    uint64_t start, end;
    uint64_t born, died; // `died` is UINT64_MAX if it was never seen to.
    const tine_area *area;
} tine_extent_life;
typedef TINE_VEC(tine_extent_life) tine_extent_lives;

typedef struct {
    uint64_t address, time;
    tine_process_id process;
    uint32_t found; // One above its place among the extents; 0 if nothing lay there.
} tine_probe;

// Both append in the order of the trace.
void tine_extents_of_blocks(const tine_trace *trace, tine_extent_lives *to);
void tine_extents_of_mappings(const tine_trace *trace, tine_extent_lives *to);

// Sets `found`. What a process does not have itself is looked for in the one that it forked from.
void tine_extents_locate(const tine_trace *trace, const tine_extent_lives *extents,
                         tine_probe *probes, size_t count);

#endif
