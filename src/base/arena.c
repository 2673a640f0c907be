#include "base/arena.h"

#include <string.h>

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK = 1024,
    LARGEST_BLOCK = 256 * 1024
};

struct tine_arena_block {
    struct tine_arena_block *older;
    _Alignas(ALIGNMENT) char bytes[];
};

void *tine_arena_alloc(tine_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        tine_memory_exhausted();
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->newest || arena->size - arena->used < size) {
        size_t usual = TINE_MIN(arena->size * 2 + FIRST_BLOCK, (size_t)LARGEST_BLOCK);
        arena->size = TINE_MAX(size, usual);
        struct tine_arena_block *block = tine_alloc(1, sizeof *block + arena->size);
        block->older = arena->newest;
        arena->newest = block;
        arena->used = 0;
    }
    arena->used += size;
    return arena->newest->bytes + arena->used - size;
}

void *tine_arena_copy_bytes(tine_arena *arena, const void *bytes, size_t size)
{
    void *copy = tine_arena_alloc(arena, size + 1, 1);
    if (size)
        memcpy(copy, bytes, size);
    return copy;
}

char *tine_arena_copy(tine_arena *arena, const char *text)
{
    return text ? tine_arena_copy_bytes(arena, text, strlen(text)) : NULL;
}

char *tine_arena_format(tine_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *text = tine_vformat(format, args);
    va_end(args);
    return tine_arena_copy_bytes(arena, text, strlen(text));
}

void tine_arena_release(tine_arena *arena)
{
    while (arena->newest) {
        struct tine_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (tine_arena){0};
}
