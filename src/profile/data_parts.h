// What the files that survey a result's data share.
#ifndef TINE_PROFILE_DATA_PARTS_H
#define TINE_PROFILE_DATA_PARTS_H

#include "profile/data.h"
#include "profile/extents.h"

typedef struct {
    tine_trace *trace;
    const tine_symbols *symbols;
    tine_data *data;
    tine_extent_lives blocks;
    tine_map named; // By name: the object's id.
    // For each sample: its two tags, and its distance from the start of its object.
    TINE_VEC(uint32_t) objects, sources;
    TINE_VEC(uint64_t) offsets;
} tine_data_surveyor;

// The id of the object with that name, which is made if it is new and keeps the larger size.
uint32_t tine_data_add_object(tine_data_surveyor *s, tine_data_object object);
void tine_data_add_event(tine_data_surveyor *s, enum tine_data_measure measure);
// Does nothing for a weight of 0.
void tine_data_add_sample(tine_data_surveyor *s, enum tine_data_measure measure, tine_sample sample,
                          uint32_t object, uint32_t source);

// The object of each of the blocks that `is_wanted`, or of all with NULL. The caller frees it.
uint32_t *tine_data_name_blocks(tine_data_surveyor *s, const bool *is_wanted);
// `stack`, less the frames of operator new.
tine_stack_id tine_data_caller_of_allocator(const tine_data_surveyor *s, tine_stack_id stack);

// The steps of the survey, in order.
void tine_data_place_accesses(tine_data_surveyor *s);
void tine_data_measure_accesses(tine_data_surveyor *s);
void tine_data_measure_heap(tine_data_surveyor *s);

#endif
