// How much of the time in each loop goes to scalar code, and to vectors of each width.
//
// A sample lands some way after the instruction that took the time, so its weight is split among
// those of its basic block that binary/code/mix.h counts.
#ifndef TINE_PROFILE_VECTORS_H
#define TINE_PROFILE_VECTORS_H

#include "binary/code/mix.h"
#include "profile/query.h"

// Effective weight of the main event: spinning and a runtime's overhead are left out.
typedef struct {
    const tine_function *function; // The loop; for code outside any, the function.
    bool is_loop;
    uint64_t weight;            // Without that of inner loops and callees.
    uint64_t examined;          // The part of it whose instructions could be read.
    double widths[TINE_WIDTHS]; // That part, split.
    double scalar_float;        // The part of the scalar weight in blocks that have no vector.
    uint32_t sets;              // Of the blocks that have at least 1% of `examined`.
    uint64_t by_set[TINE_SETS];
} tine_vector_use;

// A zeroed one is empty.
typedef struct {
    TINE_VEC(tine_vector_use) list; // Heaviest first.
    tine_vector_use whole;
    tine_arena arena;
} tine_vectors;

// Fills the zeroed `out`, which borrows from `result`. The selection's modes of showing stacks make
// no difference. Says through `progress`, which may be NULL, whose code cannot be had.
tine_error *tine_vectors_find(const tine_result *result, const tine_selection *selection,
                              tine_progress *progress, tine_vectors *out);
void tine_vectors_release(tine_vectors *vectors);
#define TINE_AUTO_VECTORS __attribute__((cleanup(tine_vectors_release))) tine_vectors

// Of what was examined, which is not 0.
static inline double tine_width_percent(const tine_vector_use *use, enum tine_width width)
{
    return 100 * use->widths[width] / (double)use->examined;
}

static inline double tine_vector_percent(const tine_vector_use *use)
{
    double percent = 0;
    for (enum tine_width width = TINE_WIDTH_128; width < TINE_WIDTHS; width++)
        percent += tine_width_percent(use, width);
    return percent;
}

#endif
