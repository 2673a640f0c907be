// Registers and stack bytes in, frames out.
#ifndef TINE_UNWIND_WALK_H
#define TINE_UNWIND_WALK_H

#include "base/vec.h"
#include "unwind/isa.h"

// An address in a stack, as the walk's owner knows it.
typedef struct {
    tine_frame_id frame;
    bool is_credible; // See tine_code_facts.
    const tine_rule *rule;
} tine_site;

typedef TINE_VEC(const tine_site *) tine_site_list;

// `find` gives NULL for an address outside all code. A site outlives the walks that found it.
typedef struct tine_site_source {
    const tine_site *(*find)(struct tine_site_source *self, uint64_t address, bool is_return);
} tine_site_source;

// A walk in progress. A copy can be resumed separately.
typedef struct {
    const tine_isa *isa;
    tine_registers registers;
    const tine_site *site; // The outermost so far.
    bool is_return;        // False where the thread was interrupted, rather than in a call.
    uint64_t return_slot;  // Where the stack held this frame's address; 0 if it did not.
    uint64_t wanted;       // After TINE_WALK_NEEDS_MEMORY: the lowest address that the step reads.
} tine_walk;

enum tine_walk_status {
    TINE_WALK_GOES_ON, // Only between steps.
    TINE_WALK_AT_ENTRY,
    TINE_WALK_NEEDS_MEMORY,
    TINE_WALK_NO_RULE,
    TINE_WALK_BAD_FRAME,
    TINE_WALK_TOO_DEEP,
};

enum {
    TINE_MOST_FRAMES = 1 << 16
};

// Appends the frame of the pc in `registers` to `sites`. False if that is outside all code.
bool tine_walk_begin(const tine_isa *isa, const tine_registers *registers, tine_site_source *source,
                     tine_site_list *sites, tine_walk *out);

// Appends callers until something stops it. After TINE_WALK_NEEDS_MEMORY it can go on with
// another window.
enum tine_walk_status tine_walk_run(tine_walk *walk, const tine_window *stack,
                                    tine_site_source *source, tine_site_list *sites);

#endif
