// What a query that is asked again and again knows of each sample in advance.
#ifndef TINE_PROFILE_SAMPLE_INDEX_H
#define TINE_PROFILE_SAMPLE_INDEX_H

#include "profile/query.h"

enum {
    TINE_INDEX_BLOCK = 1024 // Samples.
};

// Samples that differ only in time, weight, thread and CPU.
typedef struct {
    tine_path_id path;
    tine_stack_id stack;
    uint16_t event;
    uint8_t quality, band;
} tine_cell;

typedef struct {
    uint64_t earliest, latest;
    bool is_even; // All its samples have the usual weight.
} tine_index_block;

typedef struct tine_sample_index {
    TINE_VEC(tine_cell) cells;
    uint32_t *cell_of; // By sample.
    tine_index_block *blocks;
    uint64_t usual_weight;
    bool has_bands;

    // The last sum of each cell, since several views of one selection all start from it.
    tine_sum *sums; // NULL if there is none.
    char *summed;   // The selection that it is of, as text.
} tine_sample_index;

// Makes the query's later sums several times faster, for four bytes a sample.
void tine_query_index(tine_query *query);
// Accepts NULL.
void tine_sample_index_free(tine_sample_index *index);

// For a query that has an index: the sum of each cell, whatever the filters of code say. It lasts
// until the query selects anew.
const tine_sum *tine_sum_cells(tine_query *query);
// Fills the empty `to` with the buckets of the samples. False if there is no index that can tell
// `details` apart.
bool tine_sum_indexed(tine_query *query, unsigned details, tine_buckets *to);

#endif
