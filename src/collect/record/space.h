// The executable mappings of one process over time. A zeroed one is empty.
//
// Samples are unwound a little after they were taken, by which time a library may have given its
// addresses to another. So a mapping that is replaced is kept until no sample can need it.
#ifndef TINE_COLLECT_RECORD_SPACE_H
#define TINE_COLLECT_RECORD_SPACE_H

#include "base/vec.h"

typedef struct {
    uint64_t start, end;
    uint64_t offset; // In the module, of `start`.
    struct tine_code_module *module;
    uint64_t born, died;
} tine_region;

typedef TINE_VEC(tine_region) tine_region_list;

typedef struct {
    tine_region_list present; // Sorted, without overlaps.
    tine_region_list replaced;
} tine_space;

// From `region.born` on, it replaces whatever it overlaps.
void tine_space_map(tine_space *space, tine_region region);

// Valid until the space changes. NULL if nothing was there at `time`.
const tine_region *tine_space_find(const tine_space *space, uint64_t address, uint64_t time);

// What a forked child starts with.
tine_space tine_space_copy(const tine_space *space);
void tine_space_forget(tine_space *space, uint64_t before);
void tine_space_release(tine_space *space);

#endif
