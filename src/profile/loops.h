// The loops around each frame of a result. Nothing outside this folder needs it.
#ifndef TINE_PROFILE_LOOPS_H
#define TINE_PROFILE_LOOPS_H

#include "binary/code/loop_table.h"
#include "profile/result.h"

typedef struct tine_result_loops tine_result_loops;

// Takes what finalization stored, and reads the other modules' code. Says through `progress`, which
// may be NULL, whose loops cannot be had. `result` must outlive them.
TINE_NEVER_NULL tine_result_loops *tine_result_loops_load(const tine_result *result,
                                                          tine_progress *progress);
// The same, and reads the code of a module whose stored loops have no mixes.
TINE_NEVER_NULL tine_result_loops *tine_result_loops_load_mixes(const tine_result *result,
                                                                tine_progress *progress);
// Accepts NULL.
void tine_result_loops_free(tine_result_loops *loops);

typedef struct {
    const tine_function *function; // Stands for the loop. Borrowed from the loops.
    uint32_t level;                // Inlined calls between the real function and the loop.
} tine_frame_loop;

// Fills `to` with the loops around `frame`, outermost first, and gives their number. With
// `hides_inlined` each is named as a loop of the real function.
size_t tine_result_loops_at(tine_result_loops *loops, tine_frame_id frame, bool hides_inlined,
                            tine_frame_loop to[TINE_LOOP_DEPTH_LIMIT]);

// Of the basic block of `frame`; NULL if its code was not read.
const tine_mix *tine_result_loops_mix(const tine_result_loops *loops, tine_frame_id frame);

#endif
