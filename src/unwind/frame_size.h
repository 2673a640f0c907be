// How large a function's frame is at one of its instructions.
//
// The kernel tells a blocked thread's sp and pc, and no other register. Where the tables measure a
// frame from the frame pointer, its size takes that register's place.
#ifndef TINE_UNWIND_FRAME_SIZE_H
#define TINE_UNWIND_FRAME_SIZE_H

#include "unwind/code.h"

// The distance from sp up to the CFA when the function from `extent.start` to `extent.end` comes to
// `address`. False if that is not the same on every way there: sp moves by a variable amount, or
// is realigned.
bool tine_frame_size_scan(const tine_isa *isa, const tine_window *code, tine_range extent,
                          uint64_t address, uint32_t *out);

// The same for the function that the tables have at `address`, which is link-time.
bool tine_frame_size(const tine_code *code, uint64_t address, bool is_return, uint32_t *out);

#endif
