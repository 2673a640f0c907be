// The running kernel's list of its own functions.
#ifndef TINE_BINARY_LINUX_KALLSYMS_H
#define TINE_BINARY_LINUX_KALLSYMS_H

#include "base/buffer.h"
#include "binary/binary.h"

// Both lists are lines of /proc/kallsyms by rising address, searched as they are. A zeroed one is
// empty.
typedef struct {
    tine_bytes core;
    tine_buffer modules;
    tine_buffer text; // `core` is in one of these two.
    tine_bytes cache;
} tine_kallsyms;

// Reads enough to name addresses up to `last`, or all if that is 0. Gives TINE_NAMES_KERNEL, or
// why there are no names. Where it looked is added to `places`, with text in `arena`.
enum tine_name_status tine_kallsyms_read(tine_kallsyms *list, tine_bytes boot_id, uint64_t last,
                                         tine_places *places, tine_arena *arena);
// Takes the text of /proc/kallsyms, and leaves `text` empty.
void tine_kallsyms_adopt(tine_kallsyms *list, tine_buffer *text);
void tine_kallsyms_release(tine_kallsyms *list);

// The name is borrowed, and has no NUL.
bool tine_kallsyms_find(const tine_kallsyms *list, uint64_t address, tine_bytes *name,
                        tine_extent *extent);

#endif
