// Memory for data that dies together. A zeroed arena is empty.
#ifndef TINE_BASE_ARENA_H
#define TINE_BASE_ARENA_H

#include "base/memory.h"

typedef struct {
    struct tine_arena_block *newest;
    size_t used, size; // Of the newest block.
} tine_arena;

// Zeroed, and aligned for any scalar of up to eight bytes.
TINE_NEVER_NULL void *tine_arena_alloc(tine_arena *arena, size_t count, size_t item_size);
// Adds a NUL after the copy.
TINE_NEVER_NULL void *tine_arena_copy_bytes(tine_arena *arena, const void *bytes, size_t size);
// NULL gives NULL.
char *tine_arena_copy(tine_arena *arena, const char *text);
TINE_PRINTF(2, 3)
TINE_NEVER_NULL char *tine_arena_format(tine_arena *arena, const char *format, ...);

// Frees everything, and leaves the arena empty and usable.
void tine_arena_release(tine_arena *arena);
#define TINE_AUTO_ARENA __attribute__((cleanup(tine_arena_release))) tine_arena

#endif
