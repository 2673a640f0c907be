// Follows Go from its system stack back to the goroutine's, which no copy of a stack holds.
//
// Go keeps frame pointers, so the kernel can walk across at the very moment of the sample.
#ifndef TINE_COLLECT_RECORD_GO_SWITCH_H
#define TINE_COLLECT_RECORD_GO_SWITCH_H

#include "collect/record/sites.h"

// For a walk that needs memory. `chain` is what the frame pointers gave. Appends the rest of the
// stack to `found` and returns true, or leaves it as it was.
bool tine_go_switch_cross(const tine_walk *walk, tine_sites *sites, const uint64_t *chain,
                          size_t depth, tine_buffer *buffer, tine_site_list *found);

#endif
