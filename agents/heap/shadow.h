// Remembers the size of each live block, in a byte for each 16 bytes of the heap. free() is not
// told the size, and the allocator knows only what it rounded that up to.
//
// A block's bytes here are its own, so threads need no lock.
#ifndef TINE_AGENTS_HEAP_SHADOW_H
#define TINE_AGENTS_HEAP_SHADOW_H

#include "heap/pages.h"

#include <stdint.h>

enum {
    SHADOW_ADDRESS_BITS = 48,
    SHADOW_ZONE_BITS = 36,
    SHADOW_CHUNK_BITS = 24,
    SHADOW_GRAIN_BITS = 4,
    // A size that starts at the end of a chunk runs on past it.
    SHADOW_PLANE_SIZE = (1 << (SHADOW_CHUNK_BITS - SHADOW_GRAIN_BITS)) + 16,

    // The first byte has these and six bits of the size + 1. Each further one has seven.
    SHADOW_IS_RECORDED = 1 << 7,
    SHADOW_GOES_ON = 1 << 6,
};

typedef struct {
    uint64_t size;
    bool is_recorded; // The collector knows of it.
} shadow_entry;

// NULL if the block can have none. Some allocators put their least blocks 8 bytes apart, so the odd
// ones have a second plane.
static inline uint8_t *shadow_of(const void *block, bool may_fill)
{
    enum {
        CHUNKS = 1 << (SHADOW_ZONE_BITS - SHADOW_CHUNK_BITS)
    };
    static void *zones[1 << (SHADOW_ADDRESS_BITS - SHADOW_ZONE_BITS)];
    uint64_t address = (uintptr_t)block & (((uint64_t)1 << SHADOW_ADDRESS_BITS) - 1);
    void **zone =
        tine_pages_at(&zones[address >> SHADOW_ZONE_BITS], CHUNKS * sizeof *zone, may_fill);
    uint8_t *chunk = zone ? tine_pages_at(&zone[(address >> SHADOW_CHUNK_BITS) % CHUNKS],
                                          2 * (size_t)SHADOW_PLANE_SIZE, may_fill)
                          : NULL;
    return chunk ? chunk + (address & 8 ? SHADOW_PLANE_SIZE : 0) +
                       (address % (1 << SHADOW_CHUNK_BITS) >> SHADOW_GRAIN_BITS)
                 : NULL;
}

// A size that needs a second byte spans four grains, so it never reaches another block's.
static inline void shadow_put(uint8_t *to, shadow_entry entry)
{
    uint64_t rest = (entry.size + 1) >> 6;
    *to = (uint8_t)((entry.size + 1) % 64 | (rest ? SHADOW_GOES_ON : 0) |
                    (entry.is_recorded ? SHADOW_IS_RECORDED : 0));
    for (; rest; rest >>= 7)
        *++to = (uint8_t)(rest % 128 | (rest >> 7 ? 128 : 0));
}

// *from is not 0. Leaves zeros behind.
static inline shadow_entry shadow_take(uint8_t *from)
{
    shadow_entry entry = {*from % 64, *from & SHADOW_IS_RECORDED};
    bool goes_on = *from & SHADOW_GOES_ON;
    *from = 0;
    for (unsigned shift = 6; goes_on && shift < 64; shift += 7) {
        entry.size |= (uint64_t)(*++from % 128) << shift;
        goes_on = *from >> 7;
        *from = 0;
    }
    entry.size--;
    return entry;
}

#endif
