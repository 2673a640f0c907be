// Carries a walk on through the memory of the thread itself.
#ifndef TINE_COLLECT_RECORD_LIVE_STACK_H
#define TINE_COLLECT_RECORD_LIVE_STACK_H

#include "collect/record/sites.h"

// For a walk that needs memory. Appends what it finds to `found`; `buffer` is only working space.
// Still TINE_WALK_NEEDS_MEMORY if the memory cannot be read, and TINE_WALK_BAD_FRAME if it no
// longer holds the walk's last frame.
enum tine_walk_status tine_live_stack_walk(tine_walk *walk, tine_sites *sites, tine_buffer *buffer,
                                           tine_site_list *found);

enum tine_stack_quality tine_quality_of_walk(enum tine_walk_status status);

#endif
